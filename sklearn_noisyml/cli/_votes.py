"""The command ``votes``: from annotators' votes to labels, a review sheet and the votes to ask for next."""

import io
import warnings
from argparse import Namespace
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._optional import require
from .._project import _folder
from .._project._classifier import MIN_ROWS, choose_classifier
from .._project._features import Encoders, check_libraries, choose_columns, fit_features
from .._project._items import Items, column_names, read_items, typed_ids, with_pictures
from .._project._notes import about, note
from .._project._review_sheet import read_checked, review_sheet
from .._project._sheets import SEPARATOR, spelled, to_csv, unescaped
from ..aggregation import Consensus
from ..datasets import load_votes
from ..datasets._tables import read_table
from ..inspection import AnnotatorDisplay, annotator_report, consensus_report
from ..labeling import suggest_checks, suggest_votes
from ..meta import CrowdClassifier
from ..votes import Votes
from . import _summary
from ._console import progress, step


def run_votes(options: Namespace) -> list[str]:
    require("matplotlib", extra="cli", purpose="Drawing annotators.png")
    separator = options.label_separator or SEPARATOR
    votes, items, features = _read(options)
    gold = read_checked(options.checked, items, votes, separator)
    if not features and len(votes.codes.item) == votes.answered.sum() and pd.isna(gold).all():
        raise ValueError(
            "No item has two votes, so there is nothing to weigh a vote against. Describe the items with "
            "--items, or if the wrong column was taken for their ids, name the right one with --item."
        )
    if features and (n_voted := votes.answered.sum()) < MIN_ROWS:
        raise ValueError(
            f"Learning from --items takes votes on {MIN_ROWS} items, not {n_voted}. Leave it out."
        )
    _note_rewritten_ids(votes)
    _folder.prepare(options.output, options.files)

    model = _fit(votes, items, features, gold, Encoders(options.encoder, options.image_encoder))

    step("Writing")
    labels, annotators = consensus_report(model).reset_index(), annotator_report(model)
    files = {
        "labels.csv": to_csv(labels.assign(label=spelled(labels["label"], separator, no_tags=""))),
        "annotators.csv": to_csv(annotators.reset_index()),
        "annotators.png": _picture(model),
        "review.csv": to_csv(
            review_sheet(suggest_checks(model, len(votes), random_state=0), items, separator)
        ),
        "next_votes.csv": to_csv(suggest_votes(model, len(votes), random_state=0)),
    }
    inputs = [*options.files, *options.checked, *filter(None, [options.items])]
    paths = _folder.write(options.output, files, inputs)
    return [
        *_summary.of_votes(model, votes, labels, annotators, gold),
        *_summary.next_steps(paths, options.checked, gold),
    ]


def _read(options: Namespace) -> tuple[Votes, Items, list[str]]:
    """The votes, their items, and the columns to learn from."""
    votes = _load(options, ids=None)
    if options.items is None:
        if options.id or options.ignore or options.keep:
            raise ValueError(
                "--id, --ignore and --keep name columns of --items. For the votes' ids, pass --item."
            )
        return votes, Items(pd.Index(votes.items, dtype=object), pd.DataFrame(index=range(len(votes)))), []
    with about(options.items):
        table = read_table(options.items, header=[options.id] if options.id else [])
        ignore = column_names(table, options.ignore, "--ignore")
        keep = column_names(table, options.keep, "--keep")
        id_column = column_names(table, [options.id], "--id")[0] if options.id else _id_column(table, votes)
        items = with_pictures(read_items(table, id_column), table, options.items.parent)
    votes = _load(options, typed_ids(items.ids))
    items = replace(items, ids=pd.Index(votes.items))
    if votes.scale == "interval":
        note("On an interval scale, the columns of --items are only shown in the review sheet.")
        return votes, items, []
    check_libraries()
    with about(options.items):
        return (
            votes,
            items,
            choose_columns(items, votes, ignore, keep, Encoders(options.encoder, options.image_encoder)),
        )


def _load(options: Namespace, ids: pd.Index | None) -> Votes:
    settings = {
        name: getattr(options, name)
        for name in ("layout", "label_separator", "duplicates", "scale", "classes")
    }
    for role, layout in (("item", "survey"), ("annotator", "wide"), ("label", None)):
        names = getattr(options, role)
        settings[role] = names[0] if names and len(names) == 1 and options.layout != layout else names
    path = options.files if len(options.files) > 1 else options.files[0]
    with nullcontext() if isinstance(path, list) or path.is_dir() else about(path):
        return load_votes(path, items=ids, **settings)


def _id_column(table: pd.DataFrame, votes: Votes) -> str:
    """The column that holds the most of the votes' ids."""
    ids = set(votes.items.tolist())
    fit = {name: (len(ids.intersection(column)), column.is_unique) for name, column in table.items()}
    best = max(fit, key=fit.__getitem__)
    if not fit[best][0]:
        raise ValueError(
            f"No column holds the ids that were voted on, such as {votes.items[0][:60]!r}. Name the ids of "
            "the table with --id, and those of the votes with --item."
        )
    if rivals := [name for name in fit if fit[name] == fit[best] and not table[name].equals(table[best])]:
        raise ValueError(
            f"The ids that were voted on could be those in {best!r} or in {rivals[0]!r}. Choose with --id."
        )
    return best


def _note_rewritten_ids(votes: Votes) -> None:
    """Votes that were collected in next_votes.csv come back with our apostrophes, or without their zeros."""
    for role, ids in (("item", votes.items), ("annotator", votes.annotators)):
        known = dict.fromkeys(map(str, ids.tolist()))
        for text in known:
            bare = text.lstrip("0") if text.isdigit() else unescaped(text)
            if bare != text and bare in known:
                note(f"The {role}s {text!r} and {bare!r} are kept apart. If they are one, spell them alike.")
                break


def _fit(votes: Votes, items: Items, features: list[str], gold: np.ndarray, encoders: Encoders) -> Any:
    if not features:
        step(f"Weighing the votes on {len(votes):,} items")
        return Consensus().fit(votes, gold=gold)
    X = fit_features(items, features, votes, encoders, progress()).X
    step("Weighing the votes against each other and against the features")
    classifier = choose_classifier(X, votes, may_boost=False)  # as it is fitted up to 50 times
    return CrowdClassifier(classifier, verbose=progress().bars, random_state=0).fit(X, votes, gold=gold)


def _picture(model: Any) -> bytes:
    from matplotlib.figure import Figure  # unlike pyplot, it needs no screen and keeps no state

    n_rows = len(model.annotators_) if len(model.annotators_) <= 60 else 20
    figure, file = Figure(figsize=(6.4, max(2.4, 1 + 0.18 * n_rows)), layout="constrained"), io.BytesIO()
    AnnotatorDisplay.from_estimator(model, ax=figure.subplots())
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # one per letter that the font lacks
        figure.savefig(file, format="png", dpi=120)
    return file.getvalue()
