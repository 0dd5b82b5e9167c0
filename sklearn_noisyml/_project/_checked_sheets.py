"""Review sheets on their way back: which row answers which item, and which answers are new."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ..datasets._tables import name_key, read_table
from ..datasets.votes._ids import check_ids, match_ids
from ._answers import DROP, UNSURE, Answers
from ._identity import rows_of_sheet_keys, sheet_key
from ._items import Items, cells_and_rows, typed_ids
from ._notes import about, note
from ._review import Review
from ._review_sheet import KEY, OWN_COLUMNS
from ._sheets import is_workbook, unescaped

PAGE = "page"  # the source of the answers that came from no sheet
_N_BY_CHANCE = 2
_GIST = 30  # letters and digits: more than a number or date has


def read_sheets(files: Sequence[Path], items: Items, answers: Answers) -> list[tuple[str, dict[int, str]]]:
    """Each sheet's name, with its answers by row."""
    sheets, places = [], dict[int, tuple[str, str]]()
    for file in files:
        with about(file):
            sheet = read_table(file, required=("item", "checked"))
            is_record = {KEY, "is_random"} <= set(sheet)  # of another folder
            sheet = _filled_rows(sheet, is_record)
            texts = _answers(sheet["checked"].map(unescaped), answers, is_record or is_workbook(file))
            rows = _rows(sheet, items)
            _refuse_other_items(sheet, rows, items)
            for number, row, text in zip(sheet.index, rows.tolist(), texts, strict=True):
                earlier, place = places.setdefault(row, (text, f"row {number} of {file}"))
                if earlier != text:
                    raise ValueError(
                        f"Item {str(items.ids[row])[:60]!r} is checked one way in row {number}, and another "
                        f"way in {place}. Empty one of the two cells."
                    )
        sheets.append((f"sheet {file.resolve()}", dict(zip(rows.tolist(), texts, strict=True))))
    return sheets


def import_sheets(review: Review, sheets: Sequence[tuple[str, dict[int, str]]]) -> None:
    """Add to the record what these sheets did not say before, under this name or as a copy under another."""
    said: dict[str, dict[int, str]] = {}
    # An answer that was set aside, because its id now stands for other cells, must not come back by its id.
    by_id = {sheet_key(key): row for key, row in review.run.identity.rows.items()} if sheets else {}
    for entry in review.record.entries:
        if (
            entry.source != PAGE
            and (row := review.rows.get(entry.key, by_id.get(sheet_key(entry.key), -1))) >= 0
        ):
            said.setdefault(entry.source, {})[row] = entry.checked
    for source, answers in sheets:
        originals = [one for one in said.values() if one.items() <= answers.items()]
        known = {pair for one in originals for pair in one.items() if pair[0] not in said.get(source, ())}
        known |= said.get(source, {}).items()
        if new := [(row, text, source) for row, text in answers.items() if (row, text) not in known]:
            review.add(new)
        if n_overruled := sum(review.answers.get(row) != text for row, text in answers.items()):
            note(
                f"The {source} was read before, and {n_overruled:,} of its answers no longer count, because "
                "later ones replaced them or their items changed. To give one again, use the review page."
            )


def _filled_rows(sheet: pd.DataFrame, is_record: bool) -> pd.DataFrame:
    if is_record:  # in which the latest answer counts
        sheet = sheet.drop_duplicates(KEY, keep="last")[["item", KEY, "checked"]]
    sheet = sheet[sheet["checked"] != ""]
    if sheet.empty:
        note("Its column 'checked' is empty. Write the true label there, also where the given one is right.")
    return sheet


def _answers(cells: pd.Series, answers: Answers, are_values: bool) -> list[str]:
    """A workbook and the record hold numbers as values, which have a decimal point whatever the table has."""
    meaning = {text: text for text in cells.unique() if are_values and answers.label(text) is not None}
    meaning |= answers.read(text for text in cells.unique() if text not in meaning)
    if len(wrong := cells[~cells.isin(list(meaning))]):
        wanted, way_out = answers.describe()
        raise ValueError(
            f"These checked values are no {wanted}: {cells_and_rows(wrong)}. {way_out} If you cannot tell, "
            f"write {UNSURE}. To leave the item out of the data, write {DROP}."
        )
    return [meaning[text] for text in cells]


