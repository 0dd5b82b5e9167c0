"""From the core's beliefs to a model's fitted attributes."""

from functools import cached_property
from typing import Any

import numpy as np

from .._core import VoteMatrix, most_likely
from .._result import HoldsResult, RatingResult, Result
from ..votes import Votes
from ..votes._encode import positions_in
from ._confusions import confusions_of
from ._ratings import ordinal_moments


def remember_votes(model: Any, votes: Votes, matrix: VoteMatrix, proba: np.ndarray, **facts: Any) -> None:
    """Keep on a fitted model what the reports need. `facts` are further fields of its result."""
    model.annotators_ = votes.annotators.copy()
    model._result = Result(
        items=votes.items,
        classes=votes.classes,
        is_tags=votes.ndim == 2,
        proba=proba,
        gold=matrix.gold,
        counted=matrix.weight > 0,
        weight=None if np.isin(matrix.weight, (0, 1)).all() else matrix.weight,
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

    def _store_consensus(self, votes: Votes, matrix: VoteMatrix, belief: np.ndarray, **facts: Any) -> None:
        self._forget()
        self.labels_, self.label_proba_ = labels_and_proba(votes.classes, belief, is_tags=votes.ndim == 2)
        self.classes_ = votes.classes.copy()
        remember_votes(self, votes, matrix, self.label_proba_, **facts)
        if votes.scale == "ordinal":
            self.label_std_ = ordinal_moments(votes.classes, self.label_proba_)[1]

    def _store_ratings(
        self, votes: Votes, gold: np.ndarray, estimate: np.ndarray, std: np.ndarray, **facts: Any
    ) -> None:
        self._forget()
        self.labels_, self.label_std_, self.annotators_ = estimate, std, votes.annotators.copy()
        self._result = RatingResult(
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
        matrices = confusions_of(result)
        return matrices if result.is_tags else matrices[:, 0, self._columns[:, None], self._columns]
