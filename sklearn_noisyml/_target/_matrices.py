"""Labels as arrays, and as matrices of 0, 1 and NaN."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._tensors import from_tensor
from ..votes import Votes
from ._sparse import count_unknown, rarest_tags

_TAG_LISTS = (list, tuple, set, frozenset, np.ndarray)


def dense_labels(y: Any) -> np.ndarray:
    """Labels or predictions of any form as an array, in which a missing entry is None or NaN."""
    y = from_tensor(y)
    if sparse.issparse(y):
        return y.toarray()
    if np.ma.is_masked(y):
        return np.where(np.ma.getmaskarray(y), np.array(None), y.data)
    is_ragged = isinstance(y, list | tuple) and len({np.size(row) for row in y if isinstance(row, list)}) > 1
    values = np.asarray(y, dtype=object if is_ragged else None)
    if values.dtype.kind == "U" and not isinstance(y, np.ndarray):
        # NumPy writes a NaN among text as "nan", and turns the numbers beside a blank into text.
        entries = np.asarray(y, dtype=object)
        if not is_filled(entries).all():
            return entries
    if values.dtype == object and values.ndim == 1 and any(isinstance(row, _TAG_LISTS) for row in values):
        raise ValueError(
            "The labels are lists of tags, which scikit-learn calls a legacy multi-label representation. "
            "Turn them into a 0/1 matrix with sklearn.preprocessing.MultiLabelBinarizer."
        )
    return values


def majority_labels(votes: Votes) -> np.ndarray:
    """Each item's label by the majority of its votes; None where it has no votes."""
    is_answered = votes.answered
    if is_answered.all():
        return np.asarray(votes)
    labels = np.full(votes.shape, None)
    labels[is_answered] = np.asarray(votes[is_answered])
    return labels


def is_filled(entries: np.ndarray) -> np.ndarray:
    """The mask of the entries that are neither missing nor blank."""
    if entries.dtype.kind == "U":
        return np.char.strip(entries) != ""
    filled = pd.notna(entries)
    if entries.dtype == object:
        filled[filled] = [not (isinstance(entry, str) and not entry.strip()) for entry in entries[filled]]
    return filled


def label_matrix(values: Any, *, names: Any = None, name: str = "y") -> Any:
    """Check that a 2-D array, or a tidy CSR array, holds 0, 1 and missing values. Return it as float32."""
    is_sparse = sparse.issparse(values)
    if values.dtype == object:
        values = np.where(pd.isna(values), np.nan, values)
    entries = values.data if is_sparse else values
    bad = ~(pd.isna(entries) | (entries == 0) | (entries == 1))
    if bad.any():
        first = bad.argmax()
        if is_sparse:
            row, column = (int(axis[first]) for axis in values.nonzero())
        else:
            row, column = divmod(int(first), bad.shape[1])
        tag = column if names is None else np.asarray(names).tolist()[column]
        raise ValueError(
            f"{name} holds {entries[bad][:1].tolist()[0]!r} at row {row}, label "
            f"{tag!r}. A multi-label target holds 0, 1, or NaN "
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


def labelled_weight(matrix: Any, weight: np.ndarray) -> np.ndarray:
    """Give rows without a known label no weight, and check that some row is left."""
    if not weight.any():
        raise ValueError("Every sample_weight is zero. Give some rows a positive weight.")
    weight = np.where(count_unknown(matrix, axis=1) == matrix.shape[1], 0.0, weight)
    if not weight.any():
        raise ValueError("Every label in y is NaN or has weight zero, so there is nothing to learn from.")
    return weight
