"""Fit one model a fold, and score every row with the models that did not see it."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold, check_cv
from sklearn.utils.parallel import Parallel, delayed

from .._progress import progress
from .._sklearn import _safe_indexing
from ..noise._target import Target, stratified_order

Folds = list[tuple[np.ndarray, np.ndarray]]


def make_folds(
    cv: Any, X: Any, target: Target, weight: np.ndarray, groups: Any, rng: np.random.Generator
) -> Folds:
    """Pairs of training and held-out rows. Rows of weight zero are scored, but never trained on."""
    n_samples = len(weight)
    if isinstance(cv, Integral) and groups is None:
        if np.count_nonzero(weight) < int(cv):
            raise ValueError(
                f"cv={cv} needs as many labelled rows; got n_samples={np.count_nonzero(weight)}."
            )
        order = stratified_order(target.matrix, rng)
        fold = np.empty(n_samples, dtype=int)
        fold[order[np.argsort(weight[order] == 0, kind="stable")]] = np.arange(n_samples) % int(cv)
        splits = [(fold != k, fold == k) for k in range(int(cv))]
    else:
        y = np.nan_to_num(target.matrix) if target.kind == "multilabel" else target.classes[target.codes]
        splits = (GroupKFold(cv) if isinstance(cv, Integral) else check_cv(cv)).split(X, y, groups)
    rows = np.arange(n_samples)
    folds = [(rows[train][weight[train] > 0], rows[test]) for train, test in splits]
    if any(len(train) == 0 or len(test) == 0 or np.isin(test, train).any() for train, test in folds):
        raise ValueError(
            "Each split of cv needs training rows of positive weight, and other rows to hold out."
        )
    if left := np.setdiff1d(rows, [row for _, test in folds for row in test.tolist()]).size:
        raise ValueError(
            f"cv never holds out {left} of the rows. Use an integer, or a splitter such as KFold."
        )
    return folds


def cross_fit(
    fit: Callable[[np.ndarray, int], Any],
    X: Any,
    folds: Folds,
    seed: int,
    *,
    n_jobs: int | None,
    verbose: Any,
    name: str,
) -> tuple[list[Any], np.ndarray]:
    """Call `fit(rows, seed)` on each fold. Returns the models, and each row's mean held-out `scores`."""
    jobs = Parallel(n_jobs=n_jobs, return_as="generator")(
        delayed(_fit_and_score)(fit, X, train, test, seed + k) for k, (train, test) in enumerate(folds)
    )
    models, scores = zip(*progress(jobs, verbose=verbose, description=name, total=len(folds)), strict=True)
    rows, stacked = np.concatenate([test for _, test in folds]), np.concatenate(scores)
    return list(models), _mean_by_row(rows, stacked)


def _fit_and_score(
    fit: Callable, X: Any, train: np.ndarray, test: np.ndarray, seed: int
) -> tuple[Any, np.ndarray]:
    model = fit(train, seed)
    return model, model.scores(_safe_indexing(X, test))


def _mean_by_row(rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
    total = np.zeros((rows.max() + 1, scores.shape[1]))
    np.add.at(total, rows, scores)
    return total / np.bincount(rows)[:, None]
