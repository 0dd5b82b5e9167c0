"""What one reviewer has answered in one tab, to take it back and to give it again."""

from dataclasses import dataclass, field
from typing import Any

from ._moment import Moment, is_label
from ._turns import Question


@dataclass(frozen=True)
class Change:
    """Answers that were saved together, by the keys of their items."""

    answers: dict[str, Any]
    before: dict[str, Any]  # the reviewer's own answer, if that was the one that counted, and else None
    question: Question | None  # to which they are the reply. None if the reviewer has looked the items up.

    @property
    def source(self) -> str:
        """Only an item that was asked on its own can belong to the random sample."""
        return "page" if self.question is not None and not self.question.is_grid else "grid"

    def undoing(self, moment: Moment, reviewer: str) -> dict[int, Any]:
        """The lines of the record that take this change back, and leave everyone else's answers alone."""
        lines = {}
        for key, row in moment.rows_of(self.answers).items():
            if moment.answers.get(row, {}).get(reviewer) != self.answers[key]:
                continue  # it has been changed since, in another tab
            # To give the earlier answer again would put it over one that someone else has given since.
            lines[row] = self.before[key] if moment.last_reviewer(row) == reviewer else None
        return lines

    def notes_on_grid(self, moment: Moment) -> dict[str, str | None]:
        """What stood on each tile, with None for one that was picked out. Empty if no grid was asked."""
        if self.question is None or not self.question.is_grid:
            return {}
        notes = {}
        for key in self.question.keys:
            answer = self.answers.get(key)
            notes[key] = moment.name_of(answer) if is_label(answer) else answer
        return notes

    def redoing(self, moment: Moment) -> dict[int, Any]:
        return {row: self.answers[key] for key, row in moment.rows_of(self.answers).items()}


@dataclass
class History:
    done: list[Change] = field(default_factory=list)
    undone: list[Change] = field(default_factory=list)
    # The page sends a request again if its reply was lost. It then gets that reply, and nothing is redone.
    last_request: str | None = None
    last_reply: dict[str, Any] = field(default_factory=dict)
