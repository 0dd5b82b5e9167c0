"""The consensus of numbers: rating = truth + the annotator's bias + noise.

The plain mean is hard to beat, so every departure from it is cautious. Biases are shrunk toward zero.
Votes are weighted by 1 / error, halfway between equal weights and the 1 / error² that would be best if errors
were independent, because annotators who err together look precise. Gold then corrects the result by a
regression that is shrunk toward changing nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.linear_model import BayesianRidge

from .._result import Result
from .._stored import part
from ..votes import Votes
from ._ballots import busiest, panels
from ._confusions import PRIOR_VOTES

_MAX_ITER, _TOL = 200, 1e-4  # on the scale of the ratings' standard deviation
_MAX_ANNOTATORS = 50  # the busiest on the gold get a weight of their own
_DEVIATIONS = (0.1, 0.03)  # expected of the gold's shift and slope, and of each annotator's weight
_TRUST = 5  # the weight of those expectations
_MAX_GOLD = 20_000  # far more than so few coefficients need


class Ratings(NamedTuple):
    """One entry per vote."""

    item: np.ndarray
    annotator: np.ndarray
    value: np.ndarray
    n_items: int

    def by_item(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.item, values, self.n_items)


def to_ratings(votes: Votes) -> Ratings:
    item, annotator, answer = votes.codes
    return Ratings(item, annotator, ordinal_values(votes.classes)[answer[:, 0]], len(votes))


def ordinal_values(classes: np.ndarray) -> np.ndarray:
    """Ordered classes as numbers: their own, or else their positions."""
    return (
        classes.astype(np.float64) if classes.dtype.kind in "biuf" else np.arange(len(classes), dtype=float)
    )


def ordinal_moments(classes: np.ndarray, proba: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and standard deviation of each item's class."""
    values = ordinal_values(classes)
    mean = proba @ values
    return mean, np.sqrt(np.maximum(proba @ values**2 - mean**2, 0))


