"""Caution: each item's consensus lies between a weighted mean and a median of its ratings."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..._stored import part
from .. import _priors as priors
from ._table import Ratings

MAX_ITER = 200
TOL = 1e-3  # relative, so that the unit of the ratings changes nothing


class RatingEstimate(NamedTuple):
    mean: np.ndarray  # (n_items,): the consensus
    variance: np.ndarray  # (n_items,)
    covariance: np.ndarray  # (n_votes,): of each vote's noise with its item's consensus
    features: sparse.csr_array  # (n_items, n_coefficients): those of the gold's regression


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

    def estimate(self, ratings: Ratings) -> RatingEstimate:
        """The consensus of any ratings, whose annotators are numbered as in the fit."""
        freedom = priors.RATING_FREEDOM
        value = ratings.value - self.bias[ratings.annotator]
        width = np.sqrt(freedom * self.total_variance()[ratings.annotator])
        source, n_related = ratings.sources(self.group)
        share, residual = _robust_mean(ratings, value, width, n_related)

        # A vote that lies far from the consensus is taken to be noisier than its annotator's others.
        surprise = 1 + (residual / width) ** 2
        error = np.sqrt(self.variance[ratings.annotator] * surprise * freedom / (freedom - 1))
        covariance = self.inflation * error * np.bincount(source, share * error)[source]
        n_sources = ratings.by_item(1 / n_related)
        mean = np.where(n_sources, ratings.by_item(share * value), self.mean)
        variance = np.where(n_sources, ratings.by_item(share * covariance), self.spread**2)

        # The fewer its votes, the more an item regresses to the mean, so the slope has a second term.
        score = (mean - self.mean) / self.spread
        line = sparse.csr_array(np.column_stack([np.ones(len(mean)), score, score / n_sources.clip(1)]))
        by_annotator = [
            sparse.csr_array((term, (ratings.item, ratings.annotator)), (ratings.n_items, len(self.bias)))
            for term in (share, share * residual / np.sqrt(self.variance[-1]))
        ]
        features = sparse.csr_array(sparse.hstack([line, *by_annotator], "csr"))
        return RatingEstimate(mean + features @ self.coefficients, variance, covariance, features)


def _robust_mean(
    ratings: Ratings, value: np.ndarray, width: np.ndarray, n_related: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each vote's share in its item's consensus, and its residual.

    The consensus minimises the sum of sqrt(width² + residual²), and is found by repeating a weighted mean.
    """
    residual = np.zeros(len(value))
    for _ in range(MAX_ITER):
        weight = 1 / (n_related * np.sqrt(width**2 + residual**2))
        share = weight / ratings.by_item(weight)[ratings.item]
        step = value - ratings.by_item(share * value)[ratings.item] - residual
        # Each item stops on its own, so that its result does not depend on the others.
        is_moving = ratings.by_item(np.abs(step) > TOL * width) > 0
        if not is_moving.any():
            break
        residual += np.where(is_moving[ratings.item], step, 0)
    return share, residual
