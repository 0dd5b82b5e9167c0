"""The review sheet on its way out: review.csv, and its first rows as a workbook."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from ..datasets._tables import name_key
from ._answers import DROP, UNSURE, Answers, Numbers
from ._cleaned import slips_between
from ._fit import Findings
from ._identity import sheet_key
from ._review import Review
from ._run import Run
from ._sheets import new_workbook, workbook_bytes, workbook_row
from ._standing import Standing

KEY = "item_key"
_DOUBT = "probability_given_is_wrong"
_SLIP = "suspected_slip"
OWN_COLUMNS = set(
    map(name_key, ["item", "given", "suggested", "probability", "std", "checked", _DOUBT, _SLIP, KEY])
)
# Spreadsheets rewrite 007, 1e5, 3-4, MARCH1, true and long numbers, and may lose letters outside ASCII.
_STURDY_ID = re.compile(
    r"0|[1-9]\d{0,10}|"
    r"(?!(true|false)$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[\W\d]+$)[a-z][ -~]{0,999}",
    re.ASCII | re.IGNORECASE,
)
_N_WORKBOOK_ROWS = 1000


def review_sheet(review: Review, findings: Findings) -> pd.DataFrame:
    """The unanswered items in the order of asking, with an empty column to fill in and their own columns."""
    run, rows = review.run, np.fromiter(review.queue(findings), dtype=int)
    items, doubt = run.items, findings.doubt[rows]
    sheet = pd.DataFrame(
        {
            "item": items.ids[rows],
            "given": run.given[rows],
            "suggested": findings.rival[rows],
            "probability": doubt,
            "checked": "",
        }
    )
    context = items.columns.iloc[rows].reset_index(drop=True)
    sheet = sheet.join(
        context.rename(columns=lambda name: name + " (table)" * (name_key(name) in OWN_COLUMNS))
    )
    if run.is_votes:
        sheet.insert(5, "votes" + " (given)" * ("votes" in sheet), _tallies(run, rows))
    sheet[_DOUBT] = doubt
    if run.number_style:
        sheet[_SLIP] = np.where(doubt > 0.5, slips_between(run, run.given[rows], findings.rival[rows]), "")
    if items.is_numbered or not all(_STURDY_ID.fullmatch(str(one)) for one in items.ids):
        sheet[KEY] = [sheet_key(key) for key in run.identity.keys[rows]]
    return sheet


def as_people_write(sheet: pd.DataFrame, answers: Answers) -> pd.DataFrame:
    """For review.csv, where a number is text, and must be spelled as an answer would be."""
    return sheet.assign(**{name: sheet[name].map(answers.shown) for name in ("given", "suggested")})


def _tallies(run: Run, rows: np.ndarray) -> list[str]:
    tallies = (Counter(answer for _, answer in votes).most_common() for votes in run.votes_on(rows))
    return ["; ".join(f"{answer} ({count})" for answer, count in tally) for tally in tallies]


def review_workbook(sheet: pd.DataFrame, answers: Answers, standing: Standing) -> bytes:
    """For a person: without the model's guesses, which would sway them and would show the random rows."""
    workbook = new_workbook()
    from openpyxl.styles import Alignment, Font, PatternFill
    from openpyxl.utils import get_column_letter

    sheet = sheet.drop(columns=["suggested", "probability", _DOUBT, _SLIP], errors="ignore")[
        :_N_WORKBOOK_ROWS
    ]
    page, top = workbook.create_sheet("review"), Alignment(vertical="top", wrap_text=True)
    for number, (name, column) in enumerate(sheet.items(), start=1):
        longest = max(map(len, [name, *(answers.names if name == "checked" else column.astype(str))]))
        page.column_dimensions[get_column_letter(number)].width = min(max(longest, 10) + 3, 70)
    page.freeze_panes = "A4"
    page.append(workbook_row(page, [_instructions(answers)], font=Font(bold=True)))
    page.append([" ".join([*standing.how_many_wrong()[:1], *standing.recent_checks(), standing.advice()])])
    page.append(workbook_row(page, sheet.columns, font=Font(bold=True)))
    to_fill = PatternFill("solid", fgColor="FFF8DC")
    answer_format = "@"
    if isinstance(answers, Numbers):  # in a cell for percentages, a spreadsheet takes 5 for 5%
        answer_format = "0.0##%" if answers.style and answers.style.is_percent else "General"
    for row in sheet.itertuples(index=False):
        cells = workbook_row(page, row, alignment=top)
        cells[2].fill, cells[2].number_format = to_fill, answer_format
        cells[1].number_format = answer_format if answers.kind == "numbers" else "General"
        page.append(cells)
    page.data_validations.append(_dropdown(workbook, answers, f"C4:C{len(sheet) + 4}"))
    return workbook_bytes(workbook)


def _instructions(answers: Answers) -> str:
    return (
        f"Work from the top and skip no row. In the column 'checked', put the true {answers.describe()[0]}, "
        f"also where the given one is right. If you cannot tell, put {UNSURE}. To remove it, put {DROP}."
    )


def _dropdown(workbook: Any, answers: Answers, cells: str) -> Any:
    from openpyxl.worksheet.datavalidation import DataValidation

    page, choices = workbook.create_sheet("choices"), [*answers.names, UNSURE, DROP]
    for choice in choices:
        page.append(workbook_row(page, [choice]))
    # Several tags, and numbers, have to be typed.
    is_closed = answers.kind == "classes"
    return DataValidation(
        "list", f"choices!$A$1:$A${len(choices)}", allow_blank=True, showErrorMessage=is_closed, sqref=cells
    )
