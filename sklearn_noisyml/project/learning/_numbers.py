"""One number per item."""

from collections.abc import Collection
from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import cross_val_score

from ..._core._numbers import NumberBelief
from ..._crossfit import Fitter, Folding
from ..._target import read_numbers
from ...meta._number_rounds import estimate_numbers, learn_from_checked_numbers
from .._progress import Progress
from ._data import NOTHING_TO_LEARN, TOO_FEW_FOR_BATCH, Answers, Arrays, Data
from ._findings import BatchScores, Findings

_N_ROWS = 3000  # on which the regressors compete
_N_FOLDS = 3
_BOOSTING_SIZE = 150_000_000  # rows times features, beyond which trees take too long
_SAVED = ("given", "proba", "mean", "std", "distance", "limits")


class NumberLearner:
    def __init__(self, data: Data, baseline: Arrays) -> None:
        self.data = data
        self.belief = NumberBelief(**{name: baseline[name] for name in _SAVED})
        self.regressor = _regressor(uses_trees=bool(baseline["uses_trees"]))

    @staticmethod
    def fit_baseline(data: Data, progress: Progress) -> Arrays:
        assert data.X is not None
        given = np.array(data.given, dtype=float)
        weight = data.weight() * ~np.isnan(given)
        folds = data.folds(weight, np.zeros(len(given)))
        if not folds:
            raise ValueError(
                "Too few rows have a number to learn from. It takes at least two groups of rows."
            )
        progress.step("Choosing a regressor")
        uses_trees = _trees_do_better(data.X, given, data.sample(weight, _N_ROWS))
        progress.step("Judging each number with models that did not see it")
        fitter = Fitter(_regressor(uses_trees=uses_trees), data.X, weight)
        belief = estimate_numbers(fitter, read_numbers(given), Folding(folds, 0, verbose=progress.bars))
        return {name: getattr(belief, name) for name in _SAVED} | {"uses_trees": np.array(uses_trees)}

    def learn(
        self, answers: Answers, dropped: Collection[int], rows: np.ndarray, hidden: Collection[int] = ()
    ) -> Findings:
        """What is believed of these `rows`, without the answers to the `hidden` ones."""
        data = self.data
        given = self.belief.given
        gold = checked_numbers(data, answers, hidden)
        # A number that only passed through a spreadsheet's 15 digits is the same number.
        gold = np.where(np.isclose(gold, given, rtol=1e-14, atol=0), given, gold)
        is_answered = ~np.isnan(gold)
        weight = data.weight(dropped) * (is_answered | ~np.isnan(given))
        belief = learn_from_checked_numbers(self.belief, gold, data.X, weight, warn=False)

        is_open = data.is_usable & ~is_answered
        is_open[list(dropped)] = False
        rival = belief.alternative()
        if_kept = np.where(np.isnan(given), np.nan, belief.proba[:, 0])
        is_changed = is_open & data.in_training & ~(if_kept >= 0.5)
        label = np.where(is_answered, gold, np.where(is_changed, rival, given))
        # Undoing a slip of unit or sign may give exactly the true number. A prediction never does.
        if_slip = belief.proba[:, 1:-1].max(axis=1)
        if_changed = np.where((if_slip >= belief.proba[:, -1]) & ~np.isnan(given), if_slip, 0.0)
        probability = np.where(is_open, np.where(is_changed, if_changed, if_kept), np.nan)
        doubt = np.where(is_answered, gold != given, np.where(is_open, 1 - if_kept, np.nan))
        doubt[np.isnan(given)] = np.nan
        number_or_none = label.astype(object)
        number_or_none[np.isnan(label)] = None
        return Findings(
            classes=np.empty(0),
            proba=np.empty((len(rows), 0)),
            label=number_or_none[rows],
            probability=np.where(is_answered, 1.0, probability)[rows],
            doubt=doubt[rows],
            rival=rival[rows].astype(object),
            margin=np.nan_to_num(2 * doubt - 1).clip(0)[rows],
            std=np.where(is_answered, 0.0, belief.error_of(label))[rows],
            urgency=np.nan_to_num(1 - probability)[rows],
            is_answered=is_answered[rows],
            is_proposed=(is_changed & ~np.isnan(given))[rows],
            is_open=is_open[rows],
        )

    def final_model(self, answers: Answers, dropped: Collection[int]) -> Any:
        assert self.data.X is not None
        numbers, weight = self._corrected(answers, dropped)
        if not weight.any():
            raise ValueError(NOTHING_TO_LEARN)
        return clone(self.regressor).fit(self.data.X[weight > 0], numbers[weight > 0])

    def score_batch(self, X_new: np.ndarray, answers: Answers, dropped: Collection[int]) -> BatchScores:
        X = self.data.X
        assert X is not None
        numbers, weight = self._corrected(answers, dropped)
        folds = self.data.folds(weight, np.zeros(len(X)))
        if not folds:
            raise ValueError(TOO_FEW_FOR_BATCH)
        known = np.empty(len(X))
        value = np.zeros(len(X_new))
        for train, test in folds:
            model = clone(self.regressor).fit(X[train], numbers[train])
            known[test] = model.predict(X[test])
            value += model.predict(X_new) / len(folds)
        std = np.full(len(X_new), np.sqrt(np.mean((known - numbers)[weight > 0] ** 2)))
        return BatchScores(np.empty(0), np.empty((len(X_new), 0)), np.empty((len(X), 0)), value, std, known)

    def _corrected(self, answers: Answers, dropped: Collection[int]) -> tuple[np.ndarray, np.ndarray]:
        """The corrected numbers, and a weight that is 0 where they are not to be learnt from."""
        findings = self.learn(answers, dropped, np.arange(len(self.data.votes)))
        weight = self.data.weight(dropped) * (findings.is_answered | self.data.votes.answered)
        return np.array(findings.label, dtype=float), weight


def checked_numbers(data: Data, answers: Answers, hidden: Collection[int] = ()) -> np.ndarray:
    """Each item's answer, or NaN if it has none or is `hidden`."""
    gold = np.full(len(data.votes), np.nan)
    gold[list(answers)] = list(answers.values())
    gold[list(hidden)] = np.nan
    return gold


def _regressor(*, uses_trees: bool) -> Any:
    if uses_trees:
        return HistGradientBoostingRegressor(max_leaf_nodes=16, max_features=0.3, random_state=0)
    return RidgeCV(np.logspace(-2, 4, 7))


def _trees_do_better(X: np.ndarray, numbers: np.ndarray, rows: np.ndarray) -> bool:
    """Whether boosted trees predict these rows' held-out numbers better than a ridge regression does.

    They compete on the numbers' ranks, which a gross error cannot dominate.
    """
    if X.size > _BOOSTING_SIZE or len(rows) < 2 * _N_FOLDS:
        return False

    def score(regressor: Any) -> float:
        ranks = rankdata(numbers[rows])
        return cross_val_score(
            regressor, X[rows], ranks, cv=_N_FOLDS, scoring="neg_mean_squared_error"
        ).mean()

    return score(_regressor(uses_trees=True)) > score(_regressor(uses_trees=False))
