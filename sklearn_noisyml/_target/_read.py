"""From a fit's arguments to its target."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import assert_all_finite, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from .._sklearn import _check_sample_weight, _num_samples
from ..votes import Votes
from ..votes._encode import positions_in
from ..votes._votes import with_classes, with_items
from ._gold import read_gold
from ._ids import item_ids, match_ids
from ._labels import ClassTarget, LabelTarget, TagTarget
from ._matrices import dense_labels, is_filled, label_matrix, majority_labels
from ._names import named_classes, tag_names
from ._numbers import NumberTarget, checked_numbers, given_numbers, read_floats, refuse_minus_one_as_unchecked
from ._sparse import tidy_csr


def read_labels(
    y: Any,
    *,
    X: Any = None,
    gold: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    classes: Any = (),
    keep_sparse: bool = False,
) -> LabelTarget:
    """Read a vector of classes or a 0/1 matrix of tags. Of `Votes`, each item's majority is taken.

    X gives the ids and the order of the rows. `classes` may name classes that no label has.
    """
    _require(y)
    X, y, gold, sample_weight, groups = match_ids(
        X=X, y=y, gold=gold, sample_weight=sample_weight, groups=groups
    )
    if isinstance(y, Votes) and y.scale == "interval":
        raise ValueError(
            "y holds numbers on an interval scale, not classes. Use Consensus or a regressor for them."
        )
    values = majority_labels(y) if isinstance(y, Votes) else y
    if keep_sparse and sparse.issparse(y) and y.ndim == 2 and y.shape[1] > 1:
        values = tidy_csr(y)
    else:
        values = dense_labels(values)
    is_tags = y.ndim == 2 if isinstance(y, Votes) else _is_tags(values)

    target: LabelTarget
    if is_tags:
        names = tag_names(y)
        names = np.arange(values.shape[1]) if names is None else names
        given = label_matrix(values, names=names)
        target = TagTarget(given=given, names=names, **_by_row(values, y, X, sample_weight, groups))
    else:
        names, given = _encode_classes(values, classes)
        target = ClassTarget(given=given, names=names, **_by_row(values, y, X, sample_weight, groups))
    return _with_gold(target, gold, "nominal")


def read_votes(
    y: Any,
    *,
    X: Any = None,
    gold: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    classes: Any = (),
) -> LabelTarget:
    """Read `Votes` on classes or tags, a table with a column per annotator, or one annotator's vector."""
    _require(y)
    if isinstance(y, pd.DataFrame) and y.shape[1] > 1:
        y = Votes(y)  # a table of votes is no plain y, and is matched by its ids
    leading = {"X": None, "votes": y} if X is None else {"X": X, "y": y}  # as the caller names them
    X, y, gold, sample_weight, groups = match_ids(
        **leading, gold=gold, sample_weight=sample_weight, groups=groups
    )
    votes = as_votes(y)
    if votes.scale == "interval":
        raise ValueError(
            "These votes are numbers on an interval scale, but classes are needed here. Consensus and "
            "MajorityVote take numbers, and any regressor trains on their mean. If the numbers are a few "
            "ordered classes, build the votes with scale='ordinal'."
        )
    if X is not None and len(votes) != _num_samples(X):
        raise ValueError(
            f"X and y have inconsistent numbers of samples: X has {_num_samples(X)} rows, and y has "
            f"{len(votes)} items. Build the votes with items= set to the ids of the rows of X."
        )
    if not isinstance(y, Votes):
        votes = with_items(votes, item_ids(len(votes), y, X))
    unvoted = named_classes(classes, votes.classes)
    if len(unvoted):
        votes = with_classes(votes, unvoted)

    by_row = _by_row(votes, votes, None, sample_weight, groups)
    if not by_row["weight"][votes.answered].any():
        raise ValueError("sample_weight is zero for every item with votes. At least one must be non-zero.")
    target_type = TagTarget if votes.ndim == 2 else ClassTarget
    return _with_gold(target_type(given=votes, names=votes.classes, **by_row), gold, votes.scale)


def read_numbers(
    y: Any, *, X: Any = None, gold: Any = None, sample_weight: Any = None, groups: Any = None
) -> NumberTarget:
    """Read one number for each item."""
    _require(y)
    if isinstance(y, Votes):
        raise ValueError("y holds votes. Pass one number per item, such as Consensus().fit(votes).labels_.")
    X, y, gold, sample_weight, groups = match_ids(
        X=X, y=y, gold=gold, sample_weight=sample_weight, groups=groups
    )
    given = given_numbers(y)
    by_row = _by_row(given, y, X, sample_weight, groups)
    return NumberTarget(given=given, gold=checked_numbers(gold, y, given), **by_row)


