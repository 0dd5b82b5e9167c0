"""Votes from the files that labelling tools and spreadsheets write."""

import os
import warnings
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from ..._sklearn import HasMethods, StrOptions, validate_params
from ...votes import Votes
from ...votes._doubts import join_doubts, stranger_doubts, table_doubts
from ...votes._encode import SCALES, as_index, as_markers
from ...votes._votes import ConflictError
from .._source import Source
from ._answers import read_answers
from ._files import read_files
from ._ids import check_ids, rows_in
from ._request import Request

_OTHER_WAY = "Pass layout='survey' if each row is an annotator, and layout='wide' if each row is an item."


@validate_params(
    {
        "path": [str, os.PathLike, HasMethods("read"), Iterable],
        "item": [str, "array-like", None],
        "annotator": [str, "array-like", None],
        "label": [str, "array-like", None],
        "items": [Iterable, None],
        "layout": [StrOptions({"long", "wide", "survey"})],
        "label_separator": [str, None],
        "duplicates": [StrOptions({"raise", "first", "last"})],
        "scale": [StrOptions(set(SCALES))],
        "classes": ["array-like", None],
        "missing_label": [str, Real, Iterable, None],
    },
    prefer_skip_nested_validation=True,
)
def load_votes(
    path: Source | Iterable[Source] | pd.DataFrame,
    *,
    item: str | Sequence[str] | None = None,
    annotator: str | Sequence[str] | None = None,
    label: str | Sequence[str] | None = None,
    items: ArrayLike | None = None,
    layout: str = "long",
    label_separator: str | None = None,
    duplicates: str = "raise",
    scale: str = "nominal",
    classes: ArrayLike | None = None,
    missing_label: str | float | Iterable[str | float] | None = None,
) -> Votes:
    """Load votes from CSV, Excel, JSON or Parquet files, such as the exports of labelling tools and forms.

    The format, encoding, separator and header row are found from the content. Ids are read as text, and
    labels that are all whole numbers as integers. :ref:`files` gives the usual names of the columns, the
    rules for labels, and what is read from the export of each labelling tool.

    Parameters
    ----------
    path : str, path-like, open file, list of those or DataFrame
        A local file, which may be compressed; or a folder or list of files, whose votes are joined. A file
        among several that has no column of annotators is one annotator, named as the file. Hidden files
        and subfolders are skipped. Excel workbooks need the extra ``excel``, and Parquet needs pyarrow. A
        DataFrame is read as its file would be.

    item : str or list of str, default=None
        The column of item ids. By default the one with a usual name, such as ``item`` or ``task``; in a wide
        table without one, the first. If it takes several columns to identify an item, list them: the ids
        are then their cells joined by ``|``. With ``layout="survey"``, the list of the items' columns.

    annotator : str or list of str, default=None
        The column of annotators. By default the one with a usual name, such as ``annotator`` or ``worker``.
        ``"file name"`` makes each of several files one annotator. With ``layout="wide"``, the list of the
        annotators' columns; by default all but the ids.

    label : str or list of str, default=None
        The column of answers. By default the one with a usual name, such as ``label`` or ``answer``. A list
        names one 0/1 column per tag.

    items : array-like of shape (n_items,), default=None
        The id of each row of X, such as ``features.index``. **Pass it whenever you have features X**: the
        votes then follow the rows of X, and a vote for any other id is an error. The number 7 matches the
        ids ``7``, ``7.0`` and ``007`` in the file, and a tuple matches the cells of several item columns.
        By default the items stand in the order in which they first appear in the file.

    layout : {"long", "wide", "survey"}, default="long"
        "long" has one row per vote. "wide" has one row per item and one column per annotator. "survey" has
        one row per annotator and one column per item.

    label_separator : str, default=None
        What separates the tags of an answer such as ``rock|pop``. It makes the votes multi-label. By default
        a label that looks like such a list is an error. Pass ``""`` if it is the name of one class.

    duplicates : {"raise", "first", "last"}, default="raise"
        Which answer counts if an annotator gave one item different answers. The same answer given twice
        always counts once.

    scale : {"nominal", "ordinal", "interval"}, default="nominal"
        Whether the labels are plain classes, ordered classes or numbers, as in
        :class:`~sklearn_noisyml.Votes`. Ratings may have a decimal comma.

    classes : array-like of shape (n_classes,), default=None
        All classes or tags, spelled as you want them in the result. Any other label is then an error. On an
        ordinal scale, list them from lowest to highest.

    missing_label : str, number or list of those, default=None
        Labels that mean that no answer was given, such as ``-1`` or ``"Skip"``, in any letter case. By
        default only an empty cell is no vote.

    Returns
    -------
    votes : :class:`~sklearn_noisyml.Votes`
        One row for each item.

    Raises
    ------
    ValueError
        If the file is ambiguous, damaged or over a limit. The message says what to pass or change.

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
    roles = _roles(layout, item=item, annotator=annotator, label=label)
    request = Request(
        **roles, has_tags=bool(label_separator), markers=list(map(str, as_markers(missing_label)))
    )
    index = None if items is None else as_index(items)
    if index is not None and pd.isna(index.to_numpy()).any():
        raise ValueError("items= has missing ids. Give each row of X an id, or drop the rows that have none.")
    entries, notes = read_files(path, layout, request), request.notes
    is_tags = request.has_tags
    if isinstance(request.label, list):
        is_tags, label_separator, classes = True, None, request.label if classes is None else classes
    labels = read_answers(
        entries.label,
        separator=label_separator,
        is_tags=is_tags,
        scale=scale,
        classes=classes,
        is_grid=layout != "long",
        notes=notes,
        missing_label=missing_label,
    )
    check_ids(entries.annotator.texts, "annotator", notes)
    annotators = pd.Categorical.from_codes(
        entries.annotator.codes, pd.Index(entries.annotator.texts, dtype=object)
    )
    if layout == "long":
        annotators = annotators.reorder_categories(annotators.categories.sort_values())
    check_ids(entries.item.texts, "item", notes if index is None else [])
    if index is None:
        index, rows = pd.Index(entries.item.texts, dtype=object), entries.item.codes
    else:
        rows = rows_in(index, entries.item, labels.codes >= 0, entries.item_source)
        index = pd.Index(ids := index.to_numpy(), dtype=ids.dtype)  # plain values, also from categories
    frame = pd.DataFrame(
        {"item": pd.Categorical.from_codes(rows, index), "annotator": annotators, "label": labels}
    )
    try:
        votes = Votes._from_columns(frame, roles, index, classes, duplicates, scale)
    except ConflictError as error:
        raise ValueError(" ".join([str(error), *request.on_conflict])) from None
    role = "item" if layout == "survey" else "annotator"
    advice = f"choose the columns with {role}=" + " and label=" * (not entries.is_grid)
    doubts = table_doubts(votes, _OTHER_WAY) if entries.is_grid else []
    notes += doubts or stranger_doubts(votes, advice, role, is_guess=layout != "long" and roles[role] is None)
    notes += join_doubts(votes) if entries.is_joined_blindly else []
    for note in dict.fromkeys(notes):
        warnings.warn(note, UserWarning, stacklevel=3)
    return votes


def _roles(layout: str, **roles: Any) -> dict[str, Any]:
    if layout != "long" and roles["label"] is not None:
        raise ValueError(
            f"A {layout} table has no one column of labels. Leave out label=, or pass layout='long'."
        )
    for role, names in roles.items():
        if not isinstance(names, str | None):
            roles[role] = [str(name) for name in names]
            if not roles[role]:
                raise ValueError(f"{role}= is an empty list. Name at least one column.")
    if isinstance(roles["annotator"], list) and layout != "wide":
        raise ValueError("A list of columns as annotator= needs layout='wide'.")
    return roles
