"""From votes to the arrays that the crowd models work on, and from those to a model's attributes."""

from typing import Any

import numpy as np

from .._result import Result
from ..votes import Votes
from ._em import Ballots, make_ballots, most_likely


def to_ballots(votes: Votes, gold: np.ndarray, weight: np.ndarray) -> Ballots:
    return make_ballots(
        *votes.codes,
        n_annotators=len(votes.annotators),
        n_answers=len(votes.classes) if votes.ndim == 1 else 2,
        gold=gold,
        weight=weight,
    )


def remember_votes(model: Any, votes: Votes, ballots: Ballots, proba: np.ndarray, **facts: Any) -> None:
    """Keep on a fitted model what the reports need. `facts` are further fields of its result."""
    model.classes_, model.annotators_ = votes.classes.copy(), votes.annotators.copy()
    model._result = Result(
        items=votes.items,
        classes=votes.classes,
        is_tags=votes.ndim == 2,
        proba=proba,
        gold=ballots.gold,
        counted=ballots.weight > 0,
        votes=votes,
        **facts,
    )


def store_consensus(model: Any, votes: Votes, belief: np.ndarray, confusion: np.ndarray) -> None:
    """Set the attributes that all consensus models share, in the shapes that users know."""
    if votes.ndim == 1:
        model.labels_ = votes.classes[most_likely(belief[:, 0])]
        model.label_proba_, model.confusion_matrices_ = belief[:, 0], confusion[:, 0]
    else:
        model.labels_ = most_likely(belief)
        model.label_proba_, model.confusion_matrices_ = belief[..., 1].copy(), confusion
