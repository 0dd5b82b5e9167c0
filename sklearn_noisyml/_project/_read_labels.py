"""The input of the command ``labels``: a table with one label per row, or a folder of pictures."""

from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..datasets._tables import Cells, listed, place, read_table
from ..datasets.votes._answers import read_answers
from ..datasets.votes._long import ticked_boxes
from ..datasets.votes._request import NO_CHOICE
from ..votes import Votes
from ._classifier import MIN_ROWS
from ._features import Encoders, check_libraries, choose_columns
from ._identity import identity_of
from ._items import cells_and_rows, column_names, read_items, usual_id_column, with_pictures
from ._notes import about, note
from ._number_style import NumberStyle
from ._pictures import list_folder
from ._read_numbers import in_bands, number_column, read_numbers
from ._run import Run, digests_of
from ._sheets import SEPARATOR, is_workbook

_FEW = 0.05


def read_labels(options: Namespace, encoders: Encoders) -> Run:
    check_libraries()
    with about(options.table):
        return _read(options, encoders)


def _read(options: Namespace, encoders: Encoders) -> Run:
    path, digests = options.table, digests_of([options.table])
    id_column: str | None
    if path.is_dir():
        if options.label or options.id:
            raise ValueError(
                "In a folder of pictures, the sub-folders are the labels and the paths are the ids. Leave "
                "out --label and --id."
            )
        table = as_written = list_folder(path)
        label, id_column, base = ["label"], "path", path
    else:
        header = [*options.label, *filter(None, [options.id])]
        table, as_written = (read_table(path, header=header, verbatim=one) for one in (False, True))
        label, base = column_names(table, options.label, "--label"), path.parent
        id_column = options.id and column_names(table, [options.id], "--id")[0]
    ignore, keep = (
        column_names(table, options.ignore, "--ignore"),
        column_names(table, options.keep, "--keep"),
    )
    rest = table.drop(columns=label)
    if (id_column := id_column or usual_id_column(rest, ignore)) in label:
        raise ValueError(f"--id and --label both name {id_column!r}. Name different columns.")
    items = with_pictures(read_items(rest, id_column), rest, base)
    if items.is_numbered:
        items = replace(
            items, labels=np.array(["|".join(row) for row in table[label].to_numpy()], dtype=object)
        )
    given, style = _read_given(table, as_written, label, items.ids, options)
    return Run(
        is_votes=False,
        items=items,
        votes=given,
        identity=identity_of(items, label),
        table=as_written,
        label_columns=tuple(map(list(table).index, label)),
        features=tuple(choose_columns(items, in_bands(given) if style else given, ignore, keep, encoders)),
        ignored=tuple(ignore),
        hides_ids=id_column in ignore,
        separator=options.label_separator or SEPARATOR,
        number_style=style,
        applies_corrections=options.apply,
        is_workbook=is_workbook(path),
        inputs=(path.resolve(),),
        digests=digests,
    )


def _read_given(
    table: pd.DataFrame, as_written: pd.DataFrame, label: list[str], ids: pd.Index, options: Namespace
) -> tuple[Votes, NumberStyle | None]:
    """The labels, and if they are numbers rather than classes or tags, how those are written."""
    is_asked_for = options.scale == "interval"
    may_be_numbers = len(label) == 1 and options.classes is None and not options.label_separator
    if is_asked_for and not may_be_numbers:
        raise ValueError(
            "--scale interval takes one column of numbers. Name only one with --label, and leave out "
            "--classes and --label-separator."
        )
    if len(label) > 1 and number_column(table, label[0], options.missing).is_plainly_numeric:
        raise ValueError(
            f"The column {label[0]!r} holds numbers, and those are judged one column at a time. Name only "
            "one with --label."
        )
    if is_asked_for or (may_be_numbers and options.scale is None and not options.table.is_dir()):
        column = number_column(table, label[0], options.missing)
        if is_asked_for or column.is_plainly_numeric:
            numbers, style = read_numbers(
                column, as_written.iloc[:, list(table).index(label[0])], is_asked_for
            )
            _check_enough(int(np.sum(~np.isnan(numbers))))
            return _as_votes(numbers, ids, scale="interval"), style
        if column.has_many_numbers:
            note(
                f"The labels in {label[0]!r} are read as codes for classes. If they are measurements, pass "
                "--scale interval."
            )
    return _read_classes(table[label], ids, options), None


def _check_enough(n_labelled: int) -> None:
    if n_labelled < MIN_ROWS:
        raise ValueError(f"Only {n_labelled} rows have a label. It takes at least {MIN_ROWS} to judge them.")


def _as_votes(labels: Any, ids: pd.Index, **settings: Any) -> Votes:
    frame = pd.DataFrame({"item": ids, "annotator": "given", "label": labels})
    return Votes.from_long(frame, item="item", annotator="annotator", label="label", items=ids, **settings)


def _read_classes(columns: pd.DataFrame, ids: pd.Index, options: Namespace) -> Votes:
    separator, classes, notes = options.label_separator, options.classes, list[str]()
    cells = Cells.of(columns.iloc[:, 0])
    if are_boxes := columns.shape[1] > 1:
        boxes = [(name, Cells.of(column)) for name, column in columns.items()]
        everywhere = np.ones(len(ids), bool)
        cells = ticked_boxes(
            columns, boxes, has_ids=everywhere, is_header=~everywhere, missing_label=options.missing
        )
        separator, classes = None, list(columns)
    elif separator is None and (is_list := cells.where(lambda text: SEPARATOR in text)).any():
        separator = SEPARATOR
        if is_list.mean() < _FEW:
            notes.append(
                f"All labels are read as sets of tags, because of the {SEPARATOR} in "
                f"{place(columns, is_list)}. If each row has one class, mend such cells."
            )
    _check_enough(n_labelled := cells.filled.sum())
    if separator and n_labelled < len(ids):
        notes.append(
            f"The rows with an empty label ({len(ids) - n_labelled:,}) are read as having no tags. If "
            "nobody has tagged them yet, remove them."
        )
        cells = cells.replaced(~cells.filled, NO_CHOICE)
    is_tags = are_boxes or bool(separator)
    labels = read_answers(
        cells,
        separator=separator,
        is_tags=is_tags,
        scale="nominal",
        classes=classes,
        is_grid=True,
        notes=notes,
        missing_label=options.missing,
    )
    given = _as_votes(labels, ids, classes=classes)
    _check_enough(given.answered.sum())
    if len(labels.categories) < 2:
        raise ValueError(
            f"Every label is {cells.texts[0][:60]!r}. It takes two different ones to judge them."
        )
    if given.ndim == 1:
        _check_lone_labels(pd.Series(labels, columns.index).dropna(), notes)
    for text in notes:
        note(text)
    return given


def _check_lone_labels(labels: pd.Series, notes: list[str]) -> None:
    """No model can doubt a class that it has seen nowhere else, and such a class is often a typing error."""
    lone = labels[~labels.duplicated(keep=False)].astype(str)
    if len(lone) > len(labels) / 2:
        raise ValueError(
            f"Most labels stand in one row only, as {listed(lone.iloc[:3])} do, so nothing can be learnt "
            "about them. Name a column of classes with --label or, for measurements, pass --scale interval."
        )
    if len(lone):
        notes.append(
            f"These labels stand in one row only, and cannot be judged: {cells_and_rows(lone)}. Mend those "
            "that are typing errors."
        )
