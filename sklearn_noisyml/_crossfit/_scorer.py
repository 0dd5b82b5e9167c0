"""Get from any fitted classifier one value for each column of the target."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import logit
from sklearn.frozen import FrozenEstimator

from .._core import _priors as priors
from .._sklearn import _num_samples, _safe_indexing
from .._stored import part
from .._target import Kind, decisions
from ..votes._encode import listing
from ._nesting import one_score_per_class, settings


@part("scorer")
@dataclass(frozen=True)
class Scorer:
    """The models of one fit, each with the columns that it knows, in its own order."""

    models: list[Any]
    columns: list[np.ndarray]
    constant: np.ndarray  # -inf or inf: the score of a column that never varied in this fit
    kind: Kind
    kernel_rows: np.ndarray | None = None  # the training rows, if X is a precomputed kernel
    sure: float = priors.LEAST_PROBABILITY

    def scores(self, X: Any) -> np.ndarray:
        """Values on the scale of logits, up to a factor."""
        # Probabilities saturate and tie where decision values still rank.
        if all(hasattr(model, "decision_function") for model in self.models):
            return self._gather("decision_function", X, self.constant)
        scores = logit_of(self._proba(X), self.kind == "multiclass" and len(self.models) == 1, self.sure)
        return np.where(self._is_known, scores, self.constant)

    def predict_proba(self, X: Any) -> np.ndarray:
        """The models' own probabilities, in scikit-learn's shape."""
        proba = self._proba(X)
        if self.kind == "multiclass" and len(self.models) > 1:  # one against the rest
            proba += 1e-300
            proba /= proba.sum(axis=1, keepdims=True)
        return np.hstack([1 - proba, proba]) if self.kind == "binary" else proba

    def _proba(self, X: Any) -> np.ndarray:
        """A model without probabilities is taken to be sure of its predictions."""
        if all(hasattr(model, "predict_proba") for model in self.models):
            return self._gather("predict_proba", X, self.constant > 0)
        if self.kind == "multiclass" and len(self.models) == 1:
            return np.eye(len(self.constant))[self.predict(X, np.arange(len(self.constant)))]
        if self.kind == "binary":
            return self.predict(X, np.arange(2.0))[:, None]
        return self._gather("predict", X, self.constant > 0)

    def decision_function(self, X: Any) -> np.ndarray:
        """The models' own decision values. A class that they never saw comes below all others."""
        decision = self._gather("decision_function", X, np.sign(self.constant))
        if self.kind == "multiclass" and self.models:
            decision /= 2 if len(self.columns[0]) == 2 else 1  # one value stands for both classes
            decision[:, ~self._is_known] = decision[:, self._is_known].min(axis=1, keepdims=True) - 1
        return decision[:, 0] if self.kind == "binary" else decision

    def predict(self, X: Any, classes: np.ndarray) -> np.ndarray:
        """The models' own predictions: a 0/1 matrix of tags, or one of `classes` per row."""
        if self.kind == "multilabel":
            return self._gather("predict", X, self.constant > 0).astype(int)
        if len(self.models) != 1:
            scores = self.scores(X)
            return decisions(scores[:, 0] if self.kind == "binary" else scores, self.kind, classes)
        [model], [columns] = self.models, self.columns
        position = (np.reshape(model.predict(self._input(X)), (-1, 1)) == np.asarray(model.classes_)).argmax(
            axis=1
        )
        return classes[columns[position] if self.kind == "multiclass" else position]

    @property
    def _is_known(self) -> np.ndarray:
        return np.isin(np.arange(len(self.constant)), [j for columns in self.columns for j in columns])

    def _input(self, X: Any) -> Any:
        return X if self.kernel_rows is None else _safe_indexing(X, self.kernel_rows, axis=1)

    def _gather(self, method: str, X: Any, constant: np.ndarray) -> np.ndarray:
        X, values = self._input(X), None
        for model, columns in zip(self.models, self.columns, strict=True):
            found = _response(model, method, X, len(columns))  # first, so that the model validates X
            values = np.tile(constant.astype(float), (len(found), 1)) if values is None else values
            values[:, columns] = found
        return np.tile(constant.astype(float), (_num_samples(X), 1)) if values is None else values


