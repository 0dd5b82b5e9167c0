"""The paper's solver: the dual, as a quadratic programme."""

import numpy as np
import quadprog

from .._progress import progress
from ._steps import Solution, kkt_violation


def solve_quadprog(
    gram: np.ndarray, signs: np.ndarray, cost: np.ndarray, *, tol: float, verbose: bool | int = False
) -> Solution:
    """Minimise ½ aᵀGa − 1ᵀa over a ≥ 0, with G = ssᵀ ∘ K + diag(1 / cost), and give coef = s · a.

    A problem counts as converged only if its KKT conditions hold to `tol`.
    """
    n_rows = len(cost)
    coef, n_iter = np.zeros(signs.shape), np.ones(len(signs), dtype=int)
    # quadprog loses accuracy, without saying so, when G's diagonal spans many orders of magnitude.
    scale = 1 / np.sqrt(np.diag(gram) + 1 / cost)
    for problem, sign in enumerate(progress(signs, verbose=verbose, description="Classes")):
        hessian = gram * np.outer(sign * scale, sign * scale)
        np.fill_diagonal(hessian, 1)
        try:
            scaled, _, _, steps, *_ = quadprog.solve_qp(
                hessian, scale / scale.max(), np.eye(n_rows), np.zeros(n_rows)
            )
        except ValueError:  # not positive definite in floating point; zeros fail the test below
            continue
        multipliers = np.maximum(scaled, 0) * scale * scale.max()
        # Rounding leaves dust where a bound binds, which would make every row a support vector.
        coef[problem], n_iter[problem] = (
            sign * multipliers * (multipliers > 1e-13 * multipliers.max()),
            steps[0],
        )
    return Solution(coef, n_iter, kkt_violation(signs * coef, 1 - signs * (coef @ gram), cost) <= tol)
