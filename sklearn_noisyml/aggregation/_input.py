"""Check what comes with the votes: groups of annotators, and a model's probabilities."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._crossfit import logit_of
from .._target import LabelTarget, by_answer, read_proba
from ..votes._encode import listing


def read_related(related: Iterable[Any] | None, annotators: np.ndarray) -> list[np.ndarray]:
    """The positions of each group of annotators."""
    names, groups = pd.Index(annotators, tupleize_cols=False), []
    for group in [] if related is None else related:
        if isinstance(group, str) or not isinstance(group, Iterable):
            raise ValueError(
                f"related must be a list of groups, such as [['model-a', 'model-b']], but holds {group!r}."
            )
        members = list(dict.fromkeys(group))
        if unknown := [name for name in members if name not in names]:
            raise ValueError(
                f"related names {listing(unknown)}, which is not among the annotators {listing(annotators)}. "
                "Spell the names as in votes.annotators."
            )
        groups.append(np.array([names.get_loc(name) for name in members], dtype=np.intp))
    if groups and (twice := np.bincount(np.concatenate(groups), minlength=len(names)) > 1).any():
        raise ValueError(f"related names {listing(annotators[twice])} in two groups. Merge those groups.")
    return [group for group in groups if len(group) > 1]


def read_scores(proba: ArrayLike, target: LabelTarget) -> np.ndarray:
    """Logits in the shape of a belief."""
    values = read_proba(proba, target)
    if target.is_tags:
        return by_answer(logit_of(values, exclusive=False), "multilabel")
    return logit_of(values[:, None].astype(np.float64), exclusive=True)
