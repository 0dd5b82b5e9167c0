"""Votes as the target of a fit, with their gold and weights."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import DataConversionWarning

from .._sklearn import _check_sample_weight, _num_samples
from ..votes import Votes
from ..votes._encode import as_classes, encode_labels, listing
from ..votes._votes import with_classes


def as_votes(y: Any) -> Votes:
    """Take a `Votes`, a wide table, or one annotator's vector."""
    votes = y if isinstance(y, Votes) else Votes(y)
    if not len(votes.codes.item):
        raise ValueError("There are no votes on these items.")
    return votes


def votes_for_rows(X: Any, y: Any, sample_weight: Any, *, allow_table: bool) -> tuple[Votes, np.ndarray]:
    """Check the `y` and `sample_weight` of a classifier against its X."""
    if y is None:
        raise ValueError("This classifier requires y to be passed, but the target y is None.")
    if not isinstance(y, Votes):
        shape = y.shape if hasattr(y, "shape") else np.asarray(y, dtype=object).shape
        if shape[1:] == (1,):
            warnings.warn(
                "A column-vector y was passed when a 1d array was expected. It is taken for one annotator.",
                DataConversionWarning,
                stacklevel=4,
            )
        elif len(shape) > 1 and not allow_table:
            raise ValueError(
                f"y is a table of shape {shape}, whose columns could be annotators or tags. For one column "
                "an annotator, pass Votes(y). For tags, pass a Votes whose answers are sets."
            )
    votes, n_rows = as_votes(y), _num_samples(X)
    if len(votes) != n_rows:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: X has {n_rows} rows, and y has {len(votes)} "
            "items. Build the votes with items= set to the ids of the rows of X."
        )
    if isinstance(y, Votes):
        _warn_if_reordered(X, votes, "X")
    weight = _check_sample_weight(sample_weight, np.empty((n_rows, 0)), dtype=np.float64)
    if (weight < 0).any():
        raise ValueError("sample_weight must not be negative.")
    if not weight[votes.answered].any():
        raise ValueError("sample_weight is zero for every item with votes. At least one must be non-zero.")
    return votes, weight


def _warn_if_reordered(table: Any, votes: Votes, name: str) -> None:
    """Rows are matched by position. Say so if the ids show that the positions differ."""
    if not isinstance(table, pd.Series | pd.DataFrame):
        return
    index, items = table.index, pd.Index(votes.items)
    if items.equals(pd.RangeIndex(len(items))):  # positions, not ids
        return
    if index.dtype.kind != items.dtype.kind:
        index, items = index.map(str), items.map(str)
    if not index.equals(items) and index.isin(items).all() and items.isin(index).all():
        warnings.warn(
            f"The index of {name} holds the ids of votes.items in another order, but rows are matched by "
            f"position. Pass {name}.loc[votes.items], or build the votes with items={name}.index.",
            UserWarning,
            stacklevel=5,
        )


def encode_gold(votes: Votes, gold: Any) -> tuple[Votes, np.ndarray]:
    """Give the true answers, -1 where unknown, and votes whose classes include those of the gold."""
    codes = np.full((len(votes), 1 if votes.ndim == 1 else len(votes.classes)), -1)
    if gold is None:
        return votes, codes
    entries = np.asarray(gold, dtype=object)
    if entries.shape[:1] != (len(votes),):
        raise ValueError(
            f"gold must have one entry for each of the {len(votes)} items, None or NaN where the truth is "
            f"unknown, but has shape {entries.shape}. For a Series, pass gold.reindex(votes.items)."
        )
    _warn_if_reordered(gold, votes, "gold")
    if np.ma.isMaskedArray(gold):
        entries = np.where(np.ma.getmaskarray(gold), np.array(None), entries)
    known = pd.notna(entries)
    if not known.any():
        return votes, codes
    if votes.ndim == 2:
        codes[known] = _gold_tags(votes, entries, known, getattr(gold, "columns", None))
        return votes, codes
    if entries.ndim != 1:
        raise ValueError(f"gold must be a vector of classes, but has shape {entries.shape}.")
    if getattr(gold, "dtype", None) is not None and gold.dtype.kind == "U" and "nan" in entries:
        raise ValueError("gold holds the text 'nan'. Pass a list or object array with None where unknown.")
    try:
        classes = np.unique(as_classes([*votes.classes, *entries[known]]))
    except ValueError as error:
        raise ValueError(f"gold must hold classes of the same kind as the votes. {error}") from error
    codes[known, 0] = np.searchsorted(classes, as_classes(entries[known]))
    if -1 in set(classes) - set(votes.classes):
        warnings.warn(
            "gold holds -1, for which nobody voted. It is taken for a class: write NaN or None for unknown.",
            UserWarning,
            stacklevel=4,
        )
    if len(classes) > len(votes.classes):
        votes = with_classes(votes, classes)
    return votes, codes


def _gold_tags(votes: Votes, entries: np.ndarray, known: np.ndarray, columns: Any) -> np.ndarray:
    if entries.ndim == 1:
        sets = [[tags] if np.isscalar(tags) else tags for tags in entries[known]]
        try:
            rows, _, table = encode_labels(pd.Series(sets, dtype=object), classes=votes.classes)
        except ValueError as error:
            raise ValueError(f"gold must hold sets of the tags in votes.classes. {error}") from error
        return np.asarray(table)[rows]
    if columns is not None and set(columns) == set(votes.classes) and list(columns) != list(votes.classes):
        raise ValueError("The columns of gold must stand in the order of the tags: gold[votes.classes].")
    if entries.shape != votes.shape or not set(entries[known]) <= {0, 1}:
        raise ValueError(
            f"gold for multi-label votes must hold one set of tags an item, or be a 0/1 matrix of shape "
            f"{votes.shape} with the columns {listing(votes.classes)}. None and NaN are unknown."
        )
    return entries[known]


def require_two_classes(votes: Votes, gold: np.ndarray, weight: np.ndarray) -> None:
    """A classifier needs votes or gold for two classes, on items that count."""
    if votes.ndim == 2:
        return
    seen = np.zeros(len(votes.classes) + 1, dtype=bool)  # the last entry takes the unknown gold
    item, _, answer = votes.codes
    seen[answer[(weight > 0)[item]]] = seen[gold[weight > 0]] = True
    if seen[:-1].sum() < 2:
        raise ValueError(
            f"The votes name only one class, {listing(votes.classes[seen[:-1]])}. A classifier needs at "
            "least two classes among the items of non-zero weight."
        )
