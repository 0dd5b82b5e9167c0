"""Votes as the target of a fit, with their gold and weights."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import DataConversionWarning

from .._rows import as_counts
from .._sklearn import _num_samples
from ..votes import Votes
from ..votes._encode import listing
from ..votes._votes import with_classes, with_items
from ._gold import read_gold
from ._ids import check_same_order, has_ids, item_ids
from ._weights import read_weight


def as_votes(y: Any) -> Votes:
    """Take a `Votes`, a wide table, or one annotator's vector."""
    votes = y if isinstance(y, Votes) else Votes(y)
    if not len(votes.codes.item):
        raise ValueError("There are no votes on these items. At least one item needs a label.")
    return votes


def votes_for_rows(X: Any, y: Any, sample_weight: Any, *, allow_table: bool) -> tuple[Votes, np.ndarray]:
    """Check the `y` and `sample_weight` of a classifier against its X."""
    if y is None:
        raise ValueError("This classifier requires y to be passed, but the target y is None.")
    if not isinstance(y, Votes):
        shape = y.shape if hasattr(y, "shape") else np.asarray(y, dtype=object).shape
        if shape[1:] == (1,):
            warnings.warn(
                "A column-vector y was passed when a 1d array was expected. It is read as one annotator.",
                DataConversionWarning,
                stacklevel=4,
            )
        elif len(shape) > 1 and not allow_table:
            raise ValueError(
                f"y is a table of shape {shape}, whose columns could be annotators or tags. For one column "
                "per annotator, pass Votes(y). For tags, pass a Votes whose answers are sets."
            )
    votes, n_rows = as_votes(y), _num_samples(X)
    if len(votes) != n_rows:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: X has {n_rows} rows, and y has {len(votes)} "
            "items. Build the votes with items= set to the ids of the rows of X."
        )
    if not has_ids(y):
        votes = with_items(votes, item_ids(n_rows, X))
    check_same_order(X=X, y=y, sample_weight=sample_weight)
    weight = read_weight(sample_weight, n_rows)
    if not weight[votes.answered].any():
        raise ValueError("sample_weight is zero for every item with votes. At least one must be non-zero.")
    return votes, as_counts(weight)


def encode_gold(votes: Votes, gold: Any) -> tuple[Votes, np.ndarray]:
    """Give the true answers, -1 where unknown, and votes whose classes include those of the gold."""
    if votes.scale == "interval":
        raise ValueError(
            "These votes are numbers on an interval scale, but classes are needed here. Consensus and "
            "MajorityVote take numbers, and any regressor trains on their mean. If the numbers are a few "
            "ordered classes, build the votes with scale='ordinal'."
        )
    classes, codes = read_gold(gold, votes.classes, len(votes), is_tags=votes.ndim == 2, scale=votes.scale)
    check_same_order(gold=gold, votes=votes)
    return with_classes(votes, classes) if len(classes) > len(votes.classes) else votes, codes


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
