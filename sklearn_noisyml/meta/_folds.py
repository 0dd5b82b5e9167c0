"""Fit one model a fold, and score every row with the models that did not see it."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold, check_cv
from sklearn.utils.parallel import Parallel, delayed

from .._progress import progress
from .._sklearn import _safe_indexing

Folds = list[tuple[np.ndarray, np.ndarray]]


def make_folds(cv: Any, X: Any, y: np.ndarray, weight: np.ndarray, groups: Any, order: np.ndarray) -> Folds:
    """Pairs of training and held-out rows. Rows of weight zero are held out, but never trained on.

    An integer `cv` deals the rows out in `order`, which stratifies them if it sorts them by label.
    """
    rows = np.arange(len(weight))
    if isinstance(cv, Integral) and groups is None:
        n_folds, fold = min(int(cv), len(rows)), np.empty_like(rows)
        fold[order[np.argsort(weight[order] == 0, kind="stable")]] = rows % n_folds
        splits = [(fold != k, fold == k) for k in range(n_folds)]
    else:
        splits = (GroupKFold(cv) if isinstance(cv, Integral) else check_cv(cv)).split(X, y, groups)
    folds = [(rows[train][weight[train] > 0], rows[test]) for train, test in splits]
    if any(len(train) == 0 or len(test) == 0 or np.isin(test, train).any() for train, test in folds):
        raise ValueError(
            "Each split of cv needs labelled training rows, and other rows to hold out; "
            f"n_samples={np.count_nonzero(weight)}."
        )
    if left := np.setdiff1d(rows, np.concatenate([rows[:0], *(test for _, test in folds)])).size:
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
