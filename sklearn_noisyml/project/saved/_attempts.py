"""The model's corrections that were frozen for a proof."""

from typing import Any

import numpy as np

from .._files import JsonFile
from .._task import Task
from ..proof import Attempt


class AttemptsFile:
    """The attempts at a proof for one table. Of their labels, it holds those that are not the given ones."""

    def __init__(self, task: Task, file: JsonFile) -> None:
        self._given = task.given
        self._file = file
        self._content: dict[str, Any] | None = None
        self._attempts: tuple[Attempt, ...] = ()

    def read(self) -> tuple[Attempt, ...]:
        """The same object for as long as they stay the same."""
        content = self._file.read()
        if content is not self._content:
            self._attempts = tuple(map(self._decoded, content.get("attempts", [])))
            self._content = content
        return self._attempts

    def replace(self, old: tuple[Attempt, ...], new: tuple[Attempt, ...]) -> tuple[Attempt, ...]:
        """Store `new`, unless another program has replaced `old` first. Call it under the folder's lock."""
        if self.read() is old:
            self._file.update({"attempts": [self._encoded(attempt) for attempt in new]})
        return self.read()

    def _encoded(self, attempt: Attempt) -> dict[str, Any]:
        rows = np.flatnonzero(attempt.labels != self._given)
        return {
            "corrected_rows": rows.tolist(),
            "corrections": [_plain(label) for label in attempt.labels[rows]],
            "closed_rows": np.flatnonzero(~attempt.was_open).tolist(),
            "apply": bool(attempt.apply),
            "stage": attempt.stage,
        }

    def _decoded(self, stored: dict[str, Any]) -> Attempt:
        labels = self._given.copy()
        for row, label in zip(stored["corrected_rows"], stored["corrections"], strict=True):
            labels[row] = frozenset(label) if isinstance(label, list) else label
        was_open = np.ones(len(labels), dtype=bool)
        was_open[stored["closed_rows"]] = False
        return Attempt(labels, was_open, stored["apply"], stored["stage"])


def _plain(label: Any) -> Any:
    if isinstance(label, frozenset):
        return [_plain(tag) for tag in label]
    return label.item() if isinstance(label, np.generic) else label
