"""The reviewer's answers, as arrays with one entry per row."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

UNSURE = "[unsure]"
DROP = "[drop]"


class Answer(NamedTuple):
    label: Any  # a class, a frozenset of tags, a number, UNSURE or DROP
    is_random: bool | None = False  # whether it was asked as a random check; None if that is not known


@dataclass(frozen=True, kw_only=True)
class Checks:
    label: np.ndarray  # the answer, or None
    turn: np.ndarray  # how many answers came before this one; the number of rows if there is none
    is_random: np.ndarray
    is_chosen: np.ndarray  # the row is known to have been picked without regard to the random order
    is_checked: np.ndarray  # the answer names a label
    is_unsure: np.ndarray
    is_dropped: np.ndarray
    is_open: np.ndarray  # can still be asked

    @classmethod
    def of(cls, answers: Mapping[int, Answer], can_ask: np.ndarray) -> "Checks":
        n_rows = len(can_ask)
        rows = np.fromiter(answers, dtype=int, count=len(answers))
        labels = np.fromiter((answer.label for answer in answers.values()), dtype=object, count=len(rows))
        flags = np.array([answer.is_random for answer in answers.values()], dtype=float)

        def by_row(values: Any, default: Any) -> np.ndarray:
            array = np.full(n_rows, default)
            array[rows] = values
            return array

        is_unsure = by_row(labels == UNSURE, False)
        is_dropped = by_row(labels == DROP, False)
        is_answered = by_row(True, False)
        return cls(
            label=by_row(labels, None),
            turn=by_row(np.arange(len(rows)), n_rows),
            is_random=by_row(flags == 1, False),
            is_chosen=by_row(flags == 0, False),
            is_checked=is_answered & ~is_unsure & ~is_dropped,
            is_unsure=is_unsure,
            is_dropped=is_dropped,
            is_open=can_ask & ~is_answered,
        )

    @property
    def is_answered(self) -> np.ndarray:
        return self.is_checked | self.is_unsure | self.is_dropped

    @property
    def is_unknown(self) -> np.ndarray:
        """The rows that stay in the table, and whose true label nobody has given."""
        return ~self.is_checked & ~self.is_dropped

    @property
    def n_kept(self) -> int:
        return int(np.count_nonzero(~self.is_dropped))

    def contradict(self, labels: np.ndarray) -> np.ndarray:
        """The checked rows on which `labels` differ from the answer."""
        is_wrong = np.zeros(len(labels), dtype=bool)
        is_wrong[self.is_checked] = list(map(_differ, labels[self.is_checked], self.label[self.is_checked]))
        return is_wrong


def _differ(label: Any, answer: Any) -> bool:
    # Undoing a slip of the decimal point, or a trip through a spreadsheet, may change a number's last digit.
    if isinstance(label, float) and isinstance(answer, float):
        return not math.isclose(label, answer, rel_tol=1e-14)
    return bool(label != answer)
