"""Empty cells in a table whose labels are numbers."""

import numpy as np
from scipy.stats import rankdata
from sklearn.linear_model import Ridge

_N_ROWS = 5000


def fill_gaps(X: np.ndarray, is_gap: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A copy of X in which each gap holds a value that would go with its row's label.

    With the column's mean in the gap, the right price of a large flat of unknown size would look wrong. So
    the gap takes its value from the row in which the other columns leave the most similar part of the label
    unexplained. This is hot-deck imputation. A label that no value of the column explains still stands out.

    `is_gap` is a mask of the first columns of X, and `labels` is NaN where a row has none.
    """
    rows = np.flatnonzero(~np.isnan(labels))
    if not is_gap[rows].any():
        return X
    # Ranks keep a gross error from dominating the fit.
    ranks = rankdata(labels[rows])
    sample = np.random.default_rng(0).permutation(len(rows))[:_N_ROWS]
    model = Ridge().fit(X[rows[sample]], ranks[sample])
    residual = ranks - model.predict(X[rows])

    X = X.copy()
    weights = model.coef_[: is_gap.shape[1]]
    for column in np.argsort(-np.abs(weights)):
        gaps = np.flatnonzero(is_gap[rows, column])
        donors = np.flatnonzero(~is_gap[rows, column])
        if not len(gaps) or not len(donors):
            continue
        unexplained = residual + weights[column] * X[rows, column]
        donors = donors[np.argsort(unexplained[donors])]
        nearest = np.searchsorted(unexplained[donors], unexplained[gaps]).clip(max=len(donors) - 1)
        X[rows[gaps], column] = X[rows[donors[nearest]], column]
        residual = unexplained - weights[column] * X[rows, column]
    return X
