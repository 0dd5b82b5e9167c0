"""The record as it applies to one input: which row has which answer."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from ..._messages import Argument, Note
from ..proof import Answer
from ._record import Line
from ._spelling import NoSuchClass, Spelling

if TYPE_CHECKING:
    from .._folder import Folder
    from .._task import Task


class Entry(NamedTuple):
    """One line of the record, by row."""

    row: int
    label: Any  # or UNSURE or DROP. None takes an answer back.
    reviewer: str
    source: str
    time: str
    is_random: bool | None


class Ledger:
    """Not for several threads at once."""

    def __init__(self, task: "Task", folder: "Folder") -> None:
        self._task = task
        self._folder = folder
        self._lines: list[Line] | None = None  # the record's list, of which so many are taken in:
        self._n_taken = 0
        self.n_changes = 0  # It rises whenever the answers change.
        self.history: list[Entry] = []
        self.answers: dict[int, Answer] = {}  # in the order in which they were first given
        self.by_reviewer: dict[int, dict[str, Any]] = {}  # the labels that stand, of which the last counts
        self.rows: dict[str, int] = {}  # by the keys in the record
        self.set_aside: set[str] = set()  # the keys of answers that fit no item or class of this input
        self.refresh()

    @property
    def spelling(self) -> Spelling:
        """With the classes that answers have brought in."""
        new = self._folder.choices.read().get("new_classes", []) if self._task.takes_new_classes else []
        return self._task.spelling.with_classes(new) if new else self._task.spelling

    def refresh(self) -> None:
        """Take in what has been added to the record."""
        record = self._folder.record
        record.refresh()
        if record.lines is not self._lines:
            self._lines = record.lines
            self._n_taken = 0
            self.n_changes += 1
            self.history = []
            self.answers = {}
            self.by_reviewer = {}
            self.set_aside = set()
        if self._n_taken < len(record.lines):
            self._take(record.lines[self._n_taken :])
            self._n_taken = len(record.lines)
            self.n_changes += 1

    def read(self, answers: Mapping[int, Any]) -> dict[int, Any]:
        """The labels that these answers mean. A name that no class has is a new class, where allowed."""
        spelling = self.spelling
        labels = {}
        for row, answer in answers.items():
            try:
                labels[row] = None if answer is None else spelling.read(answer)
            except NoSuchClass as error:
                if not self._task.takes_new_classes:
                    raise
                spelling = spelling.with_classes(error.names)
                labels[row] = spelling.read(answer)
        return labels

    def add(self, entries: Sequence[Entry]) -> None:
        """Write the entries down, with the present time. Call it under the folder's lock, after `refresh`."""
        task = self._task
        new = task.classes_new_in(entry.label for entry in entries)
        known = self._folder.choices.read().get("new_classes", [])
        if not set(new) <= set(known):
            self._folder.choices.update({"new_classes": list(dict.fromkeys([*known, *new]))})
        now = datetime.now(UTC).isoformat(timespec="seconds")
        lines = [
            Line(
                item=task.id_texts[entry.row],
                key=task.keys[entry.row],
                checked=task.spelling.text(entry.label),
                time=now,
                source=entry.source,
                is_random=entry.is_random,
                reviewer=entry.reviewer,
            )
            for entry in entries
        ]
        self._folder.record.add(lines)
        self.refresh()

    def remarks(self) -> list[Note]:
        """What the user should know of the lines in the record that do not count."""
        record = self._folder.record
        remarks = []
        if self.set_aside:
            remarks.append(
                Note(
                    f"The input has changed, so that {len(self.set_aside):,} of the answers in {record.path} "
                    "are not used: their items were edited or removed, or their classes are gone. They stay "
                    "in that file. If only a column such as a time stamp has changed, pass it to ",
                    Argument("ignore"),
                    ".",
                )
            )
        if record.unreadable:
            numbers = ", ".join(map(str, record.unreadable[:10]))
            remarks.append(
                Note(
                    f"In {record.path}, line {numbers} cannot be read and is passed over. Mend or delete it."
                )
            )
        return remarks

    def _take(self, lines: Sequence[Line]) -> None:
        unknown = {line.key for line in lines} - self.rows.keys()
        found = self._task.identity.find(unknown, self._folder.earlier_inputs())
        self.rows |= {key: found.get(key, -1) for key in unknown}
        labels = self._labels_of({line.checked for line in lines})
        for line in lines:
            row = self.rows[line.key]
            label = labels.get(line.checked)
            self.set_aside.discard(line.key)
            if line.checked and (row < 0 or label is None):
                self.set_aside.add(line.key)
            if row >= 0:
                self._enter(Entry(row, label, line.reviewer, line.source, line.time, line.is_random))

    def _enter(self, entry: Entry) -> None:
        self.history.append(entry)
        # A reviewer replaces or takes back only their own answer. A line without a name takes back all.
        standing = self.by_reviewer.pop(entry.row, {})
        standing = {who: label for who, label in standing.items() if who != entry.reviewer}
        if entry.label is not None:
            standing[entry.reviewer] = entry.label
        elif not entry.reviewer:
            standing = {}
        if not standing:
            self.answers.pop(entry.row, None)
            return
        self.by_reviewer[entry.row] = standing
        # Whether an item was a random check is settled when it is first answered.
        first = self.answers.get(entry.row, entry)
        self.answers[entry.row] = Answer(list(standing.values())[-1], first.is_random)

    def _labels_of(self, texts: set[str]) -> dict[str, Any]:
        spelling = self.spelling
        labels = {}
        for text in texts:
            try:
                labels[text] = spelling.read(text, is_typed=False)
            except ValueError:
                continue  # It takes an answer back, or its class is gone.
        return labels
