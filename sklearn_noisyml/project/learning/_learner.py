"""The slow fit, and the quick step from its result and the answers to what is believed of each item."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...aggregation import Consensus
from .._progress import SILENT, Progress
from ._classes import ClassLearner
from ._data import Answers, Arrays, Data
from ._findings import BatchScores, Findings
from ._numbers import NumberLearner
from ._ratings import RatingLearner

MIN_ROWS = 10  # with a label, from which the features are worth learning from
_VERSION = 1  # of the baseline's arrays. Raise it when their meaning changes.
_N_FOLDS = 4  # of the answers, of which each is judged by what the other folds teach


def fit_baseline(data: Data, progress: Progress = SILENT) -> Arrays:
    """All that can be learnt without an answer, as plain arrays."""
    return _learner_type(data).fit_baseline(data, progress) | {"version": np.array(_VERSION)}


def _learner_type(data: Data) -> type[ClassLearner | NumberLearner | RatingLearner]:
    if data.votes.scale != "interval":
        return ClassLearner
    return RatingLearner if data.is_votes else NumberLearner


class Learner:
    """Adds a reviewer's answers to a baseline. It remembers none of them, so threads may share it.

    `answers` holds labels by row, and `dropped` the rows that the reviewer has thrown out.
    """

    def __init__(self, data: Data, baseline: Mapping[str, np.ndarray]) -> None:
        if baseline.get("version") != _VERSION:
            raise ValueError("The saved scores come from another release of sklearn-noisyml. Fit again.")
        self.data = data
        self._of_kind = _learner_type(data)(data, dict(baseline))

    @property
    def held_out_proba(self) -> np.ndarray | None:
        """The probability of each of the votes' classes by the features alone. None if there are none."""
        return self._of_kind.held_out_proba({}) if isinstance(self._of_kind, ClassLearner) else None

    def learn(self, answers: Answers, dropped: Collection[int] = ()) -> Findings:
        """What is believed of every item."""
        findings = self._of_kind.learn(answers, dropped, np.arange(len(self.data.votes)))
        if isinstance(self._of_kind, ClassLearner):
            return replace(findings, likeness=self._of_kind.likeness)
        return findings

    def held_out(
        self, answers: Answers, rows: Sequence[int] | np.ndarray, dropped: Collection[int] = ()
    ) -> Findings:
        """What would be believed of each of these `rows` if it had not been answered."""
        rows = np.asarray(rows, dtype=int)
        if len(rows) == 0:
            return self._of_kind.learn({}, dropped, rows)
        fold = rows % _N_FOLDS
        pieces = []
        for number in np.unique(fold):
            hidden = rows[fold == number]
            pieces.append(self._of_kind.learn(answers, dropped, hidden, hidden=set(hidden.tolist())))
        return Findings.join(pieces, np.argsort(np.argsort(fold, kind="stable")))

    def final_model(self, answers: Answers, dropped: Collection[int] = ()) -> Any:
        """An estimator trained on the corrected labels of the training rows. None without features."""
        if self.data.X is None or isinstance(self._of_kind, RatingLearner):
            return None
        return self._of_kind.final_model(answers, dropped)

    def score_batch(self, X_new: np.ndarray, answers: Answers, dropped: Collection[int] = ()) -> BatchScores:
        """What the features say of new items, by models of the corrected labels."""
        if self.data.X is None or isinstance(self._of_kind, RatingLearner):
            raise ValueError("A new batch is judged by its features, but this project has learnt from none.")
        return self._of_kind.score_batch(X_new, answers, dropped)

    def consensus(self, answers: Answers) -> Consensus:
        """A fitted model of the votes, for the reports on the annotators."""
        if isinstance(self._of_kind, NumberLearner):
            raise ValueError("One number per item has no consensus.")
        # Its warnings give advice on the argument `gold`, which the user has never seen.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return self._of_kind.consensus(answers)
