"""Tables with one row per item and one column per annotator."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from .._tables import Cells, Header, Rows, listed, name_key, place, repeated_headers
from ._columns import TRUTH, as_list, candidates, check_ids_present, find_columns, with_one_item_column
from ._ids import check_no_summary
from ._request import Entries, Request

_ROW_IN_A_CELL = re.compile(r"([,;\t|])[^,;\t|]*\1")
_NOTES = re.compile("(note|comment|remark)s?")


def wide_header(request: Request, rows: Rows) -> Header:
    """The first row that holds the names in the request or, without any, that is no title."""
    numbers = list(rows)
    used = {column for row in rows.values() for column, cell in enumerate(row) if cell}
    if len(used) < 2:
        return Header(numbers[0], (0,))
    wanted = set(map(name_key, as_list(request.item) + as_list(request.annotator)))
    others = used - {min(used)}  # the corner above the ids may be empty

    def is_header(row: list[str]) -> bool:
        if wanted:
            return wanted <= set(map(name_key, row))
        # A row of three or more cells is no title, even if it leaves a column without a name.
        filled = {column for column, cell in enumerate(row) if cell}
        return others <= filled or len(filled) > 2

    first = next((position for position, number in enumerate(numbers) if is_header(rows[number])), 0)
    corners = [bool(candidates("item", rows[n][min(used) :][:1])) for n in numbers[first : first + 2]]
    if not wanted and corners == [False, True]:
        first += 1  # below a title or a row of group names as wide as the table
    widths = [len(rows[number]) for number in numbers[first:]]
    share = sum(1 < width <= widths[0] for width in widths) / len(rows)
    return Header(numbers[first], (share + any(corners),), is_whole=True)


def wide_entries(table: pd.DataFrame, request: Request) -> Entries:
    table, request = with_one_item_column(table, request)
    names = list(table.columns)
    columns = find_columns(table, request.annotator, "annotator")
    usual = candidates("item", names)
    (id_column,) = find_columns(table, request.item, "item") or (usual if len(usual) == 1 else [0])
    has_ids = request.item is not None or id_column not in columns
    if not columns:
        if candidates("annotator", names) and candidates("label", names):
            raise ValueError(
                f"The columns {listed(names)} are those of one row per vote. Pass layout='long'."
            )
        columns = [
            j for j, name in enumerate(names) if j != id_column and not _NOTES.fullmatch(name_key(name))
        ]
    items, answers = read_grid(
        table, id_column if has_ids else None, columns, ("item", "annotator"), request.notes
    )
    if request.item is None and has_ids:
        _check_guessed_ids(items, names[id_column], request.notes)
    if request.annotator is None:
        check_guessed_columns(answers, "annotator", request.notes)
    return Entries(*melt(items, answers), f"Column {names[id_column]!r}" if has_ids else None, is_grid=True)


def read_grid(
    table: pd.DataFrame, id_column: int | None, columns: list[int], roles: tuple[str, str], notes: list[str]
) -> tuple[Cells, dict[str, Cells]]:
    """The rows' ids, and the answers by column. `roles` says what a row is and what a column is."""
    names = [table.columns[column] for column in columns]
    if not any(names) or id_column in columns or len(set(names) - {""}) < sum(map(bool, names)):
        raise ValueError(
            f"The table needs a column with a name of its own for each {roles[1]}, but the header reads "
            f"{listed(table.columns)}. Fix or add the header, or name the columns with item= and annotator=."
        )
    read = [(table.columns[j], Cells.of(table.iloc[:, j])) for j in (id_column, *columns) if j is not None]
    kept = ~repeated_headers(read, table.index.to_numpy())
    table, read = table.loc[kept, []], [(name, cells.take(kept)) for name, cells in read]
    answers = read[-len(columns) :]
    for name, cells in answers:
        if not name and cells.texts:
            raise ValueError(
                f"The column that holds {cells.texts[0][:40]!r} in {place(table, cells.filled)} has no "
                f"name. Name it, remove it, or list the {roles[1]}s' columns with {roles[1]}=."
            )
    is_answered = np.any([cells.filled for _, cells in answers], axis=0)
    ids = _numbered(table, is_answered, roles[0], notes) if id_column is None else read[0][1]
    check_ids_present(table, is_answered, roles[0], ids)
    if (is_joined := ids.where(_ROW_IN_A_CELL.search) & ~is_answered).any():
        notes.append(
            f"{ids.to_numpy()[is_joined][0][:60]!r} in {place(table, is_joined)} is read as an {roles[0]} "
            "without votes. Is its separator wrong?"
        )
    check_no_summary(ids.texts)
    return ids, {name: cells for name, cells in answers if name}


def _numbered(table: pd.DataFrame, is_answered: np.ndarray, role: str, notes: list[str]) -> Cells:
    """The rows' positions as ids, up to the last row with a vote."""
    is_inside = np.logical_or.accumulate(is_answered[::-1])[::-1]
    if (is_empty := is_inside & ~is_answered).any():
        notes.append(
            f"The {role}s are numbered by row, and the empty {place(table, is_empty)} counts as one. If it "
            "is only a gap, remove it."
        )
    return Cells(np.where(is_inside, np.arange(len(table)), -1), list(map(str, range(is_inside.sum()))))


def melt(ids: Cells, answers: dict[str, Cells]) -> tuple[Cells, Cells, Cells]:
    """For each filled cell: its row's id, its column's name and its text."""
    rows = [np.flatnonzero(cells.filled) for cells in answers.values()]
    return (
        Cells(ids.codes[np.concatenate(rows)], ids.texts),
        Cells(np.repeat(np.arange(len(rows)), list(map(len, rows))), list(answers)),
        Cells.joined([Cells(cells.codes[cells.filled], cells.texts) for cells in answers.values()]),
    )


def _check_guessed_ids(items: Cells, name: str, notes: list[str]) -> None:
    if (counts := items.counts()).max(initial=0) > 1:
        raise ValueError(
            f"Column {name!r} should hold each item's id, but {items.texts[counts.argmax()][:40]!r} is in "
            f"{counts.max()} rows. Name the column of ids with item=. If there is none, list all columns "
            "with annotator=."
        )
    if candidates("annotator", [name]) or name_key(name) == "timestamp":
        notes.append(
            f"Column {name!r} is read as the item. If each row is an annotator, pass layout='survey'."
        )


def check_guessed_columns(answers: dict[str, Cells], role: str, notes: list[str]) -> None:
    """Catch a missing header, a second one, and columns that hold no votes."""
    counts: Counter[str] = Counter()
    for cells in answers.values():
        counts.update(dict(zip(map(str.casefold, cells.texts), cells.counts().tolist(), strict=True)))
    if names := [name for name in answers if name.casefold() in counts and not name.isdigit()]:
        raise ValueError(
            f"{names[0]!r} heads a column but is also a label, so the header may be missing or have two "
            f"rows. Give the table one row of {role}s' names, or list these with {role}=."
        )
    if truth := list(filter(TRUTH.search, answers)):
        notes.append(
            f"The columns {truth[:10]} are read as {role}s, but by their names may hold the true labels. "
            f"List the {role}s' columns with {role}=."
        )
    first = [cells.texts[0] for cells in answers.values() if cells.texts]
    are_few_classes = counts.total() > 2 * len(counts)
    if are_few_classes and len(first) > 1 and all(counts[text.casefold()] == 1 for text in first):
        notes.append(
            f"The first labels, {first[:5]}, occur nowhere else. If they are the {role}s' names, remove "
            f"the rows above them, or list them with {role}=."
        )
