"""The command ``labels``: from a table with one label per row to a review sheet."""

import io
from argparse import Namespace

import joblib
import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from .._project import _folder
from .._project._classifier import MIN_ROWS, choose_classifier
from .._project._features import Encoders, check_libraries, choose_columns, fit_features
from .._project._items import Items, column_names, read_items, usual_id_column, with_pictures
from .._project._notes import about, note
from .._project._pictures import list_folder
from .._project._review_sheet import cells_and_rows, read_checked, review_sheet
from .._project._sheets import SEPARATOR, spelled, to_csv
from ..datasets._tables import Cells, listed, place, read_table
from ..datasets.votes._answers import read_answers
from ..datasets.votes._long import ticked_boxes
from ..datasets.votes._request import NO_CHOICE
from ..inspection import consensus_report
from ..labeling import suggest_checks
from ..meta import DenoisedClassifierCV
from ..votes import Votes
from . import _summary
from ._console import progress, step

_FEW = 0.05


def run_labels(options: Namespace) -> list[str]:
    check_libraries()
    separator = options.label_separator or SEPARATOR
    with about(options.table):
        items, given, features = _read(options)
    gold = read_checked(options.checked, items, given, separator)
    _folder.prepare(options.output)

    found = fit_features(items, features, given, Encoders(options.encoder, options.image_encoder), progress())
    steps, X, copies = found.steps, found.X, found.groups
    step("Choosing a classifier")
    distinct = slice(None) if copies is None else np.unique(copies, return_index=True)[1]
    model = DenoisedClassifierCV(
        choose_classifier(X[distinct], given[distinct]), verbose=progress().bars, random_state=0
    )
    step("Judging each label with models that did not see it")
    model.fit(X, given, sample_weight=found.usable * 1.0, groups=copies, gold=gold)

    step("Writing")
    labels = consensus_report(model).reset_index()[["item", "label", "probability"]]
    files = {
        "review.csv": to_csv(review_sheet(suggest_checks(model, len(X), random_state=0), items, separator)),
        "labels.csv": to_csv(labels.assign(label=spelled(labels["label"], separator, no_tags=""))),
        "model.joblib": _stored(steps, model.set_params(verbose=False), given),
    }
    paths = _folder.write(options.output, files, inputs=[options.table, *options.checked])
    return [*_summary.of_labels(model, given, gold), *_summary.next_steps(paths, options.checked, gold)]


def _read(options: Namespace) -> tuple[Items, Votes, list[str]]:
    """The items, their labels as the votes of one annotator, and the columns to learn from."""
    if is_folder := options.table.is_dir():
        table, options.label, options.id = list_folder(options.table), ["label"], "path"
    else:
        table = read_table(options.table, header=[*options.label, *filter(None, [options.id])])
    label = column_names(table, options.label, "--label")
    ignore = column_names(table, options.ignore, "--ignore")
    keep = column_names(table, options.keep, "--keep")
    rest = table.drop(columns=label)
    id_column = column_names(table, [options.id], "--id")[0] if options.id else usual_id_column(rest, ignore)
    if id_column in label:
        raise ValueError(f"--id and --label both name {id_column!r}. Name different columns.")
    items = with_pictures(
        read_items(rest, id_column), rest, options.table if is_folder else options.table.parent
    )
    given = _read_labels(table[label], items.ids, options)
    return (
        items,
        given,
        choose_columns(items, given, ignore, keep, Encoders(options.encoder, options.image_encoder)),
    )


def _read_labels(columns: pd.DataFrame, ids: pd.Index, options: Namespace) -> Votes:
    separator, classes, notes = options.label_separator, options.classes, list[str]()
    cells = Cells.of(columns.iloc[:, 0])
    if are_boxes := columns.shape[1] > 1:
        boxes = [(name, Cells.of(column)) for name, column in columns.items()]
        everywhere = np.ones(len(ids), bool)
        cells = ticked_boxes(columns, boxes, has_ids=everywhere, is_header=~everywhere)
        separator, classes = None, list(columns)
    elif separator is None and (is_list := cells.where(lambda text: SEPARATOR in text)).any():
        separator = SEPARATOR
        if is_list.mean() < _FEW:
            notes.append(
                f"All labels are read as sets of tags, because of the {SEPARATOR} in "
                f"{place(columns, is_list)}. If each row has one class, mend such cells."
            )
    if (n_labelled := cells.filled.sum()) < MIN_ROWS:
        raise ValueError(f"Only {n_labelled} rows have a label. It takes at least {MIN_ROWS} to judge them.")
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
    )
    frame = pd.DataFrame({"item": ids, "annotator": "given", "label": labels})
    given = Votes.from_long(
        frame, item="item", annotator="annotator", label="label", items=ids, classes=classes
    )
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
            "about them. Name a column of classes with --label."
        )
    if len(lone):
        notes.append(
            f"These labels stand in one row only, and cannot be judged: {cells_and_rows(lone)}. Mend those "
            "that are typing errors."
        )


def _stored(steps: Pipeline, model: DenoisedClassifierCV, given: Votes) -> bytes:
    pipeline, file = Pipeline([*steps.steps, ("classify", model)]), io.BytesIO()
    if given.ndim == 2:
        pipeline.tags_ = given.classes  # the columns of its predictions
    joblib.dump(pipeline, file)
    return file.getvalue()
