"""Which regressor judges a table's numbers."""

from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import cross_val_score

from ..votes import Votes

_N_ROWS = 3000
_N_FOLDS = 3
_BOOSTING_SIZE = 150_000_000  # rows times features


def choose_regressor(X: np.ndarray, votes: Votes) -> Any:
    """A ridge regression or boosted trees, whichever better predicts the held-out numbers.

    They compete on the numbers' ranks, which a gross error cannot dominate.
    """
    ridge = RidgeCV(np.logspace(-2, 4, 7))
    if X.size > _BOOSTING_SIZE:
        return ridge
    rows = np.random.default_rng(0).permutation(np.flatnonzero(votes.answered))[:_N_ROWS]
    X, y = X[rows], rankdata(np.asarray(votes[rows]))
    trees = HistGradientBoostingRegressor(max_leaf_nodes=16, max_features=0.3, random_state=0)
    settings: dict[str, Any] = {"cv": _N_FOLDS, "scoring": "neg_mean_squared_error"}
    return max([ridge, trees], key=lambda one: cross_val_score(one, X, y, **settings).mean())
