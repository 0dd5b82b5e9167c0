"""Votes from the files that labelling tools and spreadsheets write."""

import os
import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._sklearn import HasMethods, StrOptions, validate_params
from ..votes import Votes
from ._answers import read_answers
from ._columns import Request
from ._csv import csv_table
from ._excel import excel_table, is_workbook
from ._ids import check_ids, checked_index, rows_in
from ._json import is_json, json_table
from ._layouts import long_entries, wide_entries
from ._source import Source, read_bytes, to_utf8
from ._table import Cells, Table


@validate_params(
    {
        "path": [str, os.PathLike, HasMethods("read")],
        "item": [str, None],
        "annotator": [str, "array-like", None],
        "label": [str, None],
        "items": [Iterable, None],
        "layout": [StrOptions({"long", "wide"})],
        "label_separator": [str, None],
        "duplicates": [StrOptions({"raise", "first", "last"})],
    },
    prefer_skip_nested_validation=True,
)
def load_votes(
    path: Source,
    *,
    item: str | None = None,
    annotator: str | Sequence[str] | None = None,
    label: str | None = None,
    items: ArrayLike | None = None,
    layout: str = "long",
    label_separator: str | None = None,
    duplicates: str = "raise",
) -> Votes:
    """Load votes from a CSV, TSV or Excel file, a Mechanical Turk batch or a Label Studio export.

    The format, encoding, separator and header row are found from the content. Ids are text, labels that
    are all whole numbers become integers, and only an empty cell is no vote. Read more in :ref:`files`.

    Parameters
    ----------
    path : str, path-like or open file
        The file. It may be gzipped. Workbooks need the extra ``excel``.

    item : str, default=None
        The column of item ids. By default the one with a usual name, such as ``item``, ``task`` or
        ``HITId``; in a wide table without one, the first. For Label Studio, a field of the task's data; by
        default the task's id.

    annotator : str or list of str, default=None
        The column of annotators. By default the one with a usual name, such as ``annotator`` or
        ``WorkerId``. For a wide table, the list of the annotators' columns; by default all but the ids.

    label : str, default=None
        The column of answers, or the name of a Label Studio control. By default the one with a usual name,
        such as ``label``, ``answer`` or ``Answer.genre``, or the only control.

    items : array-like of shape (n_items,), default=None
        The id of each row of X, such as ``features.index``. **Pass it whenever there is an X**: the votes
        then follow its order, and a vote for an id that it lacks is an error. Numbers here match their text
        in the file. By default the items stand in the order in which they first appear.

    layout : {"long", "wide"}, default="long"
        One row a vote, or one row an item with a column for each annotator.

    label_separator : str, default=None
        What separates the tags of an answer such as ``rock|pop``. It makes the votes multi-label. By default
        a label that looks like such a list is an error; ``""`` takes it as one class.

    duplicates : {"raise", "first", "last"}, default="raise"
        Which answer counts if an annotator gave one item different answers. The same answer given twice
        always counts once.

    Returns
    -------
    votes : :class:`~sklearn_noisyml.Votes`
        One row for each item.

    Raises
    ------
    ValueError
        If the file is ambiguous, damaged or over a limit. The message names the argument that settles it.

    Warns
    -----
    UserWarning
        If spellings of a label were merged, rejected assignments were left out, or a value looks unintended.

    Examples
    --------
    >>> from io import StringIO
    >>> from sklearn_noisyml.datasets import load_votes
    >>> file = StringIO('''Task;Worker;Answer
    ... 7;w1;rock
    ... 7;w2;pop
    ... 3;w1;jazz
    ... ''')
    >>> load_votes(file, items=[3, 7]).to_frame()
       item annotator label
    0     3        w1  jazz
    1     7        w1  rock
    2     7        w2   pop
    """
    request = _request(item, annotator, label, layout)
    index = None if items is None else checked_index(items)
    notes: list[str] = []
    entries = (wide_entries if request.wide else long_entries)(_read_table(path, request), request, notes)
    labels = read_answers(entries.label, separator=label_separator, wide=request.wide, notes=notes)
    annotators = _annotators(entries.annotator, request.wide, notes)
    check_ids(entries.item.texts, "item", notes if index is None else [])
    if index is None:
        ids, rows = np.array(entries.item.texts, dtype=object), entries.item.codes
    else:
        ids = index.to_numpy(copy=True)
        rows = rows_in(index, entries.item, labels.codes >= 0, entries.item_column)
    votes = _build(ids, rows, annotators, labels, duplicates)
    for note in notes:
        warnings.warn(note, UserWarning, stacklevel=3)
    return votes


def _request(
    item: str | None, annotator: str | Sequence[str] | None, label: str | None, layout: str
) -> Request:
    if layout == "wide" and label is not None:
        raise ValueError("A wide table has no one column of labels. Leave label out, or pass layout='long'.")
    if annotator is None or isinstance(annotator, str):
        return Request(item, annotator, label, wide=layout == "wide")
    if layout == "long":
        raise ValueError(
            "annotator lists several columns, as a wide table has. Pass layout='wide', or one name."
        )
    return Request(item, [str(name) for name in annotator], label, wide=True)


def _read_table(path: Source, request: Request) -> Table:
    content = read_bytes(path)
    if is_workbook(content):
        return excel_table(content, request)
    content = to_utf8(content)
    return json_table(content) if is_json(content) else csv_table(content, request)


def _annotators(cells: Cells, wide: bool, notes: list[str]) -> pd.Categorical:
    """In the order of a wide table's columns, or else sorted by name."""
    check_ids(cells.texts, "annotator", notes)
    annotators = pd.Categorical.from_codes(cells.codes, pd.Index(cells.texts, dtype=object))
    return annotators if wide else annotators.reorder_categories(annotators.categories.sort_values())


def _build(
    ids: np.ndarray, rows: np.ndarray, annotators: pd.Categorical, labels: pd.Categorical, duplicates: str
) -> Votes:
    def from_long(items: pd.Index) -> Votes:
        columns = {"item": pd.Categorical.from_codes(rows, items), "annotator": annotators, "label": labels}
        frame = pd.DataFrame(columns, copy=False)
        return Votes.from_long(
            frame, item="item", annotator="annotator", label="label", items=items, duplicates=duplicates
        )

    # The rows are matched already. Numbering them spares from_long a second match, a quarter of the time.
    with suppress(ValueError):
        votes = from_long(pd.RangeIndex(len(ids)))
        votes.items = ids
        return votes
    return from_long(pd.Index(ids))  # fails again, with the item's own id in the message
