"""Smooth 0/1 labels over neighbouring items and correlated labels, by kernel ridge regression.

Squared error makes the fit linear in the labels, so flips at any rates only shift and scale its mean. That
lets it measure the noise before a network trains on it.

The kernel is exp(−‖x − x'‖ / s) on a sample of the rows, or linear for very wide features. The labels are
rotated to their principal mixtures, so that correlated ones share strength.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg, sparse
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import euclidean_distances

from .._random import make_rng
from .._rows import distinct_rows
from .._sklearn import row_norms
from .._stored import part
from .._threads import single_blas_thread

_LANDMARKS, _FEW_LANDMARKS = 1000, 400
_ROWS = 4096
_PENALTIES = np.geomspace(0.03, 1000, 31)


@part("smoother")
@dataclass(frozen=True)
class Smoother:
    """A weighted sum of kernels, each centred on one training row; without landmarks, of the features."""

    landmarks: Any
    variance: float
    coef: np.ndarray
    intercept: np.ndarray

    @single_blas_thread()
    def scores(self, X: Any) -> np.ndarray:
        if self.landmarks is None:
            return X @ self.coef + self.intercept
        blocks = (X[start : start + _ROWS] for start in range(0, X.shape[0], _ROWS))
        products = [_kernel(block, self.landmarks, self.variance) @ self.coef for block in blocks]
        return np.concatenate(products) + self.intercept


@single_blas_thread()
def fit_smoother(
    X: Any,
    Y: np.ndarray,
    weight: np.ndarray,
    rows: np.ndarray,
    seed: int,
    *,
    quick: bool = False,
    linear: bool = False,
) -> Smoother:
    """Fit it on `rows`, in time linear in their number.

    A `quick` fit has fewer landmarks, and for wide features does not search for its penalty. A `linear` one
    has no kernel.
    """
    rows, weight = distinct_rows(X, Y, weight=weight * np.bincount(rows, minlength=len(weight)))
    order = make_rng(seed).permutation(len(rows))  # each fold gets other landmarks
    rows, weight = rows[order], weight[order]
    mean, labels = centred_labels(Y[rows], weight)
    landmarks = X[rows[: _FEW_LANDMARKS if quick else _LANDMARKS]]
    variance = _total_variance(landmarks)
    # Landmarks would span only part of wide features, and lose the few that mark a rare label.
    is_wide = min(len(rows), X.shape[1]) > _LANDMARKS and (sparse.issparse(X) or not quick)
    if linear or is_wide:
        ridge = _linear_ridge(X[rows].astype(np.float64), labels, weight, variance, quick)
        return Smoother(None, variance, ridge.coef_.reshape(len(mean), -1).T, mean + ridge.intercept_)

    among = _kernel(landmarks, landmarks, variance)
    gram, moments, level = np.zeros_like(among), np.zeros((len(among), Y.shape[1])), np.zeros(len(among))
    for start in range(0, len(rows), _ROWS):
        some = slice(start, start + _ROWS)
        root = np.sqrt(weight[some])[:, None]
        block = root * (among if len(rows) == len(among) else _kernel(X[rows[some]], landmarks, variance))
        gram += block.T @ block
        moments += block.T @ (root * labels[some])
        level += root[:, 0] @ block / weight.sum()
    gram -= weight.sum() * np.outer(level, level)
    strength, basis = linalg.eigh(gram, among + 1e-2 * np.eye(len(among)), check_finite=False)
    coef = basis @ _ridge(np.maximum(strength, 0), basis.T @ moments, labels, weight)
    return Smoother(landmarks, variance, coef, mean - level @ coef)


def centred_labels(Y: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean, and the labels less that. An unknown label counts as the mean."""
    known = ~np.isnan(Y)
    mean = weight @ np.nan_to_num(Y) / np.maximum(weight @ known, 1e-12)
    return mean, np.where(known, Y - mean, 0)


def _linear_ridge(X: Any, labels: np.ndarray, weight: np.ndarray, variance: float, quick: bool) -> Ridge:
    """Lower the penalty while that helps on the first fifth of the rows, which stand in random order."""
    held, ridge, best = len(labels) // 5, Ridge(solver="lsqr", tol=1e-3), (np.inf, 0.0)
    if quick:
        return ridge.set_params(alpha=3 * variance, max_iter=10).fit(X, labels, weight)
    for penalty in variance * np.geomspace(300, 0.1, 8):
        ridge.set_params(alpha=penalty).fit(X[held:], labels[held:], weight[held:])
        error = weight[:held] @ np.square(ridge.predict(X[:held]).reshape(held, -1) - labels[:held]).sum(
            axis=1
        )
        if error > best[0]:
            break
        best = error, penalty
    return ridge.set_params(alpha=best[1]).fit(X, labels, weight)


def _total_variance(X: Any) -> float:
    X = X.astype(np.float64)
    variance = row_norms(X, squared=True).mean() - np.square(np.asarray(X.mean(axis=0))).sum()
    return float(variance) if variance > 0 else 1.0


def _kernel(X: Any, landmarks: Any, variance: float) -> np.ndarray:
    """exp(-distance), with the distance in units of the data's spread."""
    squared = euclidean_distances(X.astype(np.float64), landmarks.astype(np.float64), squared=True)
    # The constant keeps the root from magnifying rounding errors at distance zero.
    return np.exp(-np.sqrt(squared / variance + 1e-4))


def _ridge(strength: np.ndarray, moments: np.ndarray, labels: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Ridge coefficients in the kernel's eigenbasis, with penalties chosen by marginal likelihood."""

    def cost(moments: np.ndarray, labels: np.ndarray) -> np.ndarray:
        left = weight @ labels**2 - (1 / (strength + _PENALTIES[:, None])) @ moments**2
        complexity = np.log1p(strength / _PENALTIES[:, None]).sum(axis=1, keepdims=True)
        return (weight.sum() - 1) * np.log(np.maximum(left, 1e-9)) + complexity

    pooled = _PENALTIES[cost(moments, labels).sum(axis=1).argmin()]
    # Flips are independent but true labels are not, so the signal lies along a few mixtures of labels. Each
    # principal mixture gets its own penalty, and those that hold only noise are smoothed away.
    fitted = moments * (np.sqrt(strength) / (strength + pooled))[:, None]
    mixtures = np.linalg.svd(fitted, full_matrices=False)[2].T
    mixed = moments @ mixtures
    penalties = _PENALTIES[
        (cost(mixed, labels @ mixtures) + np.log(_PENALTIES / pooled)[:, None] ** 2).argmin(axis=0)
    ]
    return mixed / (strength[:, None] + penalties) @ mixtures.T
