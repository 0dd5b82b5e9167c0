"""Evidence and caution: a given number is the true one, a slip of it, another item's, or wild."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

from ..._rows import distinct_rows
from .. import _priors as priors
from .._regression import Term, minimise
from ._density import Density, Points
from ._scale import Scale, quantile, tie_discount

_MAX_ROWS = 10_000  # a fit of a few slopes needs no more
_FIRST_ODDS = 0.003  # of each error at the start of a fit; lower ones have too faint a gradient to rise
_SLIPS = {
    "wrong sign": -1.0,
    **{f"{10**power:,} times too large": 10.0**power for power in (1, 2, 3, 6)},
    **{f"{10**power:,} times too small": 10.0**-power for power in (1, 2, 3, 6)},
}
# People type 1, -1 or 9999 for a number that they lack, far more often than a slip comes out as one of those.
_PLACEHOLDERS = [1, *(10**digits - 1 for digits in range(2, 16))]
# What may have become of a number. The first stands for no error, and the last for any but a slip.
ERRORS = np.array(["", *_SLIPS, ""])
FACTORS = np.array([1.0, *_SLIPS.values()])


class Predictions(NamedTuple):
    """What models say of items that they did not see. Each field has a column per model, or none."""

    value: np.ndarray
    distance: np.ndarray  # how far the true number may lie from those, in any unit
    is_point: np.ndarray  # whether the item has the point mass's number

    def take(self, rows: np.ndarray) -> "Predictions":
        return Predictions(*(part[rows] for part in self))


@dataclass(frozen=True)
class NumberBelief:
    """What is believed of each item's true number."""

    given: np.ndarray  # NaN where there is none
    proba: np.ndarray  # (n_items, len(ERRORS))
    mean: np.ndarray  # of the true number, if the given one is neither that nor a slip of it
    std: np.ndarray
    distance: np.ndarray  # of the given number from the prediction, on the scale
    limits: np.ndarray  # the least and the greatest number that is probably right
    suspicion: np.ndarray | None = None  # if there is gold, the chance of an error without it

    @property
    def candidates(self) -> np.ndarray:
        """The true number under each of `ERRORS`."""
        return np.column_stack([np.nan_to_num(self.given)[:, None] / FACTORS, self.mean])

    def alternative(self) -> np.ndarray:
        """The true number under the likeliest error."""
        error = 1 + self.proba[:, 1:].argmax(axis=1)
        numbers, is_slip = self.candidates[np.arange(len(error)), error], error < len(FACTORS)
        # Dividing by a power of ten may leave 214999.99999999997 for 215000.
        numbers[is_slip] = [float(f"{number:.15g}") for number in numbers[is_slip]]
        return numbers

    def error_of(self, numbers: np.ndarray) -> np.ndarray:
        """The root of each number's expected squared distance from the true one."""
        # Or else the faintest chance of a slip by a million would outweigh all others.
        low, high = np.minimum(self.limits[0], numbers), np.maximum(self.limits[1], numbers)
        candidates = self.candidates
        candidates[:, 1:-1] = candidates[:, 1:-1].clip(low[:, None], high[:, None])
        squares = np.sum(self.proba * (candidates - numbers[:, None]) ** 2, axis=1)
        return np.sqrt(squares + self.proba[:, -1] * self.std**2)


