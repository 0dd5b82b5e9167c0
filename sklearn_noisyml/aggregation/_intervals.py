"""Annotators' accuracy, with intervals, when the truth is itself an estimate."""

import numpy as np
from scipy.special import betaincinv

from .._core import VoteMatrix
from .._core import _priors as priors
from .._result import Result
from ._confusions import beliefs_of
from ._matrix import matrix_of
from ._ratings import bias_and_error, ordinal_moments, to_ratings


def annotator_figures(result: Result) -> dict[str, np.ndarray]:
    """The columns of the report on classes or tags; NaN for someone whose votes nothing checks.

    The limits are Jeffreys's for a proportion, on fewer votes the more the truth is in doubt.
    """
    assert result.votes is not None
    votes, counted = matrix_of(result), result.checked & result.counted[:, None]
    cautious, belief = beliefs_of(result, votes)
    n_votes, n_gold = (
        _sum_over_votes(votes, np.ones(votes.shape), where)
        for where in (counted, counted & (votes.gold >= 0))
    )
    n_votes[n_votes == 0] = np.nan
    accuracy = _sum_over_votes(votes, belief, counted) / n_votes

    def variance(belief: np.ndarray, weight: np.ndarray, spread: float) -> np.ndarray:
        """Of the accuracy, if the logits of all an annotator's votes may be off by `spread` before gold."""
        doubt = _sum_over_votes(votes, belief * (1 - belief), weight) / n_votes
        return doubt**2 / (spread**-2 + n_gold * doubt)

    # Two votes that differ do not tell who is wrong, however many such items there are.
    is_pair = priors.GUESS_RATE ** np.maximum(votes.n_votes + result.has_features - 2, 0)
    unknown = variance(belief, counted * is_pair, 3 * priors.SHARED_SHIFT)
    # Shared errors flatter an annotator. Once gold has corrected for that, the estimate may err either way.
    shared = variance(cautious, counted, priors.SHARED_SHIFT)
    low = _jeffreys(accuracy, n_votes, unknown + shared, 0.025)
    high = _jeffreys(accuracy, n_votes, unknown + shared * n_gold / (n_gold + priors.PRIOR_VOTES), 0.975)
    figures = {
        "accuracy": accuracy,
        "accuracy_low": np.minimum(low, accuracy),
        "accuracy_high": np.maximum(high, accuracy),
    }
    if votes.is_ordinal:
        ratings, (mean, std) = to_ratings(result.votes), ordinal_moments(result.classes, belief[:, 0])
        figures["bias"], figures["error"] = bias_and_error(
            ratings, mean, std**2, std[ratings.item] ** 2, counted[:, 0], votes.n_annotators
        )
    return figures


def _jeffreys(
    accuracy: np.ndarray, n_votes: np.ndarray, more_variance: np.ndarray, level: float
) -> np.ndarray:
    """A limit of the proportion, on as many fewer votes as give it `more_variance`."""
    shrunk = (accuracy * n_votes + 1) / (n_votes + 2)
    n_effective = 1 / (1 / n_votes + more_variance / (shrunk * (1 - shrunk)))
    return betaincinv(accuracy * n_effective + 0.5, (1 - accuracy) * n_effective + 0.5, level)


def _sum_over_votes(votes: VoteMatrix, values: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """By annotator, the sum of `values`, which are shaped as a belief, at the answers that they gave."""
    (annotator, _, answer), sums = votes.responses, votes.count_truths(values, counted)
    return np.bincount(annotator, sums[np.arange(len(sums)), answer], votes.n_annotators)
