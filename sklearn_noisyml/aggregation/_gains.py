"""What one more vote on an item is expected to put right. doc/math/ has the formula."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from .._core import _priors as priors
from .._core._vote_matrix import most_likely, normalize, total
from .._result import RatingResult, Result
from ._confusions import beliefs_of, measure_tables
from ._matrix import matrix_of
from ._ratings import rating_result

_BLOCK = 1 << 18


class Outlook(NamedTuple):
    """Arrays by annotator end in one more, of whom nothing is known."""

    merit: np.ndarray  # higher is better
    merit_std: np.ndarray
    gains: Callable[[np.ndarray], np.ndarray]  # from each item's next annotator to the item's gain


def outlook_of(result: Result) -> Outlook:
    if result.votes is None:
        return _from_given_labels(result)
    if isinstance(result, RatingResult):
        return _from_ratings(rating_result(result))
    votes = matrix_of(result)
    belief, independent = beliefs_of(result, votes)
    tables, n_votes = measure_tables(votes, independent, result.checked)
    crowd = normalize(np.einsum("ql,qlk->kl", votes.voted, tables.crowd))
    right = tables.odds * crowd.diagonal()
    accuracy = right / (right + 1 - crowd.diagonal())
    merit = accuracy.mean(axis=1).clip(0, 1)
    n_votes = (
        np.bincount(votes.responses.annotator, n_votes, len(merit)) / votes.shape[1] + priors.PRIOR_VOTES
    )
    gains = partial(_gains, belief, accuracy, normalize(crowd * (1 - np.eye(len(crowd))) + 1e-300))
    return Outlook(merit, np.sqrt(merit * (1 - merit) / n_votes), gains)


def _from_given_labels(result: Result) -> Outlook:
    """A new vote is taken to be as good as the given labels are, and to err independently of them."""
    assert result.given is not None
    belief = result.belief
    item, question = np.nonzero((result.given >= 0) & result.counted[:, None])
    given, n_answers = result.given[item, question], belief.shape[-1]
    right = np.bincount(given, belief[item, question, given], n_answers)
    accuracy = ((right + 1) / (belief[item, question].sum(axis=0) + 2))[None]
    spread = (1 - np.eye(n_answers)) / max(n_answers - 1, 1)
    return Outlook(np.zeros(1), np.ones(1), partial(_gains, belief, accuracy, spread))


def _gains(
    belief: np.ndarray, accuracies: np.ndarray, spread: np.ndarray, annotator: np.ndarray
) -> np.ndarray:
    """The best rate among these plans: ask until m votes in a row name one rival class, or one does not.

    Such a run puts the label right if the rival is true, and spoils it if the present answer is. The run
    starts only if the first vote names the rival, so longer plans cost little more than one vote.
    `accuracies` are by annotator and truth, and each row of `spread` shares out the errors on one truth.
    """
    gains, (n_items, n_questions, n_answers) = np.empty(len(belief)), belief.shape
    step = max(1, _BLOCK // (n_questions * n_answers))
    for start in range(0, n_items, step):
        rows = slice(start, start + step)
        block, accuracy = belief[rows], accuracies[annotator[rows], None]
        best = most_likely(block)[..., None]
        is_rival = np.arange(n_answers) != best
        misled = (1 - np.take_along_axis(accuracy, best, axis=-1)) * spread[best[..., 0]]
        if_rival, if_best = block * is_rival, np.take_along_axis(block, best, axis=-1)
        cost, rate = np.ones(block.shape[:2]), np.zeros(block.shape[:2])
        for _ in range(priors.VOTES_AHEAD):
            if_rival, if_best = if_rival * accuracy, if_best * misled
            rate = np.maximum(rate, total(np.maximum(if_rival - if_best, 0)) / cost)
            cost += total(if_rival + if_best)
        gains[rows] = total(rate)
    return gains


def _from_ratings(result: RatingResult) -> Outlook:
    assert result.votes is not None and result.error is not None
    std, is_known = result.std, ~np.isnan(result.error)
    n_votes = np.append(np.bincount(result.votes.codes.annotator, minlength=len(is_known)) * is_known, 0)
    squares = n_votes * np.append(np.nan_to_num(result.error) ** 2, 0)
    typical = squares.sum() / n_votes.sum() if is_known.any() else np.mean(std**2)
    error = np.sqrt((squares + priors.PRIOR_VOTES * typical) / (n_votes + priors.PRIOR_VOTES)) + 1e-12
    return Outlook(
        -error,
        error / np.sqrt(2 * (n_votes + priors.PRIOR_VOTES)),
        lambda annotator: std - std * error[annotator] / np.hypot(std, error[annotator]),
    )
