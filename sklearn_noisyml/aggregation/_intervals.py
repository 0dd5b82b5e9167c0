"""Annotators' accuracy, with intervals, when the truth is itself an estimate.

With r the belief in the answer of each of an annotator's n votes, their accuracy a is the mean of r. Its
variance

    a (1 − a) / n + mean(r (1 − r)) / (N + n_gold)

gives a Jeffreys interval. N is what the model's word is worth in gold items. It comes from Louis's identity,
jointly for the 200 busiest annotators, and falls with the votes' dependence, discount + hardness ·
gullibility, to no less than 50.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import betaincinv

from .._result import Result
from ._ballots import Ballots, busiest, count_marks
from ._confusions import PRIOR_VOTES
from ._em import dawid_skene
from ._input import ballots_of
from ._model import belief_and_dependence
from ._ratings import bias_and_error, ordinal_moments, to_ratings

_MAX_COUPLED = 200  # annotators whose estimates are treated jointly
_BLOCK = 1 << 17  # votes
# What a model's word is worth, in items with gold. Votes cannot tell, so both were set on real crowds.
_LEAST_WORTH = 50
_WORTH_IF_DEPENDENT = 20  # over the dependence


class _Tally(NamedTuple):
    """Each annotator's votes that can be checked."""

    n_votes: np.ndarray
    n_gold: np.ndarray  # items with gold
    accuracy: np.ndarray
    variance: np.ndarray  # of one vote's being right
    doubt: np.ndarray  # the part of that which the belief leaves open
    n_effective: np.ndarray  # the number of votes with a known truth that would tell as much
    n_effective_right: np.ndarray


def annotator_figures(result: Result) -> dict[str, np.ndarray]:
    """The columns of the report on classes or tags; NaN for someone whose votes nothing checks.

    Where the truth is known, the limits are Jeffreys's for a proportion. A model that does not measure how
    far votes err together cannot give honest limits, so those come from the model of `Consensus`.
    """
    assert result.votes is not None
    ballots, counted = ballots_of(result), result.checked & result.counted[:, None]
    if result.is_format_1:
        belief = result.belief if result.is_posterior else dawid_skene(ballots, as_format_1=True)[0]
        tally = _tally(ballots, belief, counted)
        accuracy, n_votes, n_right = tally.accuracy, tally.n_effective, tally.n_effective_right
    else:
        belief, dependence = belief_and_dependence(result, ballots)
        tally = _tally(ballots, belief, counted)
        accuracy, n_votes = tally.accuracy, _allow_for_dependence(tally, dependence)
        n_right = accuracy * n_votes
        if result.is_posterior and result.dependence is None:
            accuracy = _sum_over_votes(ballots, result.belief, counted) / tally.n_votes
    low, high = (betaincinv(n_right + 0.5, n_votes - n_right + 0.5, level) for level in (0.025, 0.975))
    figures = {
        "accuracy": accuracy,
        "accuracy_low": np.minimum(low, accuracy),
        "accuracy_high": np.maximum(high, accuracy),
    }
    if ballots.is_ordinal:
        ratings, (mean, std) = to_ratings(result.votes), ordinal_moments(result.classes, belief[:, 0])
        figures["bias"], figures["error"] = bias_and_error(
            ratings, mean, std**2, std[ratings.item] ** 2, counted[:, 0], ballots.n_annotators
        )
    return figures


def _count_votes(ballots: Ballots, counted: np.ndarray) -> np.ndarray:
    return np.bincount(ballots.marks.annotator, ballots.matrix.T @ counted.ravel(), ballots.n_annotators)


