"""What the learner says about each item, and the order in which to ask about them."""

from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..._core import Likeness
from ..._core import _priors as priors

_N_VARIED = 300  # rows at the head of the order, among which like ones are kept apart


@dataclass(frozen=True, kw_only=True)
class Findings:
    """What is believed after some answers. Every array but `classes` has an entry per item."""

    classes: np.ndarray  # or tags, with those that answers added; empty for numbers and ratings
    proba: np.ndarray  # (n_items, len(classes))
    label: (
        np.ndarray
    )  # the answer, else the likeliest label, or the given one where the model may not correct
    probability: np.ndarray  # that `label` is right
    doubt: np.ndarray  # the chance that the given label is wrong; NaN without one, and for ratings
    rival: np.ndarray  # the likeliest label other than the given one
    margin: np.ndarray  # by how much the likeliest label is likelier than the given one
    std: np.ndarray | None  # the error of a number or rating
    urgency: np.ndarray  # higher where `label` is more in need of a check
    is_answered: np.ndarray
    is_proposed: np.ndarray  # where `label` is the model's correction of a given label
    is_open: np.ndarray  # where an answer can still be asked for
    likeness: Likeness | None = None

    def risk(self, apply: bool) -> np.ndarray:
        """The chance that each open row is wrong in the output, with the model's corrections or without."""
        risk = 1 - self.probability
        if not apply:
            risk = np.where(np.isnan(self.doubt), risk, self.doubt)
        return np.where(self.is_open, risk, 0.0)

    def order(self, apply: bool) -> np.ndarray:
        """The open rows, the best to ask first.

        Without the corrections an answer helps where the given label is wrong. With them, a label that is
        plainly wrong is mended already, and an answer helps where the model is torn.
        """
        if apply not in self._orders:
            self._orders[apply] = self._sorted_rows(apply)
        return self._orders[apply].copy()

    @cached_property
    def _orders(self) -> dict[bool, np.ndarray]:
        """They are kept, since the page asks by the same findings until the next ones are learnt."""
        return {}

    def _sorted_rows(self, apply: bool) -> np.ndarray:
        risk = self.risk(apply)
        key = self.urgency if apply else np.where(np.isnan(risk), self.urgency, risk)
        rows = np.flatnonzero(self.is_open)
        # Votes leave many items equally doubtful. Those should not all come from the top of the table.
        rows = rows[np.argsort(np.random.default_rng(0).random(len(key))[rows])]
        rows = rows[np.argsort(-key[rows].round(10), kind="stable")]
        if apply and self.likeness is not None:
            head = rows[:_N_VARIED]
            rows[:_N_VARIED] = head[_varied_order(key[head], self.likeness.among(head))]
        return rows

    def confirming(self, rows: Collection[int], given: np.ndarray) -> Self:
        """With the given labels of these rows known to be right, and nothing learnt from that."""
        if not rows:
            return self
        is_confirmed = np.isin(np.arange(len(given)), list(rows))
        return replace(
            self,
            label=np.where(is_confirmed, given, self.label),
            probability=np.where(is_confirmed, 1.0, self.probability),
            doubt=np.where(is_confirmed, 0.0, self.doubt),
            is_answered=self.is_answered | is_confirmed,
            is_proposed=self.is_proposed & ~is_confirmed,
            is_open=self.is_open & ~is_confirmed,
        )

    def likely(self, row: int, n: int = 5) -> list[Any]:
        """The likeliest classes or tags of one item."""
        return self.classes[np.argsort(-self.proba[row], kind="stable")[:n]].tolist()

    @classmethod
    def join(cls, pieces: list[Self], order: np.ndarray) -> Self:
        """The rows of all `pieces`, one piece after the other, and then taken in this `order`."""
        joined: dict[str, Any] = {"classes": pieces[0].classes}
        for field in fields(cls):
            arrays = [getattr(piece, field.name) for piece in pieces]
            if field.name not in ("classes", "likeness"):
                joined[field.name] = None if arrays[0] is None else np.concatenate(arrays)[order]
        return cls(**joined)


def _varied_order(urgency: np.ndarray, likeness: np.ndarray) -> np.ndarray:
    """The most urgent first. Each pick makes those like it less urgent, as its answer will tell of them."""
    order = np.empty(len(urgency), dtype=int)
    left = urgency.astype(float)
    for place in range(len(order)):
        pick = left.argmax()
        order[place] = pick
        left = np.minimum(left, urgency * (1 - priors.CHECK_OVERLAP * likeness[pick].clip(0, 1)))
        left[pick] = -1
    return order


@dataclass(frozen=True)
class BatchScores:
    """What the features alone say of new items and, held out, of the project's own."""

    classes: np.ndarray
    proba: np.ndarray  # (n_new, len(classes)): the probability of each true class or tag
    known: np.ndarray  # (n_items, len(classes))
    # For numbers: the new items' predictions with their error, and the held-out predictions.
    value: np.ndarray | None = None
    std: np.ndarray | None = None
    known_value: np.ndarray | None = None
