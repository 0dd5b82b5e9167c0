"""Caution: apparent errors that the features foretell are a kind of item that the models have missed."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from ..._rows import distinct_rows
from .. import _priors as priors
from ._mixture import NumberBelief, rounded

_SHARES = np.append(0, (np.arange(20) + 0.5) / 20)  # of a kind of error, that may be no errors at all


def excuse_patterns(belief: NumberBelief, foretold: np.ndarray, weight: np.ndarray) -> NumberBelief:
    """Move the chance of each error to "right", as far as such errors gather in one region of the features.

    `foretold` holds held-out predictions of the errors' columns of `belief.proba`, from the items with `weight`.
    """
    proba, foretold = belief.proba.copy(), rounded(foretold)
    # Copies of an item are no further evidence of a pattern.
    rows, counts = distinct_rows(foretold, rounded(proba), weight=weight)
    counts = np.minimum(counts, 1)
    prior = np.append(1 - priors.NUMBER_PATTERN, np.full(20, priors.NUMBER_PATTERN / 20))
    for error, predicted in zip(proba.T[1:], foretold.T, strict=True):
        usual = np.average(error[rows], weights=counts)
        excess = np.maximum(
            predicted - priors.NUMBER_LIFT * usual / (1 + (priors.NUMBER_LIFT - 1) * usual), 0
        ) * (weight > 0)
        lift = 1 - _SHARES + np.outer(excess / (np.average(excess[rows], weights=counts) + 1e-300), _SHARES)
        posterior = softmax(np.log(prior) + (counts * error[rows]) @ np.log(lift[rows]))
        error *= (1 - _SHARES) / lift @ posterior
    proba[:, 0] += (belief.proba - proba).sum(axis=1)
    return replace(belief, proba=proba)
