"""Ratings as a long table, and their plain mean."""

from typing import NamedTuple

import numpy as np
import pandas as pd


class Ratings(NamedTuple):
    """One entry per vote."""

    item: np.ndarray
    annotator: np.ndarray
    value: np.ndarray
    n_items: int

    @property
    def n_votes(self) -> np.ndarray:
        """The number of each item's votes."""
        return np.bincount(self.item, minlength=self.n_items)

    def by_item(self, values: np.ndarray) -> np.ndarray:
        """The sum of `values`, which has one entry per vote, over each item's votes."""
        return np.bincount(self.item, values, self.n_items)

    def sources(self, group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each vote, a number that it shares with related votes on its item, and how many share it."""
        source = pd.factorize(self.item.astype(np.int64) * len(group) + group[self.annotator])[0]
        return source, np.bincount(source)[source]


def plain_mean(ratings: Ratings, gold: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each item's mean and its standard error, by the scatter within all items. Gold is kept."""
    n_votes = ratings.n_votes
    mean = np.where(n_votes, ratings.by_item(ratings.value) / np.maximum(n_votes, 1), ratings.value.mean())
    freedom = len(ratings.value) - np.count_nonzero(n_votes)
    variance = np.sum((ratings.value - mean[ratings.item]) ** 2) / freedom if freedom else np.nan
    std = np.where(n_votes, np.sqrt(variance / np.maximum(n_votes, 1)), ratings.value.std())
    is_gold = ~np.isnan(gold)
    return np.where(is_gold, gold, mean), np.where(is_gold, 0, std)
