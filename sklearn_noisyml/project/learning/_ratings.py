"""Votes that are numbers. Their consensus is quick enough to be fitted again after every answer."""

from collections.abc import Collection

import numpy as np

from ...aggregation import Consensus
from .._progress import Progress
from ._data import Answers, Arrays, Data
from ._findings import Findings
from ._numbers import checked_numbers


class RatingLearner:
    def __init__(self, data: Data, baseline: Arrays) -> None:
        self.data = data

    @staticmethod
    def fit_baseline(data: Data, progress: Progress) -> Arrays:
        return {}

    def learn(
        self, answers: Answers, dropped: Collection[int], rows: np.ndarray, hidden: Collection[int] = ()
    ) -> Findings:
        """What is believed of these `rows`, without the answers to the `hidden` ones."""
        gold = checked_numbers(self.data, answers, hidden)
        model = Consensus().fit(self.data.votes, gold=np.where(self.data.weight(dropped) > 0, gold, np.nan))
        gold = gold[rows]
        given = self.data.given[rows]
        estimate = model.labels_[rows]
        is_answered = ~np.isnan(gold)
        is_open = self.data.is_usable[rows] & ~is_answered & ~np.isin(rows, list(dropped))
        is_corrected = is_open & self.data.in_training[rows]
        label = np.where(is_answered, gold, np.where(is_corrected, estimate, given))
        std = np.where(is_answered, 0.0, model.label_std_[rows])
        unknown = np.full(len(rows), np.nan)
        return Findings(
            classes=np.empty(0),
            proba=np.empty((len(rows), 0)),
            label=label,
            probability=np.where(is_answered, 1.0, np.nan),
            doubt=unknown,
            rival=estimate.astype(object),
            margin=unknown,
            std=std,
            urgency=std,
            is_answered=is_answered,
            is_proposed=is_corrected & self.data.votes.answered[rows] & (label != given),
            is_open=is_open,
        )

    def consensus(self, answers: Answers) -> Consensus:
        return Consensus().fit(self.data.votes, gold=checked_numbers(self.data, answers))
