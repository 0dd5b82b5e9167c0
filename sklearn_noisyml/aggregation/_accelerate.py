"""Speed up EM by squared extrapolation (SQUAREM; Varadhan and Roland, 2008)."""

from collections.abc import Callable
from typing import Any

import numpy as np

_LONGEST_STEP = 16
_STEEPEST_FALL = 0.25  # no entry is extrapolated below this share of itself, so all stay positive


def fixed_point(step: Callable[[Any], Any], state: Any, *, tol: float, max_cycles: int) -> tuple[Any, int]:
    """Repeat `step` on a named tuple of non-negative arrays, until it moves the first by at most `tol`.

    Returns the last state and the number of steps.
    """
    longest = 1.0
    for cycle in range(max_cycles):
        once = step(state)
        move = once[0] - state[0]
        if np.abs(move).sum() <= tol:
            return once, 3 * cycle + 1
        twice = step(once)
        bend = twice[0] - once[0] - move
        length = np.clip(np.linalg.norm(move) / (np.linalg.norm(bend) + 1e-100), 1, longest)
        if length == longest:
            longest = min(2 * longest, _LONGEST_STEP)
        del move, bend
        state = state._make(
            np.maximum(
                (1 - length) ** 2 * a + 2 * length * (1 - length) * b + length**2 * c, _STEEPEST_FALL * c
            )
            for a, b, c in zip(state, once, twice, strict=True)
        )
        del once, twice
        state = step(state)
    return state, 3 * max_cycles
