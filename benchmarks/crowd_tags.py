"""Multi-label votes: simulated annotators tag the real emotions and scene data."""

import warnings

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

from sklearn_noisyml import CrowdClassifier, DawidSkene, RobustMultiLabelNet, Votes

from ._common import mean_and_error, show
from ._multilabel import load

N_ANNOTATORS, VOTES_PER_ITEM, N_SEEDS = 15, 2, 3


def simulate(Y, rng):
    """Each annotator misses 10 to 70% of the tags, and adds 1 to 15% of the others."""
    miss, invent = rng.uniform(0.1, 0.7, N_ANNOTATORS), rng.uniform(0.01, 0.15, N_ANNOTATORS)
    rows = [
        (
            item,
            who,
            set(np.flatnonzero(tags ^ (rng.random(len(tags)) < np.where(tags, miss[who], invent[who])))),
        )
        for item, tags in enumerate(Y)
        for who in rng.choice(N_ANNOTATORS, VOTES_PER_ITEM, replace=False)
    ]
    frame = pd.DataFrame(rows, columns=["item", "annotator", "label"])
    return Votes.from_long(
        frame, item="item", annotator="annotator", label="label", classes=range(Y.shape[1])
    )


def run(name, seed):
    X, Y, X_test, Y_test = load(name)
    votes, net = simulate(Y, np.random.default_rng(seed)), RobustMultiLabelNet(random_state=seed)
    union = votes.to_frame().groupby("item")["label"].agg(lambda sets: frozenset().union(*sets))
    consensus = {
        "majority": np.asarray(votes),
        "union": np.array([[tag in tags for tag in votes.classes] for tags in union], dtype=int),
        "DawidSkene": DawidSkene().fit_predict(votes),
    }
    results = {method: (labels, net.fit(X, labels).predict(X_test)) for method, labels in consensus.items()}
    model = CrowdClassifier(net).fit(X, votes)
    results["CrowdClassifier"] = model.labels_, model.predict(X_test)
    for method, (labels, predicted) in results.items():
        yield method, name, "consensus", f1_score(Y, labels, average="micro")
        yield method, name, "test", f1_score(Y_test, predicted, average="micro")


def main():
    warnings.filterwarnings("ignore", "loss='mae' has collapsed")  # the table shows where
    rows = [row for name in ("emotions", "scene") for seed in range(N_SEEDS) for row in run(name, seed)]
    frame = pd.DataFrame(rows, columns=["method", "set", "scored", "F1"])
    table = frame.pivot_table("F1", "method", ["set", "scored"], aggfunc=mean_and_error, sort=False)
    show(f"Micro-F1 with RobustMultiLabelNet, {VOTES_PER_ITEM} votes an item, {N_SEEDS} seeds", table)


if __name__ == "__main__":
    main()
