"""A review's target: whether it is proven, and whether to freeze the labels, to mend them or to go on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ._attempt import ABANDONED, DRAWING, MENDING, Attempt, Trial, alpha_of
from ._count import calibrated
from ._plan import Plan, plan_new_attempt, plan_to_finish

if TYPE_CHECKING:
    from ._review import Review

PLAN_EVERY = 10  # answers. A plan takes several times as long as learning from one.
_N_BEFORE_FREEZING = 40  # answers. Until then the model knows too little of its own errors to plan a proof.
_WORTH_A_NEW_START = (
    0.8  # of the answers that the attempt under way needs. Forecasts waver by about the rest.
)


@dataclass(frozen=True)
class Proof:
    review: "Review"
    share: float  # of wrong labels that the cleaned table may have

    @cached_property
    def most_left(self) -> int:
        """The most errors that the cleaned table can hold, for certain or by the attempt under way."""
        if self._trial is None:
            return int(self.review.checks.is_unknown.sum())
        return self._trial.most_left()

    @property
    def is_proven(self) -> bool:
        return self.most_left <= self._n_allowed

    @cached_property
    def plan(self) -> Plan | None:
        """What the proof still takes. It is None if the rows that cannot be asked rule it out."""
        if self.is_proven:
            return Plan(0, 0)
        if self._n_unsettled > self._n_allowed:
            return None
        if self._trial is not None:
            return plan_to_finish(self._trial, self.review.chances, self._n_allowed)
        plan = self._fresh_plan(self.review.chances)
        if not plan.n_random:
            return plan
        return plan._replace(n_chosen=max(plan.n_chosen, _N_BEFORE_FREEZING - len(self.review.answers)))

    def next_attempts(self) -> tuple[Attempt, ...]:
        """Freeze the corrections, go back to mending, or go on, whichever promises the fewest answers."""
        review = self.review
        if self.is_proven or self.plan is None:
            return review.attempts
        if review.attempt is None:
            if self.plan.n_chosen:
                return review.attempts
            return (*review.attempts, Attempt(review.output.labels, review.checks.is_open, review.apply))
        stage = self._next_stage(self.plan)
        if stage == review.attempt.stage:
            return review.attempts
        return (*review.attempts[:-1], replace(review.attempt, stage=stage))

    def _next_stage(self, plan: Plan) -> str:
        if not plan.n_chosen:
            return DRAWING
        # A new attempt needs new draws, but it gains all that the model has learnt since it was frozen.
        review = self.review
        is_open = review.checks.is_open
        thawed_risk = replace(review, target=None).risk(review.apply)[is_open]
        n_gained = review.output.risk[is_open].sum() - thawed_risk.sum()
        n_errors = max(review.chances.sum() - n_gained, 0)
        fresh = self._fresh_plan(calibrated(np.sort(thawed_risk)[::-1], n_errors))
        return ABANDONED if fresh.n_answers < _WORTH_A_NEW_START * plan.n_answers else MENDING

    def _fresh_plan(self, chances: np.ndarray) -> Plan:
        alpha = alpha_of(len(self.review.attempts))
        return plan_new_attempt(chances, self._n_allowed - self._n_unsettled, alpha)

    @cached_property
    def _trial(self) -> Trial | None:
        review = self.review
        if review.attempt is None:
            return None
        alpha = alpha_of(len(review.attempts) - 1)
        return Trial.of(review.attempt, review.samples[-1].order, review.checks, alpha)

    @property
    def _n_allowed(self) -> int:
        return int(self.share * self.review.checks.n_kept + 1e-9)

    @property
    def _n_unsettled(self) -> int:
        """The rows that are unsure or cannot be shown. They count as wrong."""
        checks = self.review.checks
        return int((checks.is_unknown & ~checks.is_open).sum())
