"""Gold: which errors the checked numbers show, and where the truth lies when a number is wrong."""

from dataclasses import replace

import numpy as np

from .. import _priors as priors
from .._gold import reach_at, tabulate_reach
from .._regression import HEAVY_TAILS, Term, fit_softmax
from .._student import fit_student_ridge
from .._vote_matrix import softmax
from ._mixture import ERRORS, FACTORS, NumberBelief

_SURE = 1e-4  # the slope acts on log-probabilities above this one, so that a far number has no great leverage


def correct_by_gold(
    belief: NumberBelief, gold: np.ndarray, opinions: np.ndarray, weight: np.ndarray
) -> NumberBelief:
    """`gold` is NaN where unknown. `opinions` has a column for each model of the gold, held out from it."""
    rows = np.flatnonzero(~np.isnan(gold + belief.given) & (weight > 0))
    if len(rows) == 0:
        return belief
    error = kinds_of_error(belief.given, gold)
    mean, std = _correct_numbers(belief, gold, opinions, rows[error[rows] == len(ERRORS) - 1], weight)
    proba = _correct_chances(belief.proba, error, rows, weight[rows])
    proba = np.where(np.isnan(belief.given)[:, None], belief.proba, proba)
    return replace(belief, proba=proba, mean=mean, std=std, suspicion=1 - belief.proba[:, 0])


def kinds_of_error(given: np.ndarray, gold: np.ndarray) -> np.ndarray:
    """For each item, the position in `ERRORS` of what turned `gold` into `given`."""
    fits = np.isclose(gold[:, None] * FACTORS, given[:, None], rtol=1e-6, atol=0)
    fits[:, 0] = gold == given
    return np.where(fits.any(axis=1), fits.argmax(axis=1), len(ERRORS) - 1)


def _correct_chances(proba: np.ndarray, error: np.ndarray, rows: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """A softmax regression with a slope on the evidence, and an offset for each kind of error."""
    logits, evidence, doubt = np.log(proba + 1e-300), np.log(proba + _SURE), 1 - proba[:, 0]
    terms = [
        Term(evidence[rows].reshape(-1, 1), priors.GOLD_SPREAD / 5, -1, HEAVY_TAILS),
        Term(np.ones((len(rows), 1)), priors.GOLD_SPREAD, freedom=HEAVY_TAILS),
    ]
    (slope, offsets), _ = fit_softmax(logits[rows], terms, np.eye(len(ERRORS))[error[rows]], weight)
    reach = reach_at(doubt, tabulate_reach(doubt[rows], weight))
    return softmax(logits + reach[:, None] * (slope * evidence + offsets))


def _correct_numbers(
    belief: NumberBelief, gold: np.ndarray, opinions: np.ndarray, rows: np.ndarray, weight: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and standard deviation of the true numbers, learnt from the wrong ones `rows`."""
    mean, counted = belief.mean, weight > 0
    typical, center, spread = np.median(belief.std[counted]), np.median(mean[counted]), mean[counted].std()
    if len(rows) == 0 or typical == 0:
        return mean, belief.std
    # A number that looks right is near the truth even if it is wrong. One that looks wrong says nothing.
    residual = belief.proba[:, 0] * (np.nan_to_num(belief.given) - mean)
    level = (mean - center) / np.hypot(spread, typical)
    others = np.column_stack([residual, opinions - mean[:, None]]) / typical
    features, size = np.column_stack([np.ones(len(mean)), level, others]), np.arcsinh(level[rows])
    coefficients, inflation = fit_student_ridge(
        features[rows], (gold - mean)[rows] / typical, (belief.std[rows] / typical) ** 2, 1.0, size
    )
    return mean + typical * features @ coefficients, belief.std * np.sqrt(inflation)
