"""A table or a folder of pictures with one label for each item."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..._messages import Argument, InputError, note
from ...datasets._tables import Cells, name_key, spelled
from ...datasets.votes._answers import split_choices
from ...datasets.votes._spellings import match_labels
from ...votes import Votes
from ...votes._votes import with_items
from ._classes import SEPARATOR, check_classes, read_classes, tag_separator, with_own_types
from ._folder import PATH, open_folder
from ._ids import read_ids
from ._items import Items
from ._number_style import NumberStyle
from ._numbers import NumberColumn, number_column
from ._pictures import SUFFIX, picture_columns
from ._reading import reading
from ._table import Opened, as_list, find_columns, is_parquet_folder, is_path, open_input

MIN_ROWS = 10
_SENTENCE = 6  # words


def read_labels(
    table: Any,
    label: Any = None,
    *,
    id: Any = None,
    ignore: Any = (),
    not_id: Any = (),
    scale: str | None = None,
    classes: Any = None,
    missing: Any = (),
    label_separator: str | None = None,
) -> Items:
    """Read a frame, a file or a folder of pictures. The columns in `not_id` were given another role."""
    if scale not in (None, "nominal", "interval"):
        raise InputError(
            "For one label per item, pass ",
            Argument("scale", "nominal"),
            " or ",
            Argument("scale", "interval"),
            ".",
        )
    with reading(table):
        opened, names, id_column = _open(table, label, id)
        _check_header(opened.cells, names)
        numbers = _as_numbers(opened, names, scale, classes, as_list(missing), label_separator)
        style = None
        if numbers is not None:
            values, style = numbers.read(_written(opened, names[0]))
            votes = _as_votes(values, scale="interval")
            _check_enough(votes)
            _note_numbers(numbers.name, values, style, is_asked_for=scale == "interval")
        else:
            if label_separator is None and len(names) == 1:
                label_separator = tag_separator(opened.cells[names], classes)
            labels = read_classes(opened.cells[names], label_separator, classes, as_list(missing))
            votes = _as_votes(labels, classes=names if len(names) > 1 else classes)
            _check_enough(votes)
            check_classes(pd.Series(labels, opened.cells.index))
            if opened.table.has_types and len(names) == 1 and classes is None:
                votes = with_own_types(votes, [_written(opened, names[0])])
        items = _as_items(opened, names, votes, id_column, ignore, not_id)
    return replace(items, separator=label_separator or SEPARATOR, number_style=style)


def read_batch(
    table: Any,
    *,
    label: Any,
    id: str | None,
    classes: Any,
    is_tags: bool,
    number_style: NumberStyle | None,
    missing: Any = (),
    label_separator: str | None = None,
) -> Items:
    """Read more items, whose labels are of the kind that is known. They may add new classes."""
    with reading(table):
        opened, names, _ = _open(table, label, None)
        has_ids = id is not None and name_key(id) in map(name_key, opened.cells)
        id_column = find_columns(opened.cells, id, "id")[0] if has_ids else None
        separator = (label_separator or SEPARATOR) if is_tags else ""
        if number_style is not None:
            numbers = number_column(opened.cells, names[0], as_list(missing), number_style.mark)
            votes = _as_votes(numbers.read(_written(opened, names[0]))[0], scale="interval")
        elif len(names) > 1:
            boxes = opened.cells[names].set_axis(as_list(label), axis="columns")
            votes = _as_votes(read_classes(boxes, None, None, as_list(missing)), classes=classes)
        else:
            known = np.asarray(classes).tolist()
            known += _new_classes(Cells.of(opened.cells[names[0]]), separator, known, as_list(missing))
            votes = _as_votes(
                read_classes(opened.cells[names], separator, known, as_list(missing)), classes=known
            )
        # Without the project's column of ids, the rows are numbered, and no other column is lost to them.
        items = _as_items(opened, names, votes, id_column, ignore=(), not_id=opened.cells.columns)
    return replace(items, separator=separator or SEPARATOR, number_style=number_style)


def _open(table: Any, label: Any, id: Any) -> tuple[Opened, list[str], str | None]:
    """The table, and its own names for the columns of the labels and of the ids."""
    named = [str(name) for name in as_list(label)]
    if is_path(table) and Path(table).expanduser().is_dir() and not is_parquet_folder(Path(table)):
        if id not in (None, PATH):
            raise InputError(
                "In a folder of pictures, the paths are the ids. Leave out ", Argument("id"), "."
            )
        opened, named = open_folder(Path(table).expanduser(), named)
        id = PATH
    else:
        opened = open_input(table, header=[*named, *map(str, as_list(id))])
    if not named:
        raise InputError("Name the column of labels with ", Argument("label"), ".")
    names = find_columns(opened.cells, named, "label")
    if not set(names).isdisjoint(opened.table.only_in_index):
        raise InputError("The labels are in the table's index. Make them a column, with reset_index().")
    if id is None:
        return opened, names, None
    (id_column,) = find_columns(opened.cells, [id], "id")
    if id_column in names:
        raise InputError(
            Argument("id"), " and ", Argument("label"), f" both name {id_column!r}. Name different columns."
        )
    return opened, names, id_column


def _as_items(
    opened: Opened, names: list[str], votes: Votes, id_column: str | None, ignore: Any, not_id: Any
) -> Items:
    ignored = _those_present(opened.cells, ignore)
    ids = read_ids(opened, id_column, [*names, *_those_present(opened.cells, not_id)], ignored)
    others = opened.cells.drop(columns=names)
    pictures = opened.pictures or picture_columns(others, ids.column, opened.path, ignored)
    if ids.column is not None and ids.column not in pictures:
        others = others.drop(columns=ids.column)
    return Items(
        ids=ids.values,
        is_numbered=ids.is_numbered,
        id_column=ids.column,
        cells=others.reset_index(drop=True),
        votes=with_items(votes, ids.values.to_numpy(copy=True)),
        label_columns=tuple(names),
        pictures=pictures,
        table=replace(opened.table, label_positions=tuple(map(list(opened.cells).index, names))),
        inputs=() if opened.path is None else (opened.path.resolve(),),
    )


def _those_present(cells: pd.DataFrame, typed: Any) -> list[str]:
    """Names that fit no column are refused later, along with the roles."""
    keys = {name_key(str(name)) for name in as_list(typed)}
    return [name for name in cells if name_key(name) in keys] if keys else []


def _written(opened: Opened, name: str) -> pd.Series:
    return opened.table.frame.iloc[:, list(opened.cells).index(name)]


def _check_header(cells: pd.DataFrame, names: list[str]) -> None:
    """Without a header, a row would pass for one if its label is what the user gave as the column's name."""
    if len(names) > 1 or names[0] not in Cells.of(cells[names[0]]).texts:
        return
    for name in cells.columns:
        if SUFFIX.search(name) or len(name.split()) >= _SENTENCE:
            raise InputError(
                f"The table seems to have no header, as the row with {name[:60]!r} and the label "
                f"{names[0]!r} "
                "would be taken for one. Add a first row that names the columns."
            )


