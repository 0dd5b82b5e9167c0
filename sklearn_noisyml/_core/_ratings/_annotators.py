"""Evidence: the annotators' biases and variances, by variational EM with the heavy tails of Student's t."""

from dataclasses import replace

import numpy as np
import pandas as pd

from .. import _priors as priors
from .._student import student_weight
from ._model import MAX_ITER, TOL, RatingModel
from ._table import Ratings

_LEAST_NOISE = 1e-8  # of the items' spread; annotators who always agree must not get a variance of zero


def fit_annotators(ratings: Ratings, group: np.ndarray) -> tuple[RatingModel, int]:
    """The model without gold, and the number of steps. It learns from the items with unrelated votes."""
    size = len(group)
    medians = pd.Series(ratings.value).groupby(ratings.item).median()
    model = _starting_model(ratings, medians, group)
    _, n_related = ratings.sources(group)
    overlaps = ratings.n_votes[ratings.item] > n_related
    if not overlaps.any():  # then nobody can tell what a group's errors have in common
        return fit_annotators(ratings, np.arange(size)) if n_related.max() > 1 else (model, 0)

    item = ratings.item[overlaps]
    who = ratings.annotator[overlaps]
    value = ratings.value[overlaps]
    # If a group counted as one here, a single outsider would decide the consensus that judges everyone.
    n_related = 1 + priors.RELATED_CORRELATION * (n_related[overlaps] - 1)
    n_votes = np.bincount(who, minlength=size)
    bias_scale = model.spread**2
    bias_precision = 1 / model.variance
    weight = student_weight(((value - medians.loc[item].to_numpy()) / model.spread) ** 2)
    for n_iter in range(1, MAX_ITER + 1):  # noqa: B007
        # The items' true values, and then the biases.
        precision = weight / (model.variance[who] * n_related)
        item_variance = 1 / np.bincount(item, precision)[item]
        residual = value - np.bincount(item, precision * (value - model.bias[who]))[item] * item_variance
        bias_variance = 1 / (np.bincount(who, precision, size) + bias_precision)
        bias = np.bincount(who, precision * residual, size) * bias_variance

        # The annotators' variances, shrunk toward the crowd's.
        squares = (residual - bias[who]) ** 2 + item_variance + bias_variance[who]
        weight = student_weight(squares / model.total_variance()[who])
        typical = np.exp(np.average(np.log(model.variance), weights=n_votes))
        variance = np.bincount(who, weight * squares, size) + priors.PRIOR_VOTES * typical
        variance /= np.bincount(who, weight, size) + priors.PRIOR_VOTES
        variance += (_LEAST_NOISE * model.spread) ** 2

        # The prior of the biases.
        bias_weight = student_weight((bias**2 + bias_variance) / bias_scale)
        counted = np.where(n_votes > 0, bias_weight, 0)
        bias_scale = min(np.average(bias**2 + bias_variance, weights=counted), model.spread**2 + typical)
        bias_precision = bias_weight / bias_scale
        bias[n_votes > 0] -= np.average(bias, weights=counted)  # votes cannot reveal a bias that all share

        change = np.abs(bias - model.bias) + np.abs(np.sqrt(variance) - np.sqrt(model.variance))
        model = replace(model, bias=bias, variance=variance)
        if np.average(change / np.sqrt(variance), weights=n_votes) < TOL:
            break
    return model, n_iter


def _starting_model(ratings: Ratings, medians: pd.Series, group: np.ndarray) -> RatingModel:
    """Annotators without bias, whose noise is as large as the spread of the items' `medians`."""
    clipped = medians.clip(*medians.quantile([priors.RATING_WINSORISED, 1 - priors.RATING_WINSORISED]))
    spread = float(np.std(clipped - clipped.min()) or np.ptp(ratings.value) or 1)
    size = len(group)
    return RatingModel(
        mean=float(clipped.mean()),
        spread=spread,
        group=group,
        bias=np.zeros(size),
        variance=np.full(size, spread**2),
        coefficients=np.zeros(3 + 2 * size),  # a line with two slopes, and each annotator's bias and weight
    )
