"""Fit one model per fold, and score every row with the models that did not see it."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import check_cv
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_consistent_length, column_or_1d

from .._progress import progress
from .._rows import row_hashes
from .._sklearn import _safe_indexing
from .._target import Kind
from ._features import numbers

Folds = list[tuple[np.ndarray, np.ndarray]]
_N_FOLDS = 5  # for cv=None, as in scikit-learn


def make_folds(
    cv: Any,
    X: Any,
    y: Any,
    weight: np.ndarray,
    order: np.ndarray,
    *,
    copies: np.ndarray | None = None,
    **params: Any,
) -> Folds:
    """Pairs of training and held-out rows. Rows of weight zero are held out, but never trained on.

    An integer `cv` deals the rows or their groups out in `order`, which stratifies them if it sorts them by
    label. Rows with the same number in `copies` are never on both sides, unless `cv` lists the splits row by
    row. `params` go to the splitter.
    """
    if not (isinstance(cv, Integral | None) or hasattr(cv, "split")):
        copies = None
    rows = np.arange(len(weight))
    groups = params.get("groups")
    if isinstance(cv, Integral | None):
        order = order[np.argsort(weight[order] == 0, kind="stable")]
        fold = _deal(order, int(cv or _N_FOLDS), groups, copies)
        splits = [(rows[fold != k], rows[fold == k]) for k in np.unique(fold)]
    else:
        splits = [(rows[train], rows[test]) for train, test in check_cv(cv).split(X, y, **params)]
        if copies is not None and groups is None:
            splits = _move_copies_together(splits, copies)
    if copies is not None and groups is not None:
        # To move a copy would split its group, so it is only kept from training.
        splits = [(train[~np.isin(copies[train], copies[test])], test) for train, test in splits]
        if any(len(train) == 0 for train, _ in splits):
            raise ValueError(
                "In one split, every training row is a copy of a held-out row of another group. Drop the "
                "copies, or give the copies of a row the same group."
            )
    folds = [(train[weight[train] > 0], test) for train, test in splits]
    if any(len(train) == 0 or len(test) == 0 or np.isin(test, train).any() for train, test in folds):
        raise ValueError(
            "Each split of cv needs labelled training rows, and other rows to hold out; "
            f"n_samples={np.count_nonzero(weight)}."
        )
    n_left = np.setdiff1d(rows, np.concatenate([rows[:0], *(test for _, test in folds)])).size
    if n_left:
        raise ValueError(
            f"cv never holds out {n_left} of the rows. Use an integer, or a splitter such as KFold."
        )
    return folds


def _deal(order: np.ndarray, n_folds: int, groups: Any, copies: np.ndarray | None) -> np.ndarray:
    """Each row's fold."""
    fold = np.empty_like(order)
    if groups is not None:
        fold[order] = _deal_groups(groups, order, n_folds)
    elif copies is not None:
        fold[order] = _deal_groups(copies, order, min(n_folds, len(np.unique(copies))))
    else:
        fold[order] = np.arange(len(order)) % n_folds
    return fold


def _move_copies_together(splits: Folds, copies: np.ndarray) -> Folds:
    """Let the copies of a row go where the caller's splits put one of them."""
    # The first copy would not do: if a table was pasted twice, its second half would never be held out.
    shuffled = np.random.default_rng(0).permutation(len(copies))
    leader = np.empty_like(copies)
    leader[copies[shuffled]] = shuffled
    leader = leader[copies]
    moved = []
    for train, test in splits:
        held_out = np.flatnonzero(np.isin(leader, test))
        if len(held_out):
            moved.append((np.flatnonzero(np.isin(leader, train)), held_out))
    return moved


def _deal_groups(groups: Any, order: np.ndarray, n_folds: int) -> np.ndarray:
    """The fold of each row in `order`. The largest group left, or the first such, joins the smallest fold."""
    check_consistent_length(order, groups)
    codes = pd.factorize(column_or_1d(np.asarray(groups, dtype=object))[order])[0]
    if (codes < 0).any():
        raise ValueError("groups has missing values. Give each such row a group of its own.")
    sizes = np.bincount(codes)
    if len(sizes) < n_folds:
        raise ValueError(f"cv={n_folds} needs as many groups, but there are only {len(sizes)}. Lower cv.")
    fold = np.empty_like(sizes)
    filled = [0] * n_folds
    for group in np.argsort(-sizes, kind="stable"):
        fold[group] = filled.index(min(filled))
        filled[fold[group]] += sizes[group]
    return fold[codes]


def hashed_order(X: Any, labels: np.ndarray) -> np.ndarray:
    """The rows by their `labels`, and then shuffled in a way that does not depend on their order."""
    table = numbers(X)
    return np.lexsort([np.arange(len(labels)) if table is None else row_hashes(table), *labels.T])


def scorable_labels(given: np.ndarray, kind: Kind, folds: Folds) -> np.ndarray:
    """A target's matrix, with NaN where a fold's model cannot score a label, as it never saw its like.

    Such a model scores all the positives that it is shown lowest, which would pass for a signal.
    """
    scorable = given.copy()
    varies = (given == 1).any(axis=0) & (given == 0).any(axis=0)
    for train, test in folds:
        blind = varies & ~((given[train] == 1).any(axis=0) & (given[train] == 0).any(axis=0))
        if kind == "multiclass":
            scorable[test[(given[test][:, blind] == 1).any(axis=1)]] = np.nan
        else:
            scorable[np.ix_(test, blind)] = np.nan
    if np.isnan(scorable[np.concatenate([train for train, _ in folds])]).all():
        raise ValueError(
            "No split of cv trains on the classes that it holds out. Pass an integer or a shuffled splitter, "
            "or more samples of each class."
        )
    return scorable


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


@dataclass(frozen=True)
class Folding:
    """Folds, and how to run them."""

    folds: Folds
    seed: int
    n_jobs: int | None = None
    verbose: Any = False

    def run(self, fit: Callable[[np.ndarray, int], Any], X: Any, name: str) -> tuple[list[Any], np.ndarray]:
        return cross_fit(fit, X, self.folds, self.seed, n_jobs=self.n_jobs, verbose=self.verbose, name=name)


def mean_scores(models: list[Any], X: Any) -> np.ndarray:
    """Average the folds' scores. An infinite one marks a constant column, and counts only if all are."""
    total = count = 0
    for model in models:
        scores = model.scores(X)
        total, count = total + np.nan_to_num(scores, posinf=0, neginf=0), count + np.isfinite(scores)
    return np.where(count, total / np.maximum(count, 1), scores)


def finite_range(scores: np.ndarray) -> tuple[float, float]:
    finite = scores[np.isfinite(scores)]
    return (finite.min(), finite.max()) if finite.size else (-1.0, 1.0)


def fill(scores: np.ndarray, limits: Any) -> np.ndarray:
    """Give a column that was constant in a fold the lowest or highest score of its source."""
    return np.where(np.isfinite(scores), scores, np.clip(scores, *limits))


def _fit_and_score(
    fit: Callable, X: Any, train: np.ndarray, test: np.ndarray, seed: int
) -> tuple[Any, np.ndarray]:
    model = fit(train, seed)
    return model, model.scores(_safe_indexing(X, test))


def _mean_by_row(rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Average the held-out scores of each row, which a splitter may hold out more than once."""
    total = np.zeros((rows.max() + 1, *scores.shape[1:]))
    if len(total) == len(rows):
        total[rows] = scores
        return total
    np.add.at(total, rows, scores)
    return (total.T / np.bincount(rows)).T
