"""The targets of classes and of tags.

Each item poses *questions*: one whose answers are the classes, or one yes-or-no question for each tag.
"""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..votes import Votes
from ..votes._encode import listing, positions_in
from ._base import Target
from ._kinds import Kind
from ._matrices import labelled_weight


@dataclass(frozen=True, kw_only=True)
class LabelTarget(Target):
    """A target whose labels are right or wrong: classes or tags."""

    names: np.ndarray  # the classes, with any that only the gold names, or what the caller calls the tags
    gold: np.ndarray | None = None  # in the form of `answers`; None if no label was checked

    @property
    @abstractmethod
    def kind(self) -> Kind:
        """The layout of `matrix`, and of the scores that belong to it."""

    @property
    @abstractmethod
    def classes(self) -> np.ndarray:
        """What a classifier's `classes_` holds: the classes, or the numbers of the tags' columns."""

    @property
    @abstractmethod
    def answers(self) -> np.ndarray:
        """The given answer, or the majority's, of shape (n_items, n_questions); -1 where there is none."""

    @property
    @abstractmethod
    def matrix(self) -> Any:
        """The answers as 0, 1 and NaN: a column for each tag or class, or a single one for two classes."""

    @abstractmethod
    def with_answers(self, answers: np.ndarray) -> Self:
        """The same items with other given answers."""

    @abstractmethod
    def full_proba(self, belief: np.ndarray) -> np.ndarray:
        """From a belief in the layout of `matrix` to one column for each of `names`."""

    @abstractmethod
    def likeliest(self, proba: np.ndarray) -> np.ndarray:
        """The likeliest labels, in the form of y."""

    @property
    def is_tags(self) -> bool:
        return self.kind == "multilabel"

    @property
    def has_gold(self) -> bool:
        return self.gold is not None

    @property
    def gold_answers(self) -> np.ndarray:
        """The true answers, which are -1 where unknown, and so everywhere if there is no gold."""
        if self.gold is not None:
            return self.gold
        if self.is_tags:
            return np.full((len(self), len(self.names)), -1, dtype=np.int8)
        return np.full((len(self), 1), -1)

    @cached_property
    def overwritten(self) -> Self:
        """The given labels, with the gold in their place where there is any."""
        if self.gold is None:
            return self
        return self.with_answers(np.where(self.gold >= 0, self.gold, self.answers))

    def without(self, is_dropped: np.ndarray) -> Self:
        """The given labels, less those that a mask in the layout of `matrix` marks."""
        n_questions = self.answers.shape[1]
        return self.with_answers(np.where(is_dropped[:, :n_questions], -1, self.answers))

    def usable_weight(self) -> np.ndarray:
        return labelled_weight(self.overwritten.given_rows(), self.weight)

    def given_rows(self) -> np.ndarray:
        return np.where(self.answers < 0, np.float32(np.nan), self.answers.astype(np.float32))


@dataclass(frozen=True, kw_only=True)
class ClassTarget(LabelTarget):
    """One class for each item. `given` holds its position among the classes, or -1."""

    @property
    def kind(self) -> Kind:
        return "binary" if len(self.names) == 2 else "multiclass"

    @property
    def classes(self) -> np.ndarray:
        return self.names

    @cached_property
    def answers(self) -> np.ndarray:
        if not isinstance(self.given, Votes):
            return self.given[:, None]
        is_answered = self.given.answered
        answers = np.full((len(self), 1), -1)
        answers[is_answered, 0] = positions_in(self.names, np.asarray(self.given[is_answered]))
        return answers

    @cached_property
    def matrix(self) -> np.ndarray:
        first_column = 1 if self.kind == "binary" else 0
        matrix = (self.answers == np.arange(first_column, len(self.names))).astype(np.float32)
        matrix[self.answers[:, 0] < 0] = np.nan
        return matrix

    def with_answers(self, answers: np.ndarray) -> Self:
        return replace(self, given=answers[:, 0])

    def full_proba(self, belief: np.ndarray) -> np.ndarray:
        return np.hstack([1 - belief, belief]) if self.kind == "binary" else belief

    def likeliest(self, proba: np.ndarray) -> np.ndarray:
        return self.names[proba.argmax(axis=1)]

    def usable_weight(self) -> np.ndarray:
        weight = super().usable_weight()
        left = np.unique(self.overwritten.answers[weight > 0])
        if len(left) == 1:
            raise ValueError(
                f"Only one class, {self.names[left].tolist()}, is left once any gold has replaced the given "
                "labels and any rows with a sample_weight of zero are dropped. Add labelled rows of another "
                "class."
            )
        return weight

    def require_two_voted_classes(self) -> None:
        """A classifier needs votes or gold for two classes, on items that count."""
        item, _, answer = self.votes.codes
        counts = self.weight > 0
        is_seen = np.zeros(len(self.names) + 1, dtype=bool)  # the last entry takes the unknown gold
        is_seen[answer[counts[item]]] = True
        is_seen[self.gold_answers[counts]] = True
        seen = self.names[is_seen[:-1]]
        if len(seen) < 2:
            raise ValueError(
                f"The votes name only one class, {listing(seen)}. A classifier needs at least two classes "
                "among the items of non-zero weight."
            )

    def for_splitter(self) -> np.ndarray:
        return self.names[self.overwritten.answers[:, 0].clip(0)]


@dataclass(frozen=True, kw_only=True)
class TagTarget(LabelTarget):
    """Any number of tags for each item. `given` is a float32 matrix of 0, 1 and NaN, or a CSR array."""

    @property
    def kind(self) -> Kind:
        return "multilabel"

    @property
    def classes(self) -> np.ndarray:
        return np.arange(len(self.names))

    @cached_property
    def answers(self) -> np.ndarray:
        return np.nan_to_num(self.matrix, nan=-1).astype(np.int8)

    @cached_property
    def matrix(self) -> Any:
        if not isinstance(self.given, Votes):
            return self.given
        is_answered = self.given.answered
        matrix = np.full(self.given.shape, np.nan, dtype=np.float32)
        matrix[is_answered] = np.asarray(self.given[is_answered])
        return matrix

    def with_answers(self, answers: np.ndarray) -> Self:
        return replace(self, given=np.where(answers < 0, np.float32(np.nan), answers.astype(np.float32)))

    def given_rows(self) -> Any:
        return self.matrix  # which may be sparse

    def full_proba(self, belief: np.ndarray) -> np.ndarray:
        return belief

    def likeliest(self, proba: np.ndarray) -> np.ndarray:
        return (proba > 0.5).astype(int)

    def for_splitter(self) -> np.ndarray:
        return np.nan_to_num(self.overwritten.matrix)


def target_of_matrix(matrix: np.ndarray, kind: Kind, classes: np.ndarray) -> LabelTarget:
    """The target whose `matrix` this is."""
    items = np.arange(len(matrix))
    weight = np.ones(len(matrix))
    if kind == "multilabel":
        return TagTarget(given=matrix, names=classes, items=items, weight=weight)
    codes = (matrix == 1).argmax(axis=1) if kind == "multiclass" else (matrix[:, 0] == 1).astype(int)
    codes[np.isnan(matrix[:, 0])] = -1
    return ClassTarget(given=codes, names=classes, items=items, weight=weight)
