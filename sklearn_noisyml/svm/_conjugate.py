"""Nonlinear conjugate gradients (Polak and Ribière 1969), for many features.

A step costs two products with X for all problems together, and nothing starts afresh when rows cross the
margin. That is much faster than Newton's method unless the problem is badly conditioned.
"""

import numpy as np
from scipy import linalg, sparse

from .._progress import progress
from ._features import FeaturesWithIntercept
from ._steps import Solution, line_search, row_dots

_ACTIVE_SHARE = 0.2  # the preconditioner's guess; anything from 0.05 to 0.5 takes about as many steps
_MAX_FACTORIZED = 5000  # features


class Preconditioned:
    """The features, a copy that multiplies faster, and one approximate Hessian for all problems."""

    def __init__(self, features: FeaturesWithIntercept, cost: np.ndarray) -> None:
        X, cost = features.X, _ACTIVE_SHARE * cost
        if sparse.issparse(X):  # by columns, the scattered memory accesses go to the shorter side
            X = X.tocsc()
            self.exact = self.fast = FeaturesWithIntercept(X, bool(features.constant))
        else:
            self.exact, self.fast = (
                features,
                FeaturesWithIntercept(X.astype(np.float32), bool(features.constant)),
            )
        self.factor = None
        if not sparse.issparse(X) and X.shape[1] <= min(_MAX_FACTORIZED, 3 * X.shape[0]):
            hessian = self.fast.scatter(np.arange(len(cost)), cost)
            hessian.flat[:: len(hessian) + 1] += 1 + 1e-4 * np.diag(hessian)  # outweighs float32's rounding
            self.factor = linalg.cho_factor(hessian.T, overwrite_a=True, check_finite=False)
        else:
            squares = cost @ X.power(2) if sparse.issparse(X) else np.einsum("i,ij,ij->j", cost, X, X)
            sums, corner = features.constant * (cost @ X), 1 + features.constant * cost.sum()
            self.mean = np.append(sums / corner, 0)
            self.diagonal = np.append(1 + np.maximum(squares - sums**2 / corner, 0), corner)

    def divide(self, descent: np.ndarray) -> np.ndarray:
        """Multiply by the inverse of the factorised Hessian, or else of its diagonal on centred features."""
        if self.factor is not None:
            return linalg.cho_solve(self.factor, descent.T, check_finite=False).T
        scaled = (descent - descent[:, -1:] * self.mean) / self.diagonal
        scaled[:, -1] -= scaled @ self.mean
        return scaled


def solve_conjugate(
    data: Preconditioned,
    signs: np.ndarray,
    cost: np.ndarray,
    *,
    tol: float,
    max_iter: int,
    verbose: bool | int = False,
) -> Solution:
    """Take steps until the last tenth of them has moved no decision value by more than `tol`.

    At a steady rate of convergence, less than that remains. To tell this from a stall, the gradient, whose
    length bounds the distance from the optimum, must also be below √tol of the coefficients' length.
    """
    gap, pull = np.ones(signs.shape), cost * signs
    descent = data.exact.combine(pull)
    coef, direction, scaled = np.zeros((3, *descent.shape))
    size, moves, last_exact = np.zeros(len(signs)), [], 1.0
    for n_iter in progress(range(1, max_iter + 1), verbose=verbose, description="Conjugate gradients"):
        overlap, scaled = row_dots(descent, scaled), data.divide(descent)
        previous, size = size, row_dots(descent, scaled)
        direction *= (np.maximum(size - overlap, 0) / np.where(previous > 0, previous, np.inf))[:, None]
        direction += scaled
        gain = signs * data.fast.decide(direction)
        step = _steps(gap, gain, cost, -row_dots(descent, direction), row_dots(direction, direction))
        change, gain = step * direction, step * gain
        coef += change
        moves.append(np.abs(gain).max())
        # float32 only ever multiplies changes, so its errors shrink with them. Now and then they are wiped.
        is_exact = data.fast is data.exact or moves[-1] < 1e-3 * last_exact
        if is_exact and data.fast is not data.exact:
            gap, last_exact = 1 - signs * data.exact.decide(coef), moves[-1]
        else:
            gap -= gain
        pulled, pull = pull, cost * signs * np.maximum(gap, 0)
        descent = (
            data.exact.combine(pull) - coef
            if is_exact
            else descent + data.fast.combine(pull - pulled) - change
        )
        is_settled = sum(moves[-2 - n_iter // 10 :]) <= tol
        converged = is_settled and (row_dots(descent, descent) <= tol * row_dots(coef, coef)).all()
        if converged or not np.isfinite(moves[-1]):
            break
    return Solution(coef, np.full(len(signs), n_iter), np.full(len(signs), converged))


def _steps(
    gap: np.ndarray, gain: np.ndarray, cost: np.ndarray, slope: np.ndarray, squared_length: np.ndarray
) -> np.ndarray:
    """Each problem's best step, up to twice the one that would be best if no row crossed the margin."""
    curvature = squared_length + ((gap > 0) * gain**2) @ cost
    steps = np.zeros((len(gap), 1))
    for k in np.flatnonzero(slope < 0):
        reach = -2 * slope[k] / curvature[k]
        steps[k] = reach * line_search(
            gap[k], reach * gain[k], cost, reach * slope[k], reach**2 * curvature[k]
        )
    return steps
