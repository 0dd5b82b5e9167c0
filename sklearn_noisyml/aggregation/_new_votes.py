"""Match new votes and annotators to those of a fit."""

from typing import Any

import numpy as np
import pandas as pd

from .._core import VoteMatrix, make_vote_matrix
from .._result import Result
from .._target import as_votes
from ..votes import Votes
from ..votes._encode import listing, refuse_respelt


def _positions_among(known: np.ndarray, names: Any) -> np.ndarray:
    """The position of each name among the `known`, and one past their end for a new one."""
    position = {name: index for index, name in enumerate(known.tolist())}
    return np.array([position.get(name, len(known)) for name in names], dtype=np.intp)


def annotator_positions(known: np.ndarray, names: list[Any]) -> np.ndarray:
    """Likewise for annotators, of whom a new one must not be a known one under another type."""
    positions = _positions_among(known, names)
    new = [name for name, position in zip(names, positions, strict=True) if position == len(known)]
    refuse_respelt(pd.Index(new, tupleize_cols=False), pd.Index(known, tupleize_cols=False), "annotator")
    return positions


def votes_like(table: Any, fitted: Votes) -> Votes:
    """Read new votes on the scale of the `fitted` ones. It must be clear who gave them."""
    if isinstance(table, Votes):
        return as_votes(table)
    has_classes = fitted.scale == "ordinal" or fitted.ndim == 2
    votes = Votes(table, scale=fitted.scale, classes=fitted.classes if has_classes else None)
    names, known = votes.annotators.tolist(), fitted.annotators.tolist()
    is_numbered, was_numbered = (ids == list(range(len(ids))) for ids in (names, known))
    if is_numbered:
        is_doubtful = not hasattr(table, "columns") and not (was_numbered and len(names) >= len(known))
    else:
        is_doubtful = was_numbered and len(names) == len(known) and set(names).isdisjoint(known)
    if is_doubtful:
        raise ValueError(
            f"The columns {listing(names)} do not say who voted, for the model was fitted "
            f"on the annotators {listing(known)}. Pass a DataFrame whose columns are named as in "
            "annotators_."
        )
    return votes


def matrix_like(votes: Votes, result: Result) -> VoteMatrix:
    """New votes, numbered as in a fit. All new annotators count as one more."""
    assert result.votes is not None
    (item, annotator, answer), annotators = votes.codes, result.votes.annotators
    if (votes.ndim == 2) != result.is_tags:
        raise ValueError(
            f"The votes must be {'sets of tags' if result.is_tags else 'single classes'}, as in the fit."
        )
    column = _positions_among(result.classes, votes.classes.tolist())
    is_used = answer.any(axis=0) if result.is_tags else np.bincount(answer[:, 0], minlength=len(column)) > 0
    if (is_new := is_used & (column == len(result.classes))).any():
        raise ValueError(
            f"The votes hold {listing(votes.classes[is_new])}, which is not among the classes of the fit, "
            f"{listing(result.classes)}. Join the old and new votes with votes.append, and fit again."
        )
    if result.is_tags:
        answer, given = np.zeros((len(item), len(result.classes)), dtype=np.int8), answer
        answer[:, column[is_used]] = given[:, is_used]
    else:
        answer = column[answer]
    return make_vote_matrix(
        item,
        annotator_positions(annotators, votes.annotators.tolist())[annotator],
        answer,
        n_annotators=len(annotators) + 1,
        n_answers=2 if result.is_tags else len(result.classes),
        gold=np.full((len(votes), answer.shape[1]), -1, dtype=np.int8),
        weight=np.ones(len(votes)),
        is_ordinal=result.votes.scale == "ordinal",
    )
