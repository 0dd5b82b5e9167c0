"""What to make of gold that contradicts most votes: the crowd lies, or the gold was picked for its errors.

The votes alone cannot tell such solutions apart, so this also decides where EM starts.
"""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import betainc

from .._targets import holds_only_corrections
from ._ballots import Ballots, answer_counts, count_marks, impose_gold, softmax, vote_shares
from ._confusions import shrink_confusions

_BY_CHANCE = 0.01  # the risk that the gold makes any guesser look reliable
_UNUSUAL = 3  # standard errors
_FORESEEN = 0.25  # the share of the checked labels that was expected to be right


class _Majority(NamedTuple):
    """One entry per question of an item that has both votes and gold."""

    place: tuple[np.ndarray, ...]  # the item and the question
    weight: np.ndarray
    leads: np.ndarray  # (n_entries, n_answers): which answers have the most votes
    is_right: np.ndarray  # a tie counts in part


def _majority_on_gold(ballots: Ballots) -> _Majority:
    place = np.nonzero((ballots.gold >= 0) & (ballots.n_votes > 0)[:, None])
    counts = answer_counts(ballots)[place] if len(place[0]) else np.zeros((0, ballots.n_answers))
    leads = counts == counts.max(axis=1, keepdims=True)
    is_right = leads[np.arange(len(leads)), ballots.gold[place]] / leads.sum(axis=1)
    return _Majority(place, ballots.weight[place[0]], leads, is_right)


def _tally_on_gold(ballots: Ballots, weight: np.ndarray) -> np.ndarray:
    """How often each mark met each gold answer."""
    return count_marks(ballots, impose_gold(np.zeros(ballots.shape), ballots.gold), weight)


def _is_mostly_wrong(majority: _Majority) -> bool:
    return bool(majority.weight @ (0.5 - majority.is_right) > 0)


def _someone_knows_better(ballots: Ballots, majority: _Majority) -> bool:
    """Whether any annotator is right significantly more than half of the time where the majority is not."""
    weight = np.zeros(ballots.gold.shape)
    weight[majority.place] = majority.weight * (majority.is_right < 1)
    marks, tally = ballots.marks, _tally_on_gold(ballots, weight)
    right = np.bincount(marks.annotator, tally[np.arange(len(tally)), marks.answer])
    n_votes = np.bincount(marks.annotator, tally.sum(axis=1))
    at_most_half = betainc(right + 1, n_votes - right + 1, 0.5)
    return bool(at_most_half.min() < _BY_CHANCE / np.count_nonzero(n_votes))


def _is_on_disputed_items(ballots: Ballots, majority: _Majority) -> bool:
    """Whether the votes agree less where there is gold. On such items any dissenter looks reliable."""
    agreement = answer_counts(ballots).max(axis=-1) / np.maximum(ballots.n_votes, 1)[:, None]
    weight = np.broadcast_to((ballots.weight * (ballots.n_votes > 0))[:, None], agreement.shape)
    excess = agreement - np.average(agreement, weights=weight)
    by_chance = np.sqrt(np.average(excess**2, weights=weight) * majority.weight.sum())
    return bool(majority.weight @ excess[majority.place] < -_UNUSUAL * by_chance - 1e-9)


def _exposes_liars(ballots: Ballots, majority: _Majority) -> bool:
    return (
        _is_mostly_wrong(majority)
        and _someone_knows_better(ballots, majority)
        and not _is_on_disputed_items(ballots, majority)
    )


def gold_contradicts_everybody(ballots: Ballots) -> bool:
    """Such gold was picked for its errors. Unless scores explain the picks, it must teach nothing."""
    majority = _majority_on_gold(ballots)
    return _is_mostly_wrong(majority) and not _exposes_liars(ballots, majority)


def judge_gold(ballots: Ballots, belief: np.ndarray) -> Literal["mixed", "foreseen", "corrections"]:
    """Whether the gold only overturns the majority, or the likeliest answer of `belief`, which lacks it.

    If the belief foresaw that, as at the top of a report, it is little sign of how the gold was picked.
    """
    place, weight, leads, _ = _majority_on_gold(ballots)
    gold, belief = ballots.gold[place], belief[place]
    shown = [(belief.argmax(axis=1), weight), (leads.argmax(axis=1), weight * (leads.sum(axis=1) == 1))]
    for label, counted in shown:
        n_confirmed, expected = counted @ (gold == label), counted @ belief[np.arange(len(label)), label]
        if holds_only_corrections(n_confirmed, expected, is_binary=ballots.n_answers == 2):
            return "foreseen" if expected < _FORESEEN * counted.sum() else "corrections"
    return "mixed"


def without_gold(ballots: Ballots) -> Ballots:
    return replace(ballots, gold=np.full_like(ballots.gold, -1))


def starting_belief(ballots: Ballots) -> np.ndarray:
    """The vote shares or, if the gold sides with a minority, what the gold alone teaches."""
    if not _exposes_liars(ballots, _majority_on_gold(ballots)):
        return vote_shares(ballots)
    tally = _tally_on_gold(ballots, ballots.weight[:, None])
    chances = shrink_confusions(ballots, tally).table(ballots.marks)
    return impose_gold(softmax((ballots.matrix @ np.log(chances)).reshape(ballots.shape)), ballots.gold)
