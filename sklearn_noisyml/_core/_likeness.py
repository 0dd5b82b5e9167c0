"""How alike the items are, and two regressions on that, which carry the gold to the unchecked items.

Both leave each item's own value out of its prediction, so that the gold can tell how far to trust them.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg, sparse
from sklearn.preprocessing import normalize

from . import _priors as priors

_MAX_ROWS = 2000  # that `spread` learns from. Its time grows with the cube of their number.
_MAX_PAIRS = 50_000_000  # of an item and a possible neighbour
_BLOCK_ROWS = 1000


@dataclass(frozen=True)
class Likeness:
    """A kernel on the items' features, which is `basis @ basis.T`.

    Over the items that have weight, the columns of `basis` are centred and orthogonal. A ridge regression on
    those items then takes only two products, however many they are.
    """

    basis: np.ndarray  # (n_items, rank)
    strengths: np.ndarray  # (rank,): the columns' sums of squares

    def among(self, rows: np.ndarray) -> np.ndarray:
        """The kernel of these items with each other."""
        basis = self.basis[rows]
        return basis @ basis.T

    @cached_property
    def neighbours(self) -> sparse.csr_array:
        """For each item, weights that add up to 1: of its nearest items, and those that it is nearest to."""
        n_items = len(self.basis)
        candidates = np.arange(n_items)[thinning(n_items, _MAX_PAIRS // n_items + 1)]
        directions = normalize(self.basis[candidates])
        last = min(priors.CLOSE_NEIGHBOURS, len(candidates))
        blocks = []
        for start in range(0, n_items, _BLOCK_ROWS):
            rows = np.arange(start, min(start + _BLOCK_ROWS, n_items))
            cosine = normalize(self.basis[rows]) @ directions.T
            cosine[rows[:, None] == candidates] = -1
            # The weights reach zero at the last neighbour, so that ties change nothing.
            cosine -= np.partition(cosine, -last, axis=1)[:, [-last]]
            blocks.append(sparse.csr_array(cosine.clip(0)))
        near = sparse.vstack(blocks, format="csr")
        near = sparse.csr_array((near.data, candidates[near.indices], near.indptr), (n_items, n_items))
        both = near + near.T
        return sparse.diags_array(1 / (both.sum(axis=1) + 1e-12)) @ both

    def smooth(self, values: np.ndarray, is_counted: np.ndarray) -> np.ndarray:
        """Predict each row of `values`, less their mean, by a kernel ridge regression on the other rows."""
        centred = (values - values[is_counted].mean(axis=0)) * is_counted[:, None]
        centred = centred.astype(self.basis.dtype)
        inverse = 1 / (self.strengths + priors.SMOOTHING_PENALTY)
        fitted = self.basis @ (inverse[:, None] * (self.basis.T @ centred))
        leverage = np.einsum("ir,ir,r->i", self.basis, self.basis, inverse) * is_counted
        return (fitted - leverage[:, None] * centred) / (1 - leverage[:, None])

    def spread(self, rows: np.ndarray, values: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """Predict values for all items from those of a few `rows`, by a Gaussian process.

        `noise` is the variance with which each of those rows was observed.
        """
        kept = thinning(len(rows), _MAX_ROWS)
        rows = rows[kept]
        values = values[kept]
        precision = linalg.inv(self.among(rows) + np.diag(noise[kept]), check_finite=False)
        pull = precision @ values
        predicted = self.basis @ (self.basis[rows].T @ pull.astype(self.basis.dtype))
        # What the other rows predict for each of `rows` (Rasmussen and Williams, 2006, equation 5.12).
        predicted[rows] = values - pull / precision.diagonal()[:, None]
        return predicted


def thinning(n_rows: int, most: int) -> slice:
    """Evenly spaced rows, no more than `most`."""
    return slice(None, None, 1 + max(n_rows - 1, 0) // most)
