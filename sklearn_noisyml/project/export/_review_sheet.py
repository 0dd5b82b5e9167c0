"""The items to check: as a frame, as review.csv, and its first rows and columns as a workbook."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from ...datasets._tables import name_key
from .._outcomes import rounded, slips_between
from .._spreadsheets import new_workbook, workbook_bytes, workbook_row
from .._state import State
from .._task import Task
from ..answers import KEY, N_TELLING_COLUMNS, OWN_COLUMNS, sheet_key
from ..proof import DROP, UNSURE
from ._tables import typed_column

# Spreadsheets rewrite 007, 1e5, 3-4, MARCH1, true and long numbers, and may lose letters outside ASCII.
_STURDY_ID = re.compile(
    r"0|[1-9]\d{0,10}|"
    r"(?!(true|false)$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[\W\d]+$)[a-z][ -~]{0,999}",
    re.ASCII | re.IGNORECASE,
)
_N_WORKBOOK_ROWS = 1000
_FIRST_ROW = 4  # of the items in the workbook, below the instructions and the header


def items_to_check(task: Task, rows: list[int]) -> pd.DataFrame:
    """Without the model's guesses, which would sway a reviewer, and would show which checks are random."""
    own = pd.DataFrame({"item": task.ids[rows], "given": typed_column(task, task.given[rows])})
    if task.is_votes:
        own["votes"] = _tallies(task, rows)
    cells = task.cells.iloc[rows].reset_index(drop=True)
    return pd.concat(
        [own, cells.rename(columns=lambda name: f"{name} (table)" if name in own else name)], axis=1
    )


def review_sheet(state: State) -> pd.DataFrame:
    """All open items in the order of asking, with an empty column to fill in, and their cells."""
    run = state.run
    rows = list(state.review.queue())
    doubt = state.findings.doubt[rows]
    suggested = rounded(run, state.findings.rival, state.findings.std)[rows]
    first = {
        "item": run.id_texts[rows],
        # A number has to be spelled as an answer would be, since people copy it.
        "given": list(map(run.spelling.shown, run.given[rows])),
        "suggested": list(map(run.spelling.shown, suggested)),
        "probability": doubt,
        "checked": "",
    }
    if run.is_votes:
        first["votes"] = _tallies(run, rows)
    last: dict[str, Any] = {}
    if run.items.number_style is not None:
        last["suspected_slip"] = np.where(doubt > 0.5, slips_between(run, run.given[rows], suggested), "")
    if not run.has_ids or not all(map(_STURDY_ID.fullmatch, run.id_texts)):
        last[KEY] = list(map(sheet_key, run.keys[rows]))
    in_order = [name for name in run.items.cells if name in run.cells]
    cells = run.texts(rows, in_order).reset_index(drop=True).rename(columns=lambda name: _heading(run, name))
    return pd.concat([pd.DataFrame(first), cells, pd.DataFrame(last)], axis=1)


def _heading(task: Task, name: str) -> str:
    """No column of the table may pass for one of the sheet's own."""
    is_taken = name_key(name) in OWN_COLUMNS or (task.is_votes and name == "votes")
    return f"{name} (table)" if is_taken else name


def _tallies(task: Task, rows: list[int]) -> list[str]:
    tallies = (Counter(label for _, label in votes).most_common() for votes in task.votes_on(rows))
    return ["; ".join(f"{task.spelling.text(label)} ({n})" for label, n in tally) for tally in tallies]


def review_workbook(sheet: pd.DataFrame, state: State) -> bytes:
    """For a person: the few most telling columns, and none of the model's guesses."""
    workbook = new_workbook()
    from openpyxl.styles import Alignment, Font, PatternFill
    from openpyxl.utils import get_column_letter

    run = state.run
    telling = [_heading(run, name) for name in run.cells.columns[:N_TELLING_COLUMNS]]
    names = ["item", "given", "checked", *(["votes"] if run.is_votes else []), *telling, KEY]
    sheet = sheet[[name for name in names if name in sheet]][:_N_WORKBOOK_ROWS]
    # In a workbook a number is a value, whichever way the table writes it.
    given = run.spelling.texts(run.given[list(state.review.queue())[: len(sheet)]])
    sheet = sheet.assign(given=given)
    choices = [run.spelling.text(one) for one in state.classes]

    page = workbook.create_sheet("review")
    for number, (name, column) in enumerate(sheet.items(), start=1):
        longest = max(map(len, [name, *(choices if name == "checked" else column)]))
        page.column_dimensions[get_column_letter(number)].width = min(max(longest, 10) + 3, 70)
    page.freeze_panes = f"A{_FIRST_ROW}"
    page.append(workbook_row(page, [_instructions(run)], font=Font(bold=True)))
    page.append(workbook_row(page, [" ".join([*state.standing.progress(), state.standing.advice()])]))
    page.append(workbook_row(page, sheet.columns, font=Font(bold=True)))
    wrapped = Alignment(vertical="top", wrap_text=True)
    to_fill = PatternFill("solid", fgColor="FFF8DC")
    answer_format = "@"  # text
    if run.number_style is not None:  # In a cell for percentages, a spreadsheet takes 5 for 5%.
        answer_format = "0.0##%" if run.number_style.is_percent else "General"
    for row in sheet.to_numpy().tolist():
        cells = workbook_row(page, row, alignment=wrapped)
        _, given_cell, checked_cell, *_ = cells
        checked_cell.fill = to_fill
        checked_cell.number_format = answer_format
        if run.number_style is not None:
            given_cell.number_format = answer_format
        page.append(cells)
    to_check = f"C{_FIRST_ROW}:C{_FIRST_ROW + len(sheet)}"
    # Several tags, and numbers, have to be typed.
    page.data_validations.append(_dropdown(workbook, choices, to_check, is_closed=run.kind == "classes"))
    return workbook_bytes(workbook)


def _instructions(task: Task) -> str:
    return (
        f"Work from the top and skip no row. In the column 'checked', put the true {task.spelling.wanted}, "
        f"also where the given one is right. If you cannot tell, put {UNSURE}. To remove it, put {DROP}."
    )


def _dropdown(workbook: Any, names: list[str], cells: str, *, is_closed: bool) -> Any:
    from openpyxl.worksheet.datavalidation import DataValidation

    page = workbook.create_sheet("choices")
    choices = [*names, UNSURE, DROP]
    for choice in choices:
        page.append(workbook_row(page, [choice]))
    return DataValidation(
        "list", f"choices!$A$1:$A${len(choices)}", allow_blank=True, showErrorMessage=is_closed, sqref=cells
    )
