"""The review sheet, on its way out and on its way back."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..datasets._tables import listed, name_key, plain, read_table
from ..datasets.votes._answers import split_choices
from ..datasets.votes._ids import check_ids, match_ids
from ..datasets.votes._spellings import as_numbers, match_labels
from ..votes import Votes
from ._items import Items, typed_ids
from ._notes import about, note
from ._sheets import spelled, unescaped

_KEY = "item_key"
_OWN_COLUMNS = set(map(name_key, ["item", "given", "suggested", "probability", "std", "checked", _KEY]))
# Spreadsheets rewrite 007, 1e5, 3-4, MARCH1, true and long numbers, and may lose letters outside ASCII.
_STURDY_ID = re.compile(
    r"0|[1-9]\d{0,10}|"
    r"(?!(true|false)$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[\W\d]+$)[a-z][ -~]{0,999}",
    re.ASCII | re.IGNORECASE,
)
_N_NAMED = 10
_N_BY_CHANCE = 2
_GIST = 30  # letters and digits: more than a number or date has


def review_sheet(suggestions: pd.DataFrame, items: Items, separator: str) -> pd.DataFrame:
    """The suggestions, with an empty column to fill in and each item's own columns."""
    rows = items.ids.get_indexer(suggestions["item"])
    sheet = suggestions.reset_index(drop=True).assign(checked="")
    sheet[["given", "suggested"]] = sheet[["given", "suggested"]].apply(spelled, separator=separator)
    context = items.columns.iloc[rows].reset_index(drop=True)
    sheet = sheet.join(
        context.rename(columns=lambda name: name + " (table)" * (name_key(name) in _OWN_COLUMNS))
    )
    if items.is_numbered or not all(_STURDY_ID.fullmatch(str(one)) for one in items.ids):
        sheet[_KEY] = _keys(items)[rows]
    return sheet


def _keys(items: Items) -> pd.Index:
    """Names that no spreadsheet rewrites. Without ids they rest on the cells, so the table may be sorted."""
    texts = items.ids.astype(str).to_series()
    if items.is_numbered:
        cells = items.columns[sorted(items.columns.columns)].to_numpy().tolist()
        texts = pd.Series(["\0".join(row) for row in cells], dtype=object)
        texts = texts + "\0" + texts.groupby(texts.to_numpy()).cumcount().astype(str).astype(object)
    return pd.Index(["k" + hashlib.sha256(text.encode()).hexdigest()[:16] for text in texts], dtype=object)


def read_checked(files: Sequence[Path], items: Items, votes: Votes, separator: str) -> np.ndarray:
    """The gold: for each item its checked class, number or set of tags, or None."""
    gold = np.full(len(items.ids), None, dtype=object)
    sources: dict[int, str] = {}
    for file in files:
        with about(file):
            sheet = read_table(file, required=("item", "checked"))
            sheet = sheet[sheet["checked"] != ""]
            if sheet.empty:
                note(
                    "Its column 'checked' is empty. Write the true label there, also where the given one "
                    "is right."
                )
            answers = _answers(sheet["checked"].map(unescaped), votes, separator)
            rows = _rows(sheet, items)
            _note_other_items(sheet, rows, items)
            for number, row, answer in zip(sheet.index, rows.tolist(), answers, strict=True):
                if gold[row] is not None and gold[row] != answer:
                    raise ValueError(
                        f"Item {str(items.ids[row])[:60]!r} is checked one way in row {number}, and another "
                        f"way in {sources[row]}. Empty one of the two cells."
                    )
                gold[row], sources[row] = answer, f"row {number} of {file}"
    return gold


def _rows(sheet: pd.DataFrame, items: Items) -> np.ndarray:
    """The item that each row of the sheet is about."""
    ids = sheet["item"].map(unescaped)
    keys = next(
        (sheet[name] for name in sheet if name_key(name) == name_key(_KEY)), pd.Series("", sheet.index)
    )
    has_key = (keys != "").to_numpy()
    check_ids(ids[~has_key].tolist(), "item", [])
    rows = np.full(len(sheet), -1)
    rows[~has_key] = match_ids(typed_ids(items.ids), ids[~has_key].tolist())
    if has_key.any():
        rows[has_key] = _keys(items).get_indexer(keys[has_key].str.lower())
    if (rows < 0).any():
        way_out = "Pass the table and the --id that the sheet was made from, or remove these rows."
        if items.is_numbered and has_key[rows < 0].all():
            way_out = (
                f"If you edited the table but kept the order of its rows, delete the sheet's column {_KEY}."
            )
        raise ValueError(f"These items are unknown: {cells_and_rows(ids[rows < 0])}. {way_out}")
    return rows


def _note_other_items(sheet: pd.DataFrame, rows: np.ndarray, items: Items) -> None:
    """Ids such as 1, 2, 3 also fit the sheet of another table, or of this one before it was renumbered."""
    for name, column in items.columns.items():
        if name in sheet and name_key(name) not in _OWN_COLUMNS:
            # A spreadsheet rewrites numbers and dates, but not into those of other rows, and leaves prose.
            cells, own = sheet[name].map(unescaped), column.iloc[rows]
            gist, own_gist = (np.array([_gist(text) for text in texts], dtype=str) for texts in (cells, own))
            is_other = (gist != own_gist) & (cells.isin(column) | (np.char.str_len(gist) == _GIST))
            if is_other.sum() > max(len(sheet) / 2, _N_BY_CHANCE):
                note(
                    f"In {is_other.sum():,} of its {len(sheet):,} checked rows, {name!r} is not what the "
                    "table has for that item. If the sheet was made from another table, or with other ids, "
                    "these results are wrong."
                )
                return


def _gist(text: str) -> str:
    return re.sub(r"[^a-z0-9]", "", text.lower())[:_GIST]


def _answers(cells: pd.Series, votes: Votes, separator: str) -> list[Any]:
    texts = cells.unique().tolist()
    meaning: dict[str, Any]
    if votes.scale == "interval":
        meaning, wanted = as_numbers(texts), "number"
    elif votes.ndim == 1:
        pointed = {text: re.sub(r"^(-?\d+),(?=\d\d?$)", r"\1.", text) for text in texts}  # 3,5 is 3.5
        known = match_labels([*texts, *pointed.values()], votes.classes.tolist())
        meaning, wanted = {text: known[one] for text, one in pointed.items() if one in known} | known, "class"
    else:
        meaning, wanted = (
            _tag_sets(texts, votes.classes.tolist(), separator),
            f"list of tags, as in a{separator}b or []",
        )
    if len(wrong := cells[~cells.isin(list(meaning))]):
        choice = f" Choose from {listed(map(str, votes.classes))}, or list all classes with --classes."
        raise ValueError(
            f"These checked values are no {wanted}: {cells_and_rows(wrong)}.{choice * (wanted != 'number')}"
        )
    return [meaning[text] for text in cells]


def _tag_sets(texts: list[str], tags: list[Any], separator: str) -> dict[str, frozenset]:
    choices = {text: split_choices(text, separator) for text in texts}
    known = match_labels({choice for chosen in choices.values() for choice in chosen}, tags)
    return {text: frozenset() for text in texts if plain(text) in ("none", "-")} | {
        text: frozenset(map(known.get, chosen))
        for text, chosen in choices.items()
        if known.keys() >= set(chosen)
    }


def cells_and_rows(cells: pd.Series) -> str:
    named = [f"{text[:40]!r} in row {number}" for number, text in cells.iloc[:_N_NAMED].items()]
    return ", ".join(named) + f" and {len(cells) - _N_NAMED:,} more" * (len(cells) > _N_NAMED)
