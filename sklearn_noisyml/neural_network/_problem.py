"""What a fit settles about the network's input and output. Needs no torch."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import column_or_1d

from .._stored import part
from .._target import Kind, read_labels
from ..noise._rates import RATE_NAMES

NOISE_ARGUMENTS = (*RATE_NAMES, "transition_matrix")


@part("net correction")
@dataclass(frozen=True)
class LossCorrection:
    """The noise that the corrected loss undoes: each output's rates and, for classes, the transitions."""

    fp: np.ndarray
    fn: np.ndarray
    matrix: np.ndarray | None


@part("net problem")
@dataclass(frozen=True)
class Problem:
    """With the estimator's parameters and its weights, all that rebuilds a net which can train on."""

    kind: Kind
    classes: np.ndarray
    correction: LossCorrection | None = None
    n_rows: int = 1000  # trained on, which scales the penalty; the first release did not store it
    keeps_integers: bool = False  # whether the module gets integers as they are, as token ids need
    seed: int = 0  # that built the module, which may hold random tensors beside its stored weights
    separate_sigmoids: bool = False  # the first release had them for a vector of classes too
    tag_shares: np.ndarray | None = None  # how often each tag was given in training, where it was known

    @property
    def n_outputs(self) -> int:
        return 1 if self.kind == "binary" else len(self.classes)

    def read_more(self, y: Any) -> Any:
        """The matrix of further labels, which need not hold every class."""
        if self.kind == "multilabel":
            target = read_labels(y, keep_sparse=True)
            if (target.kind, len(target.classes)) != (self.kind, len(self.classes)):
                raise ValueError(f"y must be a 0/1 matrix with {len(self.classes)} columns, as in fit.")
            return target.matrix
        labels = column_or_1d(y)
        matches = labels[:, None] == self.classes
        if not matches.any(axis=1).all():
            unseen = labels[~matches.any(axis=1)].tolist()[0]
            raise ValueError(
                f"y holds {unseen!r}, which fit did not see. Call fit again, on data with every class."
            )
        return matches[:, -self.n_outputs :].astype(np.float32)
