"""A table with one row per item: its ids, and which columns are to be learnt from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..datasets._tables import find_column, name_key, place
from ..datasets.votes._columns import candidates
from ..datasets.votes._ids import check_ids, check_no_summary
from ._notes import note
from ._pictures import picture_columns

_N_NAMED = 10
_ID = re.compile(r"[\W_](?i:id)$|[a-z]I[dD]$")
_NO_ID = re.compile(r" |^-?\d*[.,]\d*[1-9]\d*$")  # text, or a measurement


@dataclass(frozen=True)
class Items:
    """The items' ids, and their other columns as text."""

    ids: pd.Index
    columns: pd.DataFrame
    is_numbered: bool = False  # whether the ids are mere positions
    pictures: tuple[str, ...] = ()  # the columns that hold the paths of pictures
    base: Path = Path()  # the folder that those paths start from
    labels: np.ndarray | None = None  # the given labels as text, which tell equal rows without ids apart


def column_names(table: pd.DataFrame, typed: Sequence[str], option: str) -> list[str]:
    """The table's own spelling of the columns that an option names."""
    try:
        return [table.columns[find_column(table.columns, name, option)] for name in typed]
    except ValueError as error:
        raise ValueError(str(error).replace(f"{option}=", f"{option} ", 1)) from None


def usual_id_column(table: pd.DataFrame, ignore: Sequence[str]) -> str | None:
    """The column named as ids are, if it holds ids. One named "question" may well hold the text."""
    for name in table.columns[candidates("item", table.columns)]:
        ids = table[name]
        if name in ignore and not (ids.is_unique and ids.all()):
            continue
        is_mostly_unique = ids.nunique() > 0.9 * len(ids)  # a few faulty ids are an error, not a feature
        if is_mostly_unique and (name_key(name).endswith("id") or not ids.str.contains(_NO_ID).any()):
            return name
    # One such as customer_id may as well point into another table, so it has to be faultless.
    return next(
        (name for name, ids in table.items() if _ID.search(name) and ids.is_unique and ids.all()), None
    )


def read_items(table: pd.DataFrame, id_column: str | None) -> Items:
    if id_column is None:
        note("The items are numbered from 0, in the table's order. To use a column of ids, pass --id.")
        return Items(pd.Index(np.arange(len(table)).astype(str), dtype=object), table, is_numbered=True)
    ids, notes = table[id_column], list[str]()
    check_ids(ids.unique().tolist(), "id", notes)
    for text in notes:
        note(text)
    if (blank := (ids == "").to_numpy()).any():
        raise ValueError(
            f"Column {id_column!r} has no id in {place(table, blank)}. Fill it in, or remove the row if it "
            "is a total or a note."
        )
    check_no_summary(ids.tolist())
    if (again := ids.duplicated().to_numpy()).any():
        repeated = ids[again].iloc[0]
        raise ValueError(
            f"The id {repeated[:60]!r} stands in {place(table, (ids == repeated).to_numpy())} and in "
            f"{place(table, again)}. Give each row its own id. For several labels per item, use the command "
            "votes."
        )
    return Items(pd.Index(ids.to_numpy(), dtype=object), table.drop(columns=id_column))


def with_pictures(items: Items, table: pd.DataFrame, base: Path) -> Items:
    """The items, knowing which of the table's columns name pictures. Paths may serve as the ids too."""
    pictures = picture_columns(table, base)
    as_ids = {name: table[name] for name in pictures if name not in items.columns}
    return replace(items, columns=items.columns.assign(**as_ids), pictures=pictures, base=base.resolve())


def typed_ids(ids: pd.Index) -> pd.Index:
    """Plain whole numbers as numbers, so that 7.0 in another file matches 7."""
    is_whole = all(re.fullmatch(r"0|[1-9]\d{0,17}", str(one), re.ASCII) for one in ids)
    return ids.astype("int64") if is_whole else ids


def cells_and_rows(cells: pd.Series) -> str:
    named = [f"{text[:40]!r} in row {number}" for number, text in cells.iloc[:_N_NAMED].items()]
    return ", ".join(named) + f" and {len(cells) - _N_NAMED:,} more" * (len(cells) > _N_NAMED)
