"""Fit a run's model to the answers so far, and keep what it found as plain arrays."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._core._numbers import slips
from ..aggregation import Consensus
from ..inspection import annotator_report, consensus_report
from ..inspection._share_wrong import doubts_and_margins
from ..labeling import suggest_checks
from ..meta import CrowdClassifier, DenoisedClassifierCV, DenoisedRegressorCV
from ..meta._final_model import final_result
from ._answers import DROP, WITHOUT_LABEL
from ._classifier import choose_classifier
from ._notes import Progress
from ._number_style import NumberStyle
from ._regressor import choose_regressor
from ._run import Run

N_LIKELY = 5


@dataclass(frozen=True)
class Evidence:
    """What the items' columns add to their labels."""

    X: np.ndarray | None  # (n_items, n_features)
    usable: np.ndarray  # (n_items,): False where a picture could not be read
    groups: np.ndarray | None = None  # (n_items,): rows with the same number are held out together


@dataclass(frozen=True, kw_only=True)
class Findings:
    """What one fit says. Arrays have an entry per item, and labels are spelled as answers are."""

    order: np.ndarray  # the rows without gold, the most worth checking first
    usable: np.ndarray
    had_answer: np.ndarray  # whether a reviewer's answer decided the entries below
    label: np.ndarray
    probability: np.ndarray  # that `label` is right
    std: np.ndarray | None  # of a consensus of ratings
    rival: np.ndarray  # the likeliest label other than the given one
    doubt: np.ndarray  # the chance that the given label is wrong; NaN without one, and for ratings
    margin: np.ndarray  # by how much `label` is likelier than the given one
    likely: np.ndarray  # (n_items, at most N_LIKELY): positions in the names of the classes or tags
    annotators: pd.DataFrame | None


class Learner:
    """Fits one run again and again, and chooses its classifier or regressor only once."""

    def __init__(self, run: Run, evidence: Evidence, progress: Progress = Progress()) -> None:  # noqa: B008
        self.run, self.evidence, self.progress = run, evidence, progress

    def fit(self, answers: dict[int, str]) -> Any:
        """The fitted estimator. `answers` holds the reviewer's, by row."""
        run, X, votes = self.run, self.evidence.X, self.run.votes
        gold, weight = np.full(len(votes), None, dtype=object), self.evidence.usable.astype(float)
        for row, text in answers.items():
            gold[row], weight[row] = run.answers.label(text), weight[row] * (text != DROP)
        if X is not None and not weight.any():
            raise ValueError("Every item has been dropped. Change some answers on the review page.")
        if X is None:
            self.progress.step(f"Weighing the votes on {len(votes):,} items")
            return Consensus().fit(votes, gold=gold)
        wrapper: Any = CrowdClassifier if run.is_votes else DenoisedClassifierCV
        y: Any = votes
        if run.number_style:
            wrapper, y = DenoisedRegressorCV, np.array(list(map(run.answers.label, run.given)), dtype=float)
        model = wrapper(self._estimator, verbose=self.progress.bars, random_state=0)
        self.progress.step("Judging each label with models that did not see it")
        return model.fit(X, y, sample_weight=weight, groups=self.evidence.groups, gold=gold)

    @cached_property
    def _estimator(self) -> Any:
        self.progress.step(f"Choosing a {'regressor' if self.run.number_style else 'classifier'}")
        X, groups, rows = self.evidence.X, self.evidence.groups, np.flatnonzero(self.evidence.usable)
        assert X is not None
        if groups is not None:
            rows = rows[np.sort(np.unique(groups[rows], return_index=True)[1])]
        if self.run.number_style:
            return choose_regressor(X[rows], self.run.votes[rows])
        # The classifier of votes is fitted up to 50 times.
        return choose_classifier(X[rows], self.run.votes[rows], may_boost=not self.run.is_votes)

    def findings(self, model: Any, answers: dict[int, str]) -> Findings:
        run, usable, result = self.run, self.evidence.usable, final_result(model)
        report, checks = consensus_report(model), suggest_checks(model, len(usable), random_state=run.seed)
        if run.number_style:  # a slip takes a moment to confirm, and only then does cleaned.csv mend it
            checks = checks.sort_values("probability", ascending=False, kind="stable")
        order = pd.Index(result.items).get_indexer(checks["item"])
        label, rival = report["label"].to_numpy(), np.full(len(usable), "", dtype=object)
        if result.is_ratings:
            label, checks["suggested"] = (
                _rounded(one, report["std"]) for one in (label, checks["suggested"])
            )
            doubt = margin = np.full(len(usable), np.nan)
        else:
            doubt, margin = doubts_and_margins(result)
        if run.number_style:
            is_predicted = report["probability"].to_numpy() == 0  # unlike a kept, checked or rescaled number
            label = np.where(is_predicted, _as_precise_as(run.number_style, label), label)
            is_slip = slips(checks["given"].to_numpy(), checks["suggested"].to_numpy()) != ""
            checks["suggested"] = checks["suggested"].where(
                is_slip, _as_precise_as(run.number_style, checks["suggested"])
            )
        rival[order] = run.answers.spell_all(checks["suggested"].tolist())
        likely = np.empty((len(usable), 0), dtype=int)
        if run.answers.names:
            names = pd.Index(run.votes.classes).get_indexer(result.classes)
            likely = names[np.argsort(-result.proba, axis=1)[:, :N_LIKELY]]
        return Findings(
            order=order[usable[order]],
            usable=usable,
            had_answer=np.isin(
                np.arange(len(usable)), [row for row in answers if answers[row] not in WITHOUT_LABEL]
            ),
            label=np.where(usable, run.answers.spell_all(label.tolist()), run.given),
            probability=np.where(usable, report["probability"], np.nan),
            std=report["std"].to_numpy() if result.is_ratings else None,
            rival=rival,
            doubt=np.where(usable & (run.given != ""), doubt, np.nan),
            margin=margin,
            likely=likely,
            annotators=annotator_report(model).reset_index() if run.is_votes else None,
        )


def _as_precise_as(style: NumberStyle, predictions: Any) -> np.ndarray:
    """With no more decimals than the table has, and six digits at most."""
    return np.array(
        [round(float(f"{one:.6g}"), style.most_decimals + 2 * style.is_percent) for one in predictions]
    )


def _rounded(numbers: Any, std: pd.Series) -> np.ndarray:
    """Estimates without the digits that are far below their error."""
    typical = std[std > 0].median()
    return np.round(
        np.asarray(numbers, dtype=float), 3 - int(np.floor(np.log10(typical))) if typical > 0 else 12
    )