def plain_mean(ratings: Ratings, gold: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each item's mean and its standard error, by the scatter within all items. Gold is kept."""
    n_votes, is_gold = np.bincount(ratings.item, minlength=ratings.n_items), ~np.isnan(gold)
    mean = np.where(n_votes, ratings.by_item(ratings.value) / np.maximum(n_votes, 1), ratings.value.mean())
    freedom = len(ratings.value) - np.count_nonzero(n_votes)
    variance = np.sum((ratings.value - mean[ratings.item]) ** 2) / freedom if freedom else np.nan
    std = np.where(n_votes, np.sqrt(variance / np.maximum(n_votes, 1)), ratings.value.std())
    return np.where(is_gold, gold, mean), np.where(is_gold, 0, std)


@part("rating model")
@dataclass(frozen=True)
class RatingModel:
    """Arrays by annotator end in one more, of whom nothing is known."""

    mean: float
    spread: float  # of all ratings
    panel: np.ndarray  # 0, or the number of the annotator's group
    bias: np.ndarray
    variance: np.ndarray
    # What the gold taught: the coefficients of `_features`, and by what factor the variance was too small.
    weighed: np.ndarray
    coefficients: np.ndarray | None = None
    inflation: float = 1.0

    def weigh(self, ratings: Ratings) -> tuple[np.ndarray, np.ndarray]:
        """Each vote's part in its item's mean, and the covariance of its noise with that mean's.

        Related annotators are taken to err as one, and count as one.
        """
        error, sitting = np.sqrt(self.variance)[ratings.annotator], _sittings(ratings, self.panel)
        weight = 1 / (error * np.bincount(sitting)[sitting])
        shares = weight / ratings.by_item(weight)[ratings.item]
        return shares, self.inflation * error * np.bincount(sitting, shares * error)[sitting]

    def estimate(self, ratings: Ratings) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each item's consensus and its variance, and each vote's covariance with it.

        An item without votes is like any other.
        """
        shares, covariance = self.weigh(ratings)
        has_votes = np.bincount(ratings.item, minlength=ratings.n_items) > 0
        mean = ratings.by_item(shares * (ratings.value - self.bias[ratings.annotator]))
        mean = np.where(has_votes, mean, self.mean)
        if self.coefficients is not None:
            mean += self._features(ratings, mean) @ self.coefficients
        return mean, np.where(has_votes, ratings.by_item(shares * covariance), self.spread**2), covariance

    def _features(self, ratings: Ratings, mean: np.ndarray) -> sparse.csr_array:
        """A constant, the consensus, and how far each of the `weighed` annotators departs from it."""
        departure = ratings.value - self.bias[ratings.annotator] - mean[ratings.item]
        by_annotator = sparse.csr_array(
            (departure, (ratings.item, ratings.annotator)), (ratings.n_items, len(self.bias))
        )
        common = np.column_stack([np.full(len(mean), self.spread), mean - self.mean])
        return sparse.csr_array(sparse.hstack([sparse.csr_array(common), by_annotator[:, self.weighed]]))


class RatingFit(NamedTuple):
    model: RatingModel
    estimate: np.ndarray
    std: np.ndarray
    bias: np.ndarray  # NaN for an annotator whose votes nothing checks
    error: np.ndarray
    n_iter: int


def fit_ratings(
    ratings: Ratings, gold: np.ndarray, n_annotators: int, related: Sequence[np.ndarray] = ()
) -> RatingFit:
    """`gold` has one entry per item, NaN where unknown."""
    model, n_iter = _fit_to_votes(ratings, panels(related, n_annotators))
    model = _learn_from_gold(model, ratings, gold)
    estimate, variance, covariance = model.estimate(ratings)
    is_gold = ~np.isnan(gold)
    estimate, variance = np.where(is_gold, gold, estimate), np.where(is_gold, 0, variance)

    is_checked = (np.bincount(ratings.item, minlength=ratings.n_items) > 1) | is_gold
    covariance *= ~is_gold[ratings.item]
    bias, error = bias_and_error(ratings, estimate, variance, covariance, is_checked, n_annotators)
    return RatingFit(model, estimate, np.sqrt(variance), bias, error, n_iter)


def bias_and_error(
    ratings: Ratings,
    estimate: np.ndarray,
    variance: np.ndarray,
    covariance: np.ndarray,
    is_checked: np.ndarray,
    n_annotators: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and standard deviation of each annotator's distance from the truth, on the checked items.

    `covariance` has one entry per vote: that of its noise with the `estimate`. The deviation takes two votes.
    """
    counted, who = is_checked[ratings.item], ratings.annotator
    n_votes = np.bincount(who, counted, n_annotators)
    n_votes = np.where(n_votes, n_votes, np.nan)
    residual = ratings.value - estimate[ratings.item]
    bias = np.bincount(who, residual * counted, n_annotators) / n_votes
    # The bias takes up a part of the scatter, and all of it for a single vote (Bessel's correction).
    scatter = (residual - bias[who]) * np.sqrt(n_votes / np.where(n_votes > 1, n_votes - 1, np.nan))[who]
    squares = _squared_noise(scatter, covariance, variance[ratings.item])
    return bias, np.sqrt(np.maximum(np.bincount(who, squares * counted, n_annotators) / n_votes, 0))


def rating_result(result: Result) -> Result:
    """The result of a fit on an interval scale, with the annotators' errors even if that was a plain mean."""
    if result.error is not None:
        return result
    assert result.votes is not None and result.estimate is not None
    gold = np.where(result.gold[:, 0] >= 0, result.estimate, np.nan)
    fit = fit_ratings(to_ratings(result.votes), gold, len(result.votes.annotators))
    return replace(result, estimate=fit.estimate, std=fit.std, bias=fit.bias, error=fit.error)


def _sittings(ratings: Ratings, panel: np.ndarray) -> np.ndarray:
    """A number for each vote, which it shares only with those of related annotators on the same item."""
    each, group = np.arange(len(ratings.item)), panel[ratings.annotator]
    if not group.any():
        return each
    return np.unique(np.where(group, ratings.item * len(panel) + group, -1 - each), return_inverse=True)[1]


def _squared_noise(residual: np.ndarray, covariance: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Estimate it from a vote's distance to a consensus of this `variance` and `covariance` with the vote."""
    return residual**2 + 2 * covariance - variance


def _fit_to_votes(ratings: Ratings, panel: np.ndarray) -> tuple[RatingModel, int]:
    """Alternate between the consensus and the annotators, on the items with several unrelated votes."""
    spread = float(ratings.value.std())
    unit, n_annotators = spread or 1.0, len(panel)
    variance = np.full(n_annotators, unit**2 / 2)
    model = RatingModel(
        float(ratings.value.mean()), spread, panel, np.zeros(n_annotators), variance, panel[:0]
    )
    sitting = _sittings(ratings, panel)
    overlaps = np.bincount(ratings.item)[ratings.item] > np.bincount(sitting)[sitting]
    if not overlaps.any():  # then nobody can tell what a group's errors have in common
        return _fit_to_votes(ratings, 0 * panel) if panel.any() else (model, 0)
    ratings = Ratings(
        ratings.item[overlaps], ratings.annotator[overlaps], ratings.value[overlaps], ratings.n_items
    )
    who, tiny = ratings.annotator, (_TOL * unit) ** 2
    n_votes, bias_variance = np.bincount(who, minlength=n_annotators), unit**2 / 10
    for n_iter in range(1, _MAX_ITER + 1):  # noqa: B007
        mean, variance, covariance = model.estimate(ratings)
        residual = ratings.value - mean[ratings.item]
        precision = n_votes / model.variance + 1 / bias_variance
        bias = np.bincount(who, residual, n_annotators) / model.variance / precision
        bias -= (n_votes > 0) * np.average(bias, weights=n_votes)  # votes cannot reveal a bias that all share
        bias_variance = np.mean((bias**2 + 1 / precision)[n_votes > 0]) + tiny

        squares = _squared_noise(residual - bias[who], covariance, variance[ratings.item])
        sums = np.maximum(np.bincount(who, squares, n_annotators), 0)
        noise = (sums + PRIOR_VOTES * sums.sum() / n_votes.sum()) / (n_votes + PRIOR_VOTES) + tiny
        change = np.abs(bias - model.bias) + np.abs(np.sqrt(noise) - np.sqrt(model.variance))
        model = replace(model, bias=bias, variance=noise)
        if np.average(change, weights=n_votes) < _TOL * unit:
            break
    return model, n_iter


def _learn_from_gold(model: RatingModel, ratings: Ratings, gold: np.ndarray) -> RatingModel:
    is_rated = np.bincount(ratings.item, minlength=len(gold)) > 0
    is_used = is_rated & ~np.isnan(gold)
    if is_used.sum() < 2 or not model.spread:
        return model
    mean, variance, _ = model.estimate(ratings)
    n_votes = np.bincount(ratings.annotator, is_used[ratings.item], len(model.bias))
    model = replace(model, weighed=busiest(n_votes, _MAX_ANNOTATORS))
    rows = np.flatnonzero(is_used)
    rows = rows[np.lexsort((gold[rows], mean[rows]))[:: 1 + len(rows) // _MAX_GOLD]]
    # In units of the error that the votes claim, which the regression starts from.
    unit = np.sqrt(variance[rows].mean())
    features = model._features(ratings, mean)[rows].toarray() / unit
    # Noise spreads the consensus wider than the truth, so it is expected to regress toward its mean.
    expected = np.zeros(features.shape[1])
    expected[1] = -(unit**2) / (unit**2 + mean[is_rated].var())
    deviation = np.repeat(_DEVIATIONS, [2, len(model.weighed)])
    regression = BayesianRidge(
        fit_intercept=False, alpha_1=_TRUST / 2, alpha_2=_TRUST / 2, lambda_1=_TRUST, lambda_2=_TRUST
    )
    regression.fit(features * deviation, (gold - mean)[rows] / unit - features @ expected)
    _, std = regression.predict(features * deviation, return_std=True)
    return replace(
        model, coefficients=expected + deviation * regression.coef_, inflation=float(np.mean(std**2))
    )
