"""The intervals of the annotators' accuracies."""

from collections.abc import Sequence

import numpy as np
from scipy.special import betaincinv

from .._core import _priors as priors
from .._core._ratings import bias_and_error
from .._result import Result
from ._accuracy import count_votes, estimate_accuracy, sum_over_votes
from ._confusions import beliefs_of
from ._matrix import matrix_of
from ._ratings import ordinal_moments, to_ratings


def annotator_figures(result: Result, related: Sequence[np.ndarray] = ()) -> dict[str, np.ndarray]:
    """The columns of the report on classes or tags; NaN for someone whose votes nothing checks.

    The limits are Jeffreys's for a proportion. Doubt about the truth widens them, as fewer votes would.
    """
    assert result.votes is not None
    votes = matrix_of(result)
    counted = result.checked & result.counted[:, None]
    cautious, belief = beliefs_of(result, votes)
    accuracy = estimate_accuracy(
        votes, counted, cautious, belief, related=related, has_features=result.has_features
    )
    n_votes = np.where(np.isnan(accuracy), np.nan, count_votes(votes, counted))
    n_gold = count_votes(votes, counted & (votes.gold >= 0))

    def variance(belief: np.ndarray, weight: np.ndarray, spread: float) -> np.ndarray:
        """Of the accuracy, if the logits of all an annotator's votes may be off by `spread` before gold."""
        doubt = sum_over_votes(votes, belief * (1 - belief), weight) / n_votes
        return doubt**2 / (spread**-2 + n_gold * doubt)

    # Two votes that differ do not tell who is wrong, however many such items there are.
    is_pair = priors.PAIR_DOUBT ** np.maximum(votes.n_votes + result.has_features - 2, 0)
    unknown = variance(belief, counted * is_pair, priors.PAIR_SHIFT)
    # Shared errors flatter an annotator. Once gold has corrected for that, the estimate may err either way.
    shared = variance(cautious, counted, priors.SHARED_SHIFT)
    corrected = n_gold / (n_gold + priors.FLATTERY_CHECKS)
    low = _jeffreys(accuracy, n_votes, unknown + shared, 0.025)
    high = _jeffreys(accuracy, n_votes, unknown + shared * corrected, 0.975)
    figures = {
        "accuracy": accuracy,
        "accuracy_low": np.minimum(low, accuracy),
        "accuracy_high": np.maximum(high, accuracy),
    }
    if votes.is_ordinal:
        ratings = to_ratings(result.votes)
        mean, std = ordinal_moments(result.classes, belief[:, 0])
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
