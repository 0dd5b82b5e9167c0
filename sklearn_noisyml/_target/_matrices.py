"""Labels as arrays, and as matrices of 0, 1 and NaN."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._tensors import from_tensor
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
