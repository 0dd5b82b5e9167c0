"""Gold for numbers: one ridge regression with the heavy tails of Student's t, centred on no change."""

from typing import Any

import numpy as np
from scipy.sparse.linalg import lsqr

from . import _priors as priors

_MAX_ITER, _TOL, _TINY = 200, 1e-6, 1e-8


def student_weight(squares: np.ndarray) -> np.ndarray:
    """The weight that EM for a Student-t gives a squared residual, in units of the squared scale."""
    return (priors.RATING_FREEDOM + 1) / (priors.RATING_FREEDOM + squares)


def fit_student_ridge(
    features: Any, target: np.ndarray, variance: np.ndarray, typical: float, size: np.ndarray
) -> tuple[np.ndarray, float]:
    """The coefficients that explain the errors `target`, and the factor by which `variance` was too small.

    `typical` is the usual variance over all items. Errors may grow with `size`, and those of large amounts
    must not drown the small ones.
    """
    strength, prior = priors.RATING_GOLD_PENALTY, priors.PRIOR_VOTES * typical
    coefficients, residual, scale, trend = np.zeros(features.shape[1]), target, typical, 0.0
    for _ in range(_MAX_ITER):
        precision = 2 * typical / (variance + typical) * np.exp(-trend * size)
        root = np.sqrt(precision * student_weight(precision * residual**2 / scale))
        unit = 1 / np.sqrt(strength * student_weight(strength * coefficients**2 / scale))
        solution = lsqr(features * root[:, None] * unit, root * target, damp=1, atol=_TINY, btol=_TINY)[0]
        coefficients, penalty = unit * solution, solution @ solution
        residual = target - features @ coefficients
        squares = (root * residual) ** 2
        previous, scale = scale, (strength * typical + penalty + squares.sum()) / (strength + len(target))
        trend += (size @ (squares / scale - 1) - strength * trend) / (size @ size + strength)
        if abs(scale / previous - 1) < _TOL:
            break
    return coefficients, float((prior + penalty + residual @ residual) / (prior + variance.sum()))
