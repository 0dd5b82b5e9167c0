"""Which classifier judges a table's labels."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

N_ROWS = 3000  # on which the classifiers compete
_N_FOLDS = 3
_ENOUGH_HELD_OUT = 300  # rows. Further folds would add time, and hardly change the choice.
_PENALTIES = (0.01, 0.1, 1.0, 10.0, 100.0)  # scikit-learn's C
# Boosting grows one tree per class, and its time rises with features times classes, and with the rows.
_BOOSTING_WIDTH = 2000
_BOOSTING_SIZE = 10_000_000  # features times classes times the rows of one fit


@dataclass(frozen=True)
class Choice:
    """Boosted trees, or else a logistic regression with this C."""

    C: float = 1.0
    uses_trees: bool = False

    def classifier(self) -> Any:
        if self.uses_trees:
            return HistGradientBoostingClassifier(
                max_iter=60,
                max_leaf_nodes=16,
                max_features=0.3,
                max_bins=63,
                early_stopping=False,
                random_state=0,
            )
        return LogisticRegression(C=self.C, max_iter=200)


def boosting_rows(n_features: int, n_classes: int) -> int:
    """The number of rows on which boosted trees can be trained in good time. 0 if the table is too wide."""
    width = n_features * (n_classes if n_classes > 2 else 1)
    return _BOOSTING_SIZE // width if width <= _BOOSTING_WIDTH else 0


def choose_classifier(X: np.ndarray, codes: np.ndarray, *, tries_trees: bool) -> Choice:
    """The classifier that best predicts held-out `codes`, the classes of rows in random order."""
    is_common = np.bincount(codes)[codes] >= _N_FOLDS
    X = X[is_common]
    codes = codes[is_common]
    if len(np.unique(codes)) < 2:
        return Choice()
    folds = list(StratifiedKFold(_N_FOLDS).split(X, codes))
    folds = folds[: 1 + _ENOUGH_HELD_OUT // len(folds[0][1])]

    def loss(models: list[Any]) -> float:
        """The log loss of one model per fold."""
        total = 0.0
        for model, (train, test) in zip(models, folds, strict=True):
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                proba = model.fit(X[train], codes[train]).predict_proba(X[test])
            own = proba[np.arange(len(test)), np.searchsorted(model.classes_, codes[test])]
            total -= np.log(own + 1e-6).sum()
        return total

    # Each fit starts where that with the stronger penalty ended, and the search stops once it gets worse.
    models = [Choice().classifier().set_params(warm_start=True) for _ in folds]
    best = Choice()
    least = np.inf
    for C in _PENALTIES:
        found = loss([model.set_params(C=C) for model in models])
        if found >= least:
            break
        best = Choice(C)
        least = found
    trees = Choice(uses_trees=True)
    if tries_trees and loss([trees.classifier() for _ in folds]) < least:
        return trees
    return best
