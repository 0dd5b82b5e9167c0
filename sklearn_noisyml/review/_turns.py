"""What each tab is asked next. Open tabs get different items."""

from collections import defaultdict
from collections.abc import Callable, Collection
from threading import RLock
from typing import Any, NamedTuple

import numpy as np

from ._moment import Moment

GRID_SIZE = 27  # three rows of pictures on a small laptop
_ACTIONS_PER_GRID = 3  # to confirm it, and to answer the random checks that follow it
_SMALLEST_GRID = 4
_N_CANDIDATES = 3000  # for a grid, from the top of the model's order
# A tab that has stood still while each other tab took this many turns no longer keeps its items from them.
_PATIENCE = 5


class Question(NamedTuple):
    """One item, or a grid of items that share a proposed class."""

    keys: list[str]
    proposal: Any = None

    @property
    def is_grid(self) -> bool:
        return self.proposal is not None


class Turns:
    def __init__(self) -> None:
        self._lock = RLock()
        self._questions: dict[str, Question] = {}  # by tab
        self._n_turns = 0
        self._last_turns: dict[str, int] = {}  # of the tabs that keep their items from the others

    def question_of(self, tab: str) -> Question | None:
        return self._questions.get(tab)

    def ask(self, tab: str, question: Question) -> None:
        with self._lock:
            self._n_turns += 1
            self._questions[tab] = question
            self._last_turns[tab] = self._n_turns
            oldest = self._n_turns - _PATIENCE * len(self._last_turns)
            self._last_turns = {tab: turn for tab, turn in self._last_turns.items() if turn > oldest}

    def next_item(self, moment: Moment, tab: str) -> int | None:
        """The row to ask in this tab. It stays the same until it is answered."""
        row = self._next_single(moment, tab, moment.workspace.next_rows)
        if row is None and moment.workspace.is_behind:
            # An item whose drop was taken back is open only once the model has learnt that.
            moment.workspace.learn()
            row = self._next_single(moment, tab, moment.workspace.next_rows)
        return row

    def next_check(self, moment: Moment, tab: str) -> int | None:
        """The same, but a new row is one of the random sample."""
        return self._next_single(moment, tab, moment.workspace.next_checks)

    def _next_single(self, moment: Moment, tab: str, next_rows: Callable[..., Collection[int]]) -> int | None:
        with self._lock:
            rows: Collection[int] = self._open_rows(moment, tab)
            if not rows or self._questions[tab].is_grid:
                # The last open items are asked even if another tab shows them.
                rows = next_rows(1, skip=self._held_elsewhere(moment, tab)) or next_rows(1)
            if not rows:
                return None
            self.ask(tab, Question(moment.keys_of(rows)))
            return next(iter(rows))

    def next_grid(self, moment: Moment, tab: str) -> Question | None:
        """None if too few items share a proposal, and while a proof needs random checks."""
        with self._lock:
            rows = self._open_rows(moment, tab)
            if rows and self._questions[tab].is_grid:
                proposal = self._questions[tab].proposal
            elif moment.state.review.is_frozen or not moment.catalogue.has_grid:
                return None
            else:
                proposal, rows = _best_grid(moment, self._held_elsewhere(moment, tab))
                if not rows:
                    return None
            question = Question(moment.keys_of(rows), proposal)
            self.ask(tab, question)
            return question

    def _open_rows(self, moment: Moment, tab: str) -> list[int]:
        """The rows of the tab's question that are still there and have no answer."""
        question = self._questions.get(tab, Question([]))
        return [row for row in moment.rows_of(question.keys).values() if row not in moment.answers]

    def _held_elsewhere(self, moment: Moment, tab: str) -> set[int]:
        return {row for other in self._last_turns if other != tab for row in self._open_rows(moment, other)}


def _best_grid(moment: Moment, skip: set[int]) -> tuple[Any, list[int]]:
    """The proposed class whose grid should remove the most errors per keystroke or click, and its rows."""
    findings = moment.state.findings
    gain = findings.risk(moment.state.apply)
    # An item costs its share of the grid's own actions, and a click if it turns out to be an exception.
    cost = _ACTIONS_PER_GRID / GRID_SIZE + 1 - findings.probability
    candidates = findings.order(moment.state.apply)[:_N_CANDIDATES]
    grids: dict[Any, list[int]] = defaultdict(list)
    for row in candidates[np.argsort(-(gain / cost)[candidates], kind="stable")].tolist():
        proposal = findings.label[row]
        is_free = row not in moment.answers and row not in skip
        if is_free and proposal is not None and len(grids[proposal]) < GRID_SIZE:
            grids[proposal].append(row)

    def worth(proposal: Any) -> float:
        rows = grids[proposal]
        return gain[rows].sum() / (_ACTIONS_PER_GRID + (1 - findings.probability[rows]).sum())

    for proposal in sorted(grids, key=worth, reverse=True):
        contents = moment.catalogue.contents(grids[proposal])
        rows = [row for row, content in zip(grids[proposal], contents, strict=True) if content.fits_on_tile]
        if len(rows) >= _SMALLEST_GRID:
            # The likely exceptions then stand together, at the end.
            return proposal, sorted(rows, key=lambda row: -findings.probability[row])
    return None, []
