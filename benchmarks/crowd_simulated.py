"""Simulated spammers, adversaries and class-biased annotators label the digits; we and the peers learn."""

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.svm import LinearSVC

from sklearn_noisyml import Votes

from . import _crowd
from ._common import show

N_ANNOTATORS, N_CLASSES, N_SEEDS = 20, 10, 3
METHODS = {
    "majority, LinearSVC": lambda X, votes, _: _crowd.majority(X, votes, LinearSVC()),
    **_crowd.FROM_VOTES_ALONE,
    "cleanlab CROWDLAB": _crowd.crowdlab,
    "scikit-activeml": _crowd.annotator_logistic(1),
    "SVM, defaults": _crowd.svm(),
    "CrowdClassifier": _crowd.crowd_classifier,
}


def confusions(kind, rng):
    """Honest people are right 55 to 95% of the time. Unless all are honest, 8 of the 20 are of `kind`."""
    identity = np.eye(N_CLASSES)
    accuracy = rng.uniform(0.55, 0.95, (N_ANNOTATORS, 1, 1))
    matrices = accuracy * identity + (1 - accuracy) * (1 - identity) / (N_CLASSES - 1)
    if kind == "spammers":  # they answer by habit, without looking
        matrices[:8] = rng.dirichlet(np.full(N_CLASSES, 0.5), size=(8, 1))
    elif kind == "adversaries":  # they all name the next digit
        matrices[:8] = np.roll(matrices[:8], 1, axis=2)
    elif kind == "class-biased":  # half of the time they name their favourite
        matrices[:8] = (matrices[:8] + identity[rng.integers(N_CLASSES, size=8), None]) / 2
    return matrices


def simulate(y, matrices, rng, votes_per_item=3):
    table = (rng.random((N_ANNOTATORS, len(y), 1)) > matrices[:, y].cumsum(axis=2)[..., :-1]).sum(axis=2).T
    return Votes(np.where(rng.random(table.shape).argsort(axis=1) < votes_per_item, table, np.nan))


def main():
    X, y = load_digits(return_X_y=True)
    rows = []
    for seed in range(N_SEEDS):
        train, test, truth, test_truth = train_test_split(X, y, train_size=500, random_state=seed)
        reduce = PCA(20, whiten=True, random_state=0).fit(train)
        train, test, rng = reduce.transform(train), reduce.transform(test), np.random.default_rng(seed)
        for kind in ("honest", "spammers", "adversaries", "class-biased"):
            votes = simulate(truth, confusions(kind, rng), rng)
            for name, method in METHODS.items():
                result = method(train, votes, LogisticRegression(max_iter=1000))
                scores = np.mean(result.labels == truth), np.mean(result.predict(test) == test_truth)
                rows.append((name, kind, *scores))
    frame = pd.DataFrame(rows, columns=["method", "crowd", "consensus", "test"])
    for column in ("consensus", "test"):
        table = frame.pivot_table(column, "method", "crowd", sort=False)
        error = frame.pivot_table(column, "method", "crowd", aggfunc="sem").max(axis=None)
        show(f"Accuracy, {column}: mean of {N_SEEDS} seeds, standard errors up to {error:.3f}", table)


if __name__ == "__main__":
    main()
