"""Buy a real crowd's votes over again, a round at a time."""

import numpy as np
import pandas as pd

from ._real import as_votes


class Replay:
    """Every item starts with one vote. Asking for an item reveals its next, whoever gave it."""

    def __init__(self, answers: pd.DataFrame, seed: int, items: pd.Index | None = None) -> None:
        self.answers = answers.sample(frac=1, random_state=seed)
        self.items = pd.Index(answers["item"].unique()) if items is None else items
        self.row = self.items.get_indexer(self.answers["item"])
        self.turn = self.answers.groupby("item").cumcount().to_numpy()
        self.bought = np.ones(len(self.items), dtype=int)

    @property
    def votes(self):
        return as_votes(self.answers[self.turn < self.bought[self.row]], self.items)

    def evenly(self, per_item: int):
        return as_votes(self.answers[self.turn < per_item], self.items)

    def buy(self, rows: np.ndarray) -> np.ndarray:
        """Ask for a tenth of the items: the first of `rows` that have a vote left. Returns their places."""
        places = np.flatnonzero((self.bought < np.bincount(self.row))[rows])[: len(self.items) // 10]
        self.bought[rows[places]] += 1
        return places
