"""One moment of a review: what to ask, which labels the table gets, and how good they are."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ._checks import Answer, Checks
from ._count import Count, Labelling, calibrated, count_errors
from ._queue import mixed
from ._sample import Sample, reach, sample_of, shuffled
from ._standing import Standing, standing_of
from ._target import (
    ABANDONED,
    DRAWING,
    MENDING,
    Attempt,
    Plan,
    Trial,
    alpha_of,
    plan_new_attempt,
    plan_to_finish,
)

if TYPE_CHECKING:
    from ..learning import Findings, Learner

_N_BEFORE_FREEZING = 40  # answers. Until then the model knows too little of its own errors to plan a proof.


@dataclass(frozen=True, kw_only=True)
class Review:
    """Everything here follows from the fields, and is worked out when it is first asked for."""

    learner: "Learner"
    given: np.ndarray
    random_order: np.ndarray
    answers: Mapping[int, Answer]  # by row, in the order in which they were first given
    findings: "Findings"  # for asking, they may lag behind the answers
    apply: bool
    target: float | None = None
    attempts: tuple[Attempt, ...] = ()
    is_votes: bool = False

    @cached_property
    def checks(self) -> Checks:
        return Checks.of(self.answers, self.findings.is_open | self.findings.is_answered)

    # What to ask

    def queue(
        self, n: int | None = None, *, first: Mapping[int, bool] | None = None, skip: Collection[int] = ()
    ) -> dict[int, bool]:
        """The next rows, each with whether it is a random check. The open rows of `first` stay in front."""
        is_free = self._is_free(skip)
        n = int(is_free.sum()) if n is None else n
        kept = [(row, is_random) for row, is_random in (first or {}).items() if is_free[row]][:n]
        is_free[[row for row, _ in kept]] = False
        n_more = n - len(kept)
        random = self._random_rows[is_free[self._random_rows]][:n_more].tolist()
        chosen = self._chosen_rows[is_free[self._chosen_rows]][:n_more].tolist()
        n_asked = int((self.checks.is_answered | (self.checks.is_open & ~is_free)).sum())
        return dict(kept) | mixed(chosen, random, n_asked, n_more)

    def random_checks(self, n: int, *, skip: Collection[int] = ()) -> dict[int, bool]:
        """The next rows of the random sample alone."""
        rows = self._random_rows[self._is_free(skip)[self._random_rows]]
        return dict.fromkeys(rows[:n].tolist(), True)

    def is_random(self, rows: Iterable[int], asked: Mapping[int, bool] | None = None) -> list[bool | None]:
        """What to record for answers to `rows`, before they are added.

        A row that was not `asked` may come from a sheet. It counts as the queue has it if the answers follow
        the queue that far. Otherwise nobody knows why it was picked.
        """
        rows = list(rows)
        known = dict(asked or {})
        if not known.keys() >= set(rows):
            queue = self.queue(2 * len(rows))
            n_followed = reach(np.where(np.isin(list(queue), rows), 1, -1))
            known = dict(list(queue.items())[:n_followed]) | known
        return [known.get(row) for row in rows]

    def _is_free(self, skip: Collection[int]) -> np.ndarray:
        is_free = self.checks.is_open.copy()
        is_free[list(skip)] = False
        return is_free

    @cached_property
    def _chosen_rows(self) -> np.ndarray:
        attempt = self._attempt
        if attempt is not None and attempt.stage == DRAWING:
            return np.array([], dtype=int)
        if attempt is not None:
            return self._by_risk
        return self._empty_first(self.findings.order(self.apply))

    @cached_property
    def _by_risk(self) -> np.ndarray:
        """The open rows, the likeliest error of the table first."""
        rows = np.flatnonzero(self.checks.is_open)
        return rows[np.argsort(-self._risk(self.apply)[rows], kind="stable")]

    def _empty_first(self, rows: np.ndarray) -> np.ndarray:
        """Without the corrections, only an answer fills in an empty label."""
        if self.apply:
            return rows
        return rows[np.argsort(pd.notna(self.given[rows]), kind="stable")]

    @cached_property
    def _random_rows(self) -> np.ndarray:
        """The latest random order, after the rows that earlier ones still wait for."""
        earlier = [sample.rows for sample in self.samples[:-1]]
        taken_back = np.flatnonzero(self.checks.is_open & ~self._pools[-1])
        return pd.unique(np.concatenate([*earlier, taken_back, self._orders[-1]]))

    # The random samples: one from the start, and a fresh one for each attempt at a proof

    @cached_property
    def _pools(self) -> list[np.ndarray]:
        can_ask = self.checks.is_open | self.checks.is_answered
        return [can_ask, *(attempt.was_open for attempt in self.attempts)]

    @cached_property
    def _orders(self) -> list[np.ndarray]:
        orders = [shuffled(self.random_order, seed) for seed in range(len(self.attempts))]
        return [
            order[pool[order]] for order, pool in zip([self.random_order, *orders], self._pools, strict=True)
        ]

    @cached_property
    def samples(self) -> list[Sample]:
        is_later = [*self._pools[1:], np.zeros(len(self.given), dtype=bool)]
        return [
            sample_of(order, self.checks, pool & ~later)
            for order, pool, later in zip(self._orders, self._pools, is_later, strict=True)
        ]

    # The labels

    @property
    def labels(self) -> np.ndarray:
        """Those of the cleaned table."""
        return self.proposals if self.apply else self._with_answers(self.given)

    @cached_property
    def proposals(self) -> np.ndarray:
        """Those of the cleaned table with the corrections on."""
        return self._with_answers(self._model_labels)

    @property
    def _model_labels(self) -> np.ndarray:
        return self._attempt.labels if self._attempt is not None and self.apply else self.findings.label

    def _with_answers(self, labels: np.ndarray) -> np.ndarray:
        labels = np.where(self.checks.is_dropped, self.given, labels)
        return np.where(self.checks.is_checked, self.checks.label, labels)

    def _risk(self, apply: bool) -> np.ndarray:
        """The model's chance that an unchecked row's label is wrong, with the corrections off or on."""
        labels = self._model_labels if apply else self.given
        findings = self.findings
        # A frozen correction that the model has given up is as doubtful as its new choice is likely.
        risk = np.where(labels == self.given, findings.doubt, np.maximum(findings.probability, 0.5))
        risk = np.where(labels == findings.label, 1 - findings.probability, risk)
        return np.where(pd.isna(labels), 1, np.nan_to_num(risk))

    @cached_property
    def uncorrected(self) -> Labelling:
        return Labelling(self.given, self._risk(apply=False))

    @cached_property
    def corrected(self) -> Labelling:
        """The model's labels. A checked row has the one that it would have without its answer."""
        labels = self._model_labels.copy()
        rows = np.flatnonzero(self.checks.is_checked)
        if len(rows) and not (self.is_frozen and self.apply):
            checked = {
                row: answer.label for row, answer in self.answers.items() if self.checks.is_checked[row]
            }
            dropped = np.flatnonzero(self.checks.is_dropped).tolist()
            labels[rows] = self.learner.held_out(checked, rows, dropped).label
        return Labelling(labels, self._risk(apply=True))

    @property
    def output(self) -> Labelling:
        return self.corrected if self.apply else self.uncorrected

    # How good they are

    @cached_property
    def count(self) -> Count:
        """Of the errors in the cleaned table."""
        return count_errors(self.output, self.checks, self.samples)

    @cached_property
    def chances(self) -> np.ndarray:
        """Of an error in each open row, the likeliest first, in keeping with the random checks."""
        output = self.output
        is_empty = pd.isna(output.labels[self._by_risk])
        risk = output.risk[self._by_risk[~is_empty]]
        n_errors = self.count.estimate - output.risk[self.checks.is_unsure].sum()
        return np.append(np.ones(is_empty.sum()), calibrated(risk, max(n_errors, 0)))

    @cached_property
    def standing(self) -> Standing:
        return standing_of(self)

    # The target

    @property
    def is_frozen(self) -> bool:
        return self._attempt is not None

    @property
    def _attempt(self) -> Attempt | None:
        """The attempt under way. It is about one table, and rests while the corrections are switched."""
        if self.target is None or not self.attempts:
            return None
        last = self.attempts[-1]
        return last if last.apply == self.apply and last.stage != ABANDONED else None

    @cached_property
    def _trial(self) -> Trial | None:
        if self._attempt is None:
            return None
        return Trial.of(self._attempt, self._orders[-1], self.checks, alpha_of(len(self.attempts) - 1))

    @cached_property
    def most_left(self) -> int:
        """The most errors that the cleaned table can hold, for certain or by the attempt under way."""
        return int(self.checks.is_unknown.sum()) if self._trial is None else self._trial.most_left()

    @property
    def _n_allowed(self) -> int:
        assert self.target is not None
        return int(self.target * np.count_nonzero(~self.checks.is_dropped) + 1e-9)

    @property
    def is_proven(self) -> bool:
        return self.target is not None and self.most_left <= self._n_allowed

    @cached_property
    def plan(self) -> Plan | None:
        """What the proof still takes. It is None if the rows that cannot be asked rule it out."""
        if self.is_proven:
            return Plan(0, 0)
        if self._n_unsettled > self._n_allowed:
            return None
        if self._trial is not None:
            return plan_to_finish(self._trial, self.chances, self._n_allowed)
        return self._fresh_plan(self.chances)

    @property
    def _n_unsettled(self) -> int:
        return int((self.checks.is_unknown & ~self.checks.is_open).sum())

    def _fresh_plan(self, chances: np.ndarray) -> Plan:
        return plan_new_attempt(chances, self._n_allowed - self._n_unsettled, alpha_of(len(self.attempts)))

    def next_attempts(self) -> tuple[Attempt, ...]:
        """Freeze the corrections, go back to mending, or go on, whichever promises the fewest answers."""
        if (
            self.target is None
            or self.is_proven
            or len(self.answers) < _N_BEFORE_FREEZING
            or self.plan is None
        ):
            return self.attempts
        if self._attempt is None:
            if self.plan.n_chosen:
                return self.attempts
            return (*self.attempts, Attempt(self.output.labels, self.checks.is_open, self.apply))
        stage = self._next_stage(self.plan)
        if stage == self._attempt.stage:
            return self.attempts
        return (*self.attempts[:-1], replace(self._attempt, stage=stage))

    def _next_stage(self, plan: Plan) -> str:
        if not plan.n_chosen:
            return DRAWING
        # A new attempt needs new draws, but it gains all that the model has learnt since it was frozen.
        thawed = replace(self, target=None)
        gain = self.output.risk[self._by_risk].sum() - thawed._risk(self.apply)[self._by_risk].sum()
        risk = np.sort(thawed._risk(self.apply)[self._by_risk])[::-1]
        fresh = self._fresh_plan(calibrated(risk, max(self.chances.sum() - gain, 0)))
        return ABANDONED if fresh.n_answers < 0.8 * plan.n_answers else MENDING
