"""Answers as a program gives them: by the items' ids."""

from typing import TYPE_CHECKING, Any

from ..._messages import InputError
from ...datasets._tables import listed
from ._spelling import value_text

if TYPE_CHECKING:
    from .._task import Task


def answers_by_row(answers: Any, task: "Task") -> dict[int, Any]:
    if not callable(getattr(answers, "items", None)) or getattr(answers, "ndim", 1) != 1:
        raise InputError(
            f"The answers must be a mapping from ids to labels, but are a {type(answers).__name__}. For two "
            'columns of a frame, pass dict(zip(frame["item"], frame["checked"])).'
        )
    pairs = list(answers.items())
    if not pairs:
        return {}
    ids = [one for one, _ in pairs]
    rows = task.rows_of(ids).tolist()
    unknown = [value_text(one) for one, row in zip(ids, rows, strict=True) if row < 0]
    if unknown:
        raise InputError(
            f"No item has the id {listed(unknown)}. The ids are those in the column 'item' of to_check, such "
            f"as {task.ids[:1].tolist()[0]!r}."
        )
    by_row: dict[int, Any] = {}
    for row, (one, answer) in zip(rows, pairs, strict=True):
        if row in by_row:
            raise InputError(f"The item {one!r} is answered twice. Give it one answer.")
        by_row[row] = answer
    return by_row
