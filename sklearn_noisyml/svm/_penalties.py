"""The annotator penalties of the multi-labeler SVM (doc/math/svm.rst).

Both functions take decision values of shape (n_items, n_classes), and return penalties of shape
(n_classes, n_annotators). Only votes that meet another vote or gold count, and someone who has none gets NaN.
"""

import numpy as np

from .._core import VoteMatrix, most_likely
from ..votes import Votes


def paper_penalties(votes: Votes, matrix: VoteMatrix, belief: np.ndarray, decision: np.ndarray) -> np.ndarray:
    """The mean of max(0, 1 − v·e − ξ) over each annotator's votes, for each class against the rest."""
    item, _, answer = votes.codes
    reference = most_likely(belief)[item]
    weight = (matrix.weight * matrix.checked[:, 0])[item]
    penalties = []
    for column in range(decision.shape[1]):
        is_reference = reference == column
        margin = np.where(is_reference, 1, -1) * decision[item, column]
        # A vote that agrees with the reference label has the same slack, so its term is zero.
        dissents = (answer[:, 0] == column) != is_reference
        penalties.append(_mean_by_annotator(dissents * _cost_of_dissent(margin), weight, votes))
    return np.array(penalties)


def expected_penalties(
    votes: Votes, matrix: VoteMatrix, belief: np.ndarray, decision: np.ndarray
) -> np.ndarray:
    """Each annotator's expected share of wrong votes for or against each class, weighted by the margins."""
    item, _, answer = votes.codes
    n_items = len(belief)
    cost = _cost_of_dissent(decision[np.arange(n_items), most_likely(belief)])
    # The item on which the SVM is surest counts twice as much as one on which it is at a loss.
    highest_cost = cost[matrix.weight * matrix.informed[:, 0] > 0].max()
    relevance = 1 + cost / (highest_cost or 1)
    weight = (relevance * matrix.weight * matrix.checked[:, 0])[item]

    n_others = np.bincount(item)[item] - 1
    has_gold = matrix.gold[item, 0] >= 0
    penalties = []
    for column in range(decision.shape[1]):
        is_vote = answer[:, 0] == column
        others_share = (np.bincount(item, is_vote)[item] - is_vote) / np.maximum(n_others, 1)
        # The belief follows the annotators whom it trusts, who would escape if it were their only judge.
        chance = np.where(has_gold, belief[item, column], (belief[item, column] + others_share) / 2)
        penalties.append(_mean_by_annotator(np.abs(is_vote - chance), weight, votes))
    return np.array(penalties)


def _cost_of_dissent(margin: np.ndarray) -> np.ndarray:
    """max(0, 1 − v·e − ξ) for a vote v = −y, from the reference label's margin y·e."""
    slack = np.maximum(1 - margin, 0)
    return np.maximum(1 + margin - slack, 0)


def _mean_by_annotator(values: np.ndarray, weight: np.ndarray, votes: Votes) -> np.ndarray:
    annotator = votes.codes[1]
    n_annotators = len(votes.annotators)
    totals = np.bincount(annotator, weight, n_annotators)
    return np.bincount(annotator, weight * values, n_annotators) / np.where(totals > 0, totals, np.nan)