def _rows(sheet: pd.DataFrame, items: Items) -> np.ndarray:
    """The item that each row of the sheet is about."""
    ids = sheet["item"].map(unescaped)
    keys = next(
        (sheet[name] for name in sheet if name_key(name) == name_key(KEY)), pd.Series("", sheet.index)
    )
    has_key = (keys != "").to_numpy()
    check_ids(ids[~has_key].tolist(), "item", [])
    rows = np.full(len(sheet), -1)
    rows[~has_key] = match_ids(typed_ids(items.ids), ids[~has_key].tolist())
    if has_key.any():
        rows[has_key] = rows_of_sheet_keys(items, keys[has_key].str.lower().map(sheet_key).tolist())
    if (rows < 0).any():
        way_out = "Pass the table and the --id that the sheet was made from, or remove these rows."
        if items.is_numbered and has_key[rows < 0].all():
            way_out = (
                f"If you edited the table but kept the order of its rows, delete the sheet's column {KEY}."
            )
        raise ValueError(f"These items are unknown: {cells_and_rows(ids[rows < 0])}. {way_out}")
    if (is_torn := has_key & _names_another_item(sheet, rows, items)).any():
        raise ValueError(
            f"The columns 'item' and {KEY!r} name different items for {cells_and_rows(ids[is_torn])}. That "
            f"happens when a sheet is sorted without its last column. If so, delete the column {KEY}."
        )
    return rows


def _names_another_item(sheet: pd.DataFrame, rows: np.ndarray, items: Items) -> np.ndarray:
    """Where the rest of a sheet's row is about some other item than the one in `rows`."""
    if items.is_numbered:  # numbers change when the table is sorted, so the cells have to tell
        shown = _shown_columns(sheet, items)
        return _n_others_like(sheet[shown], items.columns[shown], rows) > 0
    return _n_others_like(sheet[["item"]], items.ids.astype(str).to_frame(), rows) > 0


def _shown_columns(sheet: pd.DataFrame, items: Items) -> list[str]:
    return [name for name in items.columns if name in sheet and name_key(name) not in OWN_COLUMNS]


def _n_others_like(typed: pd.DataFrame, own: pd.DataFrame, rows: np.ndarray) -> np.ndarray:
    """For each typed row, how many of the `own` rows have its cells; 0 if the one in `rows` has them."""
    named, known = (
        [tuple(map(_as_rewritten, row)) for row in one.to_numpy().tolist()]
        for one in (typed.map(unescaped), own)
    )
    counts = Counter(known)
    return np.array([counts[one] * (one != known[row]) for one, row in zip(named, rows, strict=True)], int)


def _as_rewritten(text: str) -> str | float:
    """What is left of a cell after a spreadsheet program has saved it."""
    return (
        float(f"{float(text):.15g}") if re.fullmatch(r"\d+(\.\d*)?([eE][+-]?\d+)?", text) else text.casefold()
    )


def _refuse_other_items(sheet: pd.DataFrame, rows: np.ndarray, items: Items) -> None:
    """Ids such as 1, 2, 3 also fit the sheet of another table, or of this one before it was renumbered."""
    for name, column in items.columns.items():
        if name in sheet and name_key(name) not in OWN_COLUMNS:
            # A spreadsheet rewrites numbers and dates, but not into those of other rows, and leaves prose.
            cells, own = sheet[name].map(unescaped), column.iloc[rows]
            gist, own_gist = (np.array([_gist(text) for text in texts], dtype=str) for texts in (cells, own))
            is_other = (gist != own_gist) & (cells.isin(column) | (np.char.str_len(gist) == _GIST))
            if is_other.sum() > max(len(sheet) / 2, _N_BY_CHANCE):
                raise ValueError(
                    f"In {is_other.sum():,} of its {len(sheet):,} checked rows, {name!r} is not what the "
                    "table has for that item, so it seems to be made from another table or with other ids. "
                    "If it does belong to this table, delete that column of the sheet."
                )
    shown = _shown_columns(sheet, items)
    if (is_moved := _n_others_like(sheet[shown], items.columns[shown], rows) == 1).any():
        raise ValueError(
            f"These items show the cells that the table has under another id: "
            f"{cells_and_rows(sheet['item'][is_moved])}. The table seems to have been renumbered. Correct "
            "their ids in the sheet, or remove these rows."
        )


def _gist(text: str) -> str:
    return re.sub(r"[^a-z0-9]", "", text.lower())[:_GIST]
