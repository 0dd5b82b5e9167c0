"""Solve a kernel problem on the rows that may be support vectors, and check the answer on the others.

With weak regularisation most rows lie beyond the margin. Their kernel values are never needed, and the matrix
of the rest, the *working set*, is small enough to stay in the processor's cache.
"""

import numpy as np

from .._progress import progress
from ._features import FeaturesWithIntercept
from ._gram import KernelGram, StoredGram
from ._newton_dual import WarmStart, eased_cost, solve_dual
from ._newton_primal import solve_primal
from ._steps import Solution, kkt_violation

_FEW_ROWS = 300  # a working set would save nothing on these
_MOST_WORKING = 0.75  # as a share of the rows; with more, all classes are solved together on all rows
_NEAR = 0.05  # a row this far beyond the margin may yet come within it
_ROUGH = 0.1  # the tolerance while the working set is only a guess
_MOST_STIFFNESS = 1e5  # Σ cost · K(x, x), up to which single precision gives good steps


def solve_on_working_sets(
    gram: KernelGram,
    signs: np.ndarray,
    cost: np.ndarray,
    *,
    tol: float,
    max_iter: int,
    verbose: bool | int = False,
) -> Solution:
    """One coefficient per row, at the same optimum as `solve_dual` reaches."""
    gaps = np.ones(signs.shape) if len(cost) <= _FEW_ROWS else _guess_gaps(gram, signs, cost)
    if np.mean(gaps > 0, axis=1).max() > _MOST_WORKING:
        return solve_dual(gram.whole(), signs, cost, tol=tol, max_iter=max_iter, verbose=verbose)
    problems = progress(range(len(signs)), verbose=verbose, description="Classes")
    parts = [_solve_one(gram, signs[[k]], cost, gaps[[k]], tol, max_iter) for k in problems]
    return Solution(*map(np.concatenate, zip(*parts, strict=True)))


def _guess_gaps(gram: KernelGram, signs: np.ndarray, cost: np.ndarray) -> np.ndarray:
    """The gaps of a linear SVM on the thin approximation of the kernel."""
    features = FeaturesWithIntercept(gram.thin, fit_intercept=False)
    solution = solve_primal(features, signs, eased_cost(gram, cost), tol=_ROUGH, max_iter=10)
    return 1 - signs * features.decide(solution.coef)


def _solve_one(
    gram: KernelGram, signs: np.ndarray, cost: np.ndarray, gaps: np.ndarray, tol: float, max_iter: int
) -> Solution:
    """Solve one problem on the rows within or near the margin, and again until it is solved on all rows.

    Each round starts from exact decision values. So single precision only ever multiplies a change of the
    coefficients, and its errors shrink with that change.
    """
    rows = np.flatnonzero(gaps[0] >= min(0, gaps.max()))  # never none
    block = _block(gram, rows, cost)
    coef = signs * eased_cost(gram, cost) * np.maximum(gaps, 0)
    start = WarmStart(coef[:, rows], block.multiply(coef[:, rows]))
    accuracy = max(tol, _ROUGH)
    n_iter = 0
    while True:
        part = solve_dual(
            block, signs[:, rows], cost[rows], tol=accuracy, max_iter=max_iter - n_iter, start=start
        )
        n_iter += int(part.n_iter[0])
        coef[:, rows] = part.coef
        decision = gram.multiply(coef)
        gaps = 1 - signs * decision
        converged = kkt_violation(signs * coef, gaps, cost) <= tol
        if converged[0] or n_iter >= max_iter:
            return Solution(coef, np.array([n_iter]), converged)

        if (np.delete(gaps[0], rows) > 0).any():
            rows = np.flatnonzero((gaps[0] > -_NEAR) | (coef[0] != 0))
            block = _block(gram, rows, cost)
        start = WarmStart(coef[:, rows], decision[:, rows])
        accuracy = tol / 2  # which leaves room for the errors of single precision


def _block(gram: KernelGram, rows: np.ndarray, cost: np.ndarray) -> StoredGram:
    """The matrix of a working set, in single precision unless the problem is too badly conditioned."""
    is_stiff = cost[rows] @ gram.diagonal[rows] > _MOST_STIFFNESS
    return StoredGram(gram.block(rows, np.float64 if is_stiff else np.float32), gram.thin[rows])
