"""The finite Newton method with one coefficient per row, for kernels and wide features (Chapelle 2007).

The decision values are coef @ K. While the *active* rows, those with a positive gap, stay the same, the
minimum has coef = 0 on the others and solves (K + diag(1 / cost)) coef = signs on the active ones. Each
step finds that minimum, exactly or nearly, and searches along the line toward it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.linalg import lapack

from .._progress import progress
from ._features import FeaturesWithIntercept
from ._gram import KernelGram, LinearGram, StoredGram
from ._newton_primal import Hessians
from ._steps import Solution, kkt_violation, line_search, row_dots

_MAX_FACTORIZED = 800  # active rows; beyond this, conjugate gradients are faster than Cholesky
_MAX_CG_STEPS = 200


class WarmStart(NamedTuple):
    """Coefficients to start from, and their decision values."""

    coef: np.ndarray
    decision: np.ndarray


def solve_dual(
    gram: StoredGram | LinearGram,
    signs: np.ndarray,
    cost: np.ndarray,
    *,
    tol: float,
    max_iter: int,
    verbose: bool | int = False,
    start: WarmStart | None = None,
) -> Solution:
    """Take Newton steps until the KKT conditions hold to `tol`."""
    coef, decision, minimum, fitted = np.zeros((4, *signs.shape))
    if start is not None:
        coef += start.coef
        minimum += start.coef
        decision += start.decision
        fitted += start.decision
    preconditioner = None  # it is costly, and may never be needed
    n_iter, violation = np.zeros(len(signs), dtype=int), np.full(len(signs), np.inf)
    for _ in progress(iter(range(max_iter)), verbose=verbose, description="Newton steps"):
        todo = np.flatnonzero(~(violation <= tol))
        gap = 1 - signs[todo] * decision[todo]
        active = gap > 0
        is_few = active.sum(axis=1).max() <= _MAX_FACTORIZED
        # Single precision is only good for changes of the coefficients, which conjugate gradients make.
        if is_few and isinstance(gram, StoredGram) and gram.matrix.dtype == np.float64:
            for k, rows in zip(todo, map(np.flatnonzero, active), strict=True):
                minimum[k] = 0
                minimum[k, rows] = _factorized_minimum(gram.block(rows), signs[k, rows], cost[rows])
            fitted[todo] = gram.multiply(minimum[todo])
        else:
            # There is no use in solving exactly for active rows that are about to change.
            moved = (active != (minimum[todo] != 0)).sum(axis=1) / (active.sum(axis=1) + 1)
            reduction = np.clip(np.maximum(moved, 0.2 * tol / violation[todo]), 1e-4, 0.1)
            preconditioner = preconditioner or _Preconditioner(gram, cost, len(signs))
            minimum[todo], fitted[todo] = _approach_minimum(
                gram,
                preconditioner.on(todo, active),
                signs[todo],
                cost,
                active,
                minimum[todo],
                fitted[todo],
                reduction,
            )
        n_iter[todo] += 1
        violation = kkt_violation(signs * minimum, 1 - signs * fitted, cost)
        if (violation <= tol).all():
            break
        for row, k in enumerate(todo):
            direction, change = minimum[k] - coef[k], fitted[k] - decision[k]
            gain, weights = signs[k] * change, active[row] * cost
            slope = coef[k] @ change - (weights * gap[row]) @ gain
            step = line_search(gap[row], gain, cost, slope, direction @ change + weights @ gain**2)
            coef[k] += step * direction
            decision[k] += step * change
    return Solution(minimum, n_iter, violation <= tol)


def _factorized_minimum(block: np.ndarray, signs: np.ndarray, cost: np.ndarray) -> np.ndarray:
    if not len(cost):
        return signs
    block.flat[:: len(cost) + 1] += 1 / cost
    return linalg.cho_solve((np.linalg.cholesky(block), True), signs, check_finite=False)


def _approach_minimum(
    gram: StoredGram | LinearGram,
    precondition: Callable[[np.ndarray], np.ndarray],
    signs: np.ndarray,
    cost: np.ndarray,
    active: np.ndarray,
    coef: np.ndarray,
    decision: np.ndarray,
    reduction: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Run conjugate gradients from `coef` until each residual has shrunk by its `reduction`."""
    if (leaving := coef * ~active).any():
        coef, decision = coef - leaving, decision - gram.multiply(leaving)
    residual = active * (signs - decision) - coef / cost
    direction = precondition(residual)
    size = row_dots(residual, direction)
    goal = reduction**2 * size
    for _ in range(_MAX_CG_STEPS):
        change = gram.multiply(direction)
        product = active * change + direction / cost
        curvature = row_dots(direction, product)
        if (curvature < 0).any():
            raise np.linalg.LinAlgError("Matrix is not positive definite")
        step = (size / np.where(curvature > 0, curvature, np.inf))[:, None]
        coef += step * direction
        decision += step * change
        residual -= step * product
        scaled = precondition(residual)
        previous, size = size, row_dots(residual, scaled)
        if (size <= goal).all():
            break
        direction = scaled + (size / np.where(previous > 0, previous, np.inf))[:, None] * direction
    return coef, decision


def eased_cost(gram: KernelGram | LinearGram, cost: np.ndarray) -> np.ndarray:
    """The costs with which Z Zᵀ stands in for K: what it lacks of K's diagonal is added to 1 / cost."""
    return 1 / (1 / cost + np.maximum(gram.diagonal - row_dots(gram.thin, gram.thin), 0))


class _Preconditioner:
    """The inverse of Z Zᵀ + diag(1 / eased cost) on each problem's active rows, by Woodbury's identity."""

    def __init__(self, gram: StoredGram | LinearGram, cost: np.ndarray, n_problems: int) -> None:
        self._cost = eased_cost(gram, cost)
        self._features = FeaturesWithIntercept(gram.thin, fit_intercept=False)
        self._hessians = Hessians(self._features, self._cost, n_problems)

    def on(self, problems: np.ndarray, active: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        thin = self._features.X
        cost = self._cost * active
        # The last row and column of a Hessian are for an intercept.
        factors = [
            np.linalg.cholesky(self._hessians.update(problem, rows)[:-1, :-1]).T
            for problem, rows in zip(problems, active, strict=True)
        ]

        def precondition(residual: np.ndarray) -> np.ndarray:
            pairs = zip(factors, (cost * residual) @ thin, strict=True)
            inner = np.array([lapack.dpotrs(factor, vector)[0] for factor, vector in pairs])
            return cost * (residual - inner @ thin.T)

        return precondition
