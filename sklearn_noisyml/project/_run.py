"""A task together with what the slow fit has found. No answer has a part in it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..votes import Votes
from ..votes._votes import Codes, from_codes
from ._task import Task
from .learning import Data, Learner


@dataclass(frozen=True, kw_only=True, eq=False)
class Groundwork:
    """The work that a later run can skip, if its `fingerprint` is the same."""

    fingerprint: str  # of all that went into it
    X: np.ndarray | None  # (n_items, n_features); None for votes alone
    usable: np.ndarray  # (n_items,): False where a picture cannot be read
    groups: np.ndarray | None  # (n_items,): rows with the same number are held out together
    blocks: dict[str, slice]  # by column, where its vectors stand in X
    duplicates: pd.DataFrame  # with rows in the column "item"
    baseline: dict[str, np.ndarray]  # the held-out scores and the model of the noise
    outlier_score: np.ndarray | None = None  # (n_items,)
    notes: tuple[str, ...] = ()  # to be repeated whenever the work is skipped


@dataclass(frozen=True, kw_only=True, eq=False)
class Run(Task):
    fit: Groundwork
    random_order: np.ndarray  # all rows, in the order in which random checks are drawn

    @cached_property
    def data(self) -> Data:
        return data_of(self, self.fit.X, self.fit.usable, self.fit.groups)

    @cached_property
    def learner(self) -> Learner:
        return Learner(self.data, self.fit.baseline)

    @property
    def X(self) -> np.ndarray | None:
        return self.fit.X

    @property
    def usable(self) -> np.ndarray:
        return self.fit.usable

    @property
    def groups(self) -> np.ndarray | None:
        return self.fit.groups

    @property
    def blocks(self) -> dict[str, slice]:
        return self.fit.blocks

    @property
    def duplicates(self) -> pd.DataFrame:
        return self.fit.duplicates

    @property
    def outlier_score(self) -> np.ndarray | None:
        return self.fit.outlier_score


def data_of(task: Task, X: np.ndarray | None, usable: np.ndarray, groups: np.ndarray | None) -> Data:
    """What the statistics are given."""
    context = task.context
    return Data(
        votes=task.items.votes,
        is_votes=task.is_votes,
        X=X,
        usable=usable,
        groups=groups,
        sources=[np.asarray(source, dtype=object) for source in context.sources.values()],
        opinions=[] if context.opinions is None else _one_by_one(context.opinions),
        is_training=context.is_train,
    )


def _one_by_one(votes: Votes) -> list[Votes]:
    """Each annotator's votes."""
    item, annotator, answer = votes.codes
    shared: dict[str, Any] = {
        "items": votes.items,
        "classes": votes.classes,
        "scale": votes.scale,
        "is_tags": votes.ndim == 2,
    }
    parts = []
    for code in range(len(votes.annotators)):
        is_own = annotator == code
        codes = Codes(item[is_own], annotator[is_own] - code, answer[is_own])
        parts.append(from_codes(codes, annotators=votes.annotators[[code]], **shared))
    return parts
