"""Precision, recall or F1 of yes-or-no entries whose truth is known in a random sample of the rows.

The entries fall into four *strata*, by their given and their predicted value. The sample gives each
stratum's *rate* of true yeses. Carrying the rates to all rows is prediction-powered inference with the best
weight for the given labels. The interval inverts the score test, as Wilson's does for one rate, because a
normal interval collapses when the sample happens to hold no wrong label.

Accuracy needs only two strata: whether label and prediction agree. If stratum h holds the share W of the N
rows and n of the sample, and has the rate p,

    estimate = Σ W p,    V = Σ W² p (1 − p) / n + Σ W (p − estimate)² / N.

The interval holds each θ with (θ − estimate)² ≤ z² V, with the first sum taken at the likeliest rates that
give θ. Precision, recall and F1 are ratios of such sums. Classes share the rates, each corrected by its own
residuals, and n is divided by a design effect for their unequal weights and for errors that come together.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtri

_IS_GIVEN, _IS_PREDICTED = np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1])  # of each stratum
_MAX_MULTIPLIER = 1e9


class Entries(NamedTuple):
    given: np.ndarray  # (n_rows, n_columns), boolean
    predicted: np.ndarray  # likewise
    sample: np.ndarray  # positions of rows
    truth: np.ndarray  # (len(sample), n_columns)
    is_classes: bool = (
        False  # then a column that is neither true nor predicted is no class, as in scikit-learn
    )


class _Score(NamedTuple):
    """The mean over the columns of hits / ((1 − ρ) · predicted + ρ · true), or that ratio of their sums."""

    recall_share: float  # ρ
    n_predicted: np.ndarray  # (n_columns,)
    column_weight: np.ndarray | None  # for a macro average

    def parts(self, yeses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each column's ratio, and the weight of one hit, from true yeses of shape (n_columns, 4)."""
        hits = yeses @ _IS_PREDICTED
        size = (1 - self.recall_share) * self.n_predicted + self.recall_share * yeses.sum(axis=1)
        if self.column_weight is None:
            hits, size = np.full_like(hits, hits.sum()), np.full_like(size, size.sum())
        inverse = 1 / np.where(size > 1e-6, np.maximum(size, 0.5), np.inf)
        return hits * inverse, inverse * (1 if self.column_weight is None else self.column_weight)

    def __call__(self, yeses: np.ndarray) -> float:
        return float(np.average(self.parts(yeses)[0], weights=self.column_weight))


def estimate_with_interval(
    entries: Entries, recall_share: float, confidence_level: float, *, is_macro: bool
) -> tuple[float, float, float] | None:
    """The estimate and its limits, or None if the score is 0 / 0."""
    strata = 2 * entries.given.astype(np.int8) + entries.predicted
    sampled = strata[entries.sample]
    sizes, drawn, found = _tally(strata), _tally(sampled), _tally(sampled, entries.truth)
    n_drawn = drawn.sum(axis=0)
    rate = np.where(n_drawn > 0, found.sum(axis=0) / np.maximum(n_drawn, 1), _IS_GIVEN)
    stands_for = sizes.sum(axis=0) / np.maximum(n_drawn, 1)
    # The columns share the rates, and each is corrected by its own residuals.
    yeses = sizes * rate + stands_for * (found - drawn * rate)

    n_predicted = sizes @ _IS_PREDICTED
    counts = (n_predicted + yeses.sum(axis=1) >= 0.5) | (not entries.is_classes)
    score = _Score(recall_share, n_predicted, counts / counts.sum() if is_macro else None)
    ratio, per_hit = score.parts(yeses)
    if not per_hit.any():
        return None
    # To first order, an entry adds slope · truth + offset to the score.
    slope = per_hit[:, None] * (_IS_PREDICTED - recall_share * ratio[:, None])
    offset = -(per_hit * ratio)[:, None] * (1 - recall_share) * _IS_PREDICTED
    weight = slope * stands_for
    residuals = _row_sums(sampled, weight, entries.truth) - _row_sums(sampled, weight * rate)
    n_effective = n_drawn / _design_effect(slope, sizes, rate, n_drawn, residuals @ residuals)

    # These rows are themselves a sample of the items to come.
    of_rows = len(strata) * _row_sums(strata, slope * rate + offset).var()
    z, figures = ndtri(0.5 + confidence_level / 2), [score(yeses)]
    for side in (-1, 1):
        moved, shift = _limit(rate, n_effective, side * (sizes * slope).sum(axis=0), of_rows, z)
        figures.append(score(yeses + sizes * (moved - rate)) + side * shift)
    estimate, low, high = np.clip(figures, 0, 1).tolist()
    return estimate, min(low, estimate), max(high, estimate)


def _tally(strata: np.ndarray, where: np.ndarray | bool = True) -> np.ndarray:
    """The entries of each column in each stratum, of shape (n_columns, 4)."""
    return np.column_stack([((strata == stratum) & where).sum(axis=0) for stratum in range(4)])


def _row_sums(strata: np.ndarray, values: np.ndarray, where: np.ndarray | bool = True) -> np.ndarray:
    """Add up each row, where an entry is worth values[its column, its stratum]."""
    parts = [np.einsum("ij,j->i", (strata == stratum) & where, values[:, stratum]) for stratum in range(4)]
    return np.sum(parts, axis=0)


def _design_effect(
    slope: np.ndarray, sizes: np.ndarray, rate: np.ndarray, n_drawn: np.ndarray, variance: float
) -> np.ndarray:
    """How many of a stratum's sampled entries are worth one independent draw.

    Columns of unequal weight raise it (Kish's formula). So do entries of one row that err together, which
    shows in the `variance` of the score that the sampled rows' residuals imply.
    """
    total, squares = (sizes * slope).sum(axis=0), (sizes * slope**2).sum(axis=0) * sizes.sum(axis=0)
    unequal = np.divide(squares, total**2, out=np.ones(4), where=total != 0)
    if_independent = squares @ (rate * (1 - rate) / np.maximum(n_drawn, 1))
    return unequal * max(variance / if_independent if if_independent > 0 else 1, 1)


def _limit(
    rate: np.ndarray, n: np.ndarray, gain: np.ndarray, variance: float, z: float
) -> tuple[np.ndarray, float]:
    """The upper limit of gain · rate + a normal error of `variance`: the rates there, and that error.

    With the Lagrange multiplier λ, the likeliest rates q for a higher sum solve
    n (q − rate) = λ gain q (1 − q), and the score statistic is λ times the rise of the sum.
    """

    def likeliest(multiplier: float) -> np.ndarray:
        pull = multiplier * gain
        linear = n - pull
        root = np.sqrt(np.maximum(linear**2 + 4 * pull * n * rate, 0))
        # Two forms of the quadratic's root, each where it loses no digits.
        above, below = np.where(linear > 0, [2 * n * rate, linear + root], [root - linear, 2 * pull])
        return np.divide(above, below, out=rate.copy(), where=below != 0)

    def excess(multiplier: float) -> float:
        return multiplier * (gain @ (likeliest(multiplier) - rate) + multiplier * variance) - z**2

    if excess(_MAX_MULTIPLIER) <= 0:  # the sum is at its maximum
        return rate, 0.0
    multiplier = brentq(excess, 0, _MAX_MULTIPLIER, rtol=1e-8)
    return likeliest(multiplier), multiplier * variance