def read_ratings(votes: Votes, *, gold: Any = None) -> NumberTarget:
    """Read votes on an interval scale."""
    votes, gold = match_ids(votes=votes, gold=gold)
    truth = np.full(len(votes), np.nan) if gold is None else read_floats(gold, len(votes), "gold")
    refuse_minus_one_as_unchecked(truth, votes.classes)
    return NumberTarget(given=votes, gold=truth, items=votes.items, weight=np.ones(len(votes)))


def as_votes(y: Any) -> Votes:
    """Take a `Votes`, a wide table, or one annotator's vector."""
    votes = y if isinstance(y, Votes) else Votes(y)
    if not len(votes.codes.item):
        raise ValueError("There are no votes on these items. At least one item needs a label.")
    return votes


def check_vote_table(y: Any, *, may_be_annotators: bool) -> None:
    """Check the shape of a classifier's y, in which a table's columns could be annotators or tags."""
    if y is None or isinstance(y, Votes):
        return
    shape = y.shape if hasattr(y, "shape") else np.asarray(y, dtype=object).shape
    if shape[1:] == (1,):
        warnings.warn(
            "A column-vector y was passed when a 1d array was expected. It is read as one annotator.",
            DataConversionWarning,
            stacklevel=4,
        )
    elif len(shape) > 1 and not may_be_annotators:
        raise ValueError(
            f"y is a table of shape {shape}, whose columns could be annotators or tags. For one column "
            "per annotator, pass Votes(y). For tags, pass a Votes whose answers are sets."
        )


def read_weight(sample_weight: Any, n_items: int) -> np.ndarray:
    """One weight per item. It may be the caller's own array."""
    weight = _check_sample_weight(sample_weight, np.empty((n_items, 0)), dtype=np.float64)
    if (weight < 0).any():
        raise ValueError("Negative values in sample_weight: weights must not be negative.")
    return weight


def _require(y: Any) -> None:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")


def _by_row(values: Any, y: Any, X: Any, sample_weight: Any, groups: Any) -> dict[str, Any]:
    """The fields that all targets have. `values` are what was read of y."""
    n_items = values.shape[0]
    check_consistent_length(X, np.empty(n_items), groups)
    return {"items": item_ids(n_items, y, X), "weight": read_weight(sample_weight, n_items), "groups": groups}


def _is_tags(values: Any) -> bool:
    """A single column is a vector of classes, unless it looks like one tag that is unknown on some rows."""
    if values.ndim != 2:
        return False
    if values.shape[1] > 1:
        return True
    is_missing = pd.isna(values)
    return bool(is_missing.any()) and set(values[~is_missing].tolist()) <= {0, 1}


def _encode_classes(values: np.ndarray, more: Any) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes of a vector and of the names `more`, and each row's position among them, or -1."""
    values = column_or_1d(values, warn=True)
    if values.dtype.kind == "U" and "nan" in values:
        raise ValueError(
            "y holds the text 'nan', which is what NumPy makes of NaN among text. Pass a Series or an array "
            "of objects, with None where the label is unknown. In those, 'nan' is a class like any other."
        )
    is_known = is_filled(values)
    known = values[is_known]
    if len(values) and not len(known):
        raise ValueError("Input y contains NaN or None on every row, so there is nothing to learn from.")
    if not is_known.all():  # a None makes objects of the numbers beside it
        known = pd.Series(known).infer_objects().to_numpy()
    assert_all_finite(known, input_name="y")
    check_classification_targets(known)
    seen, seen_codes = np.unique(known, return_inverse=True)
    if len(seen) < 2:
        raise ValueError(f"y holds only one class, {seen.tolist()}; a classifier needs at least two.")
    unseen = named_classes(more, seen)
    classes = np.union1d(seen, unseen) if len(unseen) else seen
    codes = np.full(len(values), -1)
    codes[is_known] = np.searchsorted(classes, seen)[seen_codes]
    return classes, codes


def _with_gold(target: LabelTarget, gold: Any, scale: str) -> LabelTarget:
    """The target with its gold, and with any class that only the gold names."""
    if gold is None:
        return target
    names, answers = read_gold(gold, target.names, len(target), is_tags=target.is_tags, scale=scale)
    if (answers < 0).all():
        return target
    if len(names) == len(target.names):
        return replace(target, gold=answers)
    if isinstance(target.given, Votes):
        given: Any = with_classes(target.given, names)
    else:
        given = np.where(target.given < 0, -1, positions_in(names, target.names)[target.given])
    return replace(target, given=given, names=names, gold=answers)
