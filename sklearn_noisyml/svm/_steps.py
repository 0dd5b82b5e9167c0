"""What the solvers share.

Every solver takes `signs`, ±1 of shape (n_problems, n_rows), and `cost` of shape (n_rows,). For each row
of `signs` it minimises ½‖w‖² + ½ Σ cost · max(0, gap)², where gap = 1 − sign · decision. The problems
advance together, because reading the data once for all of them costs little more than for one.
"""

from typing import NamedTuple

import numpy as np


class Solution(NamedTuple):
    """One entry for each row of `signs`."""

    coef: np.ndarray  # (n_problems, n_features + 1), the intercept last, or (n_problems, n_rows) if dual
    n_iter: np.ndarray
    converged: np.ndarray
    decision: np.ndarray | None = None  # (n_problems, n_rows), from a solver for which they are costly

    @staticmethod
    def joined(parts: "list[Solution]") -> "Solution":
        """The solution of all the parts' problems."""
        fields = zip(*parts, strict=True)
        return Solution(*(np.concatenate(field) for field in fields if field[0] is not None))


def row_dots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", left, right)


def kkt_violation(multipliers: np.ndarray, gap: np.ndarray, cost: np.ndarray) -> np.ndarray:
    """How far each problem is from optimal, in units of the margin. At the optimum a = cost · ξ."""
    return np.abs(multipliers / cost - np.maximum(gap, 0)).max(axis=-1)


def line_search(gap: np.ndarray, gain: np.ndarray, cost: np.ndarray, slope: float, curvature: float) -> float:
    """The best step in [0, 1] along a direction that turns the gaps into gap − step · gain.

    `slope` and `curvature` are the objective's first two derivatives at step 0. The first is piecewise
    linear, with a kink wherever a row crosses the margin, so its root is found exactly.
    """
    if slope >= 0:
        return 0.0
    crossing = np.flatnonzero((gap > 0) != (gap > gain))
    gap, gain = gap[crossing], gain[crossing]
    kinks = gap / gain
    bends = np.where(gap > 0, -1, 1) * cost[crossing] * gain**2
    # The derivative at t is slope + t · curvature + Σ bend · (t − kink), over the kinks before t.
    if slope + curvature + bends @ (1 - kinks) <= 0:
        return 1.0
    order = np.argsort(kinks)
    knots = np.concatenate([[0], kinks[order], [1]])
    curvatures = np.maximum(curvature + np.append(0, np.cumsum(bends[order])), 0)
    slopes = slope + np.append(0, np.cumsum(curvatures * np.diff(knots)))
    return float(np.interp(0, slopes, knots))
