"""Kernel matrices, and what to do about those that are not positive semi-definite."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import linear_kernel, pairwise_kernels
from sklearn.utils import gen_batches

Kernel = Callable[[Any, Any], Any]

_MAX_REPAIRED_ROWS = 3000
_BLOCK = 1 << 20  # kernel values computed at once


class KernelOnRows(NamedTuple):
    """The kernel between the rows of X."""

    X: Any
    kernel: Any  # a function, "linear" or "precomputed"
    is_symmetric: bool  # known to be, which a user's function is not

    def gram(self, rows: np.ndarray) -> np.ndarray:
        """The matrix of `rows`, which the caller may overwrite."""
        if self.kernel == "linear":
            return linear_gram(self.X[rows])
        if self.kernel == "precomputed":
            return self.X[np.ix_(rows, rows)]
        if self.is_symmetric:
            return _symmetric_gram(self.kernel, self.X[rows])
        return _evaluate(self.kernel, self.X[rows], self.X[rows]).copy()

    def multiply(self, rows: np.ndarray, coef: np.ndarray) -> np.ndarray:
        """The kernel between all rows and `rows`, times `coef`."""
        if self.kernel == "linear":
            return self.X @ (self.X[rows].T @ coef)
        if self.kernel == "precomputed":
            return self.X[:, rows] @ coef
        return kernel_decision(self.kernel, self.X, self.X[rows], coef.T)


def resolve_gamma(gamma: str | float, X: Any, weight: np.ndarray) -> float:
    """As in scikit-learn, where "scale" is 1 / (n_features · X.var()), but each row counts by its weight."""
    if gamma != "scale":
        return 1 / X.shape[1] if gamma == "auto" else float(gamma)
    share = weight / (weight.sum() * X.shape[1])
    mean = (share @ X).sum()
    if sparse.issparse(X):
        variance = (share @ X.multiply(X)).sum() - mean**2
    else:
        variance = (share @ (X - mean) ** 2).sum()
    return 1 / (X.shape[1] * variance) if variance > 1e-30 * mean**2 else 1.0


def named_kernel(name: str, is_sparse: bool, gamma: float, degree: int, coef0: float) -> Kernel:
    if name == "rbf" and not is_sparse:
        return DenseRbf(gamma)
    return partial(pairwise_kernels, metric=name, filter_params=True, gamma=gamma, degree=degree, coef0=coef0)


@dataclass(frozen=True)
class DenseRbf:
    """exp(−γ‖x − y‖²) from one matrix product, in fewer passes than scikit-learn's."""

    gamma: float

    def __call__(self, X: np.ndarray, Y: np.ndarray) -> np.ndarray:
        return rbf_values(*self.factors(X, Y))

    def factors(self, X: np.ndarray, Y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A row for each row of X and of Y, such that their dot product is the kernel's exponent."""
        centre = Y[0]  # a large common offset would cancel the digits of the distances
        X = np.sqrt(self.gamma) * (X - centre)
        Y = np.sqrt(self.gamma) * (Y - centre)
        left = np.column_stack([2 * X, -np.einsum("ij,ij->i", X, X), np.ones(len(X))])
        right = np.column_stack([Y, np.ones(len(Y)), -np.einsum("ij,ij->i", Y, Y)])
        _require_finite(left)
        return left, right


def rbf_values(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The kernel between some rows of the two `DenseRbf.factors`."""
    exponent = left @ right.T
    np.minimum(exponent, np.zeros(len(right), exponent.dtype), out=exponent)  # a scalar 0 is slower
    return np.exp(exponent, out=exponent)


def _evaluate(kernel: Kernel, X: Any, Y: Any) -> np.ndarray:
    values = kernel(X, Y)
    values = np.asarray(values.toarray() if sparse.issparse(values) else values, dtype=np.float64)
    if values.shape != (X.shape[0], Y.shape[0]):
        raise ValueError(
            f"kernel(X, Y) must give one value for each row of X and row of Y, shape "
            f"{(X.shape[0], Y.shape[0])}, but gave shape {values.shape}."
        )
    _require_finite(values)
    return values


def _require_finite(values: np.ndarray) -> None:
    if not np.isfinite(values).all():
        raise ValueError("The kernel gave NaN or infinity. Scale the features, or lower gamma or degree.")


def linear_gram(X: Any) -> np.ndarray:
    return _evaluate(linear_kernel, X, X)


def _symmetric_gram(kernel: Kernel, X: Any) -> np.ndarray:
    """The matrix of a kernel that is known to be symmetric, from half of the evaluations."""
    n_rows = X.shape[0]
    gram = np.empty((n_rows, n_rows))
    for rows in gen_batches(n_rows, max(128, min(X.shape[1], 1024))):
        block = _evaluate(kernel, X[: rows.stop], X[rows])
        gram[: rows.stop, rows] = block
        gram[rows, : rows.stop] = block.T
    return gram


def kernel_decision(kernel: Kernel, X: Any, support_vectors: Any, dual_coef: np.ndarray) -> np.ndarray:
    """kernel(X, support_vectors) @ dual_coef.T, in bounded memory."""
    batches = gen_batches(X.shape[0], max(_BLOCK // support_vectors.shape[0], 256))
    return np.vstack([_evaluate(kernel, X[rows], support_vectors) @ dual_coef.T for rows in batches])


def is_always_definite(kernel: str | Kernel, coef0: float) -> bool:
    return kernel in ("rbf", "laplacian", "cosine") or (kernel == "poly" and coef0 >= 0)


def make_definite(gram: np.ndarray, ridge: float) -> tuple[np.ndarray, np.ndarray]:
    """A positive semi-definite `gram`, and the eigenvectors that were removed to make it so."""
    _check_symmetric(gram)
    if not _is_indefinite(gram, ridge):
        return gram, np.empty((len(gram), 0))
    problem = "The kernel is indefinite on these items, so the SVM has no optimum."
    advice = "Use a positive definite kernel such as 'rbf', computed in float64."
    if len(gram) > _MAX_REPAIRED_ROWS:
        raise ValueError(f"{problem} {advice}")
    warnings.warn(
        f"{problem} Its negative eigenvalues are set to zero. {advice}", ConvergenceWarning, stacklevel=6
    )
    values, vectors = linalg.eigh(gram)
    return (vectors * np.maximum(values, 0)) @ vectors.T, vectors[:, values < 0]


def _check_symmetric(gram: np.ndarray) -> None:
    allowed = 1e-5 * max(gram.max(), -gram.min())
    for rows in gen_batches(len(gram), 256):
        if np.abs(gram[rows] - gram[:, rows].T).max() > allowed:
            raise ValueError(
                "The kernel matrix is not symmetric. Its rows and its columns must be the training items, "
                "in the same order."
            )


def _is_indefinite(gram: np.ndarray, ridge: float) -> bool:
    """Whether an eigenvalue is negative by more than a trace of the `ridge` that the solvers add."""
    allowed = max(1e-3 * ridge, 1e-13 * np.abs(np.diag(gram)).sum())
    if len(gram) > _MAX_REPAIRED_ROWS:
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
