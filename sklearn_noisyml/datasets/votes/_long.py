"""Tables with one row per vote."""

import json

import numpy as np
import pandas as pd

from .._tables import Cells, name_key, place, repeated_headers
from ._columns import as_list, candidates, check_ids_present, choose, find_columns
from ._request import NO_CHOICE, Entries, Request
from ._spellings import spelling_key

_MANY_REPEATS = 20
_TICKED = {1, "true", "yes", "y", "x", "on", "✓"}
_UNTICKED = {0, "false", "no", "n", "off"}


def long_entries(
    table: pd.DataFrame,
    request: Request,
    *,
    is_form: bool = False,
    left_out: np.ndarray | None = None,
    lists_open_items: bool = False,
) -> Entries:
    """Read the columns of the request, or else those with the usual names.

    In a form, an empty answer is a vote with no box ticked. The rows `left_out` add only their ids.
    """
    positions = _positions(table, request)
    columns = {
        role: [(table.columns[j], Cells.of(table.iloc[:, j])) for j in some]
        for role, some in positions.items()
    }
    is_header = repeated_headers([one for some in columns.values() for one in some], table.index.to_numpy())
    (item_name, item), (label_name, label) = columns["item"][0], columns["label"][0]
    annotator = columns["annotator"][0][1] if columns["annotator"] else _file_as_annotator(item, request)
    if isinstance(request.label, list):
        names = [(name, cells) for name, (_, cells) in zip(request.label, columns["label"], strict=True)]
        label = ticked_boxes(table, names, item.filled & annotator.filled, is_header)
    check_ids_present(table, label.filled, "item", item)
    check_ids_present(table, label.filled, "annotator", annotator)
    is_blank = annotator.filled & item.filled & ~label.filled & ~is_header
    if is_form:
        label = label.replaced(is_blank, NO_CHOICE)
    elif request.has_tags and left_out is None and is_blank.any():
        request.notes.append(
            f"Left out the rows with an empty label ({is_blank.sum():,}), such as {place(table, is_blank)}. "
            f"If they are votes for no tags, write {NO_CHOICE} there."
        )
    if left_out is not None:
        label = label.replaced(left_out, "")
    if (is_note := item.filled & ~annotator.filled & (not lists_open_items)).any():
        request.notes.append(
            f"Left out the rows with neither annotator nor label ({is_note.sum():,}), such as "
            f"{item.texts[item.codes[is_note][0]][:60]!r} in {place(table, is_note)}."
        )
    if not (kept := ~is_header & ~is_note).all():
        item, annotator, label = (column.take(kept) for column in (item, annotator, label))
    entries = Entries(item, annotator, label, f"Column {item_name!r}")
    if table.shape[1] > 3 and not is_form and request.file_name is None:
        _note_doubtful_guesses(entries, item_name, label_name, request)
    return entries


def _positions(table: pd.DataFrame, request: Request) -> dict[str, list[int]]:
    given = {"item": request.item, "annotator": request.annotator, "label": request.label}
    positions = {role: find_columns(table, names, role) for role, names in given.items()}
    taken = [column for some in positions.values() for column in some]
    if len(set(taken)) < len(taken):
        raise ValueError(f"item, annotator and label must name different columns, but got {given}.")
    free = ["" if column in taken else name for column, name in enumerate(table.columns)]
    for role in given:
        found = candidates(role, free)
        if not positions[role] and (found or role != "annotator" or request.file_name is None):
            positions[role] = [choose(role, table, found)]
    return positions


def _file_as_annotator(item: Cells, request: Request) -> Cells:
    if item.filled.sum() >= 2 * len(item.texts) > 2:
        raise ValueError(
            "Items have several rows each, but no column has a usual name for the annotator. Name it."
        )
    return Cells(np.where(item.filled, 0, -1), as_list(request.file_name))


def ticked_boxes(
    table: pd.DataFrame, boxes: list[tuple[str, Cells]], has_ids: np.ndarray, is_header: np.ndarray
) -> Cells:
    """From one 0/1 column per tag, each row's list of tags."""
    ticked = np.column_stack([cells.where(lambda text: spelling_key(text) in _TICKED) for _, cells in boxes])
    unticked = np.column_stack(
        [cells.where(lambda text: spelling_key(text) in _UNTICKED) for _, cells in boxes]
    )
    filled = np.column_stack([cells.filled for _, cells in boxes])
    # Where zeros are written out, an empty row is no vote. Where they are not, an empty cell is a zero.
    is_vote = (filled.any(axis=1) | (has_ids & ~unticked.any())) & ~is_header
    unclear = is_vote[:, None] & (filled | unticked.any()) & ~ticked & ~unticked
    if unclear.any():
        row, box = np.argwhere(unclear)[0]
        raise ValueError(
            f"Column {boxes[box][0]!r} holds {boxes[box][1].to_numpy()[row][:40]!r} in "
            f"{place(table, unclear.any(axis=1))}, but the column of a tag holds 0 or 1. Mend that cell."
        )
    answers, codes = np.unique(ticked, axis=0, return_inverse=True)
    names = np.array([name for name, _ in boxes], dtype=object)
    return Cells(codes.ravel(), [json.dumps(names[one].tolist()) for one in answers]).replaced(~is_vote, "")


def _note_doubtful_guesses(entries: Entries, item_name: str, label_name: str, request: Request) -> None:
    """A column with a usual name may be something else: id the row's number, and category the item's."""
    is_vote = entries.label.filled
    item, label = entries.item.codes[is_vote], entries.label.codes[is_vote]
    n_repeats = len(item) - len(entries.item.texts)
    if request.item is None and name_key(item_name) == "id" and n_repeats <= 0:
        request.notes.append(
            f"Column {item_name!r} is read as the item, but no id has two votes. If it only numbers the "
            "rows, name the right column with item."
        )
    if request.label is None and n_repeats >= _MANY_REPEATS:
        one_label = np.empty(len(entries.item.texts), dtype=label.dtype)
        one_label[item] = label
        if (one_label[item] == label).all():
            request.notes.append(
                f"Column {label_name!r} is read as the label, but annotators never disagree in it. If it "
                "describes the items, name the right column with label."
            )
