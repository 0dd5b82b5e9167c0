"""The user's own table, with the corrected labels put in and the dropped rows left out."""

import io
import json
import re
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from ...datasets._tables._parquet import has_own_index
from .._spreadsheets import csv_text, has_formula, new_workbook, plain_workbook_row, workbook_bytes
from .._state import State
from ._tables import label_texts, typed_column

# Unlike 007 or a code of twenty digits, such a cell loses nothing as a number.
_NUMBERS = re.compile(r"(?:(?:-?(?:0|[1-9]\d{0,14})(?:\.\d+)?(?:[eE][+-]?\d\d)?)?\0)*+", re.ASCII)


def cleaned_frame(state: State) -> Any:
    """As the kind of frame that came in. For a file of text it is a pandas frame with numbers as numbers."""
    table = state.run.items.table
    frame = _cleaned_table(state)
    if table.has_types:
        return table.like_input(frame)
    *others, changed_by = (column for _, column in frame.items())
    columns = dict(enumerate([*map(_with_types, others), changed_by]))
    return pd.DataFrame(columns).set_axis(frame.columns, axis="columns").reset_index(drop=True)


def as_in_a_text_file(state: State) -> pd.DataFrame:
    """With its index as a column if that holds the ids, and with lists written out in full."""
    table = state.run.items.table
    frame = _cleaned_table(state)
    if not table.has_types:
        return frame
    if table.levels or (has_own_index(table.frame) and table.frame.index.is_unique):
        frame = frame.reset_index(allow_duplicates=True)
    for position in np.flatnonzero([dtype.kind == "O" for dtype in frame.dtypes]):
        column = frame.iloc[:, position].astype(object)
        if pd.api.types.infer_dtype(column) != "string":
            frame.isetitem(position, pd.Series(list(map(_written_out, column)), frame.index, dtype=object))
    return frame


def as_csv(frame: pd.DataFrame) -> bytes:
    return csv_text(frame).encode(errors="backslashreplace")


def as_parquet(state: State) -> bytes:
    import pyarrow.parquet as pq

    file = io.BytesIO()
    pq.write_table(state.run.items.table.to_arrow(_cleaned_table(state)), file)
    return file.getvalue()


def has_formulas(frame: pd.DataFrame) -> bool:
    return has_formula(frame.columns) or any(has_formula(column) for _, column in frame.items())


def as_workbook(frame: pd.DataFrame) -> bytes:
    workbook = new_workbook()
    sheet = workbook.create_sheet("cleaned")
    sheet.freeze_panes = "A2"
    sheet.append(plain_workbook_row(sheet, map(str, frame.columns)))
    for row in frame.astype(object).where(frame.notna(), "").to_numpy().tolist():
        sheet.append(plain_workbook_row(sheet, map(str, row)))
    return workbook_bytes(workbook)


def _cleaned_table(state: State) -> pd.DataFrame:
    items = state.run.items
    outcomes = state.outcomes
    best = outcomes["label"].to_numpy()
    frame = items.table.frame.copy()
    labels = np.where(outcomes["is_put_in"], best, state.run.given)
    for position, cells in items.label_cells(labels).items():
        frame.isetitem(position, cells.set_axis(frame.index))

    if len(items.label_columns) == 1:
        (position,) = items.table.label_positions
        before = items.table.frame.iloc[:, position]
        suggested = items.label_cells(best)[position]
    else:
        before = _own_column(state, state.run.given)
        suggested = _own_column(state, best)
    added = {"label": suggested} if items.is_votes else {}
    added["label_before"] = before
    added["label_suggested"] = suggested
    added["label_error_probability"] = pd.Series([float(f"{doubt:.6g}") for doubt in outcomes["doubt"]])
    added["label_changed_by"] = outcomes["changed_by"].where(outcomes["is_put_in"], "")
    suffixes = ("" if number == 1 else f"_{number}" for number in count(1))
    suffix = next(one for one in suffixes if not any(name + one in frame for name in added))
    for name, column in added.items():
        frame[name + suffix] = column.set_axis(frame.index)
    return frame[~outcomes["is_dropped"].to_numpy()]


def _own_column(state: State, labels: np.ndarray) -> pd.Series:
    """Labels for which the table has no one column that would show how to write them."""
    run = state.run
    if run.kind != "tags" and (run.items.table.has_types or run.items.table.format == "votes"):
        return typed_column(run, labels)
    return pd.Series(label_texts(run, labels), dtype=object)


def _written_out(cell: Any) -> Any:
    if isinstance(cell, set | frozenset):
        cell = sorted(cell, key=str)
    if isinstance(cell, np.ndarray | list | tuple | dict):
        return json.dumps(cell, ensure_ascii=False, default=_as_json)
    return cell


def _as_json(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def _with_types(column: pd.Series) -> pd.Series:
    if pd.api.types.infer_dtype(column, skipna=False) != "string":
        return column
    if _NUMBERS.fullmatch("\0".join([*column.tolist(), ""])):
        return pd.to_numeric(column)
    return column.mask(column == "").infer_objects()
