"""The sets whose labels real people, rules or language models got wrong."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

from sklearn_noisyml import Votes

from ._common import data_dir

CROWDS = ["CF", "MS", "SP", "ZC_us", "adult", "bird", "dog", "rte", "web"]
WITH_FEATURES = ["labelme", "music", "polarity", "hausa", "cifar10n_worst"]


class Featured(NamedTuple):
    """The features are standardised on the training split. The true labels are for scoring only."""

    X: np.ndarray
    answers: pd.DataFrame
    truth: pd.Series  # by item, in the order of X
    X_test: np.ndarray
    y_test: np.ndarray

    @property
    def votes(self) -> Votes:
        return as_votes(self.answers, self.truth.index)

    @property
    def noisy(self) -> np.ndarray:
        """Each item's first vote."""
        return self.answers.groupby("item")["label"].first()[self.truth.index].to_numpy()


def read(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The votes, one per row and in a random order, and the truth by item."""
    folder = data_dir() / "real" / name
    answers = pd.read_csv(folder / "votes.csv", keep_default_na=False)
    return answers, pd.read_csv(folder / "truth.csv", keep_default_na=False, index_col="item")


def as_votes(answers: pd.DataFrame, items: pd.Index | None = None) -> Votes:
    return Votes.from_long(answers, item="item", annotator="annotator", label="label", items=items)


@cache
def load_featured(name: str) -> Featured:
    answers, truth = read(name)
    X, is_train = (
        np.load(data_dir() / "real" / name / "features.npz")["X"],
        (truth["split"] == "train").to_numpy(),
    )
    X = StandardScaler().fit(X[is_train].astype(float)).transform(X.astype(float))
    labels = truth["label"]
    return Featured(X[is_train], answers, labels[is_train], X[~is_train], labels[~is_train].to_numpy())
