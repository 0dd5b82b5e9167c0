"""The finite Newton method of Keerthi and DeCoste (2005), with one coefficient a feature.

The objective is quadratic while the *active* rows, those with a positive gap, stay the same. Each step
minimises that quadratic and searches along the line toward its minimum.
"""

from typing import Any

import numpy as np
from scipy import linalg, sparse

from .._progress import progress
from ._steps import Solution, line_search, row_dots

_BLOCK = 1 << 17  # entries of X copied at once


class _Features:
    """X with a last, constant column that is never stored. It is 0 if there is no intercept."""

    def __init__(self, X: Any, fit_intercept: bool) -> None:
        self.X, self.constant = X, float(fit_intercept)

    def decide(self, coef: np.ndarray) -> np.ndarray:
        decision = np.ascontiguousarray(coef[:, :-1] @ self.X.T)
        decision += self.constant * coef[:, -1:]
        return decision

    def combine(self, weights: np.ndarray) -> np.ndarray:
        """Weighted sums of the rows."""
        sums = np.empty((len(weights), self.X.shape[1] + 1))
        sums[:, :-1], sums[:, -1] = weights @ self.X, self.constant * weights.sum(axis=1)
        return sums

    def scatter(self, rows: np.ndarray, cost: np.ndarray) -> np.ndarray:
        """Σ cost · x xᵀ over `rows`."""
        width = self.X.shape[1] + 1
        total, step = np.zeros((width, width)), max(_BLOCK // width, width)
        for start in range(0, len(rows), step):
            part = rows[start : start + step]
            root = np.sqrt(cost[part])
            block = self.X[part].toarray() if sparse.issparse(self.X) else self.X[part]
            block *= root[:, None]
            total[:-1, :-1] += block.T @ block
            total[-1] += self.constant * np.append(root @ block, root @ root)
        total[:, -1] = total[-1]
        if not np.isfinite(total).all():
            raise np.linalg.LinAlgError("The squares of the features overflow.")
        return total


class _Hessians:
    """Each problem's Hessian, kept up to date from the rows that join and leave its active set."""

    def __init__(self, features: _Features, cost: np.ndarray, n_problems: int) -> None:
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


def is_narrow(X: Any) -> bool:
    """Whether X has so few columns that forming the Hessian beats conjugate gradients."""
    n_rows, n_features = X.shape
    if sparse.issparse(X):
        return n_features <= 100 or max(n_rows, n_features) * n_features**2 <= 1e8
    return n_features <= 1000


def solve_primal(
    X: Any,
    signs: np.ndarray,
    cost: np.ndarray,
    *,
    fit_intercept: bool,
    tol: float,
    max_iter: int,
    verbose: bool | int = False,
) -> Solution:
    """Take Newton steps until one would move no decision value by more than `tol`."""
    features, n_problems = _Features(X, fit_intercept), len(signs)
    hessians = _Hessians(features, cost, n_problems)
    coef, n_iter = np.zeros((n_problems, X.shape[1] + 1)), np.zeros(n_problems, dtype=int)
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
