"""What the tags' shares say about flips.

Real tags are mostly rare, and their shares are very uneven. Flips add the same amount to all of them. So
many tags that seem about equally common are a sign of flips, even where the scores can show none.
"""

import numpy as np
from scipy.special import expit, logsumexp, rel_entr, softmax

from . import _priors as priors

_LOG_ODDS = np.linspace(-9, 5, 281)  # of a tag's true share
_STANDARD_SCORES = np.linspace(-3, 3, 13)  # of the mean and the spread of those log-odds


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

    mean_score, spread_score = (grid.ravel() for grid in np.meshgrid(_STANDARD_SCORES, _STANDARD_SCORES))
    mean = priors.TAG_RARITY + priors.TAG_RARITY_SPREAD * mean_score
    spread = priors.TAG_UNEVENNESS * np.exp(priors.TAG_UNEVENNESS_SPREAD * spread_score)
    density = softmax(-(((_LOG_ODDS[:, None] - mean) / spread) ** 2) / 2, axis=0)
    by_prior = np.log(binomial @ density + 1e-300).sum(axis=0)
    return float(logsumexp(by_prior - (mean_score**2 + spread_score**2) / 2))
