"""Where EM starts, which decides among solutions that the votes alone cannot tell apart."""

from dataclasses import replace

import numpy as np
from scipy.special import betainc

from ._ballots import Ballots, count_marks, impose_gold, softmax, vote_shares
from ._confusions import shrink_confusions

_BY_CHANCE = 0.01  # the risk that the gold makes any guesser look reliable


def _tally_on_gold(ballots: Ballots) -> np.ndarray:
    """How often each mark met each gold answer."""
    return count_marks(ballots, impose_gold(np.zeros(ballots.shape), ballots.gold), ballots.weight[:, None])


def _gold_contradicts_most_votes(ballots: Ballots) -> bool:
    """Whether the majority is wrong on most of the gold."""
    item, question = np.nonzero((ballots.gold >= 0) & (ballots.n_votes > 0)[:, None])
    if not len(item):
        return False
    shares = vote_shares(replace(ballots, gold=np.full_like(ballots.gold, -1)))[item, question]
    is_right = shares[np.arange(len(item)), ballots.gold[item, question]] >= shares.max(axis=1) - 1e-10
    return bool(ballots.weight[item] @ (0.5 - is_right) > 0)


def _gold_shows_someone_reliable(ballots: Ballots) -> bool:
    """Whether any annotator is right on the gold significantly more than half of the time."""
    marks, tally = ballots.marks, _tally_on_gold(ballots)
    right = np.bincount(marks.annotator, tally[np.arange(len(tally)), marks.answer])
    n_votes = np.bincount(marks.annotator, tally.sum(axis=1))
    at_most_half = betainc(right + 1, n_votes - right + 1, 0.5)
    return bool(at_most_half.min() < _BY_CHANCE / np.count_nonzero(n_votes))


def without_picked_gold(ballots: Ballots) -> Ballots:
    """The ballots to learn from, where there are no features.

    Gold that contradicts everybody was picked for its errors, by something that the model cannot see.
    To learn from it would turn the right votes into wrong ones.
    """
    if _gold_contradicts_most_votes(ballots) and not _gold_shows_someone_reliable(ballots):
        return replace(ballots, gold=np.full_like(ballots.gold, -1))
    return ballots


def starting_belief(ballots: Ballots) -> np.ndarray:
    """The vote shares or, if the gold sides with a minority, what the gold alone teaches."""
    if not (_gold_contradicts_most_votes(ballots) and _gold_shows_someone_reliable(ballots)):
        return vote_shares(ballots)
    chances = shrink_confusions(ballots, _tally_on_gold(ballots)).table(ballots.marks)
    return impose_gold(softmax((ballots.matrix @ np.log(chances)).reshape(ballots.shape)), ballots.gold)
