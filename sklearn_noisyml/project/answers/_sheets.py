"""Review sheets on their way back: what they answer, and which of those answers are new."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..._messages import InputError, about, note
from ...datasets._tables import listed, name_key, read_table
from .._spreadsheets import unescaped
from ..input._table import cells_and_rows
from ..proof import DROP, UNSURE
from ._identity import sheet_key
from ._ledger import Ledger
from ._record import Record
from ._sheet_rows import KEY, rows_of_sheet
from ._spelling import Spelling

if TYPE_CHECKING:
    from .._folder import Folder
    from .._task import Task

_NEEDED = ("item", "checked")
_SOURCE = "sheet "  # begins the source of a sheet's answers in the record


@dataclass(frozen=True)
class Sheet:
    source: str
    labels: dict[int, Any]  # by row, in the order of the sheet
    reviewers: dict[int, str]  # known only if the sheet is the record of another folder


def read_sheets(files: Sequence[Path], task: "Task", folder: "Folder") -> list[Sheet]:
    """All of them, or an error if one is faulty or they contradict each other."""
    sheets = []
    places: dict[int, tuple[Any, str]] = {}
    for file in files:
        with about(file):
            table = _answered_rows(file, task, folder)
            for number, row, label in table[["row", "label"]].itertuples():
                earlier, place = places.setdefault(row, (label, f"row {number} of {file}"))
                if earlier != label:
                    raise InputError(
                        f"Item {task.id_texts[row][:60]!r} is checked one way in row {number}, and another "
                        f"way in {place}. Empty one of the two cells."
                    )
        by_row = table.set_index("row")
        sheets.append(
            Sheet(f"{_SOURCE}{file.resolve()}", by_row["label"].to_dict(), by_row["reviewer"].to_dict())
        )
    return sheets


def _answered_rows(file: Path, task: "Task", folder: "Folder") -> pd.DataFrame:
    """The columns row, label and reviewer, by the numbers of the sheet's rows."""
    sheet = _with_own_names(read_table(file, header=_NEEDED))
    is_record = {KEY, "is_random"} <= set(sheet)
    if is_record:
        theirs = folder.around(file)
        # Of a record of release 0.3 that comes without its folder, nothing but the ids can be compared.
        if "reviewer" in sheet or any(theirs.earlier_inputs()):
            return _answers_in(Ledger(task, theirs))
        sheet = sheet.drop_duplicates(KEY, keep="last")[["item", KEY, "checked"]]
    sheet = sheet[sheet["checked"] != ""]
    if sheet.empty:
        note("Its column 'checked' is empty. Write the true label there, also where the given one is right.")
    is_typed = not is_record and file.suffix.lower() not in (".xlsx", ".xlsm")
    labels = _labels(sheet["checked"].map(unescaped), Ledger(task, folder).spelling, is_typed)
    return pd.DataFrame(
        {"row": rows_of_sheet(sheet, task), "label": labels, "reviewer": ""}, index=sheet.index
    )


def _with_own_names(sheet: pd.DataFrame) -> pd.DataFrame:
    """With the columns that a sheet needs spelled as we do."""
    names = {}
    for name in _NEEDED:
        fitting = [name] if name in sheet else [one for one in sheet if name_key(one) == name]
        if not fitting:
            raise InputError(
                f"{name!r} is not a column of the sheet, which has {listed(sheet.columns)}. A sheet needs "
                "the ids in a column 'item', and the answers in a column 'checked'."
            )
        if len(fitting) > 1:
            raise InputError(f"The columns {listed(fitting)} could all be {name!r}. Rename all but one.")
        names[fitting[0]] = name
    return sheet.rename(columns=names)


def _answers_in(ledger: Ledger) -> pd.DataFrame:
    """Those of another folder's record that fit this table."""
    if ledger.set_aside and not ledger.answers:
        raise InputError(
            "None of its answers is about an item of this table, even if the ids are the same. Pass the "
            "table that they were given for, and leave the record in its folder."
        )
    for remark in ledger.remarks():
        note(*remark.args)
    rows = [(row, answer.label, list(ledger.by_reviewer[row])[-1]) for row, answer in ledger.answers.items()]
    return pd.DataFrame(rows, columns=["row", "label", "reviewer"], dtype=object)


def _labels(cells: pd.Series, spelling: Spelling, is_typed: bool) -> pd.Series:
    """A name that no class has is refused, since in a sheet it is most often a typing error."""
    meaning = {}
    for text in cells.unique():
        try:
            meaning[text] = spelling.read(text, is_typed=is_typed)
        except ValueError:
            continue  # All such cells are named together.
    faulty = cells[~cells.isin(list(meaning))]
    if len(faulty):
        raise InputError(
            f"These checked values are no {spelling.wanted}: {cells_and_rows(faulty)}. ",
            *spelling.way_out(),
            f" If you cannot tell, write {UNSURE}. To leave the item out of the data, write {DROP}.",
        )
    return pd.Series([meaning[text] for text in cells], index=cells.index, dtype=object)


def new_answers(sheet: Sheet, task: "Task", ledger: Ledger, record: Record) -> dict[int, Any]:
    """What the sheet did not say before, under this name or as a copy under another."""
    said = _said_by_sheets(task, ledger, record)
    says = {row: task.spelling.text(label) for row, label in sheet.labels.items()}
    own = said.get(sheet.source, {})
    known = set(own.items())
    for other in said.values():
        if other.items() <= says.items():  # This sheet is a copy of that one, perhaps filled in further.
            known |= {(row, text) for row, text in other.items() if row not in own}
    new = {row: label for row, label in sheet.labels.items() if (row, says[row]) not in known}
    standing = {row: answer.label for row, answer in ledger.answers.items()} | new
    n_overruled = sum(standing.get(row) != label for row, label in sheet.labels.items())
    if n_overruled:
        note(
            f"The {sheet.source} was read before, and {n_overruled:,} of its answers no longer count, "
            "because later ones replaced them or their items changed. To give one again, use the review "
            "page."
        )
    return new


def _said_by_sheets(task: "Task", ledger: Ledger, record: Record) -> dict[str, dict[int, str]]:
    # An answer that was set aside, because its id now stands for other cells, must not come back by its id.
    by_id = {sheet_key(key): row for key, row in task.identity.rows.items()}
    said: dict[str, dict[int, str]] = {}
    for line in record.lines:
        row = ledger.rows[line.key]
        if row < 0:
            row = by_id.get(sheet_key(line.key), -1)
        if row >= 0 and line.source.startswith(_SOURCE):
            said.setdefault(line.source, {})[row] = line.checked
    return said
