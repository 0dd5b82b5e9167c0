"""Label Studio's exports: the full JSON, and the flat JSON-MIN, CSV and TSV."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...votes._lists import parse_cell
from .._limits import check_table_size
from .._tables import Cells, name_key, tidy
from ._columns import choose, find_columns, named
from ._long import long_entries
from ._request import Entries, Request

Record = dict[str, Any]

_OWN_COLUMNS = ("id", "annotator", "annotation_id", "created_at")
_OWN_KEYS = {*map(name_key, _OWN_COLUMNS), "updatedat", "leadtime", "agreement", "history"}
_CLASS_FIELDS = ("choices", "taxonomy", "rating", "number", "selected")


def recognises(table: pd.DataFrame) -> bool:
    return _is_full(table) or {"id", "annotator", "annotationid"} <= set(map(name_key, table.columns))


def _is_full(table: pd.DataFrame) -> bool:
    """Other JSON has a field called annotations too, but neither data beside it nor results in it."""
    name = next(filter(table.__contains__, ("annotations", "completions")), None)
    is_json = name is not None and table.index.name == "record"
    return is_json and ("data" in table or any("'result':" in str(cell) for cell in table[name]))


def entries(table: pd.DataFrame, request: Request) -> Entries:
    is_numbered = request.item is None and _is_full(table) and "id" not in table
    label = request.label
    if _is_full(table):
        table, controls = _flatten(table)
        label = label or table.columns[choose("label", table, find_columns(table, controls, "label"))]
    elif label is None and len(others := [name for name in table if name_key(name) not in _OWN_KEYS]) > 1:
        raise ValueError(
            f"Label Studio's CSV and JSON-MIN exports do not say which of {others[:50]} are a task's data "
            "and which are answers. Name the answers with label=."
        )
    request = replace(
        request, item=request.item or "id", annotator=request.annotator or "annotator", label=label
    )
    table = _oldest_first(table, request)
    found = long_entries(table, request, is_form=not _is_rating(table, request), lists_open_items=True)
    # One result with several choices is {"choices": [...]}. A list has one entry per result.
    if isinstance(label, str | None) and (several := found.label.where(_has_several_results)).any():
        raise ValueError(
            f"The answer {found.label.to_numpy()[several][0][:80]} holds several results of one control, as "
            "for the regions of a task. They are no set of tags. Name a control of the whole task with "
            "label=, or pick the answers out yourself into a table with one row per vote."
        )
    return replace(found, item_source=None) if is_numbered else found


def _has_several_results(text: str) -> bool:
    return isinstance(results := parse_cell(text), list) and len(results) > 1


def _is_rating(table: pd.DataFrame, request: Request) -> bool:
    """Whether the control gives a number, so that leaving it empty is no vote."""
    cells = named(table, request.label) if isinstance(request.label, str) else None
    return cells is not None and any(text.startswith(('[{"rating"', '[{"number"')) for text in cells.texts)


def _oldest_first(table: pd.DataFrame, request: Request) -> pd.DataFrame:
    """The flat exports list a task's newest annotation first, and duplicates="last" means the newest."""
    if (times := named(table, "created_at")) is None:
        return table
    item = Cells.of(table.iloc[:, find_columns(table, request.item, "item")[0]])
    return table.iloc[np.lexsort((times.to_numpy().astype(str), item.codes))]


def _flatten(tasks: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """One row per annotation, or one for a task without any; and the controls that could be the label."""
    if "id" not in tasks:
        tasks = tasks.assign(id=range(len(tasks)))
    rows: list[tuple[int, Record, Record]] = []
    controls: dict[str, bool] = {}  # whether the control gives a class, and not text or regions
    for number, task in zip(tasks.index, tasks.where(tasks.notna(), None).to_dict("records"), strict=True):
        try:
            rows += [(number, *row) for row in _task_rows(task, controls)]
        except (AttributeError, KeyError, TypeError) as error:
            raise ValueError(
                f"Task number {number} of the file is not as Label Studio writes it ({error!r:.100}). "
                "Export the project again as JSON."
            ) from error
    if not controls:
        raise ValueError("The file holds no votes: no task has a submitted annotation with a result.")
    # A control wins over a field of the task's data with the same name, which may be an imported guess.
    records = [fields | {name: answers.get(name) for name in controls} for _, fields, answers in rows]
    check_table_size(len(records), len(set().union(*records)))
    table = pd.DataFrame(records, index=pd.Index([row[0] for row in rows], name="task number"), dtype=object)
    return table, [name for name, gives_class in controls.items() if gives_class] or list(controls)


def _task_rows(task: Record, controls: dict[str, bool]) -> list[tuple[Record, Record]]:
    """Each annotation's fields, and its results by control."""
    # Fields of the data that are named like Label Studio's own columns are reached as data.id and so on.
    data = {
        f"data.{key}" if key in _OWN_COLUMNS else key: value
        for key, value in (task.get("data") or {}).items()
    }
    data.setdefault("data", task.get("data"))  # all of them tell the items apart, whatever their names
    annotations = task.get("annotations") or task.get("completions") or ()
    submitted = [one for one in annotations if not (one.get("was_cancelled") or one.get("skipped"))]
    rows = []
    for annotation in submitted or [{"result": None}]:
        answers: Record = {}
        for result in annotation["result"] or ():
            if result.get("type") != "relation":
                name, value = tidy(result["from_name"]), result["value"]
                name = f"result.{name}" if name in _OWN_COLUMNS else name
                answers.setdefault(name, []).append(value)
                controls.setdefault(name, len(value) == 1 and any(field in value for field in _CLASS_FIELDS))
        user = annotation.get("completed_by")
        user = user.get("id", user.get("email")) if isinstance(user, dict) else user
        own = (task["id"], user, annotation.get("id"), annotation.get("created_at"))
        rows.append((dict(zip(_OWN_COLUMNS, own, strict=True)) | data, answers))
    return rows
