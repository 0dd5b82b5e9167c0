"""The labels of the nearest items, which carry what a smooth model misses."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import safe_sparse_dot

from .._core import _priors as priors
from .._rows import distinct_rows
from .._sklearn import row_norms
from .._stored import part
from .._threads import single_blas_thread
from ._smoother import centred_labels

_MAX_PAIRS = 20_000_000  # of a row to score and a row to remember
_BLOCK = 1 << 20


@part("neighbours")
@dataclass(frozen=True)
class Neighbours:
    """Training rows as directions, with their weighted labels less the mean."""

    directions: Any
    center: np.ndarray | None
    height: float
    labels: np.ndarray
    weight: np.ndarray
    mean: np.ndarray
    n_nearest: int

    @single_blas_thread()
    def scores(self, X: Any) -> np.ndarray:
        """Each label's share among the nearest rows."""
        step = max(1, _BLOCK // len(self.weight))
        return np.concatenate([self._shares(X[i : i + step]) for i in range(0, X.shape[0], step)])

    def _shares(self, X: Any) -> np.ndarray:
        similarity = safe_sparse_dot(
            directions(X, self.center, self.height), self.directions.T, dense_output=True
        )
        # The weights reach zero at the last neighbour, so that ties and rounding change nothing.
        similarity -= np.partition(similarity, -self.n_nearest, axis=1)[:, [-self.n_nearest]]
        near = np.maximum(similarity, 0, out=similarity)
        return self.mean + near @ self.labels / (near @ self.weight + 1e-6)[:, None]


def fit_neighbours(
    X: Any, Y: np.ndarray, weight: np.ndarray, rows: np.ndarray, seed: int, *, n_scored: int = 0
) -> Neighbours:
    """Remember `rows`, or a sample of them if many are to be scored."""
    rows, weight = distinct_rows(X, Y, weight=weight * np.bincount(rows, minlength=len(weight)))
    kept = slice(max(500, _MAX_PAIRS // max(n_scored, X.shape[0])))  # their order is that of their hashes
    X, Y, weight = X[rows[kept]].astype(np.float64), Y[rows[kept]], weight[kept]
    mean, labels = centred_labels(Y, weight)
    center, height = viewpoint(X)
    labels = weight[:, None] * labels
    n_nearest = min(priors.NEIGHBOURS, len(weight), 2 + len(weight) // 8)
    return Neighbours(directions(X, center, height), center, height, labels, weight, mean, n_nearest)


def viewpoint(X: Any) -> tuple[np.ndarray | None, float]:
    """The rows' centre, or None if they are sparse, and the height above it from which they are seen."""
    center = None if sparse.issparse(X) else X.mean(axis=0)
    spread = np.sqrt(row_norms(X if center is None else X - center, squared=True).mean())
    return center, float(spread) / 2 or 1.0


def directions(X: Any, center: np.ndarray | None, height: float) -> Any:
    """The rows as seen from a point above their centre.

    Angles suit many features, where distances favour a few central rows. The height keeps the distance from
    the centre, which few features cannot spare.
    """
    above = np.full((X.shape[0], 1), height)
    if center is None:
        return normalize(sparse.hstack([sparse.csr_array(X), above], format="csr"))
    return normalize(np.hstack([(X.toarray() if sparse.issparse(X) else X) - center, above]))
