"""The project as one request sees it: the answers up to now, and what the model has last learnt."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from ..project import DROP, UNSURE, Run, Workspace
from ._catalogue import Catalogue


class Visitor(NamedTuple):
    tab: str
    reviewer: str


class Moment:
    def __init__(self, workspace: Workspace, catalogue: Catalogue) -> None:
        self.workspace = workspace
        self.catalogue = catalogue
        self.run: Run = catalogue.run
        self.state = workspace.state
        self.classes = workspace.classes
        self.history = workspace.history
        # For each answered row, every reviewer's answer. The last one counts.
        self.answers: dict[int, dict[str, Any]] = workspace.answers_by_reviewer

    def row_of(self, key: str) -> int:
        return self.workspace.row_of(key)

    def rows_of(self, keys: Iterable[str]) -> dict[str, int]:
        """The rows by their keys, without the items that a new run has removed."""
        rows = {}
        for key in keys:
            with suppress(LookupError):
                rows[key] = self.row_of(key)
        return rows

    def keys_of(self, rows: Iterable[int]) -> list[str]:
        return [str(self.run.keys[row]) for row in rows]

    def answer_to(self, row: int) -> Any:
        """The answer that counts, or None."""
        return next(reversed(self.answers.get(row, {}).values()), None)

    def last_reviewer(self, row: int) -> str | None:
        """Whose answer counts, or None."""
        return next(reversed(self.answers.get(row, {})), None)

    def label_of(self, row: int) -> Any:
        """The label that a reviewer has given, or else the given one."""
        answer = self.answer_to(row)
        return answer if is_label(answer) else self.run.given[row]

    def answered_by(self, reviewer: str | None) -> list[int]:
        """The rows that this reviewer, or with None anyone, has answered. The newest come first."""
        rows = [
            line.row
            for line in reversed(self.history)
            if reviewer in (None, line.reviewer) and line.reviewer in self.answers.get(line.row, ())
        ]
        return list(dict.fromkeys(rows))

    @cached_property
    def conflicts(self) -> set[int]:
        """The rows whose answer was given over a different one of someone else's.

        An answer over "unsure" is no conflict. Giving the same answer once more settles one.
        """
        labels: dict[int, list[Any]] = {row: [] for row, answers in self.answers.items() if len(answers) > 1}
        for line in self.history if labels else ():
            if line.row in labels and line.label is not None:
                labels[line.row].append(line.label)
        conflicts = set()
        for row, lines in labels.items():
            overruled, counting = list(self.answers[row].values())[-2:]
            is_settled = lines[-2:] == [counting, counting]
            if overruled not in (counting, UNSURE) and not is_settled:
                conflicts.add(row)
        return conflicts

    @cached_property
    def _classes_by_name(self) -> dict[str, Any]:
        return {self.name_of(one): one for one in self.classes}

    @property
    def names(self) -> list[str]:
        return list(self._classes_by_name)

    def name_of(self, class_or_tag: Any) -> str:
        return str(class_or_tag) if self.run.kind == "tags" else self.run.spelling.text(class_or_tag)

    def class_named(self, name: str) -> Any:
        if name not in self._classes_by_name:
            raise ValueError(f"There is no class or tag {name!r}.")
        return self._classes_by_name[name]

    def names_in(self, label: Any) -> list[str]:
        """The classes or tags that a label or an answer names."""
        if not is_label(label) or self.run.kind == "numbers":
            return []
        return sorted(map(self.name_of, label)) if self.run.kind == "tags" else [self.name_of(label)]

    def shown(self, label: Any) -> str:
        """A label or an answer as people read it."""
        if self.run.kind == "tags" and is_label(label):
            return ", ".join(self.names_in(label)) or "no tags"
        return self.run.spelling.shown(label)

    def read_answer(self, sent: Any) -> Any:
        """What the page has sent, as the workspace takes it."""
        if sent in (UNSURE, DROP):
            return sent
        match self.run.kind, sent:
            case "classes", str() if sent.strip():
                return sent
            case "tags", list() if all(isinstance(tag, str) and tag.strip() for tag in sent):
                return sent
            case "numbers", int() | float():
                return float(sent)
            case "numbers", str() if self.run.number_style is not None:
                return self.run.number_style.read(sent)
        raise ValueError(f"{sent!r:.60} is no answer for {self.run.kind}.")


def is_label(answer: Any) -> bool:
    return answer is not None and answer not in (UNSURE, DROP)
