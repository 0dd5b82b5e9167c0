"""The confidence interval of every audit: the values that a score test does not reject.

Wilson's interval is the case of one rate. Unlike a normal interval, it keeps a width when the sample happens
to hold no wrong label. The formulas are in doc/math/scores.rst.
"""

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtri

_LOG_RANGE = (-40, 21)  # of the Lagrange multiplier


def normal_quantile(confidence_level: float) -> float:
    return float(ndtri(0.5 + confidence_level / 2))


def stratified_mean(
    strata: np.ndarray, guess: np.ndarray, sample: np.ndarray, truth: np.ndarray, bounds: np.ndarray, z: float
) -> tuple[float, float, float]:
    """The estimate and limits of the mean of a quantity whose `truth` is known in the rows `sample`.

    Each row has a stratum and a `guess`, which stands in where the sample misses the stratum. `bounds` holds
    the least and the greatest possible value, each one for all strata or one for each.
    """
    sizes = np.bincount(strata, minlength=np.size(bounds[0]))
    drawn, found = (np.bincount(strata[sample], weights, len(sizes)) for weights in (None, truth))
    guessed = np.bincount(strata, guess, len(sizes)) / np.maximum(sizes, 1)
    means, shares = np.where(drawn > 0, found / np.maximum(drawn, 1), guessed), sizes / len(strata)
    estimate = shares @ means
    # These rows are themselves a sample of the items to come.
    of_rows = float(shares @ (means - estimate) ** 2) / len(strata)
    room = (bounds[0] - means, bounds[1] - means)
    below, above = margins(strata[sample], truth - means[strata[sample]], shares, room, of_rows, z)
    low, high = np.clip([estimate - below, estimate + above], np.min(bounds), np.max(bounds)).tolist()
    return float(estimate), low, high


def margins(
    strata: np.ndarray,
    residuals: np.ndarray,
    shares: np.ndarray,
    bounds: tuple[np.ndarray, np.ndarray],
    variance: float,
    z: float,
) -> list[float]:
    """How far the interval of Σ share · mean reaches below and above the estimate.

    The sampled `residuals` of a stratum are replaced by the distribution on two points that has their
    variance and skewness, which makes its mean a rate. For yes-or-no values that changes nothing. A second
    rate, observed as 0, stands for values beyond the sampled ones, up to the stratum's `bounds`.
    """
    n = np.bincount(strata, minlength=len(shares))
    second, third = (np.bincount(strata, residuals**power, len(n)) / np.maximum(n, 1) for power in (2, 3))
    skew = np.divide(third, second, out=np.zeros(len(n)), where=second > 0)
    span = np.sqrt(skew**2 + 4 * second)
    rate = np.append(0.5 - 0.5 * skew / np.where(span > 0, span, 1), np.zeros(len(n)))
    draws = np.append(free_draws(n), n)
    found = []
    for side, bound in zip((-1, 1), bounds, strict=True):
        furthest = np.zeros(len(n))
        np.maximum.at(furthest, strata, side * residuals)
        gain = np.append(shares * side * span, shares * np.maximum(side * bound - furthest, 0))
        moved, shift = upper_limit(rate, draws, gain, variance, z)
        found.append(max(float(gain @ (moved - rate) + shift), 0.0))
    return found


def free_draws(n: np.ndarray) -> np.ndarray:
    """The strata's sample sizes, less the degrees of freedom that their means take beyond one in all."""
    return np.maximum(n - 1 + n / n.sum(), 0)


def upper_limit(
    rate: np.ndarray, n: np.ndarray, gain: np.ndarray, variance: float, z: float
) -> tuple[np.ndarray, float]:
    """The upper limit of gain · rate + a normal error of `variance`: the rates there, and that error.

    With the Lagrange multiplier λ, the likeliest rates q for a higher sum solve
    n (q − rate) = λ gain q (1 − q), and the score statistic is λ times the rise of the sum.
    """

    def likeliest(multiplier: float) -> np.ndarray:
        pull = multiplier * gain
        linear = n - pull
        root = np.sqrt(np.maximum(linear**2 + 4 * pull * n * rate, 0))
        # Two forms of the quadratic's root, each where it loses no digits.
        above, below = np.where(linear > 0, [2 * n * rate, linear + root], [root - linear, 2 * pull])
        return np.divide(above, below, out=rate.copy(), where=below != 0)

    def excess(log_multiplier: float) -> float:
        multiplier = np.exp(log_multiplier)
        statistic = multiplier * (gain @ (likeliest(multiplier) - rate) + multiplier * variance)
        return np.arcsinh(statistic) - np.arcsinh(z**2)  # nearly linear, so the search takes few steps

    if excess(_LOG_RANGE[1]) <= 0:  # the sum is at its maximum
        return rate, 0.0
    multiplier = np.exp(brentq(excess, *_LOG_RANGE, xtol=1e-8))
    return likeliest(multiplier), multiplier * variance
