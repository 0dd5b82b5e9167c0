"""The default classifier of `CrowdClassifier`: a logistic regression whose penalty the votes choose."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from .._crossfit import Folds, Trainer

_STEP = 10**0.5  # C is a power of this
_MAX_STEPS = 8  # so C lies within 1e-4 and 1e4
_ENOUGH_ROWS = 2000  # held out; further folds would add time but little precision
_GAIN = 1e-3  # in log loss, for which a further step is taken


def default_logistic(X: Any, C: float = 1.0) -> Any:
    return make_pipeline(
        StandardScaler(with_mean=not sparse.issparse(X)), LogisticRegression(C=C, max_iter=1000)
    )


def with_best_penalty(trainer: Trainer, belief: np.ndarray, folds: Folds) -> Trainer:
    """Walk from C = 0.1 in the direction that lowers the held-out log loss, for as long as it does."""
    held_out = np.cumsum([trainer.weight[test].sum() for _, test in folds])
    folds = folds[: np.searchsorted(held_out, _ENOUGH_ROWS) + 1]
    rows = np.concatenate([test for _, test in folds])

    def at(power: int) -> Trainer:
        return replace(trainer, estimator=default_logistic(trainer.X, _STEP**power))

    @cache
    def loss(power: int) -> float:
        proba = np.vstack(
            [at(power).fit(belief, train, 0).predict_proba(trainer.X[test]) for train, test in folds]
        )
        fit = belief[rows] * np.log(proba + 1e-6)
        if trainer.kind == "multilabel":
            fit += (1 - belief[rows]) * np.log(1 + 1e-6 - proba)
        return -float(trainer.weight[rows] @ fit.sum(axis=1)) / max(trainer.weight[rows].sum(), 1e-12)

    power = -2
    step = -1 if loss(power - 1) < loss(power) else 1
    while abs(power) < _MAX_STEPS and loss(power + step) < loss(power) - _GAIN:
        power += step
    return at(power)
