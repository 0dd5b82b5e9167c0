"""A linear discriminant. It needs few rows, and so steadies the models that can learn any shape."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg, sparse

from .._core import _priors as priors
from .._rows import distinct_rows
from .._stored import part
from .._threads import single_blas_thread

_MAX_FEATURES = 1024  # the cost is cubic in their number


@part("discriminant")
@dataclass(frozen=True)
class Discriminant:
    """The log-odds of Gaussian classes that share one covariance."""

    coef: np.ndarray
    intercept: np.ndarray

    @single_blas_thread()
    def scores(self, X: Any) -> np.ndarray:
        return X @ self.coef + self.intercept


def suits_discriminant(X: Any) -> bool:
    return not sparse.issparse(X) and X.shape[1] <= _MAX_FEATURES


@single_blas_thread()
def fit_discriminant(
    X: np.ndarray, Y: np.ndarray, weight: np.ndarray, rows: np.ndarray, seed: int
) -> Discriminant:
    """Fit it on `rows` to the probabilities of a vector's classes."""
    rows, weight = distinct_rows(X, Y, weight=weight * np.bincount(rows, minlength=len(weight)))
    X, belief = X[rows].astype(np.float64), Y[rows].astype(np.float64)
    mass = weight[:, None] * (np.hstack([1 - belief, belief]) if Y.shape[1] == 1 else belief)
    level = np.average(X, axis=0, weights=weight)
    X -= level
    counts = mass.sum(axis=0)
    means = mass.T @ X / (counts[:, None] + 1)
    within = ((X.T * weight) @ X - (means.T * counts) @ means) / weight.sum()
    sphere = (np.trace(within) / len(within) + 1e-9) * np.eye(len(within))
    shrunk = (1 - priors.DISCRIMINANT_SHRINKAGE) * within + priors.DISCRIMINANT_SHRINKAGE * sphere
    coef = linalg.solve(shrunk, means.T, assume_a="pos")
    intercept = np.log(counts + 0.5) - np.sum((means / 2 + level).T * coef, axis=0)
    if Y.shape[1] == 1:
        coef, intercept = np.diff(coef), np.diff(intercept)
    return Discriminant(coef, intercept)
