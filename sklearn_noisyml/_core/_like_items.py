"""What the gold says of the items that are like the checked ones."""

import numpy as np

from . import _priors as priors
from ._gold import checked_rows
from ._likeness import Likeness, thinning
from ._regression import Term, fit_softmax
from ._scores import standardized
from ._vote_matrix import VoteMatrix, impose_gold, softmax

_MAX_LABELLED = 300  # rows that `pool_for_unlabelled` learns from. Where there are more, it has little say.


def spread_surprises(votes: VoteMatrix, belief: np.ndarray, likeness: Likeness, trust: float) -> np.ndarray:
    """Logits that say how the checks of like items departed from `belief`."""
    rows = checked_rows(votes)
    surprise = impose_gold(belief[rows], votes.gold[rows]) - belief[rows]
    worth = trust * votes.weight[rows] + 1e-12
    # Less is known of an item that has no label, so there is more to learn about it.
    room = np.where(votes.n_votes.any(axis=1), 1, priors.UNLABELLED_ROOM)
    noise = priors.CHECK_NOISE / (worth * room[rows] ** 2)
    expected = likeness.spread(rows, surprise.reshape(len(rows), -1), noise)
    return (priors.CHECK_STEP * room[:, None] * expected).reshape(votes.shape)


def smooth_beliefs(votes: VoteMatrix, belief: np.ndarray, likeness: Likeness) -> np.ndarray:
    """Scores that stand in for a classifier that is trained again, on the labels as they are now believed."""
    known = impose_gold(belief.copy(), votes.gold).reshape(len(belief), -1)
    smoothed = likeness.smooth(known, votes.weight > 0).reshape(1, *votes.shape)
    return standardized(smoothed, votes.weight[:, None] * np.ones(votes.gold.shape))[0]


def pool_for_unlabelled(
    votes: VoteMatrix, logits: np.ndarray, likeness: Likeness, trust: float
) -> np.ndarray:
    """Mix a regression on all known labels into the logits of the items that have neither a vote nor gold.

    Where few items had a label, the checks soon make up most labels, and the held-out scores are out of date.
    """
    is_informed = votes.informed.any(axis=1)
    if is_informed.all():
        return logits
    checked = checked_rows(votes)
    labelled = np.setdiff1d(np.flatnonzero(votes.voted_weight.any(axis=1)), checked)
    rows = np.concatenate([checked, labelled[thinning(len(labelled), _MAX_LABELLED)]])
    known = impose_gold(softmax(logits[rows]), votes.gold[rows])
    centred = (known - known.mean(axis=0)).reshape(len(rows), -1)
    scores = likeness.spread(rows, centred, priors.CHECK_NOISE / votes.weight[rows]).reshape(votes.shape)

    # A slope turns those scores into logits. Its prior only keeps it finite. Tags need an offset too, as most
    # are rare. Among classes it would mirror which ones were picked for checks.
    offset = np.log(known.mean(axis=0) + 1 / len(rows)) if votes.shape[1] > 1 else np.zeros(votes.shape[1:])
    term = Term(scores[rows].reshape(-1, 1), spread=100, lowest=0)
    weight = votes.weight[rows, None] * np.ones(votes.shape[1])
    [slope], _ = fit_softmax(offset, [term], known, weight)
    share = trust * len(checked) / (len(checked) + len(labelled))
    pooled = (1 - share) * logits + share * (offset + slope * scores)
    return np.where(is_informed[:, None, None], logits, pooled)
