"""Which rows the network trains and validates on. Needs no torch."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from .._rows import distinct_rows
from .._targets import Kind, stratified_order
from ..noise._rates import RATE_NAMES

NOISE_ARGUMENTS = (*RATE_NAMES, "transition_matrix")
_DENSE_ENTRIES = 1 << 19  # how much of X is gathered at once, unless one batch is larger
_COMMON = 10  # copies from which a row belongs on both sides of a split
_MIN_VALIDATION = 5


@dataclass(frozen=True)
class Correction:
    """The noise that the corrected loss undoes: each output's rates and, for classes, the transitions."""

    fp: np.ndarray
    fn: np.ndarray
    matrix: np.ndarray | None


@dataclass(frozen=True)
class Sample:
    """Weighted rows of X and Y. Holds positions, so that a split never copies X."""

    X: Any
    Y: np.ndarray
    kind: Kind
    rows: np.ndarray
    weight: np.ndarray

    @classmethod
    def canonical(cls, X: Any, Y: np.ndarray, kind: Kind, weight: np.ndarray) -> Self:
        """A sample that is the same for any order of the rows, and for repeats as for whole weights."""
        rows, total = distinct_rows(X, Y, weight=weight)
        copies = total if np.all(weight % 1 == 0) else distinct_rows(X, Y, weight=np.sign(weight))[1]
        # Merged into one, a common row could land in the validation split and never be trained on.
        enough = np.maximum(_COMMON, 2048 * copies / copies.sum())
        visits = np.where(copies < _COMMON, 1, np.minimum(copies, enough)).astype(int)
        return cls(X, Y, kind, rows.repeat(visits), (total / visits).repeat(visits))

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, positions: np.ndarray) -> Self:
        return replace(self, rows=self.rows[positions], weight=self.weight[positions])

    def split(self, fraction: float, rng: np.random.Generator) -> tuple[Self, Self | None]:
        """Hold out a stratified `fraction`, unless that is too few rows to judge anything by."""
        order = stratified_order(self.Y[self.rows], rng)
        held = np.diff(np.floor(np.arange(len(self) + 1) * fraction)) > 0
        if held.sum() < _MIN_VALIDATION:
            return self, None
        return self.take(order[~held]), self.take(order[held])


def dense_blocks(X: Any, rows: np.ndarray, multiple_of: int = 1) -> Iterator[np.ndarray]:
    """Copies of the given rows of X, dense and a few at a time."""
    step = multiple_of * max(1, _DENSE_ENTRIES // (X.shape[1] * multiple_of))
    for start in range(0, len(rows), step):
        block = X[rows[start : start + step]]
        yield block.toarray() if sparse.issparse(block) else np.ascontiguousarray(block)
