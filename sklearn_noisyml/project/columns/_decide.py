"""Decide the role of each column, once."""

from collections import defaultdict
from typing import Any

import pandas as pd

from ..._messages import Argument, InputError, note
from ...datasets._tables import listed
from ..input import MIN_ROWS, Items
from ..input._pictures import names_pictures
from ..input._table import as_list, find_columns
from ._columns import Columns, Decision
from ._embedded import is_off
from ._formats import filled_cells, kind_of
from ._groups import MIN_GROUPS, group_codes, joined_groups
from ._kinds import is_text
from ._leaks import leaking_columns
from ._opinions import labels_in
from ._parser import TableParser
from ._rules import CONSTANT, ROW_NUMBERS, Rules, left_out
from ._splits import training_rows

_ROLE_OF_ARGUMENT = {
    "ignore": "ignored",
    "keep": "feature",
    "leave_out": "left out",
    "split": "split",
    "group": "group",
    "source": "source",
    "opinion": "opinion",
}
_ASKED_FOR = "you named it"
_DESCRIBES = "it describes the items"
_LEAKS = left_out("it would give the label away")
_EFFECTS = {
    "split": "the split, so the model learns only from the training rows, and corrects no others",
    "group": "a group, so the rows that share a value are held out together",
    "source": "the source of the labels, so it is checked for errors and is no feature",
    "opinion": "a second opinion on the labels, so it is evidence but no feature",
}


def decide_columns(
    items: Items,
    *,
    ignore: Any = (),
    keep: Any = (),
    leave_out: Any = (),
    split: Any = None,
    group: Any = None,
    source: Any = None,
    opinion: Any = None,
    image_encoder: str | None = None,
) -> Columns:
    """Each argument names one column or several, and overrules the default rules."""
    names = items.column_names
    named = _named_roles(
        items,
        names,
        {
            "ignore": ignore,
            "keep": keep,
            "leave_out": leave_out,
            "split": split,
            "group": group,
            "source": source,
            "opinion": opinion,
        },
    )
    decisions = dict.fromkeys(items.label_columns, Decision("label", "", "it holds the given labels"))
    if items.id_column is not None:
        decisions[items.id_column] = Decision("id", "", "it identifies the items")
    decisions |= named
    undecided = [name for name in items.cells if name not in named or named[name].role == "feature"]
    found = _default_roles(items, undecided, named, image_encoder)
    decisions |= found
    for name in items.table.only_in_index:
        if name not in named and not _applies_to_an_index(decisions[name]):
            del decisions[name]
            found.pop(name, None)

    columns = Columns({name: decisions[name] for name in names if name in decisions})
    _check(items, columns)
    _note_defaults({name: decision for name, decision in found.items() if name not in named})
    return columns


def _applies_to_an_index(decision: Decision) -> bool:
    """An index names the rows. It may also say which belong together, or name their pictures."""
    return decision.role in ("split", "group", "source") or decision.kind == "picture"


def _named_roles(items: Items, names: list[str], arguments: dict[str, Any]) -> dict[str, Decision]:
    if len(as_list(arguments["split"])) > 1:
        raise InputError("Name only one column with ", Argument("split"), ".")
    named_by: dict[str, str] = {}
    for argument, typed in arguments.items():
        if as_list(typed) and not names:
            raise InputError(
                Argument(argument), " names columns of ", Argument("items"), ", which is not given."
            )
        for name in find_columns(names, typed, argument):
            other = named_by.get(name, "label" if name in items.label_columns else None)
            if name not in items.cells and name == items.id_column and argument != "ignore":
                other = "id"
            if other is not None:
                raise InputError(
                    Argument(other), " and ", Argument(argument), f" both name {name!r}. Give it one role."
                )
            named_by[name] = argument
    return {
        name: Decision(_ROLE_OF_ARGUMENT[argument], "", _ASKED_FOR) for name, argument in named_by.items()
    }


def _default_roles(
    items: Items, names: list[str], named: dict[str, Decision], image_encoder: str | None
) -> dict[str, Decision]:
    """The roles of the columns that no argument names, and the kinds of those that are to be kept."""
    if items.is_votes and items.votes.scale == "interval":
        return dict.fromkeys(names, left_out("the model of ratings takes no features"))
    decisions = {}
    for name in names:
        decision = _of_paths(items, name, name in named, image_encoder)
        if decision is not None:
            decisions[name] = decision

    parser = TableParser().fit(items.cells[[name for name in names if name not in decisions]])
    kinds = {name: kind_of(spelling) for name, spelling in parser.formats_.items()}
    parser.formats_ = {
        name: spelling for name, spelling in parser.formats_.items() if kinds[name] != "vector"
    }
    parsed = parser.transform(items.cells)
    rules = Rules(items, named)
    for name, column in parsed.items():
        decision = None if name in named else rules.decide(name, column)
        if decision is not None:
            decisions[name] = decision
        elif kinds[name] == "text" and not is_text(column):
            kinds[name] = "category"

    candidates = [name for name in parsed if name not in decisions]
    if candidates:
        leaks = leaking_columns(parsed[candidates], items.votes)
        decisions |= {name: _LEAKS for name in leaks if name not in named}
    for name, kind in kinds.items():
        decisions.setdefault(name, Decision("feature", kind, _ASKED_FOR if name in named else _DESCRIBES))
    return decisions


