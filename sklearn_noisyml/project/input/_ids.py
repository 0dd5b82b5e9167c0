"""What identifies the rows of a table: a column, the index of a frame, or else their positions."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..._messages import Argument, InputError, note
from ...datasets._tables import Cells, name_key, place
from ...datasets.votes._columns import candidates
from ...datasets.votes._ids import check_ids, check_no_summary
from ._table import Opened

_NAMED_LIKE_AN_ID = re.compile(r"(?i:(^|[\W_])(uu|gu)?id$|^id[\W_])|[a-z](I[dD]|UUID|GUID)$")
_TEXT_OR_MEASUREMENT = re.compile(r" |^-?\d*[.,]\d*[1-9]\d*$")
_WHOLE_NUMBER = re.compile(r"0|[1-9]\d{0,17}", re.ASCII)
_MOSTLY_UNIQUE = 0.9


class Ids(NamedTuple):
    values: pd.Index
    column: str | None = None
    is_numbered: bool = False


def is_named_like_an_id(name: str) -> bool:
    """As ticket_id, TicketID and id_ticket are, and paid is not."""
    return name_key(name) == "id" or bool(_NAMED_LIKE_AN_ID.search(name))


def read_ids(opened: Opened, named: str | None, taken: Collection[str], ignored: Collection[str]) -> Ids:
    """The ids, by the first rule that gives any. The columns in `taken` have another role."""
    if named is None and opened.index is not None:
        if _identifies(opened.index):
            return _of_index(opened, opened.index)
        note("The index has repeated or empty entries, so it does not give the ids.")
    free = opened.cells[[name for name in opened.cells if name not in taken]]
    column = named or usual_id_column(free, ignored)
    if column is not None:
        return _of_column(opened, column)
    if len(free.columns) and (opened.path is not None or opened.index is not None):
        note(
            "The items are numbered from 0, in the table's order. To use a column of ids, pass ",
            Argument("id"),
            ".",
        )
    return Ids(pd.RangeIndex(len(free)), is_numbered=True)


def usual_id_column(table: pd.DataFrame, ignored: Collection[str]) -> str | None:
    """The column that is named as ids are, if it holds ids. One named "question" may well hold the text."""
    for name in table.columns[candidates("item", table.columns)]:
        cells = Cells.of(table[name])
        if name in ignored and not _is_faultless(cells):
            continue
        # A few faulty ids are an error to be mended, and do not make the column a feature.
        is_mostly_unique = len(cells.texts) > _MOSTLY_UNIQUE * len(table)
        may_be_ids = name_key(name).endswith("id") or not any(map(_TEXT_OR_MEASUREMENT.search, cells.texts))
        if is_mostly_unique and may_be_ids:
            return name
    # One such as customer_id may as well point into another table, so it has to be faultless.
    for name in filter(is_named_like_an_id, table.columns):
        if _is_faultless(Cells.of(table[name])):
            return name
    return None


def _is_faultless(cells: Cells) -> bool:
    return len(cells.texts) == len(cells.codes)


def _identifies(index: pd.Index) -> bool:
    """It does not after pandas.concat, for example."""
    return index.is_unique and not index.to_frame().isna().any(axis=None)


def _of_index(opened: Opened, index: pd.Index) -> Ids:
    if index.nlevels > 1:
        return Ids(index.to_flat_index())
    # A column of the same name may be a copy of the index, or something else.
    for name in opened.table.levels:
        if index.equals(pd.Index(opened.table.flat[name])):
            return Ids(_plain(index), name)
    return Ids(_plain(index))


def _of_column(opened: Opened, name: str) -> Ids:
    table = opened.cells
    cells = Cells.of(table[name])
    notes: list[str] = []
    check_ids(cells.texts, "id", notes)
    for text in notes:
        note(text)
    if not cells.filled.all():
        raise InputError(
            f"Column {name!r} has no id in {place(table, ~cells.filled)}. Fill it in, "
            "or remove the row if it "
            "is a total or a note."
        )
    check_no_summary(cells.texts)
    is_repeat = pd.Index(cells.codes).duplicated()
    if is_repeat.any():
        code = cells.codes[is_repeat][0]
        raise InputError(
            f"The id {cells.texts[code][:60]!r} stands in {place(table, cells.codes == code)} and in "
            f"{place(table, is_repeat)}. Give each row its own id. If such rows belong together, pass ",
            Argument("group", name),
            ". If they are several labels of one item, read them as votes.",
        )
    if opened.table.has_types:
        return Ids(_plain(pd.Index(opened.table.flat[name])), name)
    return Ids(typed_ids(cells.texts), name)


def _plain(index: pd.Index) -> pd.Index:
    """The same values, without a name and without categories."""
    return pd.Index(np.asarray(index)) if isinstance(index, pd.CategoricalIndex) else index.rename(None)


def typed_ids(texts: list[str]) -> pd.Index:
    """Ids from a file: integers if all are plain whole numbers, and text otherwise, so that 007 stays."""
    ids = pd.Index(texts, dtype=object)
    return ids.astype("int64") if all(map(_WHOLE_NUMBER.fullmatch, texts)) else ids
