"""From `Votes` to the matrix that the core works on."""

import numpy as np

from .._core import VoteMatrix, make_vote_matrix
from .._result import Result
from ..votes import Votes

_MANY_CELLS = 50_000_000  # of all confusion matrices together: 400 MB


def to_matrix(votes: Votes, gold: np.ndarray, weight: np.ndarray) -> VoteMatrix:
    codes, n_answers = votes.codes, len(votes.classes) if votes.ndim == 1 else 2
    if len(votes.annotators) * n_answers**2 > _MANY_CELLS and len(codes.item) < 5 * n_answers:
        raise ValueError(
            f"The {len(codes.item):,} votes name {n_answers:,} different classes. Check that the label is "
            "not free text, or merge rare classes. For numbers, build the votes with scale='interval'."
        )
    return make_vote_matrix(
        *codes,
        n_annotators=len(votes.annotators),
        n_answers=n_answers,
        gold=gold,
        weight=weight,
        is_ordinal=votes.scale == "ordinal",
    )


def matrix_of(result: Result) -> VoteMatrix:
    """The votes on which a crowd model was fitted."""
    assert result.votes is not None
    weight = result.counted.astype(float) if result.weight is None else result.weight
    return to_matrix(result.votes, result.gold, weight)
