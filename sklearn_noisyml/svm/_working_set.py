"""Solve a kernel problem on the rows that may be support vectors, and check the answer on the others.

With weak regularisation most rows lie beyond the margin. The matrix of the rest, the *working set*, is small
enough to stay in the processor's cache.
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
    """The optimum that `solve_dual` reaches, with its decision values.

    The first round solves every problem roughly, on a guess of its working set. Later rounds start from
    exact decision values. So single precision only multiplies a change of the coefficients, and its errors
    shrink with that change.
    """
    gaps = np.ones(signs.shape) if len(cost) <= _FEW_ROWS else _guess_gaps(gram, signs, cost)
    if np.mean(gaps > 0, axis=1).max() > _MOST_WORKING:
        solution = solve_dual(gram.whole(), signs, cost, tol=tol, max_iter=max_iter, verbose=verbose)
        return solution._replace(decision=gram.whole().multiply(solution.coef))

    coef = signs * eased_cost(gram, cost) * np.maximum(gaps, 0)
    is_working = gaps >= np.minimum(gaps.max(axis=1, keepdims=True), 0)  # never no row at all
    decision = np.zeros(signs.shape)
    n_iter = np.zeros(len(signs), dtype=int)
    todo = np.arange(len(signs))
    is_rough = True
    for _ in progress(iter(range(max_iter)), verbose=verbose, description="Working sets"):
        for k in todo:
            rows = np.flatnonzero(is_working[k])
            entries = np.ix_([k], rows)
            block = _block(gram, rows, cost)
            start = WarmStart(coef[entries], block.multiply(coef[entries]) if is_rough else decision[entries])
            part = solve_dual(
                block,
                signs[entries],
                cost[rows],
                tol=max(tol, _ROUGH) if is_rough else tol / 2,  # which leaves room for rounding
                max_iter=max_iter - n_iter[k],
                start=start,
            )
            coef[entries] = part.coef
            n_iter[k] += part.n_iter[0]
        decision[todo] = gram.multiply(coef[todo])
        gaps = 1 - signs * decision
        converged = kkt_violation(signs * coef, gaps, cost) <= tol
        todo = np.flatnonzero(~converged & (n_iter < max_iter))
        if not len(todo):
            break
        is_working = (gaps > -_NEAR) | (coef != 0)
        is_rough = False
    return Solution(coef, n_iter, converged, decision)


def _guess_gaps(gram: KernelGram, signs: np.ndarray, cost: np.ndarray) -> np.ndarray:
    """The gaps of a linear SVM on the thin approximation of the kernel."""
    features = FeaturesWithIntercept(gram.thin, fit_intercept=False)
    solution = solve_primal(features, signs, eased_cost(gram, cost), tol=_ROUGH, max_iter=10)
    return 1 - signs * features.decide(solution.coef)


def _block(gram: KernelGram, rows: np.ndarray, cost: np.ndarray) -> StoredGram:
    """The matrix of a working set, in single precision unless the problem is too badly conditioned."""
    is_stiff = cost[rows] @ gram.diagonal[rows] > _MOST_STIFFNESS
    return StoredGram(gram.block(rows, np.float64 if is_stiff else np.float32), gram.thin[rows])