def logit_of(
    proba: np.ndarray, exclusive: bool, sure: float = priors.LEAST_PROBABILITY, *, dtype: Any = None
) -> np.ndarray:
    """Undo a softmax if the columns are `exclusive`, and otherwise a sigmoid."""
    proba = np.clip(proba, sure, 1 - sure, dtype=dtype)
    return np.log(proba, out=proba) if exclusive else logit(proba)


def reach_of(scores: np.ndarray) -> tuple[float, float]:
    """Bounds that draw the logits of exactly 0 and 1, which flatten any curve, in to those of half a vote."""
    end, scores = -np.log(priors.LEAST_PROBABILITY), scores[np.isfinite(scores)]
    inner = scores[np.abs(scores) < end - 0.001]
    # Decision values have no such ends, and without two values between them there is no scale to keep.
    if len(np.unique(inner[:10_000])) < 2 or np.abs(scores).max() > end + 0.001:
        return -np.inf, np.inf
    low = min(inner.min() - np.log(2), -priors.CERTAIN_LOGIT)
    high = max(inner.max() + np.log(2), priors.CERTAIN_LOGIT)
    return low if scores.min() < inner.min() else -np.inf, high if scores.max() > inner.max() else np.inf


def _response(model: Any, method: str, X: Any, n_columns: int) -> np.ndarray:
    found = getattr(model, method)(X)
    if isinstance(found, list) and method == "predict_proba":  # one array per tag
        found = np.column_stack(
            [p @ (np.asarray(seen) == 1) for p, seen in zip(found, model.classes_, strict=True)]
        )
    found = found.toarray() if sparse.issparse(found) else np.asarray(found, dtype=float)
    found = found.reshape(len(found), -1)
    if (n_columns, found.shape[1]) == (1, 2):
        found = found[:, 1:] if method == "predict_proba" else np.diff(found)
    elif (n_columns, found.shape[1]) == (2, 1) and method == "decision_function":
        found = np.hstack([-found, found])
    if method == "decision_function" and np.isinf(found).any():  # the log of a probability of zero
        found = np.where(np.isinf(found), np.sign(found) * -np.log(priors.LEAST_PROBABILITY), found)
    if found.shape[1] != n_columns or np.isnan(found).any():
        raise ValueError(
            f"{type(model).__name__}.{method} must give {n_columns} number(s) per row, but gave an array of "
            f"shape {found.shape} that holds {np.isnan(found).sum()} NaN. Check its settings."
        )
    return found


def frozen_classes(estimator: Any) -> list[Any]:
    """The classes of a frozen model of one vector, some of which a batch of labels may lack."""
    classes = getattr(estimator, "classes_", None) if isinstance(estimator, FrozenEstimator) else None
    return classes.tolist() if isinstance(classes, np.ndarray) else []


def frozen_scorer(frozen: Any, classes: np.ndarray, kind: Kind) -> Scorer:
    """The scorer of a model that was trained elsewhere. `classes` must include all of its own."""
    model = frozen.estimator
    if "ovo" in settings(model, "decision_function_shape").values():
        model = one_score_per_class(deepcopy(model))
    if kind == "multilabel":
        return Scorer([model], [np.arange(len(classes))], np.full(len(classes), -np.inf), kind)
    position = {label: index for index, label in enumerate(classes.tolist())}
    own = np.asarray(model.classes_).tolist()
    if not set(own) <= set(position):
        raise ValueError(
            f"The frozen model's classes, {listing(own)}, are not those of y, {listing(classes)}."
        )
    columns = np.array([position[label] for label in own] if kind == "multiclass" else [0])
    return Scorer([model], [columns], np.full(len(classes) if kind == "multiclass" else 1, -np.inf), kind)
