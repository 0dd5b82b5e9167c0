"""The distribution of an item's true number: a skewed Student's t on the scale, beside one point mass."""

from typing import NamedTuple

import numpy as np
from scipy.special import betaln, digamma, expit, log_expit, stdtrit

from .. import _priors as priors
from ._scale import Scale

_LEVELS = (np.arange(32) + 0.5) / 32  # the quantiles over which moments are taken


class Points(NamedTuple):
    """Numbers at which densities are wanted, with all that does not depend on the parameters."""

    scaled: np.ndarray
    rounding: np.ndarray
    log_slope: np.ndarray
    is_point: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, scale: Scale) -> "Points":
        is_point = values == scale.point
        slope = np.where(is_point, 1 / scale.step, scale.slope(values))
        return cls(
            scale.forward(values), scale.rounding(values), np.log(slope) + scale.log_grid(values), is_point
        )


class Density(NamedTuple):
    """The parameters, as columns with one row per item or one for all."""

    location: np.ndarray
    log_width: np.ndarray
    point_logit: np.ndarray
    skew: np.ndarray  # the right half is exp(skew) times as wide, and the left half as much narrower
    tails: np.ndarray  # 0 for the expected degrees of freedom

    @property
    def freedom(self) -> np.ndarray:
        return 1 + (priors.NUMBER_FREEDOM - 1) * np.exp(self.tails.clip(-10, 10))

    def log_at(self, points: Points) -> tuple[np.ndarray, list[np.ndarray]]:
        """The log-density of the numbers, and its derivative in each parameter."""
        freedom, residual = self.freedom, points.scaled - self.location
        precision, side = np.exp(-2 * self.log_width.clip(-100, 100)), np.sign(residual)
        pull = residual * precision * np.exp(-2 * side * self.skew.clip(-10, 10))
        squares = pull * residual + points.rounding**2 * precision
        log_base, weight = np.log1p(squares / freedom), (freedom + 1) / (freedom + squares)
        constant = (
            betaln(0.5, freedom / 2) + np.log(freedom) / 2 + np.logaddexp(self.skew, -self.skew) - np.log(2)
        )
        smooth = log_expit(-self.point_logit) - constant - self.log_width - (freedom + 1) / 2 * log_base
        by_width, is_smooth = weight * squares - 1, ~points.is_point
        by_freedom = digamma((freedom + 1) / 2) - digamma(freedom / 2) + by_width / freedom - log_base
        return np.where(is_smooth, smooth, log_expit(self.point_logit)) + points.log_slope, [
            is_smooth * weight * pull,
            is_smooth * by_width,
            points.is_point - expit(self.point_logit),
            is_smooth * (weight * pull * np.abs(residual) - np.tanh(self.skew)),
            is_smooth * by_freedom * (freedom - 1) / 2,
        ]

    def moments(self, scale: Scale, limits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each item's mean and standard deviation in the numbers' own unit, if they stay within `limits`."""
        skew, left = self.skew.item(), expit(-2 * self.skew.item())
        level = np.where(left > _LEVELS, _LEVELS / left, 1 + (_LEVELS - left) / (1 - left)) / 2
        offset = stdtrit(self.freedom.item(), level) * np.exp(np.sign(_LEVELS - left) * skew)
        values = scale.backward(
            (self.location + np.exp(self.log_width) * offset).clip(*scale.forward(limits))
        )
        mean, std = values.mean(axis=1), values.std(axis=1)
        if np.isnan(scale.point):
            return mean, std
        chance, gap = expit(self.point_logit[:, 0]), scale.point - mean
        return mean + chance * gap, np.sqrt((1 - chance) * (std**2 + chance * gap**2))
