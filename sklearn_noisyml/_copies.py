"""Tell the copies of a row from rows that are equal by coincidence.

A copy carries its original's label, so a model that has seen one would confirm the other, right or wrong.
Rows that are equal by coincidence, as in a survey of a few questions, were each labelled by themselves, and
are the best evidence there is on one another.
"""

from collections.abc import Mapping
from typing import Any

import joblib
import numpy as np
import pandas as pd
from scipy import sparse

from ._rows import row_hashes
from ._tensors import from_tensor

_ROWS_OF_A_CATEGORY = 10  # with this many rows for each distinct one, the features look like categories
_MANY_KINDS = 50
_RARELY = 0.02
_MOST = 0.9


def find_copies(X: Any, labels: Any) -> np.ndarray | None:
    """For each row, the position of the first of its copies; None if the table holds no copies.

    `X` is an array, a sparse matrix, a frame with cells of any type, or a sequence of texts or other objects.
    `labels` has an entry or a row for each row of X, which is None or NaN where there is no label.
    """
    halves = [_keys(half) for half in _halves(X)]
    kind = _codes(*halves)
    first = np.unique(kind, return_index=True)[1]
    if len(first) == len(kind):
        return None

    # Where half of the columns tell the distinct rows apart, chance would hardly make all columns equal.
    # A single column cannot be judged so, for its other half is empty.
    is_detailed = getattr(X, "shape", ())[1:] != (1,) and any(
        len(np.unique(half)) >= _MOST * len(first) for half in halves
    )
    counts = _label_counts(kind, labels)
    if len(kind) < _ROWS_OF_A_CATEGORY * len(first):
        # An error that was made on one row alone stands alone, where a copied one has a twin.
        labels_are_copied = _is_rare(counts["fewest"] == 1)
        are_copies = is_detailed or labels_are_copied
    else:
        # Categories that were encoded as vectors look detailed too, so all the signs must agree.
        labels_are_copied = _is_rare(counts["fewest"] < counts["total"])
        are_copies = is_detailed and labels_are_copied and len(first) >= _MANY_KINDS
    return first[kind] if are_copies else None


def _is_rare(happens: pd.Series) -> bool:
    return len(happens) > 0 and bool(happens.mean() <= _RARELY)


def _label_counts(kind: np.ndarray, labels: Any) -> pd.DataFrame:
    """For each kind of row with several labelled rows: their total, and the fewest that share a label."""
    labels = np.asarray(labels).reshape(len(kind), -1)
    rows = pd.DataFrame({"kind": kind, "label": _keys(labels)})
    by_label = rows[~pd.isna(labels).all(axis=1)].value_counts()
    counts = by_label.groupby("kind").agg(total="sum", fewest="min")
    return counts[counts["total"] > 1]


def _halves(X: Any) -> list[Any]:
    """The first and the second half of the columns. A sequence of texts or other objects stays whole."""
    if isinstance(X, Mapping):  # several inputs of a network, as in skorch's SliceDict
        inputs = [from_tensor(values) for values in X.values()]
        X = np.hstack([np.reshape(values, (len(values), -1)) for values in inputs])
    if isinstance(X, pd.DataFrame):
        middle = X.shape[1] // 2
        return [X.iloc[:, :middle], X.iloc[:, middle:]]
    if sparse.issparse(X):
        X = sparse.csr_array(X)
    elif isinstance(X, list | tuple):
        return [pd.DataFrame({"item": pd.Series(X, dtype=object)})]
    else:
        X = np.asarray(X)
        if X.ndim == 1:
            return [X[:, None]]
        X = X.reshape(len(X), -1)
    middle = X.shape[1] // 2
    return [X[:, :middle], X[:, middle:]]


def _keys(table: Any) -> np.ndarray:
    """A number for each row, which equal rows share."""
    if table.shape[1] == 0:
        return np.zeros(table.shape[0], dtype=np.uint64)
    if not isinstance(table, pd.DataFrame) and table.dtype.kind in "biuf":
        return row_hashes(table)
    columns = {place: _cell_codes(column) for place, (_, column) in enumerate(pd.DataFrame(table).items())}
    return row_hashes(pd.DataFrame(columns).to_numpy())


def _cell_codes(column: pd.Series) -> np.ndarray:
    try:
        return pd.factorize(column)[0]
    except TypeError:  # lists, dicts and arrays have no hash of their own
        return pd.factorize(column.map(joblib.hash))[0]


def _codes(*keys: np.ndarray) -> np.ndarray:
    """Number the distinct combinations of keys from 0."""
    return pd.factorize(row_hashes(np.column_stack([pd.factorize(key)[0] for key in keys])))[0]
