"""The multi-label data sets and the kinds of noise that the benchmarks share."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.preprocessing import StandardScaler

from sklearn_noisyml import NoisyLabelTransformer
from sklearn_noisyml.datasets import load_arff

from ._common import data_dir

DENSE_SETS = ["emotions", "scene", "yeast"]
SETS = [*DENSE_SETS, "tmc2007-500"]
RARE = "rare (simulated)"
# The false positive and the false negative rate of each condition.
NOISE = {
    "clean": (0, 0),
    "10% flipped": (0.1, 0.1),
    "20% flipped": (0.2, 0.2),
    "30% flipped": (0.3, 0.3),
    "half missing": (0, 0.5),
}


class Split(NamedTuple):
    X: Any
    Y: np.ndarray
    X_test: Any
    Y_test: np.ndarray


@cache
def load(name: str) -> Split:
    """The standard split, with dense features standardised on its training part."""
    if name == RARE:
        return _rare_labels()
    train, test = (
        load_arff(data_dir() / "multilabel" / name / f"{name}-{part}.arff") for part in ("train", "test")
    )
    X, X_test = train.data, test.data
    if not sparse.issparse(X):
        scaler = StandardScaler().fit(X)
        X, X_test = scaler.transform(X), scaler.transform(X_test)
    return Split(X, train.target.astype(int), X_test, test.target.astype(int))


def _rare_labels() -> Split:
    """Simulated documents: 50 topics, each in about 3% of them, and which of 2,000 words they use."""
    rng = np.random.default_rng(0)
    Y = (rng.random((8000, 50)) < rng.uniform(0.02, 0.04, 50)).astype(int)
    topics = rng.dirichlet(np.full(2000, 0.02), 50)
    X = sparse.csr_matrix(rng.poisson(8 * Y @ topics + 30 * topics.mean(axis=0)) > 0, dtype=np.float64)
    return Split(X[:5000], Y[:5000], X[5000:], Y[5000:])


def corrupt(Y: np.ndarray, condition: str, seed: int) -> np.ndarray:
    fp, fn = NOISE[condition]
    # The offset keeps the noise apart from the random numbers of a model with the same seed.
    noise = NoisyLabelTransformer(false_positive_rate=fp, false_negative_rate=fn, random_state=1000 + seed)
    return noise.fit_transform(Y)