def fit_mixture(
    given: np.ndarray, predictions: Predictions, scale: Scale, weight: np.ndarray, trust: np.ndarray
) -> tuple[NumberBelief, Scale]:
    """The belief without gold, and the scale that it rests on. The fit starts from the items with `trust`."""
    values, is_given = np.nan_to_num(given), ~np.isnan(given)
    span = values[weight > 0].min(), values[weight > 0].max()
    predictions = predictions._replace(value=predictions.value.clip(*span))
    # The last bits of a prediction depend on the order of the rows, and must not steer the search.
    predictions = Predictions(*(rounded(part) for part in predictions))
    trust = rounded(trust)
    rows, counts = distinct_rows(np.column_stack([values, trust, *predictions]), weight=weight)
    rows, counts = rows[:_MAX_ROWS], (counts * tie_discount(values[rows], counts, scale.point))[:_MAX_ROWS]
    sample, seen, trusted = values[rows], predictions.take(rows), counts * trust[rows]
    scale = scale.refit(sample, seen.value, trusted)

    nothing = Predictions(*(part[:, :0] for part in predictions))
    overall = _fit(sample, nothing.take(rows), scale, counts, trusted, None, -np.inf)
    anyone = overall.density(nothing.take(rows[:1]))
    model = _fit(sample, seen, scale, counts, trusted, anyone, overall.log_odds[1:])

    density = model.density(predictions)
    candidates = _candidates(values, scale)
    joint = np.hstack(
        [density.log_at(candidates)[0] - _log_stretch(values), _unrelated(values, scale, anyone)]
    )
    # The fit counted a placeholder once, but each of its copies is wild.
    joint[:, -1] -= np.log(tie_discount(values, weight, scale.point))
    proba = np.exp(log_softmax(joint + model.log_odds, axis=1))
    proba = np.column_stack([proba[:, :-2], proba[:, -2:].sum(axis=1)])
    is_zero = values == 0  # which no slip changes
    proba[is_zero, 0], proba[is_zero, 1:-1] = proba[is_zero, :-1].sum(axis=1), 0
    is_typed = np.isin(np.abs(values), _PLACEHOLDERS)
    proba[is_typed, -1], proba[is_typed, 1:-1] = proba[is_typed, 1:].sum(axis=1), 0
    proba[~is_given] = np.eye(len(ERRORS))[-1]
    likely = values[(weight > 0) & (proba[:, 0] >= min(0.5, proba[weight > 0, 0].max()))]
    limits = np.array([likely.min(), likely.max()])
    mean, std = density.moments(scale, limits)
    distance = np.abs(candidates.scaled[:, 0] - density.location[:, 0])
    return NumberBelief(given, proba, mean, std, distance, limits), scale


@dataclass(frozen=True)
class _Model:
    scale: Scale
    coefficients: list[np.ndarray]  # of each of the density's parameters, and last of the errors' odds

    def density(self, predictions: Predictions) -> Density:
        designs = _designs(predictions, self.scale)
        return Density(*(design @ part for design, part in zip(designs, self.coefficients, strict=False)))

    @property
    def log_odds(self) -> np.ndarray:
        return _log_odds(self.coefficients[-1])


