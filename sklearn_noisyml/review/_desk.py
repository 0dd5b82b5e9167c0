"""One project under review: every change that the page can make, from several threads at once."""

from collections import defaultdict
from collections.abc import Callable
from threading import Lock
from typing import Any

from ..project import Workspace
from . import _status
from ._catalogue import Catalogue
from ._history import Change, History
from ._learning import Learning
from ._moment import Moment, Visitor
from ._results import Results
from ._turns import Turns
from ._views import Reply


class Desk:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.turns = Turns()
        self.learning = Learning(workspace)
        self.results = Results(workspace)
        self._catalogue = Catalogue(workspace.run)
        self._histories: dict[Visitor, History] = defaultdict(History)
        self._answering = Lock()

    def moment(self) -> Moment:
        """It takes in the answers of other programs, and a new run of the command."""
        self.workspace.refresh()
        while True:
            if self._catalogue.run is not self.workspace.run:
                self._catalogue = Catalogue(self.workspace.run)
            moment = Moment(self.workspace, self._catalogue)
            # Otherwise a new run has come in meanwhile, and the parts may not fit together.
            if moment.run is self.workspace.run:
                return moment

    def history_of(self, visitor: Visitor) -> History:
        return self._histories[visitor]

    def answer(self, visitor: Visitor, request: str, sent: dict[str, Any]) -> Reply:
        """Save answers, which are given by their items' keys. Either all are saved or none is."""

        def answer(moment: Moment, history: History) -> Reply:
            rows = {key: moment.row_of(key) for key in sent}
            question = self.turns.question_of(visitor.tab)
            was_asked = question is not None and set(sent) <= set(question.keys)
            change = Change(
                answers={key: moment.read_answer(one) for key, one in sent.items()},
                before={key: _own_answer(moment, row, visitor.reviewer) for key, row in rows.items()},
                question=question if was_asked else None,
            )
            after = self._write(moment, change.redoing(moment), visitor, change)
            rows = after.rows_of(sent)
            # From here on they are held as they were stored, so that Undo knows them again.
            change.answers.update({key: after.answer_to(row) for key, row in rows.items()})
            history.done.append(change)
            history.undone.clear()
            return _status.saved(after, list(rows.values()))

        return self._once(visitor, request, answer)

    def undo(self, visitor: Visitor, request: str) -> Reply:
        def undo(moment: Moment, history: History) -> Reply:
            if not history.done:
                return {"message": "There is nothing to undo in this tab.", "keys": []}
            change = history.done[-1]
            lines = change.undoing(moment, visitor.reviewer)
            self._write(moment, lines, visitor, change)
            history.undone.append(history.done.pop())
            if change.question is not None:
                self.turns.ask(visitor.tab, change.question)
            notes = change.notes_on_grid(moment)
            return _status.taken_back(moment, list(lines)) | {"was_grid": bool(notes), "notes": notes}

        return self._once(visitor, request, undo)

    def redo(self, visitor: Visitor, request: str) -> Reply:
        def redo(moment: Moment, history: History) -> Reply:
            if not history.undone:
                return {"message": "There is nothing to redo in this tab.", "keys": []}
            change = history.undone[-1]
            after = self._write(moment, change.redoing(moment), visitor, change)
            history.done.append(history.undone.pop())
            return _status.saved(after, list(after.rows_of(change.answers).values()))

        return self._once(visitor, request, redo)

    def _once(self, visitor: Visitor, request: str, action: Callable[[Moment, History], Reply]) -> Reply:
        if not visitor.reviewer:
            raise ValueError("Give your name first. It goes into the record with your answers.")
        with self._answering:
            history = self.history_of(visitor)
            if request != history.last_request:
                history.last_reply = action(self.moment(), history)
                history.last_request = request
            return history.last_reply

    def _write(self, moment: Moment, lines: dict[int, Any], visitor: Visitor, change: Change) -> Moment:
        """Add lines to the record, and return the moment after that."""
        self.workspace.add(lines, reviewer=visitor.reviewer, source=change.source, run=moment.run)
        after = self.moment()
        self.learning.wake()
        return after

    def switch_corrections(self, apply: bool) -> None:
        self.workspace.apply = apply
        self.learning.catch_up()


def _own_answer(moment: Moment, row: int, reviewer: str) -> Any:
    return moment.answer_to(row) if moment.last_reviewer(row) == reviewer else None
