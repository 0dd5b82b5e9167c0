"""Votes from the files that labelling tools and spreadsheets write."""

import os
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from ..._sklearn import HasMethods, StrOptions, validate_params
from ...votes import Votes
from ...votes._encode import SCALES, as_index
from .._source import Source, stem
from .._tables import Cells, header_with, open_table
from . import _appen, _label_studio, _mturk, _prodigy
from ._answers import read_answers
from ._columns import n_roles_in
from ._ids import check_ids, rows_in
from ._long import long_entries
from ._request import Entries, Request
from ._survey import survey_entries
from ._wide import wide_entries, wide_header

_EXPORTS = (_label_studio, _mturk, _appen, _prodigy)
_LISTED_ROLE = {"long": "label", "wide": "annotator", "survey": "item"}  # which may span several columns


@validate_params(
    {
        "path": [str, os.PathLike, HasMethods("read"), Iterable],
        "item": [str, "array-like", None],
        "annotator": [str, "array-like", None],
        "label": [str, "array-like", None],
        "items": [Iterable, None],
        "layout": [StrOptions(set(_LISTED_ROLE))],
        "label_separator": [str, None],
        "duplicates": [StrOptions({"raise", "first", "last"})],
        "scale": [StrOptions(set(SCALES))],
        "classes": ["array-like", None],
    },
    prefer_skip_nested_validation=True,
)
def load_votes(
    path: Source | Iterable[Source],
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
) -> Votes:
    """Load votes from CSV, Excel or JSON files, such as the exports of labelling tools and forms.

    The format, encoding, separator and header row are found from the content. Ids are text, labels that
    are all whole numbers become integers, and only an empty cell is no vote. Read more in :ref:`files`.

    Parameters
    ----------
    path : str, path-like, open file or list of those
        A local file, which may be compressed; or a folder or list of files, whose votes are joined. A file
        among several that has no column of annotators is one annotator, named as the file. Hidden files
        and subfolders are skipped. Workbooks need the extra ``excel``.

    item : str or list of str, default=None
        The column of item ids. By default the one with a usual name, such as ``item``, ``task`` or
        ``HITId``; in a wide table without one, the first. For Label Studio, a field of the task's data; by
        default the task's id. For a survey, the list of the items' columns.

    annotator : str or list of str, default=None
        The column of annotators. By default the one with a usual name, such as ``annotator`` or
        ``WorkerId``. For a wide table, the list of the annotators' columns; by default all but the ids. If
        it leaves no column of ids, the rows are numbered from 0, as are those of an anonymous survey.

    label : str or list of str, default=None
        The column of answers, or the name of a Label Studio control. By default the one with a usual name,
        such as ``label``, ``answer`` or ``Answer.genre``, or the only control. A list names one 0/1 column
        per tag.

    items : array-like of shape (n_items,), default=None
        The id of each row of X, such as ``features.index``. **Pass it whenever there is an X**: the votes
        then follow its order, and a vote for an id that it lacks is an error. Numbers here match their text
        in the file, also as ``7.0`` or ``007``. To work on a subset, filter the file or index the votes
        afterwards. By default the items stand in the order in which they first appear.

    layout : {"long", "wide", "survey"}, default="long"
        One row per vote; one row per item and one column per annotator; or one row per annotator and one
        column per item.

    label_separator : str, default=None
        What separates the tags of an answer such as ``rock|pop``. It makes the votes multi-label. By default
        a label that looks like such a list is an error; ``""`` takes it as one class.

    duplicates : {"raise", "first", "last"}, default="raise"
        Which answer counts if an annotator gave one item different answers. The same answer given twice
        always counts once.

    scale : {"nominal", "ordinal", "interval"}, default="nominal"
        Whether the labels are plain classes, ordered classes or numbers, as in
        :class:`~sklearn_noisyml.Votes`. Ratings may have a decimal comma.

    classes : array-like of shape (n_classes,), default=None
        All classes or tags, in the spelling that they are to have. On an ordinal scale, from lowest to
        highest.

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

    Notes
    -----
    **Columns.** Usual names are found whatever their letter case, spaces and punctuation. Two that fit
    equally well are an error, unless one is a box for comments: in a file with both ``label`` and
    ``answer``, one is often the true class.

    - Item: item, task, question or HIT, also with "id". Failing those: id, sample, example, instance,
      object, subject, document, image, file, song or clip; then a lone ``Input.`` column.
    - Annotator: annotator, worker, rater, labeler, coder or judge, also with "id", "name" or "email".
      Failing those: user, reviewer, performer, contributor, participant or expert.
    - Label: an ``Answer.`` column. Failing that: label, answer, vote, class, category, response, rating,
      choice, tag, annotation or judgment.

    In a wide table, notes, comments and remarks are no annotators, and where rows are numbered, empty ones
    count too. In a survey, the annotator is in a column such as name or email, and times, scores and free
    text are no items.

    **Labels.**

    - ``None``, ``NA`` and ``-1`` are classes. ``007`` is 7, with a warning, unless `classes` lists it.
    - On an ordinal or interval scale, ``3.5`` and ``3,5`` are numbers; ``1,250`` is refused unless another
      label shows the comma to be decimal.
    - Labels that differ only in letter case, dashes, quotes or a final full stop take the spelling in
      `classes`, or merge into the commonest with a warning. Ids that differ only so are kept apart, also
      with a warning.
    - ``[0, 10]`` is a class beside a bin such as ``(10, 20]``, and otherwise a list of two tags.
    - Cells such as ``["rock", "pop"]`` are tags. ``[]`` or a lone separator is a vote for "no tags".
    - So is a form submitted with nothing ticked, if it has a single box or any answer has two. Otherwise
      the choices are classes, and such answers are left out with a warning; ``label_separator="|"`` makes
      them tags.

    **These are refused.**

    - ``rock|pop`` or ``rock;pop`` without `label_separator`, and ``rock, pop`` or ``rock#pop`` where the
      parts recur.
    - Free text: more than 30 answers, and more than half of all, that are each a class of their own.
    - A row with more cells than the header, an unclosed quote, or a label without its item or annotator.
    - What a spreadsheet spoiled: a rounded id such as ``1.23457E+17``, or a label such as ``#N/A``.

    **Labelling tools.**

    Mechanical Turk
        The item is ``HITId``; name your own column, as in ``item="Input.song"``, to match a feature table
        or to join batches. The label is the form's one question, from ``Answer.taskAnswers`` or the
        ``Answer.`` columns. Text boxes are ignored, and loose checkboxes or radio buttons are one question.
        Assignments that are ``Rejected``, or have a reason in the ``Reject`` column, are left out with a
        warning. A form that asks about several items has to be reshaped for
        :meth:`~sklearn_noisyml.Votes.from_long`.
    Label Studio
        Each submitted annotation is a vote; skipped ones, drafts, predictions and reviews are not. The item
        is the task's id, its position if there are no ids, or the field of its data that `item` names
        (``"data.id"`` for one called ``id``). The label is the one control that gives choices, a taxonomy,
        a rating or a number. Regions, and several results of one control, are refused. The JSON-MIN, CSV
        and TSV exports do not mark the answers, so they need `label`. ``duplicates="last"`` keeps the
        annotation that was created last.
    Appen and CrowdFlower
        In the full report the item is ``_unit_id``. Tainted judgments and test questions are kept.
    Prodigy
        The item is ``_input_hash`` and the label is the chosen options, without ignored and rejected tasks.
        Without options it is ``accept`` or ``reject``, and the item is ``_task_hash`` if several labels
        were proposed.
    doccano
        Pass the unpacked folder with one file per annotator. Its CSV needs ``label_separator="#"`` for tags.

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
    request = _request(layout, has_tags=bool(label_separator), item=item, annotator=annotator, label=label)
    index = None if items is None else as_index(items)
    if index is not None and pd.isna(index.to_numpy()).any():
        raise ValueError("items has missing ids. Give each row of X an id, or drop the rows that have none.")
    entries, notes = _read_files(path, layout, request), request.notes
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
    columns = {"item": pd.Categorical.from_codes(rows, index), "annotator": annotators, "label": labels}
    options: dict[str, Any] = {"items": index, "classes": classes, "duplicates": duplicates, "scale": scale}
    votes = Votes.from_long(
        pd.DataFrame(columns), item="item", annotator="annotator", label="label", **options
    )
    for note in dict.fromkeys(notes):
        warnings.warn(note, UserWarning, stacklevel=3)
    return votes


def _request(layout: str, has_tags: bool, **roles: Any) -> Request:
    if layout != "long" and roles["label"] is not None:
        raise ValueError(
            f"A {layout} table has no one column of labels. Leave label out, or pass layout='long'."
        )
    for fitting, role in _LISTED_ROLE.items():
        if not isinstance(roles[role], str | None):
            if layout != fitting or not len(roles[role]):
                raise ValueError(
                    f"A list of columns as {role} needs layout={fitting!r} and at least one name."
                )
            roles[role] = [str(name) for name in roles[role]]
    return Request(**roles, has_tags=has_tags)


def _read_files(path: Any, layout: str, request: Request) -> Entries:
    if isinstance(path, str | os.PathLike) and (folder := Path(path).expanduser()).is_dir():
        # Hidden files, and the ~$ files that Excel keeps beside an open workbook, hold no votes.
        path = sorted(file for file in folder.iterdir() if file.is_file() and file.name[0] not in ".~")
    elif isinstance(path, str | os.PathLike) or hasattr(path, "read"):
        return _read_file(path, layout, request)
    parts, owners = [], []
    for position, file in enumerate(path):
        name = file if isinstance(file, str | os.PathLike) else str(getattr(file, "name", position))
        try:
            parts.append(_read_file(file, layout, replace(request, file_name=stem(name))))
        except ValueError as error:
            raise ValueError(f"{os.fspath(name)}: {error}") from error
        if parts[-1].annotator.texts == [stem(name)]:
            owners.append(stem(name))
    if not parts:
        raise ValueError("There are no votes: the folder or list holds no files.")
    if len(set(owners)) < len(owners):
        raise ValueError("Files of the same name would be one annotator. Name each file after its annotator.")
    if len(parts) > 1 and any(part.item_source is None for part in parts):
        raise ValueError("The files' items have no ids to match them by. Name a column of ids with item.")
    item, annotator, label = (
        Cells.joined([getattr(part, role) for part in parts]) for role in ("item", "annotator", "label")
    )
    return Entries(item, annotator, label, parts[0].item_source)


def _read_file(source: Source, layout: str, request: Request) -> Entries:
    if layout != "long":
        table = open_table(source, partial(wide_header, request))
        return (wide_entries if layout == "wide" else survey_entries)(table, request)
    table = open_table(source, partial(header_with, partial(n_roles_in, request), 3))
    read = next((export.entries for export in _EXPORTS if export.recognises(table)), long_entries)
    return read(table, request)
