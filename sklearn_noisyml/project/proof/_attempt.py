"""One attempt at a proof: the frozen labels, and what the random checks have shown them to be worth."""

from dataclasses import dataclass

import numpy as np

from ._bet import most_errors
from ._checks import Checks
from ._sample import reach

DRAWING = "drawing"  # every item asked is a random check
MENDING = "mending"  # the model chooses the items again, but its corrections stay frozen
ABANDONED = "abandoned"

ALPHA = 0.05  # the chance of a false proof, over all attempts together
_ALPHA_KEPT = 0.2  # the share of what is left of it that an attempt keeps for later ones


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
