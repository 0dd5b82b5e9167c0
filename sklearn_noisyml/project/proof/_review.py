"""One moment of a review: what to ask, which labels the table gets, and how good they are."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ._attempt import ABANDONED, DRAWING, Attempt
from ._checks import Answer, Checks
from ._count import Labelling, calibrated, count_errors
from ._figures import standing_of
from ._queue import mixed, random_places
from ._sample import RandomChecks, reach, samples_of
from ._standing import Standing
from ._target import Proof

if TYPE_CHECKING:
    from ..learning import Findings, Learner


@dataclass(frozen=True, kw_only=True)
class Review:
    """Everything here follows from the fields, and is worked out when it is first asked for."""

    learner: "Learner"
    given: np.ndarray
    random_order: np.ndarray
    answers: Mapping[int, Answer]  # by row, in the order in which they were first given
    inherited: frozenset[int] = frozenset()  # the rows whose answers the given labels have taken over
    findings: "Findings"  # for asking, they may lag behind the answers
    apply: bool
    target: float | None = None
    attempts: tuple[Attempt, ...] = ()
    is_votes: bool = False

    @cached_property
    def checks(self) -> Checks:
        return Checks.of(self.answers, self.findings.is_open | self.findings.is_answered)

    @cached_property
    def lessons(self) -> dict[int, Any]:
        """The answers from which a model may learn, by row."""
        teaches = self.checks.is_checked.copy()
        teaches[list(self.inherited)] = False
        return {row: answer.label for row, answer in self.answers.items() if teaches[row]}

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
        n_random = sum(len(sample.rows) for sample in self.samples)
        places = random_places(n_asked, n_more, n_random=n_random, apply=self.apply)
        return dict(kept) | mixed(chosen, random, places)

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
        if self.attempt is None:
            return self._empty_first(self.findings.order(self.apply))
        if self.attempt.stage == DRAWING:
            return np.array([], dtype=int)
        return self._by_risk

    @cached_property
    def _by_risk(self) -> np.ndarray:
        """The open rows, the likeliest error of the table first."""
        rows = np.flatnonzero(self.checks.is_open)
        return rows[np.argsort(-self.risk(self.apply)[rows], kind="stable")]

    def _empty_first(self, rows: np.ndarray) -> np.ndarray:
        """Only an answer fills in a label that the model leaves empty, as in the rows for testing."""
        return rows[np.argsort(pd.notna(self.labels[rows]), kind="stable")]

    @cached_property
    def _random_rows(self) -> np.ndarray:
        """The latest random order, after the rows that earlier ones still wait for."""
        *earlier, latest = self.samples
        # A row whose answer was taken back may be in no order.
        is_left_out = self.checks.is_open.copy()
        is_left_out[latest.order] = False
        awaited = [sample.rows for sample in earlier]
        return pd.unique(np.concatenate([*awaited, np.flatnonzero(is_left_out), latest.order]))

    @cached_property
    def samples(self) -> list[RandomChecks]:
        return samples_of(self.random_order, self.checks, [attempt.was_open for attempt in self.attempts])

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
        return self.attempt.labels if self.attempt is not None and self.apply else self.findings.label

    def _with_answers(self, labels: np.ndarray) -> np.ndarray:
        labels = np.where(self.checks.is_dropped, self.given, labels)
        return np.where(self.checks.is_checked, self.checks.label, labels)

    def risk(self, apply: bool) -> np.ndarray:
        """The model's chance that an unchecked row's label is wrong, with the corrections off or on."""
        labels = self._model_labels if apply else self.given
        findings = self.findings
        # A frozen correction that the model has given up is as doubtful as its new choice is likely.
        risk = np.where(labels == self.given, findings.doubt, np.maximum(findings.probability, 0.5))
        risk = np.where(labels == findings.label, 1 - findings.probability, risk)
        return np.where(pd.isna(labels), 1, np.nan_to_num(risk))

    @cached_property
    def uncorrected(self) -> Labelling:
        return Labelling(self.given, self.risk(apply=False))

    @cached_property
    def corrected(self) -> Labelling:
        """The model's labels. A checked row has the one that it would have without its answer."""
        labels = self._model_labels.copy()
        rows = np.flatnonzero(self.checks.is_checked)
        if len(rows) and not (self.is_frozen and self.apply):
            dropped = np.flatnonzero(self.checks.is_dropped).tolist()
            labels[rows] = self.learner.held_out(self.lessons, rows, dropped).label
        return Labelling(labels, self.risk(apply=True))

    @property
    def output(self) -> Labelling:
        return self.corrected if self.apply else self.uncorrected

    # How good they are

    @cached_property
    def chances(self) -> np.ndarray:
        """Of an error in each open row, the likeliest first, in keeping with the random checks."""
        output = self.output
        is_empty = pd.isna(output.labels[self._by_risk])
        risk = output.risk[self._by_risk[~is_empty]]
        count = count_errors(output, self.checks, self.samples)
        n_errors = count.estimate - output.risk[self.checks.is_unsure].sum()
        return np.append(np.ones(is_empty.sum()), calibrated(risk, max(n_errors, 0)))

    @cached_property
    def standing(self) -> Standing:
        return standing_of(self)

    # The target

    @property
    def is_frozen(self) -> bool:
        return self.attempt is not None

    @property
    def attempt(self) -> Attempt | None:
        """The attempt under way. It is about one table, and rests while the corrections are switched."""
        if self.target is None or not self.attempts:
            return None
        last = self.attempts[-1]
        return last if last.apply == self.apply and last.stage != ABANDONED else None

    @cached_property
    def proof(self) -> Proof | None:
        return None if self.target is None else Proof(self, self.target)

    @property
    def is_proven(self) -> bool:
        return self.proof is not None and self.proof.is_proven

    @property
    def is_done(self) -> bool:
        """As in the standing, but quick where there is a target."""
        return self.standing.is_done if self.target is None else self.is_proven

    def next_attempts(self) -> tuple[Attempt, ...]:
        """The attempts with which to go on. They are `attempts` itself if nothing changes."""
        return self.attempts if self.proof is None else self.proof.next_attempts()
