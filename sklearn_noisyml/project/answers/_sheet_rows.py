"""Which item each row of a sheet is about. A sheet that may be about other items is refused."""

import re
from collections import Counter
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..._messages import Argument, InputError
from ...datasets._tables import name_key
from ...datasets.votes._ids import check_ids
from .._spreadsheets import unescaped
from ..input._table import cells_and_rows
from ._identity import positions_among, sheet_key
from ._keys_of_0_3 import earlier_sheet_keys

if TYPE_CHECKING:
    from .._task import Task

KEY = "item_key"
# The columns that a sheet has, or had in release 0.3, beside the table's.
_OWN = ["item", "given", "suggested", "probability", "checked", "suspected_slip", KEY]
OWN_COLUMNS = set(map(name_key, [*_OWN, "probability_given_is_wrong"]))
N_TELLING_COLUMNS = 12  # of the table's: enough to judge an item, and to recognise it
_N_BY_CHANCE = 2
_GIST = 30  # letters and digits: more than a number or date has
_NUMBER = re.compile(r"-?\d+(\.\d*)?([eE][+-]?\d+)?", re.ASCII)


def rows_of_sheet(sheet: pd.DataFrame, task: "Task") -> np.ndarray:
    ids = sheet["item"].map(unescaped)
    keys = next(
        (sheet[name] for name in sheet if name_key(name) == name_key(KEY)), pd.Series("", sheet.index)
    )
    has_key = (keys != "").to_numpy()
    check_ids(ids[~has_key].tolist(), "item", [])
    rows = np.full(len(sheet), -1)
    rows[~has_key] = task.rows_of(ids[~has_key].tolist())
    if has_key.any():
        rows[has_key] = _rows_of_keys(keys[has_key].str.lower().map(sheet_key).tolist(), task)
    if (rows < 0).any():
        way_out: tuple[str | Argument, ...] = (
            "Pass the table and the ",
            Argument("id"),
            " that the sheet was made from, or remove these rows.",
        )
        if not task.has_ids and has_key[rows < 0].all():
            way_out = (
                "If you edited the table but kept the order of its rows, delete the sheet's column ",
                KEY,
                ".",
            )
        raise InputError(f"These items are unknown: {cells_and_rows(ids[rows < 0])}. ", *way_out)

    shared = [name for name in task.cells if name in sheet and name_key(name) not in OWN_COLUMNS]
    shared = [name for name in shared if not (task.is_votes and name == "votes")][:N_TELLING_COLUMNS]
    typed = sheet[shared].map(unescaped)
    own = task.texts(None, shared)
    n_others = _n_others_like(typed, own, rows)
    if task.has_ids:
        is_torn = _n_others_like(ids.to_frame(), pd.DataFrame(task.id_texts), rows) > 0
    else:
        is_torn = n_others > 0  # Numbers change when the table is sorted, so the cells have to tell.
    if (has_key & is_torn).any():
        raise InputError(
            f"The columns 'item' and {KEY!r} name different items for "
            f"{cells_and_rows(ids[has_key & is_torn])}. That happens when a sheet is sorted without its "
            f"last column. If so, delete the column {KEY}."
        )
    for name in shared:
        _refuse_if_mostly(_are_other_cells(typed[name], own[name], rows), name)
    if not shared and "given" in sheet:
        _refuse_if_mostly(_are_other_labels(sheet, task, rows), "given")
    if (n_others == 1).any():
        raise InputError(
            "These items show the cells that the table has under another id: "
            f"{cells_and_rows(ids[n_others == 1])}. The table seems to have been renumbered. Correct their "
            "ids in the sheet, or remove these rows."
        )
    return rows


def _rows_of_keys(keys: list[str], task: "Task") -> np.ndarray:
    rows = positions_among(pd.Index([sheet_key(key) for key in task.keys], dtype=object), keys)
    if (rows >= 0).all():
        return rows
    candidates = [positions_among(known, keys) for known in earlier_sheet_keys(task.items)]
    for others in sorted(candidates, key=lambda others: np.sum(others < 0)):
        rows = np.where(rows < 0, others, rows)
    return rows


def _n_others_like(typed: pd.DataFrame, own: pd.DataFrame, rows: np.ndarray) -> np.ndarray:
    """For each typed row, how many of the `own` rows have its cells; 0 if the one in `rows` has them."""
    named = _as_rewritten(typed)
    differs = [one != other for one, other in zip(named, _as_rewritten(own.iloc[rows]), strict=True)]
    if not any(differs):
        return np.zeros(len(rows), dtype=int)
    counts = Counter(_as_rewritten(own))
    return np.where(differs, [counts[one] for one in named], 0)


def _as_rewritten(cells: pd.DataFrame) -> list[tuple[str | float, ...]]:
    """What is left of each row after a spreadsheet program has saved it."""

    def rewritten(text: str) -> str | float:
        return float(f"{float(text):.15g}") if _NUMBER.fullmatch(text) else text.casefold()

    return [tuple(map(rewritten, row)) for row in cells.to_numpy().tolist()]


def _are_other_cells(typed: pd.Series, column: pd.Series, rows: np.ndarray) -> np.ndarray:
    """A spreadsheet rounds numbers and respells dates, but not into those of other rows, and leaves prose."""
    is_known = typed.isin(column).tolist()
    is_other = []
    for text, own, is_of_a_row in zip(typed, column.iloc[rows], is_known, strict=True):
        gist = _gist(text)
        if gist == _gist(own):
            is_other.append(False)
        else:
            is_other.append(is_of_a_row or len(gist) == _GIST or _is_other_number(text, own))
    return np.array(is_other, dtype=bool)


def _is_other_number(typed: str, own: str) -> bool:
    """Whether both are numbers, and rounding does not explain their difference."""
    typed = typed.replace(",", ".")
    own = own.replace(",", ".")
    if not (_NUMBER.fullmatch(typed) and _NUMBER.fullmatch(own)):
        return False
    digits, _, exponent = typed.lower().partition("e")
    last_place = float(f"1e{int(exponent or 0) - len(digits.partition('.')[2])}")
    return abs(float(typed) - float(own)) > last_place


def _are_other_labels(sheet: pd.DataFrame, task: "Task", rows: np.ndarray) -> np.ndarray:
    """Where the table has neither the label that the sheet shows, nor the answer that replaced it."""
    is_other = []
    for given, texts in zip(task.given[rows], sheet[["given", "checked"]].to_numpy(), strict=True):
        is_other.append(given is not None and all(text and not _spells(text, given, task) for text in texts))
    # The mean of the ratings moves with every new rater.
    return np.array(is_other, dtype=bool) & (not task.is_ratings)


def _spells(text: str, label: object, task: "Task") -> bool:
    try:
        return any(task.spelling.read(unescaped(text), is_typed=one) == label for one in (False, True))
    except ValueError:
        return False


def _refuse_if_mostly(is_other: np.ndarray, name: str) -> None:
    """Ids such as 1, 2, 3 also fit the sheet of another table, or of this one before it was renumbered."""
    share_by_chance = 1 / 5 if name == "given" else 1 / 2  # with two classes, a quarter differ from both
    if is_other.sum() > max(share_by_chance * len(is_other), _N_BY_CHANCE):
        raise InputError(
            f"In {is_other.sum():,} of its {len(is_other):,} checked rows, {name!r} is not what the table "
            "has for that item, so it seems to be made from another table or with other ids. If it does "
            "belong to this table, delete that column of the sheet."
        )


def _gist(text: str) -> str:
    return re.sub(r"[^a-z0-9]", "", text.lower())[:_GIST]
