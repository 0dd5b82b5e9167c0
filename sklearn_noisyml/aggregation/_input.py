"""Check what comes with the votes: groups of annotators, true numbers, and a model's probabilities."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._crossfit import logit_of
from .._target import by_answer, check_same_order, gold_entries, read_proba
from ..votes import Votes
from ..votes._encode import listing, positions_in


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


def read_rating_gold(gold: Any, votes: Votes) -> np.ndarray:
    """The true numbers, NaN where unknown."""
    values = np.full(len(votes), np.nan)
    if gold is not None:
        entries, known = gold_entries(gold, len(votes))
        check_same_order(gold=gold, votes=votes)
        try:
            values[known.reshape(len(votes))] = entries[known]
        except (TypeError, ValueError) as error:
            raise ValueError(f"gold for an interval scale must hold one number per item: {error}") from error
        if np.isinf(values).any():
            raise ValueError("gold holds an infinite number. Write NaN or None where the truth is unknown.")
    return values


def read_scores(proba: ArrayLike, votes: Votes, classes: np.ndarray) -> np.ndarray:
    """Logits in the shape of a belief. `proba` may leave out the `classes` that only the gold names."""
    is_tags, shape = votes.ndim == 2, np.shape(proba) if len(classes) > len(votes.classes) else ()
    named = classes if shape[1:] == classes.shape else votes.classes
    values = read_proba(proba, named, len(votes), is_tags=is_tags)
    check_same_order(proba=proba, votes=votes)
    if is_tags:
        return by_answer(logit_of(values, exclusive=False), "multilabel")
    if not hasattr(proba, "columns"):
        _warn_if_sorted(values, named, votes)
    widened = np.zeros((len(votes), 1, len(classes)))
    widened[:, 0, positions_in(classes, named)] = values
    return logit_of(widened, exclusive=True)


def _warn_if_sorted(proba: np.ndarray, classes: np.ndarray, votes: Votes) -> None:
    """scikit-learn sorts the columns of its probabilities, which an ordinal scale's classes may not be."""
    item, _, answer = votes.codes
    as_read, if_sorted = (
        proba[item, positions_in(order, votes.classes)[answer[:, 0]]].mean()
        for order in (classes, np.sort(classes))
    )
    if if_sorted > as_read:
        warnings.warn(
            f"The columns of proba are read in the order {listing(classes)}, but they fit the votes better "
            "in sorted order, which is how scikit-learn returns them. Pass a DataFrame whose columns are "
            "named after the classes.",
            stacklevel=5,
        )
