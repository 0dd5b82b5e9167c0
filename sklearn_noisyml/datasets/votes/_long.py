"""Tables with one row per vote."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...votes._encode import as_markers
from ...votes._lists import spread_lists
from .._tables import JSON_KEY, Cells, name_key, place, repeated_headers
from ._columns import as_list, candidates, check_ids_present, choose, find_columns, with_one_item_column
from ._pairs import stacked_pairs
from ._request import NO_CHOICE, Entries, Request
from ._spellings import spelling_key
from ._wide import wide_entries

_MANY_REPEATS = 20
_TICKED = {1, "true", "yes", "y", "x", "on", "✓"}
_UNTICKED = {0, "false", "no", "n", "off"}


def plain_entries(table: pd.DataFrame, request: Request) -> Entries:
    """A table of no tool in particular, whose rows may each hold several votes."""
    if JSON_KEY in table and request.label is None and not candidates("label", table.columns):
        return wide_entries(table, request)  # {item: {annotator: answer}}
    table, request = with_one_item_column(table, request)
    stacked = stacked_pairs(table, request)
    if stacked is not None:
        return long_entries(*stacked, lists_open_items=True)
    if request.annotator is None and f"{request.label}.users" in table:  # Argilla has a pair per question
        request = replace(request, annotator=f"{request.label}.users")
    positions = _positions(table, request, needs_annotator=False)
    answers = table.iloc[:, positions["label"][0]]
    who = table.columns[positions["annotator"][0]] if positions["annotator"] else "annotator"
    is_one_column = not isinstance(request.label, list) and table.columns.is_unique
    if not is_one_column or (spread := spread_lists(table, who, answers.name, request.notes)) is None:
        return long_entries(table, request, left_out=None if who in table else _unseen(answers, request))
    found = long_entries(spread, replace(request, annotator=who, label=answers.name), lists_open_items=True)
    return replace(found, is_grid=who not in table)


def _unseen(answers: pd.Series, request: Request) -> np.ndarray | None:
    """doccano lists every item in each member's file, with [] also where the member never saw it."""
    if answers.index.name != "record" or not (is_empty := Cells.of(answers).where(NO_CHOICE.__eq__)).any():
        return None
    request.notes.append(
        "In an annotator's own file, an empty list [] may mean that no tag applies, or that the item was "
        "never labelled. Such answers are left out, unless you pass label_separator='|': then they are "
        "votes that no tag applies."
    )
    return None if request.has_tags else is_empty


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
    table, request = with_one_item_column(table, request)
    positions = _positions(table, request, needs_annotator=request.file_name is None)
    columns = {
        role: [(table.columns[j], Cells.of(table.iloc[:, j])) for j in some]
        for role, some in positions.items()
    }
    is_header = repeated_headers([one for some in columns.values() for one in some], table.index.to_numpy())
    (item_name, item), (label_name, label) = columns["item"][0], columns["label"][0]
    annotator = columns["annotator"][0][1] if columns["annotator"] else _file_as_annotator(item, request)
    if isinstance(request.label, list):
        names = [(name, cells) for name, (_, cells) in zip(request.label, columns["label"], strict=True)]
        label = ticked_boxes(table, names, item.filled & annotator.filled, is_header, request.markers)
    check_ids_present(table, label.filled, "item", item)
    check_ids_present(table, label.filled, "annotator", annotator)
    is_blank = annotator.filled & item.filled & ~label.filled & ~is_header
    if is_form:
        label = label.replaced(is_blank, NO_CHOICE)
    elif request.has_tags and left_out is None and is_blank.any():
        request.notes.append(
            f"Left out the rows with an empty label ({is_blank.sum():,}), such as {place(table, is_blank)}. "
            f"If they mean that no tag applies, write {NO_CHOICE} there."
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
    taken = [j for some in positions.values() for j in some]
    others = {name: table.iloc[:, j][kept] for j, name in enumerate(table.columns) if j not in taken}
    entries = Entries(item, annotator, label, f"Column {item_name!r}", others)
    if table.shape[1] > 3 and not (is_form or lists_open_items or request.file_name):
        _note_doubtful_guesses(entries, item_name, label_name, request)
    return entries


def _positions(table: pd.DataFrame, request: Request, needs_annotator: bool) -> dict[str, list[int]]:
    given = {"item": request.item, "annotator": request.annotator, "label": request.label}
    positions = {role: find_columns(table, names, role) for role, names in given.items()}
    taken = [column for some in positions.values() for column in some]
    if len(set(taken)) < len(taken):
        raise ValueError(f"item=, annotator= and label= must name different columns, but got {given}.")
    free = ["" if column in taken else name for column, name in enumerate(table.columns)]
    for role in given:
        found = candidates(role, free)
        if not positions[role] and (found or role != "annotator" or needs_annotator):
            positions[role] = [choose(role, table, found)]
    return positions


def _file_as_annotator(item: Cells, request: Request) -> Cells:
    if item.filled.sum() >= 2 * len(item.texts) > 2:
        raise ValueError(
            "Items have several rows each, but no column names the annotator. Name it with annotator=."
        )
    return Cells(np.where(item.filled, 0, -1), as_list(request.file_name))


def ticked_boxes(
    table: pd.DataFrame,
    boxes: list[tuple[str, Cells]],
    has_ids: np.ndarray,
    is_header: np.ndarray,
    missing_label: Any = None,
) -> Cells:
    """From one 0/1 column per tag, each row's list of tags. A row that holds `missing_label` is no vote."""

    def holds(keys: set[Any]) -> np.ndarray:
        return np.column_stack([cells.where(lambda text: spelling_key(text) in keys) for _, cells in boxes])

    is_marked = holds({spelling_key(str(marker)) for marker in as_markers(missing_label)}).any(axis=1)
    ticked, unticked = holds(_TICKED), holds(_UNTICKED)
    filled = np.column_stack([cells.filled for _, cells in boxes])
    # Where zeros are written out, an empty row is no vote. Where they are not, an empty cell is a zero.
    is_vote = (filled.any(axis=1) | (has_ids & ~unticked.any())) & ~is_header & ~is_marked
    unclear = is_vote[:, None] & (filled | unticked.any()) & ~ticked & ~unticked
    if unclear.any():
        row, box = np.argwhere(unclear)[0]
        raise ValueError(
            f"Column {boxes[box][0]!r} holds {boxes[box][1].to_numpy()[row][:40]!r} in "
            f"{place(table, unclear.any(axis=1))}, but a tag's column holds 0 or 1. Correct that cell or, "
            "if it marks the row as unanswered, name it with missing_label=."
        )
    answers, codes = np.unique(ticked, axis=0, return_inverse=True)
    names = np.array([name for name, _ in boxes], dtype=object)
    return Cells(codes.ravel(), [json.dumps(names[one].tolist()) for one in answers]).replaced(~is_vote, "")


def _note_doubtful_guesses(entries: Entries, item_name: str, label_name: str, request: Request) -> None:
    """A column with a usual name may be something else: id the row's number, and category the item's."""
    is_vote = entries.label.filled
    item, label = entries.item.codes[is_vote], entries.label.codes[is_vote]
    if request.item is None and name_key(item_name) == "id" and entries.item.counts().max(initial=0) < 2:
        request.notes.append(
            f"Column {item_name!r} is read as the item, but no id has two votes. If it only numbers the "
            "rows, name the right column with item=."
        )
    if request.label is None and len(item) - len(entries.item.texts) >= _MANY_REPEATS:
        one_label = np.empty(len(entries.item.texts), dtype=label.dtype)
        one_label[item] = label
        if (one_label[item] == label).all():
            request.notes.append(
                f"Column {label_name!r} is read as the label, but annotators never disagree in it. If it "
                "describes the items, name the right column with label=."
            )
