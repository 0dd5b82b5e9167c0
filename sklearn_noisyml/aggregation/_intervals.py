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
    n_votes = _sum_over_votes(votes, np.ones(votes.shape), counted)
    n_votes[n_votes == 0] = np.nan
    accuracy, doubt = (
        _sum_over_votes(votes, part, counted) / n_votes for part in (belief, cautious * (1 - cautious))
    )
    # No number of votes reveals an error that the model makes on all its doubtful items. Only gold does.
    n_gold = _sum_over_votes(votes, np.ones(votes.shape), counted & (votes.gold >= 0))
    shared = doubt**2 / (priors.SHARED_SHIFT**-2 + n_gold * doubt)
    shrunk = (accuracy * n_votes + 1) / (n_votes + 2)
    n_effective = 1 / (1 / n_votes + shared / (shrunk * (1 - shrunk)))
    low, high = (
        betaincinv(accuracy * n_effective + 0.5, (1 - accuracy) * n_effective + 0.5, level)
        for level in (0.025, 0.975)
    )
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


def _sum_over_votes(votes: VoteMatrix, values: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """By annotator, the sum of `values`, which are shaped as a belief, at the answers that they gave."""
    (annotator, _, answer), sums = votes.responses, votes.count_truths(values, counted)
    return np.bincount(annotator, sums[np.arange(len(sums)), answer], votes.n_annotators)
