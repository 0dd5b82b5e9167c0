"""The consensus of numbers: rating = truth + the annotator's bias + noise. doc/math/ states the model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from .._core import _priors as priors
from .._core._student import fit_student_ridge, student_weight
from .._result import RatingResult, Result
from .._stored import part
from ..votes import Votes

_MAX_ITER, _TOL, _TINY = 200, 1e-3, 1e-8  # relative, so that the unit of the ratings changes nothing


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


@part("ratings")
@dataclass(frozen=True)
class RatingModel:
    """Arrays by annotator end in one more, of whom nothing is known."""

    mean: float  # of the items
    spread: float
    group: np.ndarray  # related annotators have the same number
    bias: np.ndarray
    variance: np.ndarray
    coefficients: np.ndarray  # of the gold's regression
    inflation: float = 1.0  # the factor by which the gold found the variance too small

    def total_variance(self) -> np.ndarray:
        """Of each annotator's own noise and the error that all share."""
        return self.variance + (priors.RATING_SHARED_ERROR * self.spread) ** 2

    def estimate(self, ratings: Ratings) -> tuple[np.ndarray, np.ndarray, np.ndarray, sparse.csr_array]:
        """Each item's consensus and its variance, each vote's covariance with it, and the gold's features.

        Caution: each item minimises the sum of sqrt(width² + residual²), between a mean and a median.
        """
        item, who, freedom = ratings.item, ratings.annotator, priors.RATING_FREEDOM
        value, (source, n_related) = ratings.value - self.bias[who], _sources(ratings, self.group)
        width, residual = np.sqrt(freedom * self.total_variance()[who]), np.zeros(len(value))
        for _ in range(_MAX_ITER):
            weight = 1 / (n_related * np.sqrt(width**2 + residual**2))
            share = weight / ratings.by_item(weight)[item]
            step = value - ratings.by_item(share * value)[item] - residual
            step *= ratings.by_item(np.abs(step) > _TOL * width)[item] > 0  # each item stops on its own
            if not step.any():
                break
            residual += step
        error = np.sqrt(self.variance[who] * (1 + (residual / width) ** 2) * freedom / (freedom - 1))
        covariance = self.inflation * error * np.bincount(source, share * error)[source]
        n_sources = ratings.by_item(1 / n_related)
        mean = np.where(n_sources, ratings.by_item(share * value), self.mean)
        variance = np.where(n_sources, ratings.by_item(share * covariance), self.spread**2)

        # The fewer its votes, the more an item regresses to the mean, so the slope has a second term.
        score, shape = (mean - self.mean) / self.spread, (ratings.n_items, len(self.bias))
        line = sparse.csr_array(np.column_stack([np.ones(len(mean)), score, score / n_sources.clip(1)]))
        terms = (share, share * residual / np.sqrt(self.variance[-1]))
        features = sparse.hstack([line, *(sparse.csr_array((t, (item, who)), shape) for t in terms)], "csr")
        return mean + features @ self.coefficients, variance, covariance, sparse.csr_array(features)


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
    group = np.arange(n_annotators + 1)
    for members in related:
        group[members] = members[:1]
    model, n_iter = _fit_annotators(ratings, group)
    model = _learn_from_gold(model, ratings, gold)
    (estimate, variance, covariance, _), is_gold = model.estimate(ratings), ~np.isnan(gold)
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
    squares = scatter**2 + 2 * covariance - variance[ratings.item]
    return bias, np.sqrt(np.maximum(np.bincount(who, squares * counted, n_annotators) / n_votes, 0))


def gold_numbers(result: Result) -> np.ndarray:
    assert isinstance(result, RatingResult)
    return np.where(result.gold[:, 0] >= 0, result.estimate, np.nan)


def rating_result(result: Result) -> RatingResult:
    """The result of a fit on an interval scale, with the annotators' errors even if that was a plain mean."""
    assert isinstance(result, RatingResult)
    if result.error is not None:
        return result
    assert result.votes is not None
    fit = fit_ratings(to_ratings(result.votes), gold_numbers(result), len(result.votes.annotators))
    return replace(result, estimate=fit.estimate, std=fit.std, bias=fit.bias, error=fit.error)


