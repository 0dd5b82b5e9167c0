"""The finite Newton method with one coefficient per row, for kernels and wide features (Chapelle 2007).

The decision values are coef @ K. While the *active* rows, those with a positive gap, stay the same, the
minimum has coef = 0 on the others and solves (K + diag(1 / cost)) coef = signs on the active ones. Each
step finds that minimum, exactly or nearly, and searches along the line toward it.
"""

from collections.abc import Callable

import numpy as np
from scipy import linalg

from .._progress import progress
from ._gram import LinearGram, StoredGram
from ._steps import Solution, kkt_violation, line_search, row_dots

_MAX_FACTORIZED = 800  # active rows; beyond this, conjugate gradients are faster than Cholesky
_MAX_CG_STEPS = 200


def solve_dual(
    gram: StoredGram | LinearGram,
    signs: np.ndarray,
    cost: np.ndarray,
    *,
    tol: float,
    max_iter: int,
    verbose: bool | int = False,
) -> Solution:
    """Take Newton steps until the KKT conditions hold to `tol`."""
    coef, decision, minimum, fitted = np.zeros((4, *signs.shape))
    n_iter, violation = np.zeros(len(signs), dtype=int), np.full(len(signs), np.inf)
    for _ in progress(iter(range(max_iter)), verbose=verbose, description="Newton steps"):
        todo = np.flatnonzero(~(violation <= tol))
        gap = 1 - signs[todo] * decision[todo]
        active = gap > 0
        if isinstance(gram, StoredGram) and active.sum(axis=1).max() <= _MAX_FACTORIZED:
            for k, rows in zip(todo, map(np.flatnonzero, active), strict=True):
                minimum[k] = 0
                minimum[k, rows] = _factorized_minimum(gram.block(rows), signs[k, rows], cost[rows])
            fitted[todo] = gram.multiply(minimum[todo])
        else:
            # There is no use in solving exactly for active rows that are about to change.
            moved = (active != (minimum[todo] != 0)).sum(axis=1) / (active.sum(axis=1) + 1)
            reduction = np.clip(np.maximum(moved, 0.2 * tol / violation[todo]), 1e-4, 0.1)
            minimum[todo], fitted[todo] = _approach_minimum(
                gram, signs[todo], cost, active, minimum[todo], fitted[todo], reduction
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
    precondition = _preconditioner(gram, cost, active)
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


def _preconditioner(
    gram: StoredGram | LinearGram, cost: np.ndarray, active: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    """The inverse of Z Zᵀ + D on each problem's active rows, by Woodbury's identity; D mends the diagonal."""
    thin = gram.thin
    inverse = 1 / (1 / cost + np.maximum(gram.diagonal - row_dots(thin, thin), 0))
    scaled = thin * np.sqrt(inverse)[:, None]
    whole = scaled.T @ scaled if active.mean(axis=1).max() > 0.5 else 0
    cores = []
    for rows in active:
        part = scaled[~rows if rows.mean() > 0.5 else rows]
        core = whole - part.T @ part if rows.mean() > 0.5 else part.T @ part
        cores.append(np.linalg.cholesky(core + np.eye(thin.shape[1])))
    inverse = inverse * active

    def precondition(residual: np.ndarray) -> np.ndarray:
        pairs = zip(cores, (inverse * residual) @ thin, strict=True)
        inner = [linalg.cho_solve((core.T, False), vector, check_finite=False) for core, vector in pairs]
        return inverse * (residual - np.array(inner) @ thin.T)

    return precondition
