"""The agreement statistics as 1 − observed / chance disagreement, for any weights of the items."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..votes import Votes

# From rows of counts by class or tag, and each row's number of votes: the summed distance between every two
# of a row's votes, in both orders.
Distance = Callable[[Any, np.ndarray], np.ndarray]


class Statistic(NamedTuple):
    """The disagreement within the items, and that by chance as a function of rows of the items' weights."""

    within: np.ndarray  # (n_items,): the mean distance between two votes on the item
    counts_as: np.ndarray  # (n_items,): the item's weight in the mean of those, 0 if it has a single vote
    chance: Callable[[np.ndarray], Any]
    step: float  # the mean distance between two votes that differ

    def value(self) -> float:
        chance = np.ravel(self.chance(np.ones((1, len(self.within)))))[0]
        return float(1 - np.average(self.within, weights=self.counts_as) / chance)


def answer_counts(votes: Votes) -> tuple[sparse.csr_array, np.ndarray]:
    """Each item's votes for each class or tag, and in all."""
    item, _, answer = votes.codes
    vote, column = np.nonzero(answer) if votes.ndim == 2 else (slice(None), answer[:, 0])
    counts = sparse.csr_array((np.ones(len(column)), (item[vote], column)), (len(votes), len(votes.classes)))
    return counts, np.bincount(item, minlength=len(votes)).astype(float)


class Disagreement:
    """The statistics of some votes. Unless `is_weighted`, ordered classes count as plain ones."""

    def __init__(self, votes: Votes, *, is_weighted: bool = True) -> None:
        counts, n_votes = answer_counts(votes)
        self.counts, self.n_votes = counts[n_votes > 0], n_votes[n_votes > 0]
        self.is_paired = (self.n_votes > 1).astype(float)
        self.is_tags, self.scale = votes.ndim == 2, votes.scale if is_weighted else "nominal"
        self.unequal: Distance = _between_tags if self.is_tags else _between_classes
        self.distance = self.unequal
        if self.scale == "interval":
            self.distance = partial(_on_a_line, votes.classes)
        elif self.scale == "ordinal":
            self.distance = _between_ranks

    def agreement(self) -> Statistic:
        return self._statistic(self.distance, self.is_paired, lambda weights: 1.0)

    def krippendorff_alpha(self) -> Statistic:
        distance = self.distance
        if self.scale == "ordinal":  # Krippendorff's ordinal distance is that between mean ranks
            totals = self.is_paired @ self.counts
            distance = partial(_on_a_line, np.cumsum(totals) - totals / 2)

        def chance(weights: np.ndarray) -> np.ndarray:
            n = (weights * self.is_paired) @ self.n_votes
            return distance((weights * self.is_paired) @ self.counts, n) / (n * (n - 1))

        return self._statistic(distance, self.is_paired * self.n_votes, chance)

    def fleiss_kappa(self) -> Statistic:
        def chance(weights: np.ndarray) -> np.ndarray:
            return self.distance(self._shares(weights * self.is_paired), np.ones(len(weights)))

        return self._statistic(self.distance, self.is_paired, chance)

    def gwet_ac(self) -> Statistic:
        q = 2 if self.is_tags else self.counts.shape[1]
        # The agreement of two votes that are drawn evenly from all the answers.
        even = 1 - self.distance(np.full((1, self.counts.shape[1]), 1 / q), np.ones(1))

        def chance(weights: np.ndarray) -> np.ndarray:
            return 1 - even * q / max(q - 1, 1) * self.unequal(self._shares(weights), np.ones(len(weights)))

        return self._statistic(self.distance, self.is_paired, chance)

    def _shares(self, weights: np.ndarray) -> np.ndarray:
        return (weights / self.n_votes) @ self.counts / weights.sum(axis=1, keepdims=True)

    def _statistic(self, distance: Distance, counts_as: np.ndarray, chance: Callable) -> Statistic:
        within = distance(self.counts, self.n_votes) / np.maximum(self.n_votes * (self.n_votes - 1), 1)
        pooled = self.counts.sum(axis=0)[None], self.n_votes.sum(keepdims=True)
        n_unequal = self.unequal(*pooled)[0]
        step = distance(*pooled)[0] / n_unequal if n_unequal else 1.0
        return Statistic(within, counts_as, chance, step / (self.counts.shape[1] if self.is_tags else 1))


def _between_classes(counts: Any, n: np.ndarray) -> np.ndarray:
    return n**2 - (counts * counts).sum(axis=1)


def _between_tags(counts: Any, n: np.ndarray) -> np.ndarray:
    """The share of the tags on which two votes differ."""
    return 2 * (n * counts.sum(axis=1) - (counts * counts).sum(axis=1)) / counts.shape[1]


def _between_ranks(counts: Any, n: np.ndarray) -> np.ndarray:
    """Gwet's ordinal distance: m (m + 1) for classes m steps apart, over its greatest value."""
    steps = np.abs(np.subtract.outer(*[np.arange(counts.shape[1])] * 2))
    distances = steps * (steps + 1)
    return (counts * (counts @ distances)).sum(axis=1) / max(distances.max(), 1)


def _on_a_line(values: np.ndarray, counts: Any, n: np.ndarray) -> np.ndarray:
    """The squared difference of the classes' values, over its greatest value."""
    values = (values - np.median(values)) / (np.ptp(values) or 1)
    return 2 * np.maximum(n * (counts @ values**2) - (counts @ values) ** 2, 0)
