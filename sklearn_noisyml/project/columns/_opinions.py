"""Columns that hold a second labelling of the items."""

import re
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import spearmanr
from sklearn.metrics import cohen_kappa_score

from ...datasets._tables import Cells, name_key, plain, spelled
from ...datasets.votes._answers import split_choices
from ...datasets.votes._columns import TRUTH, candidates
from ...datasets.votes._spellings import match_labels, spelling_key
from ...votes import Votes
from ...votes._votes import with_items
from ..input import Items
from ..input._numbers import number_column, words_in
from ._formats import filled_cells

RELATED = (
    0.2  # the kappa or correlation of two labellings of the same thing is above this, even if one is poor
)
_MOST = 0.8  # of an opinion's filled cells are labels. A language model also says other things.
_ENOUGH = 10  # rows on which both labellings are given
_TRUTH_VALUES: dict[Any, bool] = {1: True, "true": True, "yes": True, 0: False, "false": False, "no": False}
_COMMON_WORDS = {"yes", "no", "y", "n", "true", "false", "low", "medium", "high"}
_LABELLING = re.compile(
    "labels?|pred(icted|ictions?)?|gpt|chatgpt|llm|claude|gemini|llama|opinion|annotator|rater"
)


def labels_in(items: Items, name: str) -> np.ndarray:
    """The label that each of a column's cells spells, or None."""
    if items.votes.scale == "interval":
        mark = None if items.number_style is None else items.number_style.mark
        column = number_column(items.cells, name, [], mark)
        is_percent = column.texts.str.contains("%").to_numpy(dtype=bool)
        numbers = np.where(is_percent, column.shown / 100, column.shown)
        return np.array(
            [number if np.isfinite(number) else None for number in numbers.tolist()], dtype=object
        )

    cells = Cells.of(items.cells[name])
    classes = items.votes.classes.tolist()
    labels = np.full(len(cells.texts) + 1, None, dtype=object)
    if items.votes.ndim == 1:
        known = match_labels(cells.texts, classes)
        by_truth = {_truth_value(spelled(one)): one for one in classes}
        if by_truth.keys() == {True, False}:  # a model may answer yes where the table has 1
            known = {text: by_truth.get(_truth_value(text)) for text in cells.texts}
        labels[:-1] = [known.get(text) for text in cells.texts]
    else:
        choices = [_tags_in(text, items.separator) for text in cells.texts]
        known = match_labels({tag for tags in choices for tag in tags}, classes)
        for code, tags in enumerate(choices):
            if not tags or not known.keys().isdisjoint(tags):
                labels[code] = frozenset(known[tag] for tag in tags if tag in known)
    return labels[cells.codes]


def _truth_value(text: str) -> bool | None:
    return _TRUTH_VALUES.get(spelling_key(text))


def _tags_in(text: str, separator: str) -> list[str]:
    try:
        return split_choices(text, separator)
    except ValueError:  # other JSON than a list of names
        return [text]


def opinions_in(items: Items, names: list[str]) -> Votes:
    """The columns as annotators, with the items' own classes."""
    rows = pd.RangeIndex(len(items.ids))
    parts = [
        pd.DataFrame({"item": rows, "annotator": name, "label": labels_in(items, name)}) for name in names
    ]
    frame = pd.concat(parts)
    frame["annotator"] = pd.Categorical(frame["annotator"], names)
    classes = None if items.votes.scale == "interval" else items.votes.classes
    roles = {"item": "item", "annotator": "annotator"}
    # Unlike from_long, this does not warn of annotators who seldom agree.
    votes = Votes._from_columns(frame, roles, rows, classes, "raise", items.votes.scale)
    return with_items(votes, items.votes.items)


def are_telling(classes: list[Any]) -> bool:
    """Whether a column that holds these words must be about the classes, as one of 0 and 1 need not be."""
    names = [plain(spelled(one)) for one in classes]
    return not all(name.lstrip("-").replace(".", "").isdigit() or name in _COMMON_WORDS for name in names)


def is_named_as_labels(name: str) -> bool:
    is_usual = bool(candidates("label", [name_key(name)]))
    return is_usual or bool(TRUTH.search(name)) or any(map(_LABELLING.fullmatch, words_in(name)))


def is_labelling(items: Items, name: str) -> bool:
    """Whether the column spells out the labels, and agrees with the given ones more than by chance."""
    labels = labels_in(items, name)
    is_label = pd.notna(labels)
    has_both = is_label & pd.notna(items.given)
    if has_both.sum() < _ENOUGH or is_label.sum() < _MOST * filled_cells(items.cells[name]).filled.sum():
        return False
    labels = labels[has_both]
    given = items.given[has_both]
    if len(set(labels)) < 2 or len(set(given)) < 2:
        return False
    if items.votes.scale == "interval":
        return bool(spearmanr(labels.astype(float), given.astype(float)).statistic >= RELATED)
    if items.votes.ndim == 2:
        tags = items.votes.classes.tolist()
        ticks = [[tag in chosen for chosen in sets for tag in tags] for sets in (labels, given)]
        return bool(cohen_kappa_score(*ticks) >= RELATED)
    codes = pd.factorize(np.concatenate([labels, given]))[0]
    return bool(cohen_kappa_score(*np.split(codes, 2)) >= RELATED)
