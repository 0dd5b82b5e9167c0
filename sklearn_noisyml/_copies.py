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

_FAR_BEYOND_CHANCE = 25  # features that depend on each other make rows equal a few times more often, too
_ROWS_OF_A_CATEGORY = 10  # with this many rows for each distinct one, the features may be categories
_EDITED = 0.05  # the share of the copies whose label may have been changed since
_HARDLY_ANY = 0.01  # rows that were labelled one by one conflict more often than this
_ENOUGH_COUNTS = 20  # so many counts hardly have a common divisor by chance


def find_copies(X: Any, labels: Any) -> np.ndarray | None:
    """For each row, the position of the first of its copies; None if the table holds no copies.

    `X` is an array, a sparse matrix, a frame with cells of any type, or a sequence of texts or other objects.
    `labels` has an entry or a row for each row of X, which is None or NaN where there is no label.
    """
    left, right = _keys_of_halves(X)
    content = _codes(left, right)
    n_distinct = len(np.unique(content))
    if n_distinct == len(content):
        return None
    labels = np.asarray(labels).reshape(len(content), -1)
    label = _keys(labels)
    is_labelled = ~pd.isna(labels).all(axis=1)

    # If the two halves of the columns were independent, this share of all pairs of rows would be equal.
    by_chance = _share_of_equal_pairs(left) * _share_of_equal_pairs(right)
    is_beyond_chance = _share_of_equal_pairs(content) > _FAR_BEYOND_CHANCE * by_chance
    conflicts = _share_of_conflicts(content[is_labelled], label[is_labelled])
    if len(content) < _ROWS_OF_A_CATEGORY * n_distinct:
        are_copies = is_beyond_chance or conflicts <= _HARDLY_ANY
    else:
        # Categories have either sign by itself, if they are encoded as vectors or their labels are right.
        are_copies = is_beyond_chance and conflicts <= _EDITED
    if are_copies:
        return _first_rows(content)
    return _copies_of_whole_table(_codes(content, label))


def _share_of_equal_pairs(keys: np.ndarray) -> float:
    counts = np.unique(keys, return_counts=True)[1]
    return float(counts @ (counts - 1)) / (len(keys) * (len(keys) - 1))


def _share_of_conflicts(content: np.ndarray, label: np.ndarray) -> float:
    """The share of the repeats whose label is not the commonest among their equals; 1 without repeats."""
    rows = pd.DataFrame({"content": content, "label": label})
    n_repeats = rows["content"].duplicated().sum()
    n_conflicts = len(rows) - rows.value_counts().groupby("content").max().sum()
    return n_conflicts / n_repeats if n_repeats else 1.0


def _copies_of_whole_table(labelled_row: np.ndarray) -> np.ndarray | None:
    """The copies, if all the rows were repeated equally often, as when a survey was pasted twice.

    Among equal rows with equal labels it does not matter which is whose copy, so they are bundled in turn.
    The bundles go on informing each other.
    """
    counts = np.bincount(labelled_row)
    n_times = np.gcd.reduce(counts)
    if n_times == 1 or len(counts) < _ENOUGH_COUNTS:
        return None
    turn = pd.Series(labelled_row).groupby(labelled_row).cumcount().to_numpy()
    n_bundles = counts[labelled_row] // n_times
    return _first_rows(_codes(labelled_row, turn % n_bundles))


def _first_rows(codes: np.ndarray) -> np.ndarray:
    """For each row, the position of the first one that has its code."""
    return np.unique(codes, return_index=True)[1][codes]


def _keys_of_halves(X: Any) -> tuple[np.ndarray, np.ndarray]:
    """The keys of the first and of the second half of the columns."""
    if isinstance(X, Mapping):  # several inputs of a network, as in skorch's SliceDict
        inputs = [from_tensor(values) for values in X.values()]
        X = np.hstack([np.reshape(values, (len(values), -1)) for values in inputs])
    if isinstance(X, pd.DataFrame):
        middle = X.shape[1] // 2
        return _keys(X.iloc[:, :middle]), _keys(X.iloc[:, middle:])
    if isinstance(X, list | tuple):
        X = pd.Series(X, dtype=object)
    X = sparse.csr_array(X) if sparse.issparse(X) else np.asarray(X)
    if X.ndim == 1:
        # A text or another object is not cut. Each half of it would say as much as the whole.
        keys = _keys(X[:, None])
        return keys, keys
    X = X.reshape(X.shape[0], -1)
    middle = X.shape[1] // 2
    return _keys(X[:, :middle]), _keys(X[:, middle:])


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
