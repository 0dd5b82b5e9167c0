"""Which rows the network trains and validates on. Needs no torch."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from .._rows import distinct_rows
from .._target import stratified_order
from ._input import as_tables

_DENSE_ENTRIES = 1 << 19  # how much of an array is gathered at once, unless one batch is larger
_COMMON = 10  # copies from which a row belongs on both sides of a split
_MIN_VALIDATION = 5
_ENOUGH_ROWS = 2000


@dataclass(frozen=True)
class WeightedRows:
    """Weighted rows of X and of a target's matrix Y. Holds positions, so that a split never copies them."""

    X: Any
    Y: Any
    rows: np.ndarray
    weight: np.ndarray

    @classmethod
    def canonical(cls, X: Any, Y: Any, weight: np.ndarray) -> Self:
        """A sample that is the same for any order of the rows, and for repeats as for whole weights."""
        tables = [*as_tables(X), Y]
        rows, total = distinct_rows(*tables, weight=weight)
        copies = total if np.all(weight % 1 == 0) else distinct_rows(*tables, weight=np.sign(weight))[1]
        # Merged into one, a common row could land in the validation split and never be trained on.
        enough = np.maximum(_COMMON, 2048 * copies / copies.sum())
        visits = np.where(copies < _COMMON, 1, np.minimum(copies, enough)).astype(int)
        return cls(X, Y, rows.repeat(visits), (total / visits).repeat(visits))

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def some_rows(self) -> np.ndarray:
        """Enough of the rows to judge all by, evenly spaced."""
        return self.rows[:: math.ceil(len(self) / _ENOUGH_ROWS)]

    def take(self, positions: np.ndarray) -> Self:
        return replace(self, rows=self.rows[positions], weight=self.weight[positions])

    def split(self, fraction: float, rng: np.random.Generator) -> tuple[Self, Self | None]:
        """Hold out a stratified `fraction`, unless that is too few rows to judge anything by."""
        order = stratified_order(self.Y[self.rows], rng)
        held = np.diff(np.floor(np.arange(len(self) + 1) * fraction)) > 0
        if held.sum() < _MIN_VALIDATION:
            return self, None
        return self.take(order[~held]), self.take(order[held])


def dense_rows(values: Any, rows: np.ndarray) -> np.ndarray:
    """A dense copy of the given rows."""
    block = values[rows]
    return block.toarray() if sparse.issparse(block) else np.ascontiguousarray(block)


def dense_blocks(values: Any, rows: np.ndarray, multiple_of: int = 1) -> Iterator[np.ndarray]:
    """Dense copies of the given rows, a few at a time."""
    step = multiple_of * max(1, _DENSE_ENTRIES // (math.prod(values.shape[1:]) * multiple_of))
    for start in range(0, len(rows), step):
        yield dense_rows(values, rows[start : start + step])
