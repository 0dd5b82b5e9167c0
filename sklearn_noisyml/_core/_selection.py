"""The chance that the gold was picked by its own value, as when only the corrections were written down.

Gold that was picked by the labels and the scores is safe to learn from. This kind is not.
"""

import numpy as np
from scipy.special import betaln, softmax

from . import _priors as priors
from ._vote_matrix import VoteMatrix, most_likely

ONLY_CORRECTIONS = "Far fewer labels are confirmed by the gold than expected, as if it held only corrections"
ONE_CLASS = "The gold holds one class, though many of its rows seem to have another"


def selection_trust(votes: VoteMatrix, belief: np.ndarray) -> tuple[float, str | None]:
    """The chance that every check was recorded, and any likelier story. `belief` is that without gold."""
    place = np.nonzero((votes.gold >= 0) & (votes.weight > 0)[:, None])
    gold, weight, expected = votes.gold[place], votes.weight[place[0]], belief[place]
    each = np.arange(len(gold))

    def log_odds(is_left_out: np.ndarray, chance: np.ndarray, weight: np.ndarray) -> float:
        """That checks of a kind were left out, given how many the gold holds and each one's `chance`."""
        n_found, n_others = weight @ is_left_out, weight @ ~is_left_out
        rate = (weight @ chance + 1) / (weight.sum() + 2)
        if_left_out, if_kept = (
            betaln(a + n_found, b + n_others) - betaln(a, b)
            for a, b in ((1, 1 / priors.STRAY_GOLD), (0.5 + 4 * rate, 4.5 - 4 * rate))
        )
        return np.log(priors.STRAY_GOLD) + if_left_out - if_kept

    shares = votes.shares[np.ravel_multi_index(place, votes.gold.shape)].toarray()
    majority, best, usual = most_likely(shares), most_likely(expected), np.bincount(gold, weight).argmax()
    is_clear = np.sum(shares >= shares.max(axis=1, keepdims=True) - 1e-10, axis=1) == 1
    # Corrections of the model's own labels would lie where it is in doubt. Gold that exposes liars does not.
    doubt = 1 - belief.max(axis=-1) + 1e-12
    in_doubt = weight @ np.log(doubt[place] / np.average(doubt.mean(axis=1), weights=votes.weight))
    # Rows of one given class, all confirmed, are also what right labels would give.
    all_right = (
        log_odds(gold != majority, 1 - expected[each, majority], weight) - np.log(priors.STRAY_GOLD) / 2
    )
    chances = softmax(
        [
            0,
            log_odds(gold == majority, expected[each, majority], weight * is_clear),
            log_odds(gold == best, expected[each, best], weight) - np.logaddexp(0, -in_doubt),
            log_odds(gold != usual, 1 - expected[:, usual], weight) - np.logaddexp(0, all_right),
        ]
    )
    if chances[0] >= 0.5:
        return chances[0], None
    return chances[0], ONLY_CORRECTIONS if chances[1] + chances[2] > chances[0] else ONE_CLASS
