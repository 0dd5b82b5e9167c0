"""Precision, recall or F1 of yes-or-no entries whose truth is known in a random sample of the rows.

The entries fall into *strata* by their given and their predicted value and, where two models are compared,
by the second model's. The sample gives each stratum's *rate* of true yeses, and the scores are ratios of sums
of these rates. Classes share the rates, each corrected by its own residuals. A stratum's sample size is
divided by a design effect, for the classes' unequal weights and for errors that come together.
"""

from typing import NamedTuple

import numpy as np

from ._score_test import free_draws, normal_quantile, upper_limit


class YesOrNo(NamedTuple):
    given: np.ndarray  # (n_rows, n_columns), boolean
    predicted: np.ndarray  # likewise
    sample: np.ndarray  # positions of rows
    truth: np.ndarray  # (len(sample), n_columns)
    is_classes: bool = False  # then a column that is neither true nor predicted is left out of an average
    baseline: np.ndarray | None = None  # other predictions, whose score is subtracted


class _Score(NamedTuple):
    """The mean over the columns of hits / ((1 − ρ) · predicted + ρ · true), or that ratio of their sums."""

    recall_share: float  # ρ
    is_predicted: np.ndarray  # (n_strata,)
    n_predicted: np.ndarray  # (n_columns,)
    column_weight: np.ndarray | None  # for a macro average

    def parts(self, yeses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each column's ratio, and the weight of one hit, from true yeses of shape (n_columns, n_strata)."""
        hits = yeses @ self.is_predicted
        size = (1 - self.recall_share) * self.n_predicted + self.recall_share * yeses.sum(axis=1)
        if self.column_weight is None:
            hits, size = np.full_like(hits, hits.sum()), np.full_like(size, size.sum())
        inverse = 1 / np.where(size > 1e-6, np.maximum(size, 0.5), np.inf)
        return hits * inverse, inverse * (1 if self.column_weight is None else self.column_weight)

    def linearised(self, yeses: np.ndarray) -> np.ndarray:
        """To first order, an entry adds slope · truth + offset to the score. This is the two, stacked."""
        ratio, per_hit = self.parts(yeses)
        slope = per_hit[:, None] * (self.is_predicted - self.recall_share * ratio[:, None])
        return np.stack([slope, -(per_hit * ratio)[:, None] * (1 - self.recall_share) * self.is_predicted])

    def __call__(self, yeses: np.ndarray) -> float:
        return float(np.clip(np.average(self.parts(yeses)[0], weights=self.column_weight), 0, 1))


def estimate_with_interval(
    entries: YesOrNo, recall_share: float, confidence_level: float, *, is_macro: bool
) -> tuple[float, float, float] | None:
    """The estimate and its limits, or None if a score is 0 / 0."""
    known = [part for part in (entries.given, entries.predicted, entries.baseline) if part is not None]
    strata = np.zeros(entries.given.shape, dtype=np.int8)
    for bit, part in enumerate(known):
        strata |= part.astype(np.int8) << bit
    n_strata, sampled = 2 ** len(known), strata[entries.sample]
    is_given, *is_predicted = (np.arange(n_strata) >> bit & 1 for bit in range(len(known)))
    sizes, drawn = _tally(strata, n_strata), _tally(sampled, n_strata)
    found, n_drawn = _tally(sampled, n_strata, entries.truth), drawn.sum(axis=0)
    rate = np.where(n_drawn > 0, found.sum(axis=0) / np.maximum(n_drawn, 1), is_given)
    stands_for = sizes.sum(axis=0) / np.maximum(n_drawn, 1)
    # The columns share the rates, and each is corrected by its own residuals.
    yeses = sizes * rate + stands_for * (found - drawn * rate)

    scores = {}  # by their sign in the result
    for sign, mask in zip((1, -1), is_predicted, strict=False):
        counts = (sizes @ mask + yeses.sum(axis=1) >= 0.5) | (not entries.is_classes)
        scores[sign] = _Score(recall_share, mask, sizes @ mask, counts / counts.sum() if is_macro else None)
        if not scores[sign].parts(yeses)[1].any():
            return None

    def result(yeses: np.ndarray) -> float:
        return sum(sign * score(yeses) for sign, score in scores.items())

    slope, offset = np.sum([sign * score.linearised(yeses) for sign, score in scores.items()], axis=0)
    weight = slope * stands_for
    residuals = _row_sums(sampled, weight, entries.truth) - _row_sums(sampled, weight * rate)
    # These rows are themselves a sample of the items to come.
    of_rows = len(strata) * _row_sums(strata, slope * rate + offset).var()

    # In a difference, a true yes of one stratum can count for one column and against another.
    halves = np.stack([sizes * (slope >= 0), sizes * (slope < 0)])
    n_effective = _effective_size(slope, halves, rate, stands_for, n_drawn, residuals @ residuals)
    gain, z = (halves * slope).sum(axis=1).ravel(), normal_quantile(confidence_level)
    figures = [result(yeses)]
    for side in (-1, 1):
        moved, shift = upper_limit(np.tile(rate, 2), n_effective.ravel(), side * gain, of_rows, z)
        figures.append(result(yeses + (halves * (moved.reshape(2, 1, -1) - rate)).sum(axis=0)) + side * shift)
    estimate, low, high = np.clip(figures, 1 - len(scores), 1).tolist()
    return estimate, min(low, estimate), max(high, estimate)


def _tally(strata: np.ndarray, n_strata: int, where: np.ndarray | bool = True) -> np.ndarray:
    """The entries of each column in each stratum, of shape (n_columns, n_strata)."""
    return np.column_stack([((strata == stratum) & where).sum(axis=0) for stratum in range(n_strata)])


def _row_sums(strata: np.ndarray, values: np.ndarray, where: np.ndarray | bool = True) -> np.ndarray:
    """Add up each row, where an entry is worth values[its column, its stratum]."""
    parts = [np.einsum("ij,j->i", (strata == h) & where, worth) for h, worth in enumerate(values.T)]
    return np.sum(parts, axis=0)


def _effective_size(
    slope: np.ndarray,
    sizes: np.ndarray,
    rate: np.ndarray,
    stands_for: np.ndarray,
    n_drawn: np.ndarray,
    variance: float,
) -> np.ndarray:
    """How many independent draws the sampled entries of each half of a stratum are worth.

    Columns of unequal weight lower it (Kish's formula). So do entries of one row that err together, which
    shows in the `variance` of the score that the sampled rows' residuals imply.
    """
    total, squares = (sizes * slope).sum(axis=1), (sizes * slope**2).sum(axis=1) * stands_for
    if_independent = squares.sum(axis=0) @ (rate * (1 - rate))
    together = max(variance / if_independent if if_independent > 0 else 1, 1)
    # A rate of 0 or 1 has no variance that its own mean could hide.
    free = np.where((rate > 0) & (rate < 1), free_draws(n_drawn), n_drawn) / np.maximum(n_drawn, 1)
    return np.divide(total**2, squares, out=np.ones_like(total), where=squares > 0) * free / together
