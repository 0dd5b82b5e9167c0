"""Caution: apparent errors that the features foretell are a kind of item that the models have missed."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from ..._rows import distinct_rows
from .. import _priors as priors
from ._mixture import NumberBelief, rounded

_GRID = 20
_SHARES = np.append(0, (np.arange(_GRID) + 0.5) / _GRID)  # of the apparent errors, that follow a pattern


def excuse_patterns(
    belief: NumberBelief, errors: np.ndarray, foretold: np.ndarray, weight: np.ndarray
) -> NumberBelief:
    """Count errors as right numbers, as far as they gather in one region of the features.

    `foretold` holds held-out predictions of the columns `errors` of `belief.proba`.
    """
    proba, foretold = belief.proba.copy(), rounded(foretold)
    rows, counts = distinct_rows(foretold, rounded(proba), weight=weight)
    counts = np.minimum(counts, 1)  # copies of an item are no further evidence of a pattern
    prior = np.append(1 - priors.NUMBER_PATTERN, np.full(_GRID, priors.NUMBER_PATTERN / _GRID))
    for error, predicted in zip(errors, foretold.T, strict=True):
        usual = np.average(proba[rows, error], weights=counts)
        raised = priors.NUMBER_LIFT * usual / (1 + (priors.NUMBER_LIFT - 1) * usual)
        excess = np.maximum(predicted - raised, 0) * (weight > 0)
        lift = 1 - _SHARES + np.outer(excess / (np.average(excess[rows], weights=counts) + 1e-300), _SHARES)
        posterior = softmax(np.log(prior) + (counts * proba[rows, error]) @ np.log(lift[rows]))
        # Rounding can lift this share above 1, which would make the chance of a right number negative.
        proba[:, error] *= np.minimum((1 - _SHARES) / lift @ posterior, 1)
    proba[:, 0] += (belief.proba - proba).sum(axis=1)
    return replace(belief, proba=proba)
