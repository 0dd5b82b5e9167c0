"""What is known of the items before anyone has checked them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ..._crossfit import Folds, make_folds
from ...votes import Votes

Answers = Mapping[int, Any]  # the reviewer's labels, by row
Arrays = dict[str, np.ndarray]

NOTHING_TO_LEARN = (
    "No row is left to train the model on: each is dropped, lacks a label, or is outside the training split."
)
TOO_FEW_FOR_BATCH = (
    "A new batch cannot be judged, as fewer than two rows, or groups of rows, have a label to learn from."
)
_N_FOLDS = 5


@dataclass(frozen=True, kw_only=True)
class Data:
    """The items' labels or votes, and what their other columns add. Every array has an entry per item."""

    votes: Votes  # one label per item is the case of one annotator
    is_votes: bool = False  # on an interval scale, this tells ratings from one number per item
    X: np.ndarray | None = None
    usable: np.ndarray | None = None  # False where a picture could not be read
    groups: np.ndarray | None = None  # rows with the same number are held out together
    sources: Sequence[np.ndarray] = ()  # columns that say who or what made each label
    opinions: Sequence[Votes] = ()  # further labellings
    is_training: np.ndarray | None = None  # False outside the training split

    @cached_property
    def given(self) -> np.ndarray:
        """Each item's label, or what most of its votes say. None if it has no vote, or if the votes tie."""
        answered = self.votes.answered
        labels = np.asarray(self.votes[answered]) if answered.any() else np.empty((0, *self.votes.shape[1:]))
        given = np.full(len(self.votes), None, dtype=object)
        given[answered] = as_sets(self.votes.classes, labels) if self.is_tags else labels
        if not self.is_tags and self.votes.scale == "nominal":
            given[_is_tied(self.votes)] = None
        return given

    @property
    def is_tags(self) -> bool:
        return self.votes.ndim == 2

    @property
    def is_usable(self) -> np.ndarray:
        return np.ones(len(self.votes), dtype=bool) if self.usable is None else self.usable

    @property
    def in_training(self) -> np.ndarray:
        return np.ones(len(self.votes), dtype=bool) if self.is_training is None else self.is_training

    def weight(self, dropped: Collection[int] = ()) -> np.ndarray:
        """1 for the rows that are learnt from, and 0 for the others.

        Neither the labels nor the answers outside the training split teach anything. Otherwise they would
        reach the final model through the corrections, and flatter its score on them.
        """
        weight = (self.is_usable & self.in_training).astype(float)
        weight[list(dropped)] = 0
        return weight

    def sample(self, weight: np.ndarray, n: int) -> np.ndarray:
        """At most `n` random rows that have `weight`, no two of which are of one group."""
        rows = np.random.default_rng(0).permutation(np.flatnonzero(weight))
        if self.groups is not None:
            rows = rows[np.sort(np.unique(self.groups[rows], return_index=True)[1])]
        return rows[:n]

    def folds(self, weight: np.ndarray, strata: np.ndarray) -> Folds:
        """Folds that keep each group whole and mix the `strata`. Empty if too few rows have `weight`."""
        groups = np.arange(len(weight)) if self.groups is None else self.groups
        n_folds = min(_N_FOLDS, len(np.unique(groups[weight > 0])))
        if n_folds < 2:
            return []
        shuffled = np.random.default_rng(0).permutation(len(weight))
        order = np.lexsort([shuffled, strata])
        # The rows that are only judged must not crowd those that are learnt from into one fold.
        is_learnt = np.isin(groups, groups[weight > 0])
        learnt = np.flatnonzero(is_learnt)
        order = np.searchsorted(learnt, order[is_learnt[order]])
        settings = {} if self.groups is None else {"groups": groups[learnt]}
        folds = make_folds(n_folds, None, None, weight[learnt], order, **settings)
        others = np.array_split(shuffled[~is_learnt[shuffled]], n_folds)
        return [
            (learnt[train], np.concatenate([learnt[test], more]))
            for (train, test), more in zip(folds, others, strict=True)
        ]


def as_sets(tags: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Each row of a 0/1 matrix as a frozenset of its tags."""
    sets = np.empty(len(matrix), dtype=object)
    names = tags.tolist()
    has_tag = sparse.csr_array(matrix.astype(bool))
    columns = has_tag.indices.tolist()
    ends = has_tag.indptr.tolist()
    for row in range(len(sets)):
        sets[row] = frozenset(names[column] for column in columns[ends[row] : ends[row + 1]])
    return sets


def _is_tied(votes: Votes) -> np.ndarray:
    """The items on which two classes share the first place."""
    item, _, answer = votes.codes
    n_classes = len(votes.classes)
    pairs, counts = np.unique(item.astype(np.int64) * n_classes + answer[:, 0], return_counts=True)
    item = pairs // n_classes
    most = np.zeros(len(votes), dtype=int)
    np.maximum.at(most, item, counts)
    return np.bincount(item[counts == most[item]], minlength=len(votes)) > 1
