"""Which solver takes which problem, and which takes over if it fails.

On more than 200 features, nonlinear conjugate gradients go first, with one preconditioner for all classes,
and hand over to Newton's method if they stall.
"""

import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.parallel import Parallel, delayed

from .._rows import distinct_rows
from .._sklearn import row_norms
from ._conjugate import Preconditioned, solve_conjugate
from ._features import FeaturesWithIntercept
from ._gram import KernelGram, LinearGram
from ._kernels import linear_gram
from ._newton_dual import solve_dual
from ._newton_primal import solve_primal
from ._quadprog import solve_quadprog
from ._steps import Solution
from ._working_set import solve_on_working_sets

_AUTO_QUADPROG_ROWS = 500
_MAX_QUADPROG_ROWS = 5_000
_FEW_FEATURES = 200  # up to here, Newton's method beats conjugate gradients
_MAX_STIFFNESS = 20  # cost · ‖x‖², which is 2 for rows of length 1 at LinearSVC's C = 1
_CLASSES_AT_ONCE = 16  # bounds the solvers' memory


class Dispatcher:
    """Solves the problems of `_steps`. Afterwards `solver` gave the answer, in `n_iter` steps."""

    def __init__(
        self, n_rows: int, solver: str, tol: float, max_iter: int, n_jobs: int | None, verbose: bool | int
    ) -> None:
        if solver == "quadprog" and n_rows > _MAX_QUADPROG_ROWS:
            raise ValueError(
                f"solver='quadprog' takes cubic time and at most {_MAX_QUADPROG_ROWS:,} rows, but there are "
                f"{n_rows:,}. Pass solver='newton', which reaches the same optimum."
            )
        self.requested, self.n_iter = solver, 0
        self.solver = (
            solver if solver != "auto" else "quadprog" if n_rows <= _AUTO_QUADPROG_ROWS else "newton"
        )
        self.tol, self.max_iter, self.n_jobs, self.verbose = tol, max_iter, n_jobs, verbose

    def linear(self, X: Any, signs: np.ndarray, cost: np.ndarray, fit_intercept: bool) -> np.ndarray:
        """One coefficient per feature, and the intercept last."""
        if self.solver == "quadprog":
            rows, merged = distinct_rows(X, signs.T, weight=cost)
            if solution := self._quadprog(linear_gram(X[rows]) + fit_intercept, signs[:, rows], merged):
                return FeaturesWithIntercept(X[rows], fit_intercept).combine(self._accept(solution))
        if not cost.all():
            X, signs, cost = X[cost > 0], signs[:, cost > 0], cost[cost > 0]
        used = np.flatnonzero(np.bincount(X.indices)) if sparse.issparse(X) else np.arange(X.shape[1])
        if 2 * len(used) >= X.shape[1]:
            return self._accept(self._iterate(FeaturesWithIntercept(X, fit_intercept), signs, cost))
        # Most columns of hashed features are empty, and their coefficients are 0.
        coef = np.zeros((len(signs), X.shape[1] + 1))
        coef[:, np.append(used, -1)] = self._accept(
            self._iterate(FeaturesWithIntercept(X[:, used], fit_intercept), signs, cost)
        )
        return coef

    def kernel(self, gram: KernelGram, signs: np.ndarray, cost: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One coefficient per row, and the rows' decision values."""
        if self.solver == "quadprog" and (solution := self._quadprog(gram.whole().matrix, signs, cost)):
            return self._accept(solution), gram.multiply(solution.coef)
        solution = self._run(solve_on_working_sets, gram, signs, cost, max_iter=self.max_iter)
        assert solution.decision is not None
        return self._accept(solution), solution.decision

    def _accept(self, solution: Solution) -> np.ndarray:
        self.n_iter = int(solution.n_iter.max())
        if not solution.converged.all():
            warnings.warn(
                f"The Newton solver did not reach tol={self.tol} in {self.n_iter} steps. "
                "Standardise the features, or raise alpha, max_iter or tol.",
                ConvergenceWarning,
                stacklevel=7,
            )
        return solution.coef

    def _iterate(self, features: FeaturesWithIntercept, signs: np.ndarray, cost: np.ndarray) -> Solution:
        if _suits_conjugate_gradients(features.X, cost):
            # Features too large for float32 are left to Newton's method too.
            with suppress(np.linalg.LinAlgError), np.errstate(over="ignore", invalid="ignore"):
                data = Preconditioned(features, cost)
                solution = self._run(solve_conjugate, data, signs, cost, max_iter=self.max_iter)
                if solution.converged.all():
                    return solution
        if _is_narrow(features.X):
            return self._run(solve_primal, features, signs, cost, max_iter=self.max_iter)
        gram = LinearGram(features.X, features.constant)
        solution = self._run(solve_dual, gram, signs, cost, max_iter=self.max_iter)
        return solution._replace(coef=features.combine(solution.coef))

    def _quadprog(self, gram: np.ndarray, signs: np.ndarray, cost: np.ndarray) -> Solution | None:
        solution = self._run(solve_quadprog, gram, signs, cost)
        if solution.converged.all():
            return solution
        self.solver = "newton"
        if self.requested == "quadprog":
            warnings.warn(
                "quadprog did not reach the optimum, so solver='newton' took over. "
                "Standardising the features usually helps.",
                ConvergenceWarning,
                stacklevel=7,
            )
        return None

    def _run(
        self, solve: Callable, data: Any, signs: np.ndarray, cost: np.ndarray, **options: Any
    ) -> Solution:
        n_groups = max(min(effective_n_jobs(self.n_jobs), len(signs)), -(-len(signs) // _CLASSES_AT_ONCE))
        parts = Parallel(n_jobs=self.n_jobs, prefer="threads")(
            delayed(solve)(data, group, cost, tol=self.tol, verbose=self.verbose, **options)
            for group in np.array_split(signs, n_groups)
        )
        return Solution.joined(parts)


def _suits_conjugate_gradients(X: Any, cost: np.ndarray) -> bool:
    """With more features than rows, only the regularisation bounds the condition number."""
    n_rows, n_features = X.shape
    if n_features <= _FEW_FEATURES:
        return False
    return n_features <= n_rows or np.mean(cost * row_norms(X, squared=True)) <= _MAX_STIFFNESS


def _is_narrow(X: Any) -> bool:
    """Whether Newton's method is faster with one coefficient per feature than with one per row."""
    n_rows, n_features = X.shape
    if sparse.issparse(X):
        return n_features <= 100 or max(n_rows, n_features) * n_features**2 <= 1e8
    return n_features <= 1000
