"""A small regression tree. It finds a rare kind of item that one or two of many features mark."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.tree import DecisionTreeRegressor

from .._rows import distinct_rows

_MAX_ROWS, _LEAVES, _LEAF_ROWS = 10_000, 8, 4


@dataclass(frozen=True)
class Tree:
    model: DecisionTreeRegressor

    def scores(self, X: Any) -> np.ndarray:
        return self.model.predict(_narrow(X)).reshape(X.shape[0], -1)


def fit_tree(X: Any, Y: np.ndarray, weight: np.ndarray, rows: np.ndarray, seed: int) -> Tree:
    """Fit it on the distinct ones of `rows` that have weight, each of which counts once."""
    Y = Y.round(3)  # the last bits must not choose between equally good splits
    rows = distinct_rows(X, Y, weight=weight * np.bincount(rows, minlength=len(weight)))[0][:_MAX_ROWS]
    model = DecisionTreeRegressor(max_leaf_nodes=_LEAVES, min_samples_leaf=_LEAF_ROWS, random_state=seed)
    return Tree(model.fit(_narrow(X[rows]), Y[rows]))


def _narrow(X: Any) -> Any:
    """scikit-learn's trees take only sparse indices of 32 bits."""
    if not sparse.issparse(X):
        return X
    return sparse.csr_array((X.data, X.indices.astype(np.int32), X.indptr.astype(np.int32)), X.shape)
