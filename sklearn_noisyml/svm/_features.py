"""The products with X that the solvers with one coefficient per feature need."""

from typing import Any

import numpy as np
from scipy import sparse

_BLOCK = 1 << 17  # entries of X copied at once


class FeaturesWithIntercept:
    """X with a last, constant column that is never stored. It is 0 if there is no intercept.

    Products run in the precision of X, and come back in float64.
    """

    def __init__(self, X: Any, fit_intercept: bool) -> None:
        self.X, self.constant = X, float(fit_intercept)

    def decide(self, coef: np.ndarray) -> np.ndarray:
        decision = np.ascontiguousarray(coef[:, :-1].astype(self.X.dtype) @ self.X.T, dtype=np.float64)
        decision += self.constant * coef[:, -1:]
        return decision

    def combine(self, weights: np.ndarray) -> np.ndarray:
        """Weighted sums of the rows."""
        sums = np.empty((len(weights), self.X.shape[1] + 1))
        sums[:, :-1] = weights.astype(self.X.dtype, copy=False) @ self.X
        sums[:, -1] = self.constant * weights.sum(axis=1)
        return sums

    def scatter(self, rows: np.ndarray, cost: np.ndarray) -> np.ndarray:
        """Σ cost · x xᵀ over `rows`."""
        width = self.X.shape[1] + 1
        total, step = np.zeros((width, width)), max(_BLOCK // width, width)
        for start in range(0, len(rows), step):
            part = rows[start : start + step]
            root = np.sqrt(cost[part]).astype(self.X.dtype, copy=False)
            block = self.X[part].toarray() if sparse.issparse(self.X) else self.X[part]
            block *= root[:, None]
            total[:-1, :-1] += block.T @ block
            total[-1] += self.constant * np.append(root @ block, root @ root)
        total[:, -1] = total[-1]
        if not np.isfinite(total).all():
            raise np.linalg.LinAlgError("The squares of the features overflow.")
        return total
