"""The scale on which the errors of a prediction are about equally large for small and large numbers."""

from dataclasses import dataclass, replace

import numpy as np

from .. import _priors as priors

_BENDS = (100, 3, 1, 0.3, 0.1, 0.01)  # in typical sizes of a number: from linear to logarithmic


@dataclass(frozen=True)
class Scale:
    """asinh(y / bend), standardised: linear below the bend, logarithmic above it, and defined for all y."""

    size: float  # of a typical number
    step: float  # between neighbouring numbers, which is 1 for counts
    point: float  # a number that many items have exactly, such as zero; or NaN
    bulk: tuple[float, float]  # the range of the numbers without the extremes
    bend: float
    center: float = 0.0
    spread: float = 1.0
    off_grid: float = 1.0  # the odds of a number that is no multiple of the step, if they are below 1

    def forward(self, values: np.ndarray) -> np.ndarray:
        return (np.arcsinh(values / self.bend) - self.center) / self.spread

    def backward(self, scaled: np.ndarray) -> np.ndarray:
        return self.bend * np.sinh(self.center + self.spread * scaled)

    def slope(self, values: np.ndarray) -> np.ndarray:
        return 1 / (self.spread * np.hypot(values, self.bend))

    def refit(self, values: np.ndarray, predictions: np.ndarray, weight: np.ndarray) -> "Scale":
        """The bend under which a line through the `predictions` is likeliest, as for Box and Cox."""
        weight, on_grid = weight * (values != self.point) + 1e-300, _is_multiple(values, self.step)
        off_grid = min(1, (weight @ ~on_grid + 1) / (weight @ on_grid + 1))
        scales = [self._with_bend(bend * self.size, values, weight) for bend in _BENDS]
        costs = [
            np.log(scale.line(values, predictions, weight)[1])
            - np.average(np.log(scale.slope(values)), weights=weight)
            for scale in scales
        ]
        return replace(scales[np.argmin(np.round(costs, 6))], off_grid=float(off_grid))

    def line(
        self, values: np.ndarray, predictions: np.ndarray, weight: np.ndarray
    ) -> tuple[np.ndarray, float]:
        """The intercept and slopes of a ridge regression on this scale, and its mean absolute residual."""
        design, target = (
            np.column_stack([np.ones(len(values)), self.forward(predictions)]),
            self.forward(values),
        )
        gram = design.T @ (weight[:, None] * design) + 0.01 * np.eye(design.shape[1])
        coefficients = np.linalg.solve(gram, design.T @ (weight * target))
        residual = np.hypot(target - design @ coefficients, self.rounding(values))
        return coefficients, float(np.average(residual, weights=weight))

    def rounding(self, values: np.ndarray) -> np.ndarray:
        """The standard deviation of a number within its step, which keeps ties from passing for precision."""
        return self.step * self.slope(values) / np.sqrt(12)

    def log_grid(self, values: np.ndarray) -> np.ndarray:
        """The log of the factor by which numbers are less likely off the grid, as 0.3 is among counts."""
        return np.log(self.off_grid) * ~_is_multiple(values, self.step)

    def _with_bend(self, bend: float, values: np.ndarray, weight: np.ndarray) -> "Scale":
        raw = replace(self, bend=bend, center=0.0, spread=1.0)
        center = np.average(raw.forward(values), weights=weight)
        distance = np.hypot(raw.forward(values) - center, raw.rounding(values))
        return replace(
            raw, center=float(center), spread=float(np.sqrt(np.average(distance**2, weights=weight)))
        )


def first_scale(values: np.ndarray, weight: np.ndarray) -> Scale:
    """The scale that suits the bulk of the numbers, before there is any prediction."""
    distinct, position = np.unique(values[weight > 0], return_inverse=True)
    mass = np.bincount(position, weight[weight > 0])
    tied = mass * ((distinct == 0) | (distinct == quantile(distinct, mass, 0.5)))
    is_point = tied.max() >= priors.NUMBER_POINT_MASS * mass.sum() + 1
    point = distinct[tied.argmax()] if is_point else np.nan
    mass = mass * tie_discount(distinct, mass, point)
    others, tail = mass * (distinct != point) + 1e-300, priors.RATING_WINSORISED
    size = quantile(np.abs(distinct), others * (distinct != 0), 0.5) or 1.0
    is_common = mass + 1e-300 >= others.max() / 10  # a stray 1.1 among counts must not set the step
    gaps = np.concatenate([[size], np.diff(distinct[is_common]), [size]])
    step = quantile(np.minimum(gaps[:-1], gaps[1:]), others[is_common], 0.5)
    bulk = quantile(distinct, others, tail), quantile(distinct, others, 1 - tail)
    scale = Scale(size, step, point, bulk, bend=size)
    return scale.refit(distinct.clip(*bulk), np.empty((len(distinct), 0)), mass)


def tie_discount(values: np.ndarray, weight: np.ndarray, point: float) -> np.ndarray:
    """Factors on the weights, under which no number but the `point` counts for more than the usual one.

    A placeholder such as -999 is one mistake, however often it is repeated, and must not vouch for itself.
    """
    distinct, position = np.unique(values, return_inverse=True)
    mass, is_other = np.bincount(position, weight) + 1e-300, distinct != point
    usual = quantile(mass, mass * is_other + 1e-300, 0.5)
    return np.where(is_other, np.minimum(1, usual / mass), 1)[position]


def _is_multiple(values: np.ndarray, step: float) -> np.ndarray:
    """Up to the errors of single precision."""
    steps = values / float(f"{step:.3g}")
    return np.abs(steps - np.rint(steps)) <= np.minimum(2e-7 * np.abs(steps), 0.01)


def quantile(values: np.ndarray, weight: np.ndarray, level: float) -> float:
    order = np.argsort(values, kind="stable")
    return float(values[order[np.searchsorted(np.cumsum(weight[order]), level * weight.sum())]])
