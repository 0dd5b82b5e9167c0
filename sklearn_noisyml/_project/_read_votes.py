"""The input of the command ``votes``: the annotators' votes, and perhaps a table that describes the items."""

from argparse import Namespace
from contextlib import nullcontext
from dataclasses import replace

import pandas as pd

from .._optional import require
from ..datasets import load_votes
from ..datasets._tables import read_table
from ..votes import Votes
from ._classifier import MIN_ROWS
from ._features import Encoders, check_libraries, choose_columns
from ._identity import identity_of
from ._items import Items, column_names, read_items, typed_ids, with_pictures
from ._notes import about, note
from ._run import Run, digests_of
from ._sheets import SEPARATOR, is_workbook, unescaped


def read_votes(options: Namespace, encoders: Encoders) -> Run:
    require("matplotlib", extra="cli", purpose="Drawing annotators.png")
    inputs = tuple(path.resolve() for path in [*options.files, *filter(None, [options.items])])
    digests, votes = digests_of(inputs), _load(options, ids=None)
    items = Items(pd.Index(votes.items, dtype=object), pd.DataFrame(index=range(len(votes))))
    run = Run(
        is_votes=True,
        items=items,
        votes=votes,
        identity=identity_of(items, options.label or ()),
        table=pd.DataFrame({"item": items.ids.astype(str)}, dtype=object),
        separator=options.label_separator or SEPARATOR,
        applies_corrections=True,
        is_workbook=any(map(is_workbook, inputs)),
        inputs=inputs,
        digests=digests,
    )
    if options.items is not None:
        run = _with_items(run, options, encoders)
    elif options.id or options.ignore or options.keep:
        raise ValueError(
            "--id, --ignore and --keep name columns of --items. For the votes' ids, pass --item."
        )
    _note_rewritten_ids(run.votes)
    return run


def _with_items(run: Run, options: Namespace, encoders: Encoders) -> Run:
    with about(options.items):
        header = [options.id] if options.id else []
        table, as_written = (read_table(options.items, header=header, verbatim=one) for one in (False, True))
        ignore = column_names(table, options.ignore, "--ignore")
        keep = column_names(table, options.keep, "--keep")
        id_column = (
            column_names(table, [options.id], "--id")[0] if options.id else _id_column(table, run.votes)
        )
        items = with_pictures(read_items(table, id_column), table, options.items.parent)
    votes = _load(options, typed_ids(items.ids))
    items, features = replace(items, ids=pd.Index(votes.items)), []
    if votes.scale == "interval":
        note("On an interval scale, the columns of --items are only shown to the reviewer.")
    else:
        check_libraries()
        with about(options.items):
            features = choose_columns(items, votes, ignore, keep, encoders)
        if (n_voted := votes.answered.sum()) < MIN_ROWS:
            raise ValueError(
                f"Learning from --items takes votes on {MIN_ROWS} items, not {n_voted}. Leave it out."
            )
    return replace(
        run,
        items=items,
        votes=votes,
        identity=identity_of(items, options.label or ()),
        table=as_written,
        features=tuple(features),
        ignored=tuple(ignore),
        hides_ids=id_column in ignore,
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
        return load_votes(path, items=ids, missing_label=options.missing or None, **settings)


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
