import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def make_pets():
    """Gives a frame whose index holds the ids and a fifth of whose labels are random, and the true labels."""

    def make(seed=0, n=120, names=("cat", "dog", "fish")):
        rng = np.random.default_rng(seed)
        truth = rng.integers(3, size=n)
        given = np.where(rng.random(n) < 0.2, rng.integers(3, size=n), truth)
        features = (rng.normal(size=(n, 3)) + 4 * np.eye(3)[truth]).round(3)
        table = pd.DataFrame(features, columns=list("abc"), index=[f"T-{row}" for row in range(n)])
        return table.assign(kind=np.array(names)[given]), pd.Series(np.array(names)[truth], table.index)

    return make


@pytest.fixture
def make_votes():
    """Gives the votes of two simulated annotators on items with these true labels."""

    def make(truth, seed=0):
        rng = np.random.default_rng(seed)
        rows = [
            (item, who, rng.choice(truth.unique()) if rng.random() < 0.2 else label)
            for item, label in truth.items()
            for who in ("first", "second")
        ]
        return pd.DataFrame(rows, columns=["item", "annotator", "label"])

    return make
