"""Fit any classifier to a belief about the classes, and score items with it."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import logit
from sklearn.base import BaseEstimator, clone
from sklearn.dummy import DummyClassifier
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import has_fit_parameter

from .._rows import distinct_rows, row_hashes
from .._sklearn import _safe_indexing
from ..aggregation._em import most_likely
from ._folds import Folds, make_folds
from ._scorer import fit_weighted, last_step

_NEGLIGIBLE = 0.05  # a class this unlikely is not worth a training row
_SURE = 1e-3  # forests and neighbours give probabilities of exactly 0 and 1
_NO_YES = np.arange(2)


def _numbers(X: Any) -> Any:
    """X as an array or CSR matrix of numbers; None for text and the like, which a pipeline may encode."""
    if isinstance(X, pd.DataFrame) and all(dtype.kind in "biuf" for dtype in X.dtypes):
        return X.to_numpy(dtype=float, na_value=np.nan)
    is_table = (isinstance(X, np.ndarray) or sparse.issparse(X)) and X.ndim == 2
    return X if is_table and X.dtype.kind in "biuf" else None


def crowd_folds(cv: Any, X: Any, labels: np.ndarray, weight: np.ndarray, groups: Any) -> Folds:
    """Folds stratified by `labels`. Hashes shuffle the rows, in a way that does not depend on their order."""
    numbers = _numbers(X)
    order = np.lexsort([np.arange(len(weight)) if numbers is None else row_hashes(numbers), *labels.T])
    return make_folds(cv, X, labels[:, 0] if labels.shape[1] == 1 else labels, weight, groups, order)


class _OneATag(BaseEstimator):
    """One copy of a classifier a tag. Unlike scikit-learn's one-vs-rest, it hands weights on unasked."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: np.ndarray, sample_weight: np.ndarray) -> Self:
        rows, beliefs = np.arange(len(y)), np.eye(2)[y.T][:, :, None]
        self.estimators_ = [
            fit_to_belief(self.estimator, X, rows, b, sample_weight, _NO_YES) for b in beliefs
        ]
        return self

    def predict(self, X: Any) -> np.ndarray:
        return np.column_stack([model.predict(X) for model in self.estimators_])

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        return np.column_stack([class_proba(model, X, _NO_YES)[:, 1] for model in self.estimators_])

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        return np.hstack([np.diff(class_decision(model, X, _NO_YES)) for model in self.estimators_])


def for_tags(estimator: Any, n_tags: int) -> Any:
    """The estimator if it takes a 0/1 matrix, or else one copy of it a tag."""
    tags = get_tags(last_step(estimator)[1])
    takes_matrix = tags.target_tags.multi_output or (
        tags.classifier_tags and tags.classifier_tags.multi_label
    )
    return estimator if takes_matrix and n_tags > 1 else _OneATag(estimator)


def fit_to_belief(
    estimator: Any,
    X: Any,
    rows: np.ndarray,
    belief: np.ndarray,
    weight: np.ndarray,
    classes: np.ndarray | None,
) -> Any:
    """Fit a copy of `estimator` on `rows`. `classes` is None for multi-label votes.

    If the estimator takes sample weights, an item stands once for each class that it may have, weighted
    by the belief. Otherwise, and for tags, it gets its likeliest answer.
    """
    last = last_step(estimator)[1]
    takes_weights = has_fit_parameter(last, "sample_weight")
    belief, weight = belief[rows], weight[rows]
    if takes_weights and classes is not None:
        proba = belief[:, 0]
        proba = proba * (proba >= np.minimum(_NEGLIGIBLE, proba.max(axis=1, keepdims=True)))
        position, label = np.nonzero(proba)
        weight = (weight / proba.sum(axis=1))[position] * proba[position, label]
        rows, y = rows[position], label[:, None]
    else:
        y = most_likely(belief)

    if (numbers := _numbers(X)) is not None:
        kept, weight = distinct_rows(numbers[rows], y, weight=weight)
        rows, y = rows[kept], y[kept]
    if not takes_weights:
        if (weight % 1).any():
            raise ValueError(
                f"{type(last).__name__} takes no sample_weight, so the weights must be whole numbers, "
                "by which the items are repeated. Round them, or use another estimator."
            )
        rows, y = np.repeat(rows, weight.astype(int)), np.repeat(y, weight.astype(int), axis=0)
    target = y if classes is None else classes[y[:, 0]]
    if classes is not None and (y == y[0]).all():  # most classifiers refuse a single class
        return DummyClassifier().fit(_safe_indexing(X, rows), target)
    return fit_weighted(clone(estimator), _safe_indexing(X, rows), target, weight if takes_weights else None)


def class_proba(model: Any, X: Any, classes: np.ndarray) -> np.ndarray:
    """One column for each of `classes`, those that the model never saw too."""
    seen = model.predict_proba(X)
    proba = np.zeros((len(seen), len(classes)))
    proba[:, np.searchsorted(classes, model.classes_)] = seen
    return proba


def class_decision(model: Any, X: Any, classes: np.ndarray) -> np.ndarray:
    """One column for each of `classes`. Those that the model never saw come below all others."""
    if isinstance(model, DummyClassifier):
        return class_proba(model, X, classes)
    seen = np.asarray(model.decision_function(X), dtype=float)
    seen = np.column_stack([-seen, seen]) / 2 if seen.ndim == 1 else seen
    if seen.shape[1] != len(model.classes_):
        raise ValueError(f"{type(model).__name__} must give one decision value a class, not {seen.shape[1]}.")
    decision = np.tile(seen.min(axis=1, keepdims=True) - 1, len(classes))
    decision[:, np.searchsorted(classes, model.classes_)] = seen
    return decision


def tag_proba(model: Any, X: Any) -> np.ndarray:
    """The probability of each tag, from any of scikit-learn's ways to give it."""
    proba = model.predict_proba(X)
    if isinstance(proba, list):
        return np.column_stack([p @ (seen == 1) for p, seen in zip(proba, model.classes_, strict=True)])
    return proba


def held_out_scores(
    estimator: Any,
    X: Any,
    fold: tuple[np.ndarray, np.ndarray],
    belief: np.ndarray,
    weight: np.ndarray,
    classes: np.ndarray | None,
) -> np.ndarray:
    """Fit on one part of a fold and score the other, in the shape of a belief and on the scale of logits."""
    model = fit_to_belief(estimator, X, fold[0], belief, weight, classes)
    X = _safe_indexing(X, fold[1])
    has_proba = hasattr(model, "predict_proba")
    if classes is None:
        scores = (
            logit(np.clip(tag_proba(model, X), _SURE, 1 - _SURE)) if has_proba else model.decision_function(X)
        )
        scores = np.stack([np.zeros_like(scores), scores], axis=-1)
    elif has_proba:
        scores = np.log(class_proba(model, X, classes) + _SURE)[:, None]
    else:
        scores = class_decision(model, X, classes)[:, None]
    if not np.isfinite(scores).all():
        raise ValueError(f"{type(model).__name__} gave scores that are not finite. Check its settings.")
    return scores
