"""The three steps in order, and what the result says of each annotator."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .. import _priors as priors
from .._student import fit_student_ridge
from ._annotators import fit_annotators
from ._model import RatingModel
from ._table import Ratings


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
    model, n_iter = fit_annotators(ratings, group)
    model = _learn_from_gold(model, ratings, gold)

    found = model.estimate(ratings)
    is_gold = ~np.isnan(gold)
    estimate = np.where(is_gold, gold, found.mean)
    variance = np.where(is_gold, 0, found.variance)
    covariance = np.where(is_gold[ratings.item], 0, found.covariance)
    is_checked = (ratings.n_votes > 1) | is_gold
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
    counted = is_checked[ratings.item]
    who = ratings.annotator
    n_votes = np.bincount(who, counted, n_annotators)
    n_votes = np.where(n_votes, n_votes, np.nan)
    residual = ratings.value - estimate[ratings.item]
    bias = np.bincount(who, residual * counted, n_annotators) / n_votes
    # The bias takes up a part of the scatter, and all of it for a single vote (Bessel's correction).
    scatter = (residual - bias[who]) * np.sqrt(n_votes / np.where(n_votes > 1, n_votes - 1, np.nan))[who]
    squares = scatter**2 + 2 * covariance - variance[ratings.item]
    return bias, np.sqrt(np.maximum(np.bincount(who, squares * counted, n_annotators) / n_votes, 0))


def _learn_from_gold(model: RatingModel, ratings: Ratings, gold: np.ndarray) -> RatingModel:
    """Gold: a Student-t regression of the consensus's error, with a Student-t prior around no change."""
    mean, variance, _, features = model.estimate(ratings)
    is_rated = ratings.n_votes > 0
    rows = np.flatnonzero(is_rated & ~np.isnan(gold))
    typical = np.median(variance[is_rated])
    size = np.arcsinh((mean[rows] - np.median(mean[is_rated])) / (priors.RATING_SHARED_ERROR * model.spread))
    coefficients, inflation = fit_student_ridge(
        features[rows], (gold - mean)[rows], variance[rows], typical, size
    )
    return replace(model, coefficients=coefficients, inflation=inflation)
