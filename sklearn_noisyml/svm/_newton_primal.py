"""The finite Newton method of Keerthi and DeCoste (2005), with one coefficient per feature.

The objective is quadratic while the *active* rows, those with a positive gap, stay the same. Each step
minimises that quadratic and searches along the line toward its minimum.
"""

import numpy as np
from scipy import linalg

from .._progress import progress
from ._features import FeaturesWithIntercept
from ._steps import Solution, line_search, row_dots


class Hessians:
    """Each problem's Hessian, kept up to date from the rows that join and leave its active set."""

    def __init__(self, features: FeaturesWithIntercept, cost: np.ndarray, n_problems: int) -> None:
        self.features, self.cost = features, cost
        self.active = np.ones((n_problems, len(cost)), dtype=bool)
        self.scatter = [features.scatter(np.arange(len(cost)), cost)] * n_problems

    def update(self, problem: np.integer, active: np.ndarray) -> np.ndarray:
        changed = np.flatnonzero(active != self.active[problem])
        old, new = self.scatter[problem], None
        if len(changed) < np.count_nonzero(active):
            joined = self.features.scatter(changed[active[changed]], self.cost)
            new = old + joined - self.features.scatter(changed[~active[changed]], self.cost)
        # When an outlier leaves, the subtraction cancels the digits of all that remains.
        if new is None or (np.diag(old) > 1e3 * (np.diag(new) + 1)).any():
            new = self.features.scatter(np.flatnonzero(active), self.cost)
        self.scatter[problem], self.active[problem] = new, active
        # The second term outweighs rounding where huge columns are collinear. It only bends the
        # direction: the gradient is exact, so the optimum stays where it is.
        return new + np.diag(1 + 1e-13 * np.diag(new))


def solve_primal(
    features: FeaturesWithIntercept,
    signs: np.ndarray,
    cost: np.ndarray,
    *,
    tol: float,
    max_iter: int,
    verbose: bool | int = False,
) -> Solution:
    """Take Newton steps until one would move no decision value by more than `tol`."""
    n_problems = len(signs)
    hessians = Hessians(features, cost, n_problems)
    coef, n_iter = np.zeros((n_problems, features.X.shape[1] + 1)), np.zeros(n_problems, dtype=int)
    gap, converged = np.ones(signs.shape), np.zeros(n_problems, dtype=bool)
    pull = np.empty(signs.shape)
    for _ in progress(iter(range(max_iter)), verbose=verbose, description="Newton steps"):
        problems = np.flatnonzero(~converged)
        for row, k in enumerate(problems):
            np.maximum(gap[k], 0, out=pull[row])
            pull[row] *= cost
            pull[row] *= signs[k]
        descent = features.combine(pull[: len(problems)]) - coef[problems]
        direction = np.empty_like(descent)
        for row, k in enumerate(problems):
            factor = np.linalg.cholesky(hessians.update(k, gap[k] > 0))
            direction[row] = linalg.cho_solve((factor.T, False), descent[row], check_finite=False)
        gain = features.decide(direction)
        decrease = row_dots(descent, direction)
        for row, k in enumerate(problems):
            gain[row] *= signs[k]
            converged[k] = max(gain[row].max(), -gain[row].min()) <= tol
            # Along a Newton direction, the curvature is minus the slope.
            step = line_search(gap[k], gain[row], cost, -decrease[row], decrease[row])
            coef[k] += step * direction[row]
            gain[row] *= step
            gap[k] -= gain[row]
        n_iter[problems] += 1
        if converged.all():
            break
    return Solution(coef, n_iter, converged)
