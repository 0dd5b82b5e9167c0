"""The sets whose labels real people, rules or language models got wrong."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import StandardScaler, scale

from sklearn_noisyml import Votes

from ._common import data_dir

CROWDS = ["CF", "MS", "SP", "ZC_us", "adult", "bird", "dog", "rte", "web"]
WITH_FEATURES = ["labelme", "music", "polarity", "hausa", "cifar10n_worst"]
NUMBERS = ["affect", "stars", "summeval", "movie_ratings", "height"]
_BEST_MODELS = ["chatgpt", "gpt_4"]  # whose answer is the one label of a set that language models labelled
_N_COMPONENTS = 100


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


@cache
def catalogue() -> pd.DataFrame:
    """Each set's kind, scale and family, and whether it has text."""
    return pd.read_csv(data_dir() / "real" / "sets.csv", index_col="set")


def vote_sets() -> list[str]:
    return catalogue().query("kind in ['crowd', 'llm', 'rules']").index.tolist()


def text_sets() -> list[str]:
    """Those with text and without ready-made features."""
    return [name for name in catalogue().query("text").index if name not in WITH_FEATURES]


def read(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The votes, one per row and in a random order, and the truth by item."""
    folder = data_dir() / "real" / name
    answers = pd.read_csv(folder / "votes.csv", keep_default_na=False)
    return answers, pd.read_csv(folder / "truth.csv", keep_default_na=False, index_col="item")


def as_votes(answers: pd.DataFrame, items: pd.Index | None = None, **settings) -> Votes:
    return Votes.from_long(
        answers, item="item", annotator="annotator", label="label", items=items, **settings
    )


@cache
def load_votes(name: str) -> tuple[Votes, np.ndarray]:
    """The votes on their own scale, and each item's true number or class position; NaN where unknown."""
    answers, truth = read(name)
    truth, kind = truth["label"], catalogue().at[name, "scale"]
    classes = None if kind == "interval" else np.union1d(answers["label"], truth)
    votes = as_votes(answers, scale=kind, classes=classes)
    if classes is not None:
        truth = pd.Series(pd.Index(votes.classes).get_indexer(truth), truth.index)
    return votes, truth.reindex(votes.items).to_numpy(float)


def draw_gold(truth: np.ndarray, n_gold: int, seed: int) -> np.ndarray:
    """The truth of `n_gold` random items, and NaN for the others."""
    rows = np.random.default_rng(seed).choice(np.flatnonzero(~np.isnan(truth)), n_gold, replace=False)
    return np.where(np.isin(np.arange(len(truth)), rows), truth, np.nan)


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


@cache
def load_text(name: str) -> Featured:
    """The items that have a vote and a truth, with TF-IDF and SVD features and no test split.

    An item's first vote is the best language model's, or for rules one of those in the majority.
    """
    answers, truth = read(name)
    truth = truth["label"][truth.index.isin(answers["item"])]
    answers = answers[answers["item"].isin(truth.index)]
    if catalogue().at[name, "kind"] == "rules":
        rank = answers.groupby(["item", "label"])["label"].transform("size")
    else:
        rank = answers["annotator"].isin(_BEST_MODELS).astype(int)
    texts = pd.read_csv(data_dir() / "real" / name / "text.csv", keep_default_na=False, index_col="item")
    words = TfidfVectorizer(sublinear_tf=True, min_df=2).fit_transform(texts.loc[truth.index, "text"])
    X = scale(TruncatedSVD(_N_COMPONENTS, random_state=0).fit_transform(words))
    return Featured(X, answers.iloc[np.argsort(-rank.to_numpy(), kind="stable")], truth, X[:0], X[:0, 0])


@cache
def load_labels(name: str) -> tuple[np.ndarray, ...]:
    """The features, the noisy and the true classes as positions, and the test split."""
    data = load_featured(name) if name in WITH_FEATURES else load_text(name)
    classes = np.union1d(data.truth, data.noisy)
    noisy, truth = (np.searchsorted(classes, np.asarray(y)) for y in (data.noisy, data.truth))
    y_test = np.searchsorted(classes, data.y_test) if len(data.y_test) else data.y_test
    return data.X, noisy, truth, data.X_test, y_test