def _sources(ratings: Ratings, group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each vote a number that it shares with related votes on its item, and how many share it."""
    source = pd.factorize(ratings.item.astype(np.int64) * len(group) + group[ratings.annotator])[0]
    return source, np.bincount(source)[source]


def _fit_annotators(ratings: Ratings, group: np.ndarray) -> tuple[RatingModel, int]:
    """Evidence: variational EM for Student-t noise and biases, on the items with unrelated votes."""
    medians, tail = pd.Series(ratings.value).groupby(ratings.item).median(), priors.RATING_WINSORISED
    clipped, size = medians.clip(*medians.quantile([tail, 1 - tail])), len(group)
    spread = float(np.std(clipped - clipped.min()) or np.ptp(ratings.value) or 1)
    bias, variance, bias_scale = np.zeros(size), np.full(size, spread**2), spread**2
    model = RatingModel(float(clipped.mean()), spread, group, bias, variance, np.zeros(3 + 2 * size))
    n_related = _sources(ratings, group)[1]
    overlaps = np.bincount(ratings.item)[ratings.item] > n_related
    if not overlaps.any():  # then nobody can tell what a group's errors have in common
        return _fit_annotators(ratings, np.arange(size)) if n_related.max() > 1 else (model, 0)
    item, who, value, n_related = (column[overlaps] for column in (*ratings[:3], n_related))
    # If a group counted as one here, a single outsider would decide the consensus that judges everyone.
    n_related = 1 + priors.RELATED_CORRELATION * (n_related - 1)
    n_votes, bias_precision = np.bincount(who, minlength=size), 1 / variance
    weight = student_weight(((value - medians.loc[item].to_numpy()) / spread) ** 2)
    for n_iter in range(1, _MAX_ITER + 1):  # noqa: B007
        precision = weight / (model.variance[who] * n_related)
        item_variance = 1 / np.bincount(item, precision)[item]
        residual = value - np.bincount(item, precision * (value - model.bias[who]))[item] * item_variance
        bias_variance = 1 / (np.bincount(who, precision, size) + bias_precision)
        bias = np.bincount(who, precision * residual, size) * bias_variance

        squares = (residual - bias[who]) ** 2 + item_variance + bias_variance[who]
        weight = student_weight(squares / model.total_variance()[who])
        typical = np.exp(np.average(np.log(model.variance), weights=n_votes))
        variance = np.bincount(who, weight * squares, size) + priors.PRIOR_VOTES * typical
        variance = variance / (np.bincount(who, weight, size) + priors.PRIOR_VOTES) + (_TINY * spread) ** 2

        bias_weight = student_weight((bias**2 + bias_variance) / bias_scale)
        counted = bias_weight * (n_votes > 0)
        bias_scale = min(np.average(bias**2 + bias_variance, weights=counted), spread**2 + typical)
        bias_precision = bias_weight / bias_scale
        bias -= (n_votes > 0) * np.average(bias, weights=counted)  # votes cannot reveal a bias that all share
        change = np.abs(bias - model.bias) + np.abs(np.sqrt(variance) - np.sqrt(model.variance))
        model = replace(model, bias=bias, variance=variance)
        if np.average(change / np.sqrt(variance), weights=n_votes) < _TOL:
            break
    return model, n_iter


def _learn_from_gold(model: RatingModel, ratings: Ratings, gold: np.ndarray) -> RatingModel:
    """Gold: a Student-t regression of the consensus's error, with a Student-t prior around no change."""
    mean, variance, _, features = model.estimate(ratings)
    is_rated = np.bincount(ratings.item, minlength=len(gold)) > 0
    rows, typical = np.flatnonzero(is_rated & ~np.isnan(gold)), np.median(variance[is_rated])
    size = np.arcsinh((mean[rows] - np.median(mean[is_rated])) / (priors.RATING_SHARED_ERROR * model.spread))
    coefficients, inflation = fit_student_ridge(
        features[rows], (gold - mean)[rows], variance[rows], typical, size
    )
    return replace(model, coefficients=coefficients, inflation=inflation)
