"""One form for multi-label, multi-class and binary targets."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.metrics import accuracy_score
from sklearn.utils import assert_all_finite, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from .._sklearn import _check_sample_weight
from ..votes import Votes

Kind = Literal["multilabel", "multiclass", "binary"]
_TAG_LISTS = (list, tuple, set, frozenset, np.ndarray)


@dataclass(frozen=True)
class Target:
    """A target as a 0/1 matrix: one column per label or class, or one column for two classes."""

    matrix: np.ndarray  # float32, NaN where unknown
    kind: Kind
    classes: np.ndarray  # for a label matrix, the column numbers

    @property
    def codes(self) -> np.ndarray:
        """For a vector of classes, each row's position in `classes`; 0 for an item without votes."""
        positive = self.matrix == 1
        return positive.argmax(axis=1) if self.kind == "multiclass" else positive[:, 0].astype(int)

    @property
    def answers(self) -> np.ndarray:
        """The answer to each question, or -1: one column per tag, or one of positions in `classes`."""
        if self.kind == "multiclass":
            return np.where(np.isnan(self.matrix[:, 0]), -1, self.codes)[:, None]
        return np.nan_to_num(self.matrix, nan=-1).astype(np.int8)

    def usable_weight(self, weight: np.ndarray) -> np.ndarray:
        """Give rows without a known label no weight, and check that enough is left to learn from."""
        if not weight.any():
            raise ValueError("Every sample_weight is zero. Give some rows a positive weight.")
        weight = np.where(np.isnan(self.matrix).all(axis=1), 0.0, weight)
        if not weight.any():
            raise ValueError("Every label in y is NaN or has weight zero, so there is nothing to learn from.")
        if self.kind != "multilabel" and np.ptp(self.codes[weight > 0]) == 0:
            raise ValueError("Only one class has a positive sample_weight; a classifier needs at least two.")
        return weight


def read_target(y: Any) -> Target:
    """Check `y`, which is a 0/1 matrix or a vector of classes."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if isinstance(y, Votes) and not y.answered.all():
        answered = read_target(y[y.answered])
        matrix = np.full((len(y), answered.matrix.shape[1]), np.nan, dtype=np.float32)
        matrix[y.answered] = answered.matrix
        return replace(answered, matrix=matrix)
    values = dense_labels(y)
    if values.ndim == 2 and (values.shape[1] > 1 or pd.isna(values).any()):
        matrix = label_matrix(values, names=getattr(y, "columns", None))
        return Target(matrix, "multilabel", np.arange(matrix.shape[1]))
    values = column_or_1d(values, warn=True)
    if pd.isna(values if values.dtype.kind != "U" else np.asarray(y, dtype=object)).any():
        raise ValueError(
            "Input y contains NaN. Only a label matrix may hold unknown labels: drop those rows."
        )
    assert_all_finite(values, input_name="y")
    check_classification_targets(values)
    classes, codes = np.unique(values, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"y holds only one class, {classes.tolist()}; a classifier needs at least two.")
    return one_hot(codes, classes)


def one_hot(codes: np.ndarray, classes: np.ndarray) -> Target:
    """The target of positions among `classes`, which are -1 where unknown."""
    is_binary = len(classes) == 2
    matrix = (codes[:, None] == np.arange(is_binary, len(classes))).astype(np.float32)
    matrix[codes < 0] = np.nan
    return Target(matrix, "binary" if is_binary else "multiclass", classes)


def dense_labels(y: Any) -> np.ndarray:
    if sparse.issparse(y):
        return y.toarray()
    is_ragged = isinstance(y, list | tuple) and len({np.size(row) for row in y if isinstance(row, list)}) > 1
    values = np.asarray(y, dtype=object if is_ragged else None)
    if values.dtype == object and values.ndim == 1 and any(isinstance(row, _TAG_LISTS) for row in values):
        raise ValueError(
            "The labels are lists of tags, which scikit-learn calls a legacy multi-label representation. "
            "Turn them into a 0/1 matrix with sklearn.preprocessing.MultiLabelBinarizer."
        )
    return values


def label_matrix(values: np.ndarray, *, names: Any = None, name: str = "y") -> np.ndarray:
    """Check that a 2-D array holds 0, 1 and missing values, and return it as float32."""
    unknown = pd.isna(values)
    if values.dtype == object:
        values = np.where(unknown, np.nan, values)
    bad = ~(unknown | (values == 0) | (values == 1))
    if bad.any():
        row, column = (int(i) for i in np.argwhere(bad)[0])
        raise ValueError(
            f"{name} holds {values[row].tolist()[column]!r} at row {row}, label "
            f"{column if names is None else list(names)[column]!r}. A multi-label target holds 0, 1, or NaN "
            "for unknown. For one column per annotator, pass Votes(y). For lists of tags, use "
            "MultiLabelBinarizer."
        )
    return values.astype(np.float32, order="C")


def stratified_order(matrix: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Shuffle the rows, then sort them by their rarest label: every k-th row is a stratified sample."""
    positive = matrix == 1
    by_rarity = positive[:, np.argsort(positive.sum(axis=0), kind="stable")]
    stratum = np.where(by_rarity.any(axis=1), by_rarity.argmax(axis=1), matrix.shape[1])
    if matrix.shape[1] == 1 and positive.mean() > 0.5:
        stratum = -stratum
    return np.lexsort((rng.random(len(matrix)), stratum))


def known_accuracy(y: Any, predicted: np.ndarray, sample_weight: Any) -> float:
    """scikit-learn's accuracy, in which a row of a label matrix is right if all its *known* labels are."""
    if predicted.ndim == 1:
        return accuracy_score(y, predicted, sample_weight=sample_weight)
    given = label_matrix(dense_labels(y).reshape(len(predicted), -1))
    if given.shape != predicted.shape:
        raise ValueError(f"y has shape {given.shape}, but the predictions have {predicted.shape}.")
    unknown = np.isnan(given)
    weight = _check_sample_weight(sample_weight, given) * ~unknown.all(axis=1)
    if not weight.any():
        raise ValueError("Every label in y is NaN or has weight zero, so there is nothing to score.")
    return float(np.average(((given == predicted) | unknown).all(axis=1), weights=weight))


def probabilities(logits: np.ndarray, kind: Kind) -> np.ndarray:
    """Turn the output of `decision_function` into that of `predict_proba`."""
    if kind == "multiclass":
        return softmax(logits, axis=1)
    logits = np.clip(logits, -36, 36)  # beyond this, float64 rounds to exactly 1
    return expit(np.column_stack([-logits, logits]) if kind == "binary" else logits)


def decisions(scores: np.ndarray, kind: Kind, classes: np.ndarray) -> np.ndarray:
    """Turn the output of `decision_function` into that of `predict`."""
    if kind == "multiclass":
        return classes[scores.argmax(axis=1)]
    positive = (scores > 0).astype(int)
    return classes[positive] if kind == "binary" else positive
