"""One form for multi-label, multi-class and binary targets."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.metrics import accuracy_score
from sklearn.utils import assert_all_finite, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from .._sklearn import _check_sample_weight
from .._tensors import from_tensor
from ..votes import Votes
from ._sparse import count_unknown, rarest_tags, tidy_csr

Kind = Literal["multilabel", "multiclass", "binary"]
_TAG_LISTS = (list, tuple, set, frozenset, np.ndarray)


@dataclass(frozen=True)
class Target:
    """A target as a 0/1 matrix: one column per label or class, or one column for two classes."""

    matrix: np.ndarray  # float32, NaN where unknown
    kind: Kind
    classes: np.ndarray  # for a label matrix, the column numbers

    @cached_property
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
        weight = labelled_weight(self.matrix, weight)
        if self.kind != "multilabel" and np.ptp(self.codes[weight > 0]) == 0:
            left = self.classes[self.codes[weight > 0][:1]].tolist()
            raise ValueError(
                f"Only one class, {left}, is left once any gold has replaced the given labels and any rows "
                "with a sample_weight of zero are dropped. Add labelled rows of another class."
            )
        return weight


def labelled_weight(matrix: Any, weight: np.ndarray) -> np.ndarray:
    """Give rows without a known label no weight, and check that some row is left."""
    if not weight.any():
        raise ValueError("Every sample_weight is zero. Give some rows a positive weight.")
    weight = np.where(count_unknown(matrix, axis=1) == matrix.shape[1], 0.0, weight)
    if not weight.any():
        raise ValueError("Every label in y is NaN or has weight zero, so there is nothing to learn from.")
    return weight


def read_target(y: Any, *, keep_sparse: bool = False) -> Target:
    """Check `y`, which is a 0/1 matrix or a vector of classes. Kept sparse, the matrix is a CSR array."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if isinstance(y, Votes) and y.scale == "interval":
        raise ValueError(
            "y holds numbers on an interval scale, not classes. Use Consensus or a regressor for them."
        )
    if isinstance(y, Votes) and not y.answered.all():
        answered = read_target(y[y.answered])
        matrix = np.full((len(y), answered.matrix.shape[1]), np.nan, dtype=np.float32)
        matrix[y.answered] = answered.matrix
        return replace(answered, matrix=matrix)
    if keep_sparse and sparse.issparse(y) and y.ndim == 2 and y.shape[1] > 1:
        return Target(label_matrix(tidy_csr(y)), "multilabel", np.arange(y.shape[1]))
    values = dense_labels(y)
    if values.ndim == 2 and (values.shape[1] > 1 or pd.isna(values).any()):
        matrix = label_matrix(values, names=getattr(y, "columns", None))
        return Target(matrix, "multilabel", np.arange(matrix.shape[1]))
    values = column_or_1d(values, warn=True)
    if pd.isna(values).any():
        raise ValueError(
            "Input y contains NaN. Only a multi-label 0/1 matrix may hold unknown labels: drop those rows."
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
    if sparse.issparse(y := from_tensor(y)):
        return y.toarray()
    is_ragged = isinstance(y, list | tuple) and len({np.size(row) for row in y if isinstance(row, list)}) > 1
    values = np.asarray(y, dtype=object if is_ragged else None)
    if values.dtype.kind == "U" and pd.isna(entries := np.asarray(y, dtype=object)).any():
        return entries  # among text, NumPy would write NaN as "nan"
    if values.dtype == object and values.ndim == 1 and any(isinstance(row, _TAG_LISTS) for row in values):
        raise ValueError(
            "The labels are lists of tags, which scikit-learn calls a legacy multi-label representation. "
            "Turn them into a 0/1 matrix with sklearn.preprocessing.MultiLabelBinarizer."
        )
    return values


def label_matrix(values: Any, *, names: Any = None, name: str = "y") -> Any:
    """Check that a 2-D array, or a tidy CSR array, holds 0, 1 and missing values. Return it as float32."""
    is_sparse = sparse.issparse(values)
    if values.dtype == object:
        values = np.where(pd.isna(values), np.nan, values)
    entries = values.data if is_sparse else values
    bad = ~(pd.isna(entries) | (entries == 0) | (entries == 1))
    if bad.any():
        first = bad.argmax()
        places = (
            [axis[first] for axis in values.nonzero()] if is_sparse else np.unravel_index(first, bad.shape)
        )
        row, column = map(int, places)
        raise ValueError(
            f"{name} holds {entries[bad][:1].tolist()[0]!r} at row {row}, label "
            f"{column if names is None else list(names)[column]!r}. A multi-label target holds 0, 1, or NaN "
            "for unknown. For one column per annotator, pass Votes(y). For lists of tags, use "
            "MultiLabelBinarizer."
        )
    return values.astype(np.float32) if is_sparse else values.astype(np.float32, order="C")


def stratified_order(matrix: Any, rng: np.random.Generator) -> np.ndarray:
    """Shuffle the rows, then sort them by their rarest label: every k-th row is a stratified sample."""
    stratum = rarest_tags(matrix)
    if matrix.shape[1] == 1 and np.mean(matrix == 1) > 0.5:
        stratum = -stratum
    return np.lexsort((rng.random(len(stratum)), stratum))


def known_accuracy(y: Any, predicted: Any, sample_weight: Any) -> float:
    """scikit-learn's accuracy, in which a row of a label matrix is right if all its *known* labels are."""
    y, sample_weight = from_tensor(y), from_tensor(sample_weight)
    if predicted.ndim == 1:
        return accuracy_score(y, predicted, sample_weight=sample_weight)
    n_rows, n_labels = predicted.shape
    given = label_matrix(tidy_csr(y) if sparse.issparse(y) else dense_labels(y).reshape(n_rows, -1))
    if given.shape != predicted.shape:
        raise ValueError(f"y has shape {given.shape}, but the predictions have {predicted.shape}.")
    unknown = count_unknown(given, axis=1)
    weight = _check_sample_weight(sample_weight, given) * (unknown < n_labels)
    if not weight.any():
        raise ValueError("Every label in y is NaN or has weight zero, so there is nothing to score.")
    differences = (sparse.csr_array(given) != sparse.csr_array(predicted)).sum(axis=1)  # NaN always differs
    return float(np.average(differences == unknown, weights=weight))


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


def by_answer(logits: np.ndarray, kind: Kind) -> np.ndarray:
    """Split the last axis, the columns of a target's matrix, into questions and their answers."""
    return (
        logits[..., None, :] if kind == "multiclass" else np.stack([np.zeros_like(logits), logits], axis=-1)
    )


def by_column(belief: np.ndarray, kind: Kind) -> np.ndarray:
    """From probabilities by question and answer to the columns of a target's matrix."""
    return belief[:, 0] if kind == "multiclass" else np.ascontiguousarray(belief[..., 1])
