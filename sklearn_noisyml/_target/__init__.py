"""Read y, votes, gold and weights, once for all estimators and metrics.

A fit calls one of the ``read_`` functions, which matches the arguments by their ids and gives a target of
classes, tags or numbers.
"""

from ._base import Target
from ._gold import gold_entries, gold_labels, read_gold
from ._ids import item_ids, match_fit_params, match_ids, with_ids_of
from ._kinds import Kind, by_answer, by_column, decisions, probabilities
from ._labels import ClassTarget, LabelTarget, TagTarget, target_of_matrix
from ._matrices import dense_labels, is_filled, label_matrix, labelled_weight, stratified_order
from ._names import are_names, match_tags, name_positions, named_classes, order_by_name, tag_names
from ._numbers import NumberTarget, refuse_minus_one_as_unchecked
from ._proba import read_proba, read_proba_table, warn_if_memorised
from ._read import (
    as_votes,
    check_vote_table,
    read_labels,
    read_numbers,
    read_ratings,
    read_votes,
    read_weight,
)
from ._score import known_accuracy
from ._sparse import count_unknown, tidy_csr

__all__ = [
    "ClassTarget",
    "Kind",
    "LabelTarget",
    "NumberTarget",
    "TagTarget",
    "Target",
    "are_names",
    "as_votes",
    "by_answer",
    "by_column",
    "check_vote_table",
    "count_unknown",
    "decisions",
    "dense_labels",
    "gold_entries",
    "gold_labels",
    "is_filled",
    "item_ids",
    "known_accuracy",
    "label_matrix",
    "labelled_weight",
    "match_fit_params",
    "match_ids",
    "match_tags",
    "name_positions",
    "named_classes",
    "order_by_name",
    "probabilities",
    "read_gold",
    "read_labels",
    "read_numbers",
    "read_proba",
    "read_proba_table",
    "read_ratings",
    "read_votes",
    "read_weight",
    "refuse_minus_one_as_unchecked",
    "stratified_order",
    "tag_names",
    "target_of_matrix",
    "tidy_csr",
    "warn_if_memorised",
    "with_ids_of",
]
