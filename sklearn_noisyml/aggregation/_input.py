"""From votes to the arrays that the crowd models work on, and from those to a model's attributes."""

import warnings
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._result import HoldsResult, Result
from .._targets import check_same_order, gold_entries, read_proba
from ..votes import Votes
from ..votes._encode import listing, positions_in
from ._ballots import Ballots, make_ballots, most_likely
from ._confusions import measure_confusions
from ._ratings import ordinal_moments

_MANY_CELLS = 50_000_000  # of all confusion matrices together: 400 MB
_SURE = 1e-3  # forests and neighbours give probabilities of exactly 0 and 1


def to_ballots(votes: Votes, gold: np.ndarray, weight: np.ndarray) -> Ballots:
    codes, n_answers = votes.codes, len(votes.classes) if votes.ndim == 1 else 2
    if len(votes.annotators) * n_answers**2 > _MANY_CELLS and len(codes.item) < 5 * n_answers:
        raise ValueError(
            f"The {len(codes.item):,} votes name {n_answers:,} different classes. Check that the label is "
            "not free text, or merge rare classes. For numbers, build the votes with scale='interval'."
        )
    return make_ballots(
        *codes,
        n_annotators=len(votes.annotators),
        n_answers=n_answers,
        gold=gold,
        weight=weight,
        is_ordinal=votes.scale == "ordinal",
    )


def ballots_of(result: Result) -> Ballots:
    """The ballots on which a crowd model was fitted."""
    assert result.votes is not None
    weight = result.counted.astype(float) if result.weight is None else result.weight
    return to_ballots(result.votes, result.gold, weight)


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
                f"related names {listing(unknown)}, which is not among the annotators {listing(annotators)}."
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
        return np.log(np.stack([1 - values, values], axis=-1) + _SURE)
    if not hasattr(proba, "columns"):
        _warn_if_sorted(values, named, votes)
    scores = np.full((len(votes), 1, len(classes)), np.log(_SURE))
    scores[:, 0, positions_in(classes, named)] = np.log(values + _SURE)
    return scores


def _warn_if_sorted(proba: np.ndarray, classes: np.ndarray, votes: Votes) -> None:
    """scikit-learn sorts the columns of its probabilities, which an ordinal scale's classes may not be."""
    item, _, answer = votes.codes
    as_read, if_sorted = (
        proba[item, positions_in(order, votes.classes)[answer[:, 0]]].mean()
        for order in (classes, np.sort(classes))
    )
    if if_sorted > as_read:
        warnings.warn(
            f"The columns of proba are taken for {listing(classes)}, but they fit the votes better in sorted "
            "order, which is scikit-learn's. Pass a DataFrame with the classes as its columns.",
            stacklevel=5,
        )


def remember_votes(model: Any, votes: Votes, ballots: Ballots, proba: np.ndarray, **facts: Any) -> None:
    """Keep on a fitted model what the reports need. `facts` are further fields of its result."""
    model.annotators_ = votes.annotators.copy()
    model._result = Result(
        items=votes.items,
        classes=votes.classes,
        is_tags=votes.ndim == 2,
        proba=proba,
        gold=ballots.gold,
        counted=ballots.weight > 0,
        weight=None if np.isin(ballots.weight, (0, 1)).all() else ballots.weight,
        votes=votes,
        **facts,
    )


def labels_and_proba(
    classes: np.ndarray, belief: np.ndarray, *, is_tags: bool
) -> tuple[np.ndarray, np.ndarray]:
    """A belief in the shapes that users know."""
    if is_tags:
        return most_likely(belief), belief[..., 1].copy()
    return classes[most_likely(belief[:, 0])], belief[:, 0]


class HoldsConsensus(HoldsResult):
    """A mixin with the attributes that all consensus models share."""

    labels_: np.ndarray
    label_proba_: np.ndarray
    classes_: np.ndarray
    annotators_: np.ndarray

    def _store_consensus(self, votes: Votes, ballots: Ballots, belief: np.ndarray, **facts: Any) -> None:
        self._forget()
        self.labels_, self.label_proba_ = labels_and_proba(votes.classes, belief, is_tags=votes.ndim == 2)
        self.classes_ = votes.classes.copy()
        remember_votes(self, votes, ballots, self.label_proba_, **facts)
        if votes.scale == "ordinal":
            self.label_std_ = ordinal_moments(votes.classes, self.label_proba_)[1]

    def _store_ratings(
        self, votes: Votes, gold: np.ndarray, estimate: np.ndarray, std: np.ndarray, **facts: Any
    ) -> None:
        self._forget()
        self.labels_, self.label_std_, self.annotators_ = estimate, std, votes.annotators.copy()
        self._result = Result(
            items=votes.items,
            classes=votes.classes,
            is_tags=False,
            proba=np.empty((len(votes), 0)),
            gold=np.where(np.isnan(gold), -1, 0)[:, None],
            counted=np.ones(len(votes), dtype=bool),
            votes=votes,
            estimate=estimate,
            std=std,
            **facts,
        )

    def _forget(self) -> None:
        """Drop what an earlier fit, perhaps on another scale, left behind."""
        for name in ("confusion_matrices_", "label_proba_", "label_std_", "classes_"):
            vars(self).pop(name, None)

    @property
    def _columns(self) -> np.ndarray:
        """Where each of `classes_` stands among the classes of the votes."""
        return positions_in(self._result.classes, np.asarray(self.classes_))

    @cached_property
    def confusion_matrices_(self) -> np.ndarray:
        """The chance of each vote (column) given the true class (row), worked out when first read."""
        result = getattr(self, "_result", None)
        if result is None or result.votes.scale == "interval":
            raise AttributeError(
                f"This {type(self).__name__} has no confusion_matrices_: fit it on classes or tags."
            )
        belief = result.belief
        if not result.is_posterior:
            belief = most_likely(belief)[..., None] == np.arange(belief.shape[-1])
        matrices = np.asarray(measure_confusions(ballots_of(result), belief.astype(float), result.checked))
        return matrices if result.is_tags else matrices[:, 0, self._columns[:, None], self._columns]
