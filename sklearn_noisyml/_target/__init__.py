"""Read y, gold and weights, once for all estimators."""

from ._checked import Labels, read_labels
from ._crowd import as_votes, encode_gold, require_two_classes, votes_for_rows
from ._gold import gold_entries, read_gold
from ._ids import check_same_order, item_ids
from ._labels import (
    Kind,
    Target,
    by_answer,
    by_column,
    decisions,
    dense_labels,
    known_accuracy,
    label_matrix,
    labelled_weight,
    probabilities,
    read_target,
    stratified_order,
)
from ._numbers import Numbers, read_numbers
from ._proba import read_proba, warn_if_memorised, warn_if_misordered
from ._sparse import count_unknown, tidy_csr
from ._weights import read_weight

__all__ = [
    "Kind",
    "Labels",
    "Numbers",
    "Target",
    "as_votes",
    "by_answer",
    "by_column",
    "check_same_order",
    "count_unknown",
    "decisions",
    "dense_labels",
    "encode_gold",
    "gold_entries",
    "item_ids",
    "known_accuracy",
    "label_matrix",
    "labelled_weight",
    "probabilities",
    "read_gold",
    "read_labels",
    "read_numbers",
    "read_proba",
    "read_target",
    "read_weight",
    "require_two_classes",
    "stratified_order",
    "tidy_csr",
    "votes_for_rows",
    "warn_if_memorised",
    "warn_if_misordered",
]
