"""A kernel matrix K for the dual solvers: stored, computed on demand, or implied by wide features.

Each offers products with K, its diagonal, and a `thin` matrix Z with Z Zᵀ ≈ K. Z holds the
few large eigenvalues that would slow conjugate gradients down.
"""

import threading
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import linalg, sparse

from ._kernels import KernelOnRows

_MOST_LANDMARKS = 120
_ROWS_PER_LANDMARK = 20
_N_HEAVY_COLUMNS = 24
_MOST_SYMMETRIC_PRODUCTS = 4  # more vectors than this are faster in one matrix product
_ROWS_AT_ONCE = 128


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
        return _take_block(self.matrix, rows, rows, dtype)

    def whole(self) -> Self:
        return self

    @property
    def thin(self) -> np.ndarray:
        if self._thin is None:
            landmarks = _landmarks(len(self.matrix))
            self._thin = _nystroem(self.matrix[landmarks], landmarks)
        return self._thin


class LazyGram:
    """K = the kernel on `rows` + `constant`, of which each row is computed when it is first needed.

    Threads may share it.
    """

    def __init__(self, kernel: KernelOnRows, rows: np.ndarray, constant: float) -> None:
        self._kernel = kernel
        self._rows = rows
        self._constant = constant
        self._against_all = kernel.against(rows)
        self._store = np.empty((len(rows), len(rows)))  # memory is taken only as the rows are written
        self._place = np.full(len(rows), -1)  # of each row in the store
        self._n_stored = 0
        self._whole: StoredGram | None = None
        self._lock = threading.Lock()

    def multiply(self, coef: np.ndarray) -> np.ndarray:
        """coef @ K."""
        if self._whole is not None:
            return self._whole.multiply(coef)
        # A sparse product reads only the rows that it needs, and copies none.
        used = sparse.csr_array(coef)
        return (
            sparse.csr_array((used.data, self._places(used.indices), used.indptr), coef.shape) @ self._store
        )

    def block(self, rows: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        return _take_block(self._store, self._places(rows), rows, dtype)

    def whole(self) -> StoredGram:
        """All of K at once, which its symmetry makes twice as fast as row by row."""
        with self._lock:
            if self._whole is None:
                matrix = self._kernel.gram(self._rows)
                matrix += self._constant
                self._whole = StoredGram(matrix)
            return self._whole

    @cached_property
    def diagonal(self) -> np.ndarray:
        return self._kernel.diagonal(self._rows) + self._constant

    @cached_property
    def thin(self) -> np.ndarray:
        landmarks = _landmarks(len(self._rows))
        return _nystroem(self._store[self._places(landmarks)], landmarks)

    def _places(self, rows: np.ndarray) -> np.ndarray:
        """Where `rows` stand in the store, once the missing ones have been added."""
        with self._lock:
            missing = np.unique(rows[self._place[rows] < 0])
            for start in range(0, len(missing), _ROWS_AT_ONCE):
                part = missing[start : start + _ROWS_AT_ONCE]
                stop = self._n_stored + len(part)
                values = self._against_all(self._kernel.X[self._rows[part]])
                np.add(values, self._constant, out=self._store[self._n_stored : stop])
                self._place[part] = np.arange(self._n_stored, stop)
                self._n_stored = stop
            return self._place[rows]


KernelGram = StoredGram | LazyGram


def _take_block(matrix: np.ndarray, rows: np.ndarray, columns: np.ndarray, dtype: type) -> np.ndarray:
    block: np.ndarray = np.empty((len(rows), len(columns)), dtype)
    for start in range(0, len(rows), 8):  # twice as fast as one fancy index
        part = slice(start, start + 8)
        block[part] = matrix[rows[part]].take(columns, axis=1, mode="clip")
    return block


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
