"""How alike the items are, and the two ways in which that carries the gold to the unchecked ones.

Both leave each item's own label out, so that the gold can tell how far they are to be trusted.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from . import _priors as priors

_MAX_CHECKS = 2000  # that are spread. The time grows with the cube of their number.


@dataclass(frozen=True)
class Likeness:
    """A kernel on the items' features, which is `basis @ basis.T`.

    Over the items that have weight, the columns of `basis` are centred and orthogonal.
    """

    basis: np.ndarray  # (n_items, rank)
    strengths: np.ndarray  # (rank,): the columns' sums of squares

    def smooth(self, values: np.ndarray, is_counted: np.ndarray) -> np.ndarray:
        """Predict each row of `values`, less their mean, by a kernel ridge regression on the other rows."""
        centred = (values - values[is_counted].mean(axis=0)) * is_counted[:, None]
        centred = centred.astype(self.basis.dtype)
        inverse = 1 / (self.strengths + priors.SMOOTHING_PENALTY)
        fitted = self.basis @ (inverse[:, None] * (self.basis.T @ centred))
        leverage = np.einsum("ir,ir,r->i", self.basis, self.basis, inverse) * is_counted
        return (fitted - leverage[:, None] * centred) / (1 - leverage[:, None])

    def spread(
        self, rows: np.ndarray, surprise: np.ndarray, worth: np.ndarray, room: np.ndarray
    ) -> np.ndarray:
        """The shift of every item's logits, if each of the checked `rows` moves the items that are like it.

        `surprise` is each check's gold less its belief, and `worth` is what the check counts for. `room` says
        how far each item may move, where 1 is usual. This is a Gaussian process with the surprises as data.
        """
        kept = slice(None, None, 1 + (len(rows) - 1) // _MAX_CHECKS)
        rows = rows[kept]
        checked = self.basis[rows]
        kernel = (checked @ checked.T).astype(np.float64)
        noise = priors.CHECK_NOISE / (worth[kept] * room[rows] ** 2)
        precision = linalg.inv(kernel + np.diag(noise), check_finite=False)
        pull = precision @ surprise[kept]
        expected = self.basis @ (checked.T @ pull.astype(self.basis.dtype))
        # What the other checks predict for each checked item (Rasmussen and Williams, 2006, equation 5.12).
        expected[rows] = surprise[kept] - pull / precision.diagonal()[:, None]
        return priors.CHECK_STEP * room[:, None] * expected
