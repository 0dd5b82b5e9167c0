"""Many rare tags on sparse words, beside a plain logistic regression."""

from functools import cache

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier

from sklearn_noisyml import RobustMultiLabelNet

from ._cells import run_cells, summary
from ._common import data_dir, show
from ._multilabel import RARE, Split, corrupt, load

SETS = ["banking77", "TF-IDF", "tickets", "tmc2007", "own words", "topics"]


def banking() -> tuple[pd.DataFrame, pd.DataFrame]:
    return pd.read_csv(data_dir() / "tables/banking77.csv"), pd.read_csv(
        data_dir() / "tables/banking77-test.csv"
    )


def intents(vectorizer: CountVectorizer) -> Split:
    """banking77's questions, each with its one intent as a tag."""
    train, test = banking()
    names = np.unique(train["category"])
    return Split(
        vectorizer.fit_transform(train["text"]),
        (train[["category"]].to_numpy() == names).astype(int),
        vectorizer.transform(test["text"]),
        (test[["category"]].to_numpy() == names).astype(int),
    )


def tickets() -> Split:
    """Simulated tickets that join about two of banking77's questions, whose intents follow Zipf's law."""
    rng = np.random.default_rng(0)
    train, test = banking()
    names = np.unique(train["category"])
    shares = 1 / np.arange(1, len(names) + 1)

    def draw(table: pd.DataFrame, n_tickets: int) -> tuple[list[str], np.ndarray]:
        questions = table.groupby("category")["text"].agg(list)
        tags = rng.random((n_tickets, len(names))) < 2 * shares / shares.sum()
        return [" ".join(rng.choice(questions[name]) for name in names[row]) for row in tags], tags.astype(
            int
        )

    texts, Y = draw(train, 600)
    test_texts, Y_test = draw(test, 2000)
    vectorizer = CountVectorizer(binary=True)
    return Split(vectorizer.fit_transform(texts), Y, vectorizer.transform(test_texts), Y_test)


def own_words() -> Split:
    """Simulated items with one of 40 tags. Each tag mostly brings its own word, among 1,400 idle ones."""
    rng = np.random.default_rng(1)
    shares = 1 / np.arange(2, 42)
    Y = rng.multinomial(1, shares / shares.sum(), 2000)
    words = np.column_stack([Y * (rng.random(Y.shape) < 0.9), rng.random((2000, 1400)) < 0.008])
    X = sparse.csr_array(words, dtype=float)
    return Split(X[:350], Y[:350], X[350:], Y[350:])


@cache
def load_words(name: str) -> Split:
    if name == "banking77":
        return intents(CountVectorizer(binary=True))
    if name == "TF-IDF":
        return intents(TfidfVectorizer())
    if name == "tmc2007":
        X, Y, X_test, Y_test = load("tmc2007-500")
        rows = np.random.default_rng(1).choice(len(Y), 1000, replace=False)
        return Split(X[rows], Y[rows], X_test, Y_test)
    if name == "topics":
        return load(RARE)
    return tickets() if name == "tickets" else own_words()


def fit_words(data: str, condition: str, model: str, seed: int) -> dict[str, float]:
    X, Y, X_test, Y_test = load_words(data)
    if model == "regression":
        estimator = OneVsRestClassifier(LogisticRegression())
    else:
        estimator = RobustMultiLabelNet(model, random_state=seed)
    predicted = estimator.fit(X, corrupt(Y, condition, seed)).predict(X_test)
    return {"f1": f1_score(Y_test, predicted, average="micro")}


def words() -> None:
    """Both with their defaults, on clean tags and with some of the training entries flipped."""
    cells = [
        {"data": data, "condition": condition, "model": model, "seed": seed}
        for data in SETS
        for condition in ("clean", "10% flipped", "20% flipped")
        for model in ("mae", "regression")
        for seed in range(3)
    ]
    results = run_cells("network_words", cells, fit_words)
    show("Micro-F1 on the clean test split", summary(results, "f1", ["condition", "model"]))