def _fit(
    values: np.ndarray,
    predictions: Predictions,
    scale: Scale,
    weight: np.ndarray,
    trusted: np.ndarray,
    anyone: Density | None,
    first_odds: np.ndarray | float,
) -> _Model:
    """Maximise the posterior. `anyone` is the distribution of all the true numbers, if it is known."""
    candidates, stretch = _candidates(values, scale), _log_stretch(values)
    unrelated, n_imagined = _unrelated(values, scale, anyone), priors.NUMBER_CAUTION * weight.sum()

    def cost(parts: list[np.ndarray]) -> tuple[float, list[np.ndarray]]:
        log_density, derivatives = Density(*parts[:-1]).log_at(candidates)
        log_rates = log_softmax(_log_odds(parts[-1]))
        joint = np.hstack([log_density - stretch, unrelated]) + log_rates
        top = joint.max(axis=1)
        share = np.exp(joint - top[:, None])
        total = top + np.log(share.sum(axis=1))
        share *= (weight * np.exp(top - total))[:, None]
        by_item = [-np.einsum("ij,ij->i", share[:, :-2], derivative) for derivative in derivatives]
        by_odds = (weight.sum() + n_imagined) * np.exp(log_rates) - share.sum(axis=0)
        gradients = [*by_item[:3], by_item[3].sum(keepdims=True), by_item[4].sum(keepdims=True), by_odds[1:]]
        return -weight @ total - n_imagined * log_rates[0], gradients

    designs, n_odds = _designs(predictions, scale), len(FACTORS) + 1
    trusted = trusted * (values != scale.point) + 1e-300
    line, width = scale.line(values, predictions.value, trusted)
    # Where many numbers share a slip, their mean lies between two units, and either could pass for right.
    line[0] += quantile(scale.forward(values) - designs[0][:, : len(line)] @ line, trusted, 0.5)
    spreads = [1.0, np.append(10, np.ones(designs[1].shape[1] - 1)), 5.0, 0.5, 0.5]
    terms = [*map(Term, designs, spreads), Term(np.eye(n_odds), priors.NUMBER_RATE_SPREAD)]
    n_items = weight.sum(keepdims=True)
    curvature = [
        weight / width**2,
        weight,
        weight / 10,
        n_items / 2,
        n_items / 20,
        np.full(n_odds, n_items / 500),
    ]
    start = {
        0: np.append(line, np.zeros(designs[0].shape[1] - len(line))),
        1: np.log(width) * np.eye(designs[1].shape[1])[0],
        2: -5.0 * np.isnan(scale.point) * np.eye(designs[2].shape[1])[0],
        5: np.maximum(first_odds, np.log(_FIRST_ODDS)) - _log_odds(np.zeros(n_odds))[1:],
    }
    return _Model(scale, minimise(terms, cost, curvature, start)[0])


def _designs(predictions: Predictions, scale: Scale) -> list[np.ndarray]:
    """What each of the density's parameters is a linear function of."""
    scaled, one = scale.forward(predictions.value), np.ones((len(predictions.value), 1))
    if scaled.shape[1] == 0:
        return [one, one, one, one[:1], one[:1]]
    level = np.arcsinh(scaled.mean(axis=1, keepdims=True))
    curve, disagreement = np.hstack([level, level**2]), np.arcsinh(10 * scaled.std(axis=1, keepdims=True))
    return [
        np.hstack([one, scaled, level**2]),
        np.hstack([one, curve, disagreement, predictions.distance]),
        np.hstack([one, curve, scaled[:, :1], predictions.is_point]),
        one[:1],
        one[:1],
    ]


def _log_odds(shifts: np.ndarray) -> np.ndarray:
    """Of no error, of each slip, of another item's number and of a wild one."""
    expected = [priors.NUMBER_SLIP_RATE] * len(_SLIPS) + [priors.NUMBER_SWAP_RATE, priors.NUMBER_WILD_RATE]
    return np.append(0, np.log(expected) + shifts.ravel())


def _candidates(values: np.ndarray, scale: Scale) -> Points:
    """The true numbers if there was no slip, and under each. NumPy is slow along a short last axis."""
    return Points.of(np.asfortranarray(values[:, None] / FACTORS), scale)


def _log_stretch(values: np.ndarray) -> np.ndarray:
    """A slip spreads the numbers over a range that is wider by its factor."""
    return np.outer(np.log(np.abs(FACTORS)), values != 0).T


def _unrelated(values: np.ndarray, scale: Scale, anyone: Density | None) -> np.ndarray:
    """The log-densities of another item's number, and of a wild one, which is Cauchy on the scale."""
    points = Points.of(values[:, None], scale)
    wild = np.log(scale.slope(values[:, None]) / np.pi) - 2 * np.log(np.hypot(1, points.scaled))
    wild[points.is_point] = -np.inf  # or, as it may peak at zero, it would stand in for the point mass
    return np.hstack([np.full_like(wild, -np.inf) if anyone is None else anyone.log_at(points)[0], wild])


def rounded(values: np.ndarray) -> np.ndarray:
    """To about nine digits."""
    fraction, exponent = np.frexp(values)
    return np.ldexp(np.rint(fraction * 2**30) / 2**30, exponent)