def _sum_over_votes(ballots: Ballots, values: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """By annotator, the sum of `values`, which are shaped as a belief, at the answers that they gave."""
    marks, sums = ballots.marks, count_marks(ballots, values, counted)
    return np.bincount(marks.annotator, sums[np.arange(len(sums)), marks.answer], ballots.n_annotators)


def _tally(ballots: Ballots, belief: np.ndarray, counted: np.ndarray) -> _Tally:
    """Doubt lowers the number of votes that count, by Louis's identity (1982).

    That is, the information at hand is the complete information less the missing.
    """
    n_votes, n_right = _count_votes(ballots, counted), _sum_over_votes(ballots, belief, counted)
    doubt = _sum_over_votes(ballots, belief * (1 - belief), counted)
    crowd = (n_right.sum() + 1) / (n_votes.sum() + 2)
    shrunk = (n_right + PRIOR_VOTES * crowd) / (n_votes + PRIOR_VOTES)
    variance = shrunk * (1 - shrunk)
    n_missing = np.minimum(doubt / variance, n_votes)
    # The model filled the missing votes in at the shrunk accuracy. Take them out again.
    n_clear = n_votes - n_missing
    n_clear_right = np.clip(n_right - shrunk * n_missing, 0, n_clear)
    inflation = _variance_inflation(ballots, belief, counted, (n_clear + PRIOR_VOTES) * variance)
    n_gold = _count_votes(ballots, counted * (ballots.gold >= 0)) / ballots.shape[1]
    n_votes = np.where(n_votes, n_votes, np.nan)
    return _Tally(
        n_votes,
        n_gold,
        n_right / n_votes,
        variance,
        doubt / n_votes,
        n_clear / inflation,
        n_clear_right / inflation,
    )


def _allow_for_dependence(tally: _Tally, dependence: float) -> np.ndarray:
    """The effective number of votes, if the model may be wrong about all its doubtful items at once.

    No number of votes reveals such an error. So the model's word counts as some number of items with gold,
    fewer the more the votes err together, and the real gold is added to those.
    """
    doubt = tally.doubt + 1e-12
    if_model_holds = tally.variance * np.maximum(
        1 / np.maximum(tally.n_effective, 1e-9) - 1 / tally.n_votes, 0
    )
    worth = 1 / (if_model_holds / doubt + dependence / _WORTH_IF_DEPENDENT + 1e-12)
    shared = doubt / (np.maximum(worth, _LEAST_WORTH) + tally.n_gold)
    return 1 / (1 / tally.n_votes + shared / tally.variance)


def _variance_inflation(
    ballots: Ballots, belief: np.ndarray, counted: np.ndarray, own: np.ndarray
) -> np.ndarray:
    """How much each variance grows because the others' accuracy is unknown too.

    `own` is the diagonal of the information matrix. Off it stands minus the covariance of two people
    being right. That matters only among a few who share many items, so only the busiest are coupled.
    """
    inflation, busy = np.ones(len(own)), busiest(_count_votes(ballots, counted), _MAX_COUPLED)
    if len(busy):
        information = -_covariance(ballots, belief, counted, busy) / np.sqrt(np.outer(own[busy], own[busy]))
        np.fill_diagonal(information, 1)
        values, vectors = np.linalg.eigh(information)
        inflation[busy] = vectors**2 @ (1 / np.maximum(values, 1e-3))
    return np.maximum(inflation, 1)


def _covariance(ballots: Ballots, belief: np.ndarray, counted: np.ndarray, busy: np.ndarray) -> np.ndarray:
    """Between the numbers of right votes of the annotators `busy`."""
    marks, n_answers, matrix = ballots.marks, ballots.n_answers, ballots.matrix
    column = np.full(ballots.n_annotators, -1)
    column[busy] = np.arange(len(busy))
    belief, covariance = belief.reshape(-1, n_answers), np.zeros((len(busy), len(busy)))
    step = max(1, _BLOCK * matrix.shape[0] // matrix.nnz)
    for start in range(0, matrix.shape[0], step):
        votes = matrix[start : start + step].tocoo()
        kept = (column[marks.annotator[votes.col]] >= 0) & (counted.ravel()[start + votes.row] > 0)
        row, who, answer = (
            votes.row[kept],
            column[marks.annotator[votes.col[kept]]],
            marks.answer[votes.col[kept]],
        )
        right, n_rows = belief[start + row, answer], votes.shape[0]
        by_claim = sparse.csr_array(
            (np.sqrt(right), (row * n_answers + answer, who)), (n_rows * n_answers, len(busy))
        )
        by_row = sparse.csr_array((right, (row, who)), (n_rows, len(busy)))
        covariance += (by_claim.T @ by_claim - by_row.T @ by_row).toarray()
    return covariance
