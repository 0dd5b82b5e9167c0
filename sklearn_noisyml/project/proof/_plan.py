"""The shortest way to a proof, by the model's forecast."""

from typing import NamedTuple

import numpy as np

from ._attempt import Trial
from ._bet import would_refute

_N_STEPS = 40  # of each number that a plan tries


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
