"""What the tags' shares say about flips.

An item has only a few true tags, and their shares are mostly very uneven. Flips add the same amount to all of
them. So many tags that all seem common are a sign of flips, even where the scores can show none.
"""

import numpy as np
from scipy.special import expit, logsumexp, rel_entr, softmax

from . import _priors as priors

_LOG_ODDS = np.linspace(-9, 5, 281)  # of a tag's true share
_MEANS = _LOG_ODDS[::2]  # of those log-odds, over a set's tags
_STANDARD_SCORES = np.linspace(-3, 3, 9)  # of the log of their spread


def log_likelihood_of_shares(shares: np.ndarray, n_items: float, odds: np.ndarray) -> float:
    """Of the tags' given `shares`, up to a constant, if answers are guessed with `odds` by tag and answer.

    The log-odds of the true shares are normal. The likelihood is summed over them, and over their mean and
    spread, on a grid.
    """
    guessed = odds / (1 + odds.sum(axis=1, keepdims=True))
    kept = 1 - guessed.sum(axis=1, keepdims=True)
    expected = guessed[:, 1:] + kept * expit(_LOG_ODDS)
    divergence = rel_entr(shares[:, None], expected) + rel_entr(1 - shares[:, None], 1 - expected)
    # How well the best true share fits is part of the votes' own likelihood, and must not count twice.
    binomial = np.exp(-n_items * (divergence - divergence.min(axis=1, keepdims=True)))

    densities, chances = _prior_of_sets(len(shares))
    log_likelihoods = np.log(binomial @ densities + 1e-300).sum(axis=0)
    return float(logsumexp(log_likelihoods + np.log(chances + 1e-300)))


def _prior_of_sets(n_tags: int) -> tuple[np.ndarray, np.ndarray]:
    """For each mean and spread, a column with the density of a tag's log-odds, and the prior probability."""
    # Most sets have uneven tags. A few were collected so that each tag is about as common as the others.
    usual_spreads = [priors.TAG_UNEVENNESS, priors.BALANCED_UNEVENNESS]
    spreads = np.outer(usual_spreads, np.exp(priors.TAG_UNEVENNESS_SPREAD * _STANDARD_SCORES)).ravel()
    of_kinds = [1 - priors.BALANCED_SETS, priors.BALANCED_SETS]
    of_spreads = np.outer(of_kinds, softmax(-(_STANDARD_SCORES**2) / 2)).ravel()
    densities = softmax(-(((_LOG_ODDS[:, None, None] - _MEANS[:, None]) / spreads) ** 2) / 2, axis=0)

    # The mean follows from the number of tags that an item has, which hardly depends on how many there are.
    tags_per_item = n_tags * np.tensordot(expit(_LOG_ODDS), densities, 1)
    surprise = np.log(tags_per_item / priors.TAGS_PER_ITEM) / priors.TAGS_PER_ITEM_SPREAD
    of_means = softmax(-(surprise**2) / 2, axis=0)
    return densities.reshape(len(_LOG_ODDS), -1), (of_means * of_spreads).ravel()
