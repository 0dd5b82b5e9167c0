"""Kernel matrices, and what to do about those that are not positive semi-definite."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import linalg, sparse
from sklearn.utils import gen_batches

Kernel = Callable[[Any, Any], Any]

MAX_REPAIRED_ROWS = 3000
_BLOCK = 1 << 20  # kernel values computed at once


def scale_gamma(X: Any, weight: np.ndarray) -> float:
    """scikit-learn's gamma="scale", 1 / (n_features · X.var()), with each row counted by its weight."""
    share = weight / (weight.sum() * X.shape[1])
    mean = (share @ X).sum()
    if sparse.issparse(X):
        variance = (share @ X.multiply(X)).sum() - mean**2
    else:
        variance = (share @ (X - mean) ** 2).sum()
    return 1 / (X.shape[1] * variance) if variance > 1e-30 * mean**2 else 1.0


def dense_rbf(X: np.ndarray, Y: np.ndarray, gamma: float) -> np.ndarray:
    """exp(−γ‖x − y‖²) from one matrix product, in fewer passes than scikit-learn's."""
    centre = Y[0]  # a large common offset would cancel the digits of the distances
    X, Y = np.sqrt(gamma) * (X - centre), np.sqrt(gamma) * (Y - centre)
    left = np.column_stack([2 * X, -np.einsum("ij,ij->i", X, X), np.ones(len(X))])
    right = np.column_stack([Y, np.ones(len(Y)), -np.einsum("ij,ij->i", Y, Y)])
    exponent = left @ right.T
    return np.exp(np.minimum(exponent, 0, out=exponent), out=exponent)


def evaluate(kernel: Kernel, X: Any, Y: Any) -> np.ndarray:
    values = kernel(X, Y)
    values = np.asarray(values.toarray() if sparse.issparse(values) else values, dtype=np.float64)
    if values.shape != (X.shape[0], Y.shape[0]):
        raise ValueError(
            f"kernel(X, Y) must give one value for each row of X and row of Y, shape "
            f"{(X.shape[0], Y.shape[0])}, but gave shape {values.shape}."
        )
    if not np.isfinite(values).all():
        raise ValueError("The kernel gave NaN or infinity. Scale the features, or lower gamma or degree.")
    return values


def symmetric_gram(kernel: Kernel, X: Any) -> np.ndarray:
    """The matrix of a kernel that is known to be symmetric, from half of the evaluations."""
    n_rows = X.shape[0]
    gram = np.empty((n_rows, n_rows))
    for rows in gen_batches(n_rows, max(128, min(X.shape[1], 1024))):
        block = evaluate(kernel, X[: rows.stop], X[rows])
        gram[: rows.stop, rows] = block
        gram[rows, : rows.stop] = block.T
    return gram


def kernel_decision(kernel: Kernel, X: Any, support_vectors: Any, dual_coef: np.ndarray) -> np.ndarray:
    """kernel(X, support_vectors) @ dual_coef.T, in bounded memory."""
    batches = gen_batches(X.shape[0], max(_BLOCK // support_vectors.shape[0], 256))
    return np.vstack([evaluate(kernel, X[rows], support_vectors) @ dual_coef.T for rows in batches])


def check_symmetric(gram: np.ndarray) -> None:
    allowed = 1e-5 * max(gram.max(), -gram.min())
    for rows in gen_batches(len(gram), 256):
        if np.abs(gram[rows] - gram[:, rows].T).max() > allowed:
            raise ValueError(
                "The kernel matrix is not symmetric. Its rows and its columns must be the training items, "
                "in the same order."
            )


def is_indefinite(gram: np.ndarray, ridge: float) -> bool:
    """Whether an eigenvalue is negative by more than a trace of the `ridge` that the solvers add."""
    allowed = max(1e-3 * ridge, 1e-13 * np.abs(np.diag(gram)).sum())
    if len(gram) > MAX_REPAIRED_ROWS:
        gram = _project_on_krylov_space(gram)
    try:
        linalg.cholesky(gram + allowed * np.eye(len(gram)), overwrite_a=True, check_finite=False)
    except linalg.LinAlgError:
        return True
    return False


def _project_on_krylov_space(gram: np.ndarray, width: int = 16, depth: int = 12) -> np.ndarray:
    """A small matrix whose extreme eigenvalues approach those of `gram` from within (block Lanczos)."""
    basis = np.empty((len(gram), 0))
    products = [np.random.default_rng(0).standard_normal((len(gram), width))]
    for _ in range(depth):
        block = np.linalg.qr(np.hstack([basis, products[-1]]))[0][:, -width:]
        basis = np.hstack([basis, block])
        products.append(gram @ block)
    return basis.T @ np.hstack(products[1:])


def clip_spectrum(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nearest positive semi-definite matrix, and the eigenvectors that were taken out of it."""
    values, vectors = linalg.eigh(gram)
    return (vectors * np.maximum(values, 0)) @ vectors.T, vectors[:, values < 0]
