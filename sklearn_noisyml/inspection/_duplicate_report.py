"""Which rows are copies of one another."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from .._sklearn import Interval, _num_samples, validate_params
from .._target import item_ids, match_ids
from ..votes import Votes
from ._near_rows import THRESHOLD, near_rows


@validate_params(
    {"threshold": [Interval(Real, 0, 1, closed="right")]},
    prefer_skip_nested_validation=True,
)
def duplicate_report(X: Any, y: Any = None, *, threshold: float = THRESHOLD) -> pd.DataFrame:
    """List the groups of equal or nearly equal rows, those whose labels conflict first.

    Two rows are nearly equal if they are far closer than rows of X come by chance. Their similarity is
    ``1 - distance / spacing``. The distance is Euclidean, after each column with more than the median range
    is shrunk to that range. The spacing is the distance within which one row in a hundred would have a
    neighbour if X held no copies. So the threshold means the same for a few features as for hundreds, and a
    column in large units does not decide alone. See :ref:`near_duplicates`.

    Each group is its first row and the later rows that are similar to that one. A chain of small differences
    therefore never joins rows that are far apart. Memory grows with the number of rows, and time with its
    square.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_items, n_features)
        Numbers, such as the output of :class:`~sklearn_noisyml.Embedder`. A row that is all NaN, like that of
        an unreadable image, belongs to no group.
    y : array-like of shape (n_items,) or (n_items, n_tags), default=None
        The labels. A missing one conflicts with no other.
    threshold : float, default=0.5
        The least similarity to a group's first row. With 1, only equal rows are grouped.

    Returns
    -------
    report : DataFrame
        One row for each item that has a duplicate.

        item
            The row's entry in the index of y, or else of X, or else its position.
        group
            The group's number, which counts from 0 down the report.
        similarity
            To the group's first row; for that row itself, to the most similar of the others.
        label
            The entry of y, as a tuple if y has several columns. None without y.
        conflict
            Whether the group's labels differ.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from sklearn_noisyml.inspection import duplicate_report
    >>> X, y = load_digits(return_X_y=True)
    >>> X[900], y[900] = X[5] + 0.1, 3
    >>> duplicate_report(X, y).head(2).round(1)
       item  group  similarity  label  conflict
    0     5      0         0.9      5      True
    1   900      0         0.9      3      True
    """
    numbers = check_array(X, accept_sparse="csr", ensure_all_finite="allow-nan", input_name="X")
    n_items = numbers.shape[0]
    if y is not None and _num_samples(y) != n_items:
        raise ValueError(f"X has {n_items} rows, but y has {_num_samples(y)}. Pass one label for each row.")
    X, y = match_ids(X=X, y=y)
    first, similarity = near_rows(numbers, threshold)
    rows = np.flatnonzero(np.bincount(first)[first] > 1)
    labels = _labels(y, rows)
    conflict = (labels.groupby(first[rows]).transform("nunique") > 1).any(axis=1).to_numpy(bool)
    is_single = labels.shape[1] == 1
    report = pd.DataFrame(
        {
            "item": item_ids(n_items, y, X)[rows],
            "group": first[rows],
            "similarity": similarity[rows],
            "label": labels.iloc[:, 0] if is_single else list(labels.itertuples(index=False, name=None)),
            "conflict": conflict,
        }
    )
    report = report.iloc[np.lexsort((first[rows], ~conflict))].reset_index(drop=True)
    return report.assign(group=pd.factorize(report["group"])[0])


def _labels(y: Any, rows: np.ndarray) -> pd.DataFrame:
    """The labels of `rows`, with a column for each tag."""
    if y is None:
        return pd.DataFrame({"label": np.full(len(rows), None)})
    if isinstance(y, Votes):
        raise ValueError("y must hold one label for each row. Pass the labels_ of a Consensus of the votes.")
    if sparse.issparse(y):
        return pd.DataFrame(y.tocsr()[rows].toarray())
    table = pd.DataFrame(y if hasattr(y, "iloc") or isinstance(y, list) else np.asarray(y))
    return table.iloc[rows].reset_index(drop=True)
