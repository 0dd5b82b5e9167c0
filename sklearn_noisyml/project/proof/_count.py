"""How many of the labels that nobody has checked are wrong, from the random checks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import softmax, xlogy

from ._checks import Checks
from ._sample import RandomChecks

TAIL = 0.025  # the chance that the truth lies beyond one limit
_MODEL_WEIGHT = 50  # in the estimate, the model's own figure counts as much as so many random checks
# Shares at these steps are equally likely under Jeffreys's prior.
_SHARES = np.sin(np.linspace(0, np.pi / 2, 512)) ** 2


@dataclass(frozen=True)
class Labelling:
    """A label for every row, none of which has learnt from that row's own answer."""

    labels: np.ndarray
    risk: np.ndarray  # the model's chance that the label is wrong


@dataclass(frozen=True)
class Count:
    """The number of wrong labels among those whose truth is unknown. Empty labels are not counted."""

    estimate: float
    low: float
    high: float  # NaN without a random check
    n_random: int
    n_random_unknown: int  # of those, the skipped ones and the unsure


def count_errors(labelling: Labelling, checks: Checks, samples: Sequence[RandomChecks]) -> Count:
    has_label = pd.notna(labelling.labels)
    is_unknown = checks.is_unknown & has_label
    is_drawn = np.zeros(len(has_label), dtype=bool)
    for sample in samples:
        is_drawn[sample.rows] = True
    is_drawn &= has_label
    n_random = int(is_drawn.sum())
    n_random_unknown = int((is_drawn & is_unknown).sum())

    # The sample speaks for the rows that it could still draw. Each other unknown row, such as a skipped one,
    # counts as right for the lower limit and as wrong for the upper one.
    is_undrawn = is_unknown & checks.is_open & ~is_drawn
    is_undecided = is_unknown & ~is_undrawn
    if not is_undrawn.any():
        return Count(labelling.risk[is_unknown].sum(), 0, is_unknown.sum(), n_random, n_random_unknown)
    if not n_random:
        return Count(labelling.risk[is_unknown].sum(), 0, np.nan, 0, 0)

    is_wrong = checks.contradict(labelling.labels) & has_label
    counts = np.round(_SHARES * is_undrawn.sum())

    def log_likelihood(undecided: float | np.ndarray) -> np.ndarray:
        wrong = np.where(is_undecided, undecided, is_wrong)
        return np.sum([_log_likelihood(counts, one, wrong, has_label) for one in samples], axis=0)

    # Under Jeffreys's prior, one error among a few checks lifts the lower limit above a small true share too
    # often. This turns it into the prior whose limit is Clopper and Pearson's.
    caution = 0.5 * np.log((is_undrawn.sum() - counts + 0.5) / (counts + 0.5))
    low = _quantile(counts, log_likelihood(0) + caution, TAIL)
    high = _quantile(counts, log_likelihood(1), 1 - TAIL) + is_undecided.sum()
    model_share = labelling.risk[is_undrawn].mean()
    log_prior = _MODEL_WEIGHT * _log_chance(model_share, _SHARES)
    estimate = counts[np.argmax(log_likelihood(labelling.risk) + log_prior)]
    estimate += labelling.risk[is_undecided].sum()
    return Count(float(np.clip(estimate, low, high)), low, high, n_random, n_random_unknown)


def _log_likelihood(
    counts: np.ndarray, sample: RandomChecks, wrong: np.ndarray, has_label: np.ndarray
) -> np.ndarray:
    """For each count of errors that may be left, the log of the chance of what the random checks found.

    The pool of a check held the errors that are left, and those that have been found in it since.
    """
    counted = has_label[sample.rows]
    chance = (counts[:, None] + sample.in_pools(wrong)[counted]) / sample.in_pools(has_label)[counted]
    return _log_chance(wrong[sample.rows][counted], chance).sum(axis=1)


def _log_chance(wrong: float | np.ndarray, chance: np.ndarray) -> np.ndarray:
    chance = np.clip(chance, 1e-12, 1 - 1e-12)
    return xlogy(wrong, chance) + xlogy(1 - wrong, 1 - chance)


def _quantile(counts: np.ndarray, log_likelihood: np.ndarray, level: float) -> float:
    return float(counts[np.searchsorted(np.cumsum(softmax(log_likelihood)), level)])


def calibrated(risk: np.ndarray, n_errors: float) -> np.ndarray:
    """Chances of an error that add up to `n_errors`. Errors that the model does not see may be anywhere."""
    expected = risk.sum()
    if n_errors < expected:
        return risk * n_errors / expected
    unseen = (n_errors - expected) / max(len(risk) - expected, 1e-9)
    return risk + min(unseen, 1) * (1 - risk)
