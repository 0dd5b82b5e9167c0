"""A kernel matrix K for the dual solvers: stored, computed on demand, or implied by wide features.

Each offers products with K, its diagonal, and a `thin` matrix Z with Z Zᵀ ≈ K. Z holds the
few large eigenvalues that would slow conjugate gradients down.
"""

import threading
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import linalg, sparse
from sklearn.utils import gen_batches

from ._kernels import DenseRbf, rbf_values

_MOST_LANDMARKS = 120
_ROWS_PER_LANDMARK = 20
_N_HEAVY_COLUMNS = 24
_MOST_SYMMETRIC_PRODUCTS = 4  # more vectors than this are faster in one matrix product
_ROWS_AT_ONCE = 128
_LARGE_TERM = 100


class StoredGram:
    """K as a whole, in single or double precision. Products come back in double."""

    def __init__(self, matrix: np.ndarray, thin: np.ndarray | None = None) -> None:
        self.matrix = matrix
        self.diagonal = np.diag(matrix).astype(np.float64)
        self._thin = thin
        self._symmetric_product = linalg.get_blas_funcs("symv", [matrix])

    def multiply(self, coef: np.ndarray) -> np.ndarray:
        """coef @ K."""
        if len(coef) > _MOST_SYMMETRIC_PRODUCTS:
            return coef @ self.matrix
        # BLAS takes the transpose without a copy, and reads only half of it.
        products = [self._symmetric_product(1, self.matrix.T, vector) for vector in coef]
        return np.array(products, dtype=np.float64)

    def block(self, rows: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        block: np.ndarray = np.empty((len(rows), len(rows)), dtype)
        for start in range(0, len(rows), 8):  # twice as fast as one fancy index
            part = slice(start, start + 8)
            block[part] = self.matrix[rows[part]].take(rows, axis=1, mode="clip")
        return block

    def whole(self) -> Self:
        return self

    @property
    def thin(self) -> np.ndarray:
        if self._thin is None:
            landmarks = _landmarks(len(self.matrix))
            self._thin = _nystroem(self.matrix[landmarks], landmarks)
        return self._thin


class RbfGram:
    """K = an RBF kernel + `constant`, whose entries are computed anew whenever they are needed.

    On few features that is as fast as reading them from memory, and takes hardly any. Threads may share it.
    """

    def __init__(self, kernel: DenseRbf, X: np.ndarray, constant: float) -> None:
        self._left, self._right = kernel.factors(X, X)
        self._constant = constant
        self.diagonal = np.full(len(X), 1 + constant)
        self._whole: StoredGram | None = None
        self._lock = threading.Lock()

    def multiply(self, coef: np.ndarray) -> np.ndarray:
        """coef @ K."""
        used = np.flatnonzero(coef.any(axis=0))
        right = self._right[used]
        weights = coef[:, used].T
        product = np.empty(coef.shape)
        for part in gen_batches(len(self._left), _ROWS_AT_ONCE):
            product[:, part] = (rbf_values(self._left[part], right) @ weights).T
        return product + self._constant * coef.sum(axis=1, keepdims=True)

    def block(self, rows: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        # A large term of the exponent would cancel too many of single precision's digits.
        precision = dtype if np.abs(self._left[rows]).max() < _LARGE_TERM else np.float64
        left = self._left[rows].astype(precision)
        right = self._right[rows].astype(precision)
        block: np.ndarray = np.empty((len(rows), len(rows)), dtype)
        for part in gen_batches(len(rows), _ROWS_AT_ONCE):
            lower = block[part, : part.stop]
            np.add(rbf_values(left[part], right[: part.stop]), self._constant, out=lower)
            block[: part.start, part] = lower[:, : part.start].T
        return block

    def whole(self) -> StoredGram:
        with self._lock:
            if self._whole is None:
                self._whole = StoredGram(self.block(np.arange(len(self._left))), self.thin)
            return self._whole

    @cached_property
    def thin(self) -> np.ndarray:
        landmarks = _landmarks(len(self._left))
        return _nystroem(rbf_values(self._left[landmarks], self._right) + self._constant, landmarks)


KernelGram = StoredGram | RbfGram


def _landmarks(n_rows: int) -> np.ndarray:
    """Evenly spaced rows."""
    n_landmarks = min(1 + n_rows // _ROWS_PER_LANDMARK, _MOST_LANDMARKS)
    return np.linspace(0, n_rows - 1, n_landmarks).astype(int)


def _nystroem(landmark_rows: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """Nyström's thin approximation, from the landmarks' rows of K."""
    values, vectors = np.linalg.eigh(landmark_rows[:, landmarks])
    kept = values > 1e-8 * max(values[-1], 1e-300)
    return landmark_rows.T @ (vectors[:, kept] / np.sqrt(values[kept]))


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