def _of_paths(items: Items, name: str, is_kept: bool, image_encoder: str | None) -> Decision | None:
    """A path is read as text only if it is to be kept, as it often holds the label, or the label's batch."""
    if name in items.pictures and not is_off(image_encoder):
        return Decision("feature", "picture", _ASKED_FOR if is_kept else "it names pictures")
    if is_kept:
        return None
    if name in items.pictures:
        return left_out("it names pictures, and the image encoder is turned off")
    if names_pictures(items.cells[name]):
        return left_out(_not_found(items, items.cells[name]))
    return None


def _not_found(items: Items, paths: pd.Series) -> str:
    where = (
        f"the table's folder, {items.inputs[-1].parent}"
        if items.table.format not in ("pandas", "polars")
        else "the current folder"
    )
    return f"its pictures, such as {filled_cells(paths).texts[0]!r}, are not in or below {where}"


def _check(items: Items, columns: Columns) -> None:
    """Refuse roles that leave nothing to work with."""
    for name in columns.named("split"):
        n_training = (training_rows(items.cells[name]) & items.votes.answered).sum()
        if n_training < MIN_ROWS:
            raise InputError(
                f"By the split in {name!r}, only {n_training} labelled rows are for training, and it takes "
                f"{MIN_ROWS}. To learn from all rows, pass ",
                Argument("leave_out", name),
                ".",
            )
    groups = columns.named("group")
    if groups:
        n_groups = joined_groups([group_codes(items.cells[name]) for name in groups]).max() + 1
        if n_groups < MIN_GROUPS / 2:
            raise InputError(
                f"By {listed(groups)}, the rows form only {n_groups} groups, "
                "too few to hold each out in turn. "
                "Name a finer column with ",
                Argument("group"),
                ".",
            )
    for name in columns.named("opinion"):
        if pd.isna(labels_in(items, name)).all():
            raise InputError(
                f"No cell of {name!r} spells a label as the given ones are spelled. Mend that, or leave out ",
                Argument("opinion"),
                ".",
            )
    if not columns.named("feature") and not items.is_votes:
        raise InputError("No column is left to learn from. ", *_why_no_feature(items, columns))
    if columns.named("feature") and items.votes.answered.sum() < MIN_ROWS:
        raise InputError(
            "Learning from ",
            Argument("items"),
            f" takes votes on {MIN_ROWS} items, not {items.votes.answered.sum()}. Leave it out.",
        )


def _why_no_feature(items: Items, columns: Columns) -> list[Any]:
    ids = pd.Series(items.ids, dtype=object)
    if items.pictures and not set(items.pictures) & set(columns.named("ignored")):
        return [
            "Pictures are learnt from only through a model, so leave out ",
            Argument("image_encoder", "none"),
            ".",
        ]
    if not items.pictures and names_pictures(ids):
        return [f"The column of ids names pictures, but {_not_found(items, ids)}."]
    unused = {
        name: decision
        for name, decision in columns.decisions.items()
        if decision.role not in ("id", "label") and decision.reason != _ASKED_FOR
    }
    reasons = [
        f"{listed(names)} ({decision.role}): {decision.reason}. "
        for decision, names in _by_decision(unused).items()
    ]
    way_out = "Add columns that describe the items, such as their text"
    return [*reasons, f"{way_out}, or pass one to ", Argument("keep"), "."] if reasons else [f"{way_out}."]


def _by_decision(decisions: dict[str, Decision]) -> dict[Decision, list[str]]:
    names = defaultdict(list)
    for name, decision in decisions.items():
        names[decision].append(name)
    return names


def _note_defaults(decisions: dict[str, Decision]) -> None:
    """Say what a default rule has done to a column that the user may have meant as a feature."""
    for decision, names in _by_decision(decisions).items():
        if decision == _LEAKS:
            sentence = f"Left out {listed(names)}, which would give the label away."
        elif decision.role in _EFFECTS:
            sentence = f"Read {listed(names)} as {_EFFECTS[decision.role]}."
        elif decision.role == "left out" and decision not in (CONSTANT, ROW_NUMBERS):
            sentence = f"Left out {listed(names)}: {decision.reason}."
        else:
            continue
        note(f"{sentence} To learn from a column anyway, pass ", Argument("keep"), ".")
