"""Two forms of a kernel matrix K for the dual Newton solver: stored, or implied by wide features.

Each offers products with K, its diagonal, and a `thin` matrix Z with Z Zᵀ ≈ K. Z holds the
few large eigenvalues that would slow conjugate gradients down.
"""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

_N_LANDMARKS = 200
_N_HEAVY_COLUMNS = 24


class StoredGram:
    def __init__(self, matrix: np.ndarray) -> None:
        self.matrix, self.diagonal = matrix, np.diag(matrix).copy()

    def multiply(self, coef: np.ndarray) -> np.ndarray:
        """coef @ K."""
        used = np.flatnonzero(coef.any(axis=0))
        if 2 * len(used) > coef.shape[1]:
            return coef @ self.matrix
        product = np.zeros(coef.shape)
        for rows in np.array_split(used, len(used) // 64 + 1):  # copies small enough to stay in cache
            product += coef[:, rows] @ self.matrix[rows]
        return product

    def block(self, rows: np.ndarray) -> np.ndarray:
        block = np.empty((len(rows), len(rows)))
        for start in range(0, len(rows), 32):  # twice as fast as one fancy index
            self.matrix[rows[start : start + 32]].take(
                rows, axis=1, out=block[start : start + 32], mode="clip"
            )
        return block

    @cached_property
    def thin(self) -> np.ndarray:
        """Nyström's approximation, from evenly spaced rows."""
        landmarks = np.linspace(0, len(self.matrix) - 1, _N_LANDMARKS).astype(int)
        values, vectors = np.linalg.eigh(self.block(landmarks))
        kept = values > 1e-8 * max(values[-1], 1e-300)
        return self.matrix[landmarks].T @ (vectors[:, kept] / np.sqrt(values[kept]))


class LinearGram:
    """K = X Xᵀ + constant, never formed."""

    def __init__(self, X: Any, constant: float) -> None:
        self.X, self.constant = X, constant
        if sparse.issparse(X):
            squares = sparse.csr_array((X.data**2, X.indices, X.indptr), shape=X.shape)
            by_row, by_column = squares @ np.ones(X.shape[1]), np.ones(X.shape[0]) @ squares
        else:
            by_row, by_column = np.einsum("ij,ij->i", X, X), np.einsum("ij,ij->j", X, X)
        self.diagonal = by_row + constant
        heavy = X[:, np.sort(np.argpartition(-by_column, _N_HEAVY_COLUMNS)[:_N_HEAVY_COLUMNS])]
        self.thin = np.full((X.shape[0], _N_HEAVY_COLUMNS + 1), constant)
        self.thin[:, :-1] = heavy.toarray() if sparse.issparse(X) else heavy

    def multiply(self, coef: np.ndarray) -> np.ndarray:
        """coef @ K."""
        used = np.flatnonzero(coef.any(axis=0))
        weights = self.X[used].T @ coef[:, used].T if 2 * len(used) < coef.shape[1] else self.X.T @ coef.T
        return np.add((self.X @ weights).T, self.constant * coef.sum(axis=1)[:, None], order="C")
