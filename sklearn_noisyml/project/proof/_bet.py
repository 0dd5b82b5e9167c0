"""An upper limit on the errors among frozen labels, which holds whenever the reviewer stops.

The test bets against the claim that a pool holds a certain number of errors. If the claim is true, the bets
are fair, and the chance that the stake ever grows to 1 / alpha is at most alpha. See doc/math/proof.rst.
"""

from bisect import bisect_left

import numpy as np
from scipy.special import logsumexp

# The stake is shared among bets that errors come at these multiples of the claimed rate.
_RATIOS = np.array([0.15, 0.45, 0.7])


def most_errors(is_wrong: np.ndarray, n_pool: int, alpha: float) -> int:
    """The most errors that a pool can hold, given draws from it without replacement."""
    n_before = np.cumsum(is_wrong) - is_wrong
    n_left = n_pool - np.arange(len(is_wrong))

    def is_refuted(n_errors: int) -> bool:
        gains = _log_gains(is_wrong, ~is_wrong, (n_errors - n_before) / n_left)
        return bool(_wins(np.cumsum(gains, axis=0), alpha).any())

    return bisect_left(range(n_pool + 1), True, key=is_refuted) - 1


def would_refute(
    n_errors: np.ndarray, n_pool: np.ndarray, n_drawn: np.ndarray, n_wrong: np.ndarray, alpha: float
) -> np.ndarray:
    """A forecast of the test, for draws among which the wrong labels are evenly spread."""
    # Simpson's rule, over the claimed rate at the first, the middle and the last draw.
    gains = [
        weight
        * _log_gains(
            n_wrong, n_drawn - n_wrong, (n_errors - part * n_wrong) / (n_pool - part * n_drawn + 1e-9)
        )
        for part, weight in [(0, 1 / 6), (0.5, 4 / 6), (1, 1 / 6)]
    ]
    return _wins(np.sum(gains, axis=0), alpha)


def _log_gains(n_wrong: np.ndarray, n_right: np.ndarray, claimed_rate: np.ndarray) -> np.ndarray:
    """The log of the factor by which draws multiply the stake, with one bet on each place of a new axis."""
    rate = np.clip(claimed_rate, 0, 1 - 1e-12)[..., None]
    if_right = np.log1p(-_RATIOS * rate) - np.log1p(-rate)
    return n_wrong[..., None] * np.log(_RATIOS) + n_right[..., None] * if_right


def _wins(log_gains: np.ndarray, alpha: float) -> np.ndarray:
    return logsumexp(log_gains, axis=-1) >= np.log(len(_RATIOS) / alpha)
