"""What a fit found out about its training labels. Reports and suggestions read this, and nothing else."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ._stored import part
from .votes import Votes
from .votes._encode import positions_in


@part("result")
@dataclass(frozen=True, kw_only=True)
class Result:
    """The belief about each item's class or tags, beside what was given.

    Each item poses one *question* whose answers are the classes, or one yes-or-no question per tag.
    """

    items: np.ndarray  # the caller's ids
    classes: np.ndarray  # or the names of the tags
    is_tags: bool
    proba: np.ndarray  # (n_items, n_classes) or (n_items, n_tags)
    gold: np.ndarray  # (n_items, n_questions): the true answer, or -1
    counted: np.ndarray  # (n_items,): whether the item had any weight
    # Exactly one of these two is set.
    given: np.ndarray | None = None  # (n_items, n_questions): the one given answer, or -1
    votes: Votes | None = None

    is_posterior: bool = True  # if not, `proba` only mirrors the votes, as a majority's shares do
    has_features: bool = False  # whether `proba` rests on more than the votes
    chosen: np.ndarray | None = None  # (n_items,): the consensus, where that is not the likeliest class
    penalties: np.ndarray | None = None  # the SVM's, one per annotator
    weight: np.ndarray | None = None  # (n_items,), where `counted` does not say it all
    independent: np.ndarray | None = None  # the belief if the annotators' errors were independent
    suspicion: np.ndarray | None = None  # (n_items,): if there is gold, how unsure the labels were without it

    @property
    def belief(self) -> np.ndarray:
        """`proba` in the shape (n_items, n_questions, n_answers)."""
        return np.stack([1 - self.proba, self.proba], axis=-1) if self.is_tags else self.proba[:, None]

    @property
    def doubt(self) -> np.ndarray:
        """The chance that each entry of `given` is wrong; NaN where it is unknown."""
        assert self.given is not None
        if self.is_tags:
            doubt = np.abs(self.given - self.proba)
        else:
            doubt = 1 - np.take_along_axis(self.proba, self.given, axis=1)
        return np.where(self.given < 0, np.nan, doubt)

    @property
    def risk(self) -> np.ndarray:
        """What a check of each item could gain: the expected number of wrong ones among its best answers."""
        return (1 - self.belief.max(axis=-1)).sum(axis=1)

    def given_answers(self, rows: np.ndarray) -> np.ndarray:
        """The answers of these items, or of the majority of their votes; -1 where there is none."""
        if self.votes is None:
            assert self.given is not None
            return self.given[rows]
        votes = self.votes[rows]
        given = np.full((len(rows), self.gold.shape[1]), -1)
        if votes.answered.any():
            majority = np.asarray(votes[votes.answered])
            given[votes.answered] = (
                majority if self.is_tags else positions_in(votes.classes, majority)[:, None]
            )
        return given

    def rival(self, item: np.ndarray, question: np.ndarray, answer: np.ndarray) -> np.ndarray:
        """For each entry, the likeliest answer other than `answer`."""
        belief = self.belief.round(10)  # so that a tie goes to the first
        best = belief.argmax(axis=-1)
        np.put_along_axis(belief, best[..., None], -1, axis=-1)
        second = belief.argmax(axis=-1)[item, question]
        best = best[item, question]
        return np.where(best == answer, second, best)

    @property
    def checked(self) -> np.ndarray:
        """Where the model held an answer against other evidence, of shape (n_items, n_questions)."""
        if self.has_features or self.votes is None:
            return np.ones(self.gold.shape, dtype=bool)
        n_votes = np.bincount(self.votes.codes.item, minlength=len(self.votes))
        return (n_votes[:, None] > 1) | (self.gold >= 0)


@part("number result")
@dataclass(frozen=True, kw_only=True)
class NumberResult(Result):
    """The result for one number per item.

    The question is what became of the true number. `classes` names the answers, of which the first is that it
    was kept, and the last that it was replaced. `given` and `gold` are 0 where there is such a number.
    """

    numbers: np.ndarray  # as given, or NaN
    estimate: np.ndarray  # the corrected numbers, and so the checked one where there is gold
    std: np.ndarray  # the error of `estimate`
    suggested: np.ndarray  # the true number under the likeliest error

    @property
    def doubt(self) -> np.ndarray:
        is_checked = self.gold[:, 0] >= 0
        doubt = np.where(is_checked, self.estimate != self.numbers, self.proba[:, 1:].sum(axis=1).clip(0, 1))
        return np.where(np.isnan(self.numbers), np.nan, doubt)[:, None]

    @property
    def exact_chance(self) -> np.ndarray:
        """The chance that `estimate` is exactly true. A prediction never is."""
        error = 1 + self.proba[:, 1:].argmax(axis=1)
        if_changed = self.proba[np.arange(len(error)), error] * (error < len(self.classes) - 1)
        by_model = np.where(self.estimate == self.numbers, self.proba[:, 0], if_changed)
        return np.where(self.gold[:, 0] >= 0, 1, by_model)

    @property
    def risk(self) -> np.ndarray:
        return np.where(np.isnan(self.numbers), 0, 1 - self.exact_chance)  # a missing number cannot be wrong


@part("rating result")
@dataclass(frozen=True, kw_only=True)
class RatingResult(Result):
    """The result for votes on an interval scale, which are not right or wrong but more or less off.

    There are no classes, so `proba` has no columns, and `gold` is 0 where there is any.
    """

    estimate: np.ndarray  # (n_items,)
    std: np.ndarray  # (n_items,): the error of `estimate`
    bias: np.ndarray | None = None  # (n_annotators,); None for a plain mean, as is `error`
    error: np.ndarray | None = None  # (n_annotators,)

    @property
    def risk(self) -> np.ndarray:
        return self.std


class HoldsResult:
    """A mixin for the estimators that hold a belief about their training labels."""

    _result: Result


def result_of(model: Any) -> Result | None:
    """The result of a fitted estimator, if it is of a kind that has one."""
    return model._result if isinstance(model, HoldsResult) else None
