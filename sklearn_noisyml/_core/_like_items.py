"""What the gold says of the items that are like the checked ones."""

import numpy as np
from scipy.special import entr

from . import _priors as priors
from ._gold import checked_rows
from ._likeness import Likeness, thinning
from ._regression import Term, fit_softmax
from ._scores import standardized
from ._vote_matrix import VoteMatrix, impose_gold, softmax

_MAX_LABELLED = 300  # rows that `fill_in` learns from. Where there are more, it has little say.
_N_ROUNDS = 2  # in which neighbours pass their beliefs on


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


def fill_in(votes: VoteMatrix, logits: np.ndarray, likeness: Likeness, trust: float) -> np.ndarray:
    """Improve the logits of the items that have neither a vote nor gold.

    Where few items had a label, the checks soon make up most labels, and the held-out scores are out of date.
    So a regression on all known labels is mixed in, and then the beliefs about each item's neighbours.
    """
    is_blank = ~votes.informed.any(axis=1)
    if not is_blank.any():
        return logits
    checked = checked_rows(votes)
    labelled = np.setdiff1d(np.flatnonzero(votes.voted_weight.any(axis=1)), checked)
    rows = np.concatenate([checked, labelled[thinning(len(labelled), _MAX_LABELLED)]])
    belief = impose_gold(softmax(logits.copy()), votes.gold)
    fresh, explained = _regress_on(rows, belief[rows], votes.weight[rows], likeness)
    share = trust * len(checked) / (len(checked) + len(labelled))
    pooled = (1 - share) * logits[is_blank] + share * fresh[is_blank]

    # Neighbours share their class only as far as the features explain the labels.
    say = share * explained
    neighbours = likeness.neighbours[np.flatnonzero(is_blank)]
    filled = pooled
    for _ in range(_N_ROUNDS):
        belief[is_blank] = softmax(filled.copy())
        nearby = (neighbours @ belief.reshape(len(belief), -1)).reshape(pooled.shape)
        # The neighbours were judged by the same labels as the item, so their word is averaged in, not added.
        filled = (pooled + say * priors.NEIGHBOUR_LOGIT * nearby) / (1 + say)
    logits = logits.copy()
    logits[is_blank] = filled
    return logits


def _regress_on(
    rows: np.ndarray, known: np.ndarray, weight: np.ndarray, likeness: Likeness
) -> tuple[np.ndarray, float]:
    """All items' logits by a regression on the beliefs `known` about some `rows`.

    Also returns the share of those rows' entropy that it explains when each is held out.
    """
    usual = np.average(known, axis=0, weights=weight)
    centred = (known - usual).reshape(len(rows), -1)
    scores = likeness.spread(rows, centred, priors.FILLING_PENALTY / weight).reshape(-1, *usual.shape)
    # Tags need an offset, as most are rare. Among classes it would only mirror which ones were asked about.
    n_questions = len(usual)
    offset = np.log(usual + 1 / len(rows)) if n_questions > 1 else np.zeros_like(usual)
    # A slope turns the scores into logits. Its prior only keeps it finite.
    term = Term(scores[rows].reshape(-1, 1), spread=100, lowest=0)
    [slope], loss = fit_softmax(offset, [term], known, weight[:, None] * np.ones(n_questions))
    by_chance = weight.sum() * entr(usual).sum() + 1e-12
    return offset + slope * scores, max(1 - loss / by_chance, 0.0)
