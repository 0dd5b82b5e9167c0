"""Read y, gold and weights, once for all estimators."""

from ._crowd import as_votes, encode_gold, require_two_classes, votes_for_rows
from ._labels import (
    Kind,
    Target,
    decisions,
    dense_labels,
    known_accuracy,
    label_matrix,
    probabilities,
    read_target,
    stratified_order,
)

__all__ = [
    "Kind",
    "Target",
    "as_votes",
    "decisions",
    "dense_labels",
    "encode_gold",
    "known_accuracy",
    "label_matrix",
    "probabilities",
    "read_target",
    "require_two_classes",
    "stratified_order",
    "votes_for_rows",
]
