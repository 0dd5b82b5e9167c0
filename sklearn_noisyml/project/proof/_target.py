"""The proof of a target: what frozen labels have been shown to be worth, and the shortest way to the rest."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ._bet import most_errors, would_refute
from ._checks import Checks
from ._sample import reach

DRAWING = "drawing"  # every item asked is a random check
MENDING = "mending"  # the model chooses the items again, but its corrections stay frozen
ABANDONED = "abandoned"

ALPHA = 0.05  # the chance of a false proof, over all attempts together
_ALPHA_KEPT = 0.2  # the share of what is left of it that an attempt keeps for later ones
_N_STEPS = 40  # of each number that a plan tries


@dataclass(frozen=True)
class Attempt:
    """The model's corrections, frozen so that fresh random checks can judge them."""

    labels: np.ndarray  # an answered row has the label that the model gave it without that answer
    was_open: np.ndarray  # the pool: the rows that could be asked at the time
    apply: bool
    stage: str = DRAWING


def alpha_of(number: int) -> float:
    """The chance of a false proof that an attempt may take. They are counted from 0."""
    return ALPHA * (1 - _ALPHA_KEPT) * _ALPHA_KEPT**number


@dataclass(frozen=True, kw_only=True)
class Trial:
    """What an attempt's draws have shown so far."""

    is_wrong: np.ndarray  # for each draw; a skipped or unsure one counts as wrong
    n_pool: int
    n_found: int  # the errors in the pool that answers have mended, whether they were drawn or chosen
    n_unknown: int  # the rows in the pool whose truth is unknown
    n_undrawn_wrong: int  # the mended or unsure rows in the pool that the order has yet to reach
    n_outside: int  # the unknown rows outside it, which count as wrong
    alpha: float

    @classmethod
    def of(cls, attempt: Attempt, order: np.ndarray, checks: Checks, alpha: float) -> "Trial":
        # A row that the model or the reviewer chose stays in the pool, and is a draw when the order reaches
        # it. So nothing that a reviewer does can make the draws less than random.
        drawn = order[: reach(np.where(checks.is_answered[order], 1, -1))]
        is_found = checks.contradict(attempt.labels)
        return cls(
            is_wrong=(is_found | checks.is_unknown)[drawn],
            n_pool=len(order),
            n_found=int(is_found[order].sum()),
            n_unknown=int(checks.is_unknown[order].sum()),
            n_undrawn_wrong=int((is_found | checks.is_unsure)[order[len(drawn) :]].sum()),
            n_outside=int((checks.is_unknown & ~attempt.was_open).sum()),
            alpha=alpha,
        )

    def most_left(self) -> int:
        """The upper limit of the errors in the table."""
        in_pool = most_errors(self.is_wrong, self.n_pool, self.alpha) - self.n_found
        return int(np.clip(in_pool, 0, self.n_unknown)) + self.n_outside


class Plan(NamedTuple):
    """The expected numbers of answers that complete a proof: first chosen ones, then random ones."""

    n_chosen: int
    n_random: int

    @property
    def n_answers(self) -> int:
        return self.n_chosen + self.n_random


def plan_new_attempt(chances: np.ndarray, n_allowed: int, alpha: float) -> Plan:
    """`chances` of an error are those of the open rows, in the order in which the model would ask."""
    n_chosen, n_mended, n_random = _choices(chances)
    n_pool = len(chances) - n_chosen
    n_wrong = n_random * (chances.sum() - n_mended) / np.maximum(n_pool, 1)
    is_proven = would_refute(n_allowed + 1 + n_wrong, n_pool, n_random, n_wrong, alpha)
    return _shortest(n_chosen, n_random, is_proven, len(chances) - n_allowed)


def plan_to_finish(trial: Trial, chances: np.ndarray, n_allowed: int) -> Plan:
    """The same for an attempt under way."""
    n_chosen, n_mended, n_random = _choices(chances)
    n_undrawn = trial.n_pool - len(trial.is_wrong)
    # Between the open rows, the order passes answered ones, which are draws at no cost.
    share = n_random / np.maximum(len(chances) - n_chosen, 1)
    n_drawn = len(trial.is_wrong) + share * n_undrawn
    n_wrong = trial.is_wrong.sum() + share * (chances.sum() + trial.n_undrawn_wrong)
    n_found = trial.n_found + n_mended + share * (chances.sum() - n_mended)
    n_claimed = n_allowed - trial.n_outside + 1 + n_found
    is_proven = would_refute(n_claimed, np.array(trial.n_pool), n_drawn, n_wrong, trial.alpha)
    return _shortest(n_chosen, n_random, is_proven, trial.n_unknown + trial.n_outside - n_allowed)


def _choices(chances: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A grid of plans: the chosen answers and the errors that they mend by row, and the random answers."""
    steps = np.linspace(0, 1, _N_STEPS) ** 3
    n_chosen = np.round(steps * len(chances)).astype(int)[:, None]
    n_mended = np.cumsum(np.append(0, chances))[n_chosen]
    return n_chosen, n_mended, np.round(steps * (len(chances) - n_chosen))


def _shortest(n_chosen: np.ndarray, n_random: np.ndarray, is_proven: np.ndarray, n_certain: int) -> Plan:
    """After `n_certain` answers, so few rows are left that all of them may be wrong."""
    n_answers = np.where(is_proven, n_chosen + n_random, np.inf)
    row, column = np.unravel_index(np.argmin(n_answers), n_answers.shape)
    if n_answers[row, column] >= n_certain:
        return Plan(n_certain, 0)
    return Plan(int(n_chosen[row, 0]), int(n_random[row, column]))
