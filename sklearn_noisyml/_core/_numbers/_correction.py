"""Gold: which errors the checked numbers show, and where the truth lies when a number is wrong."""

import warnings
from dataclasses import replace

import numpy as np
from scipy.special import betaln, expit, logsumexp

from .. import _priors as priors
from .._gold import reach_at, tabulate_reach
from .._regression import Term, fit_softmax
from .._student import fit_student_ridge
from .._vote_matrix import softmax
from ._mixture import ERRORS, FACTORS, NumberBelief


def correct_by_gold(
    belief: NumberBelief, gold: np.ndarray, opinions: np.ndarray, weight: np.ndarray, *, warn: bool
) -> NumberBelief:
    """`gold` is NaN where unknown. `opinions` has a column for each model of the gold, held out from it."""
    is_given = ~np.isnan(belief.given)
    rows = np.flatnonzero(~np.isnan(gold) & is_given & (weight > 0))
    if len(rows) == 0:
        return belief
    error, doubt = _kinds_of_error(belief.given[rows], gold[rows]), 1 - belief.proba[:, 0]
    trust = _chance_of_all_checks(doubt, weight * is_given, rows, error > 0)
    if warn and trust < 0.5:
        warnings.warn(
            "Far fewer numbers are confirmed by the gold than expected, as if it held only corrections, so "
            "it is not used to correct the other numbers. Pass the confirmed numbers as gold too. If nearly "
            "all numbers are off, check a random sample.",
            stacklevel=6,
        )
    n_checks = trust * weight[rows].sum()
    counts = weight[rows] * trust * n_checks / (n_checks + priors.NUMBER_GOLD_DOUBT)
    proba = np.where(is_given[:, None], _correct_chances(belief.proba, error, rows, counts), belief.proba)
    unseen = 1 - belief.proba[:, -1] / np.maximum(belief.proba[:, -1], proba[:, -1] + 1e-300)
    mean, std = _correct_numbers(belief, unseen, gold, opinions, rows[error == len(ERRORS) - 1], weight)
    return replace(belief, proba=proba, mean=mean, std=std, suspicion=doubt)


def slips(given: np.ndarray, true: np.ndarray) -> np.ndarray:
    """Words such as "10 times too large" where only a power of ten or the sign differs, and otherwise ""."""
    return ERRORS[_kinds_of_error(given, true)]


def _kinds_of_error(given: np.ndarray, gold: np.ndarray) -> np.ndarray:
    """For each item, the position in `ERRORS` of what turned `gold` into `given`."""
    fits = np.isclose(gold[:, None] * FACTORS, given[:, None], rtol=1e-6, atol=0)
    fits[:, 0] = gold == given
    return np.where(fits.any(axis=1), fits.argmax(axis=1), len(ERRORS) - 1)


def _chance_of_all_checks(
    doubt: np.ndarray, weight: np.ndarray, rows: np.ndarray, is_wrong: np.ndarray
) -> float:
    """The chance that the confirmed numbers were recorded too, from each item's `doubt` without gold.

    Corrections alone are spread over the items as the doubt is. Checks are drawn at random, or from the top
    of a report, or as suggested. So a faulty instrument, none of whose numbers is confirmed, is told apart.
    """

    def lift(chance: np.ndarray) -> np.ndarray:
        """How much likelier each check is if they are drawn by `chance` than if they are drawn uniformly."""
        return chance[rows] / np.average(chance, weights=weight)

    doubt, counts = doubt + priors.NUMBER_LEAST_CHANCE, weight[rows]
    n_wrong, n_right = counts @ is_wrong, counts @ ~is_wrong
    # No item is suggested twice, so the most doubtful ones are all equally sure to be.
    suggested = lift(np.minimum(doubt, np.sort(doubt[weight > 0])[-len(rows)]) ** priors.CHECK_FOCUS)
    ways = [lift(doubt >= doubt[rows].min()), suggested, (1 + suggested) / 2]
    if_all = logsumexp(np.log(ways) @ counts) + betaln(1 + n_wrong, 1 + n_right)
    if_corrections = counts @ np.log(lift(doubt)) + (1 + n_right) * np.log(priors.STRAY_GOLD)
    return float(expit(if_all - if_corrections))


def _correct_chances(
    proba: np.ndarray, error: np.ndarray, rows: np.ndarray, weight: np.ndarray
) -> np.ndarray:
    """A softmax regression with a slope on the evidence, and an offset for each kind of error."""
    logits = np.log(proba + 1e-300)
    doubt = 1 - proba[:, 0]
    unit = -np.log(priors.NUMBER_LEAST_CHANCE) / 2
    evidence = np.log(proba + priors.NUMBER_LEAST_CHANCE) / unit
    terms = [
        Term(evidence[rows].reshape(-1, 1), priors.GOLD_SPREAD, -unit, priors.HEAVY_TAILS),
        Term(np.ones((len(rows), 1)), priors.GOLD_SPREAD, freedom=priors.HEAVY_TAILS),
    ]
    (slope, offsets), _ = fit_softmax(logits[rows], terms, np.eye(len(ERRORS))[error], weight)
    reach = reach_at(doubt, tabulate_reach(doubt[rows], weight + 1e-100))
    return softmax(logits + reach[:, None] * (slope * evidence + offsets))


def _correct_numbers(
    belief: NumberBelief,
    unseen: np.ndarray,
    gold: np.ndarray,
    opinions: np.ndarray,
    rows: np.ndarray,
    weight: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and standard deviation of the true numbers, learnt from the wrong ones `rows`.

    `unseen` is the part of each chance of an error that only the gold revealed. Such an error is too small to
    stand out, so it leaves the truth near the given number, and not near the prediction.
    """
    predicted, counted = belief.mean, weight > 0
    typical, spread = np.median(belief.std[counted]), predicted[counted].std()
    if len(rows) == 0 or typical == 0:
        return predicted, belief.std
    residual = unseen * (np.nan_to_num(belief.given) - predicted)
    mean, level = (
        predicted + residual,
        (predicted - np.median(predicted[counted])) / np.hypot(spread, typical),
    )
    others = np.column_stack([residual, opinions - mean[:, None]]) / typical
    features, size = np.column_stack([np.ones(len(mean)), level, others]), np.arcsinh(level[rows])
    coefficients, inflation = fit_student_ridge(
        features[rows], (gold - mean)[rows] / typical, (belief.std[rows] / typical) ** 2, 1.0, size
    )
    return mean + typical * features @ coefficients, belief.std * np.sqrt(inflation)
