"""Which classifier judges a table's labels."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import Pipeline

from ..votes import Votes

MIN_ROWS = 10
_N_ROWS = 3000
_N_FOLDS = 3
# Boosting grows one tree per class, and its time rises with features times classes, and with the rows.
_BOOSTING_WIDTH = 2000
_BOOSTING_SIZE = 150_000_000


def choose_classifier(X: np.ndarray, votes: Votes, *, may_boost: bool = True) -> Any:
    """A logistic regression or boosted trees, whichever better predicts held-out given labels."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(votes.answered))[:_N_ROWS]
    y = np.asarray(votes[rows])
    if y.ndim == 2:
        y = y[:, y.var(axis=0).argmax()]  # the most informative tag stands for all
    codes = pd.factorize(y)[0]
    is_common = np.bincount(codes)[codes] >= _N_FOLDS
    if len(np.unique(codes[is_common])) < 2:
        return LogisticRegression()
    candidates = [LogisticRegression(C=C, max_iter=200) for C in (0.01, 0.1, 1, 10)]
    width = X.shape[1] * (len(votes.classes) if len(votes.classes) > 2 else 1)
    if may_boost and width <= _BOOSTING_WIDTH and width * len(X) <= _BOOSTING_SIZE:
        trees: dict[str, Any] = {"max_iter": 60, "max_leaf_nodes": 16, "max_features": 0.3, "max_bins": 63}
        candidates.append(HistGradientBoostingClassifier(**trees, early_stopping=False, random_state=0))
    search = GridSearchCV(
        Pipeline([("judge", candidates[0])]),
        {"judge": candidates},
        scoring="neg_log_loss",
        cv=StratifiedKFold(_N_FOLDS),
        refit=False,
    )
    return search.fit(X[rows[is_common]], codes[is_common]).best_params_["judge"]