def _as_numbers(
    opened: Opened,
    names: list[str],
    scale: str | None,
    classes: Any,
    missing: list[Any],
    separator: str | None,
) -> NumberColumn | None:
    """The label column, if it holds numbers and not classes or tags."""
    may_be_numbers = len(names) == 1 and classes is None and not separator
    if scale == "interval" and not may_be_numbers:
        raise InputError(
            Argument("scale", "interval"),
            " takes one column of numbers. Name only one with ",
            Argument("label"),
            ", and leave out ",
            Argument("classes"),
            " and ",
            Argument("label_separator"),
            ".",
        )
    column = number_column(opened.cells, names[0], missing)
    if scale == "interval":
        return column
    if len(names) > 1 and column.holds_measurements:
        raise InputError(
            f"The column {names[0]!r} holds numbers, and those are judged one column at a time. "
            "Name only one with ",
            Argument("label"),
            ".",
        )
    is_named_by_folders = opened.table.format == "folder" and names[0] in ("label", "subfolder")
    if scale == "nominal" or not may_be_numbers or is_named_by_folders:
        return None
    if column.holds_measurements:
        return column
    if column.has_many_numbers:
        note(
            f"The labels in {names[0]!r} are read as codes for classes. If they are measurements, pass ",
            Argument("scale", "interval"),
            ".",
        )
    return None


def _note_numbers(name: str, values: np.ndarray, style: NumberStyle, is_asked_for: bool) -> None:
    span = f"from {np.nanmin(values):.15g} to {np.nanmax(values):.15g}"
    reading = f"The labels in {name!r} are read as numbers, {span}."
    if not is_asked_for:
        note(f"{reading} If they are codes for classes, pass ", Argument("scale", "nominal"), ".")
    elif style.thousands:
        note(reading)


def _new_classes(cells: Cells, separator: str, known: list[Any], missing: list[Any]) -> list[Any]:
    """The classes or tags in the cells that are not known, of the same type as those that are."""
    choices = list(dict.fromkeys(choice for text in cells.texts for choice in split_choices(text, separator)))
    matched = match_labels(choices, [*map(spelled, known), *missing])
    new = [choice for choice in choices if choice not in matched]
    if isinstance(known[0], str):
        return new
    strangers = [text for text in new if isinstance(known[0], bool) or not text.removeprefix("-").isdigit()]
    if strangers:
        raise InputError(
            f"The label {strangers[0][:60]!r} is unlike the known ones, such as {known[0]!r}. Mend it or, "
            "if it "
            "stands for no label, empty its cells."
        )
    return list(dict.fromkeys(map(int, new)))


def _as_votes(labels: Any, **settings: Any) -> Votes:
    """The labels as the votes of one annotator, on items that are numbered."""
    rows = pd.RangeIndex(len(labels))
    frame = pd.DataFrame({"item": rows, "annotator": "given", "label": labels})
    return Votes.from_long(frame, item="item", annotator="annotator", label="label", items=rows, **settings)


def _check_enough(votes: Votes) -> None:
    n_labelled = votes.answered.sum()
    if n_labelled < MIN_ROWS:
        raise InputError(f"Only {n_labelled} rows have a label. It takes at least {MIN_ROWS} to judge them.")
