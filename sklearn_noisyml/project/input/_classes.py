"""Label columns of classes or tags."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..._messages import Argument, InputError, note
from ...datasets._tables import Cells, listed, place, spelled, tidy
from ...datasets.votes._answers import read_answers
from ...datasets.votes._long import ticked_boxes
from ...datasets.votes._request import NO_CHOICE
from ...datasets.votes._spellings import match_labels
from ...votes import Votes
from ...votes._encode import as_classes
from ...votes._votes import from_codes
from ._table import cells_and_rows

SEPARATOR = "|"  # between tags, unless another is named or found
_FEW = 0.05


def tag_separator(column: pd.DataFrame, classes: Any) -> str | None:
    """What separates the tags in the cells of this one column, if they plainly hold several."""
    cells = Cells.of(column.iloc[:, 0])
    has_separator = cells.where(lambda text: SEPARATOR in text)
    if has_separator.any():
        if has_separator.mean() < _FEW:
            note(
                f"All labels are read as sets of tags, because of the {SEPARATOR} in "
                f"{place(column, has_separator)}. If each row has one class, mend such cells."
            )
        return SEPARATOR
    if classes is None and _are_combinations(cells.texts):
        note(
            "The labels are many combinations of a few words, so each word is read as a tag. If they are "
            "the names of classes, pass ",
            Argument("label_separator", ""),
            ".",
        )
        return " "
    return None


def _are_combinations(texts: list[str]) -> bool:
    """Names of classes share few words, and those such as "red shirt" and "blue shoe" have one length."""
    if any(
        sign in text for text in texts for sign in "[{,;"
    ):  # lists, which say themselves how they are joined
        return False
    combinations = {frozenset(text.casefold().split()) for text in texts}
    words = frozenset().union(*combinations)
    return len(set(map(len, combinations))) > 1 and len(combinations) >= 2 * len(words)


def read_classes(
    columns: pd.DataFrame, separator: str | None, classes: Any, missing: list[Any]
) -> pd.Categorical:
    """Each row's class or frozenset of tags, from one column, or from a column of 0 and 1 for each tag."""
    is_tags = columns.shape[1] > 1 or bool(separator)
    if columns.shape[1] > 1:
        boxes = [(name, Cells.of(column)) for name, column in columns.items()]
        everywhere = np.ones(len(columns), dtype=bool)
        cells = ticked_boxes(columns, boxes, has_ids=everywhere, is_header=~everywhere, missing_label=missing)
        separator = None
        classes = list(columns)
    else:
        cells = Cells.of(columns.iloc[:, 0])
    if not cells.filled.any():
        raise InputError(f"No row has a label in {listed(columns)}.")
    if separator and not cells.filled.all():
        note(
            f"The rows with an empty label ({np.sum(~cells.filled):,}) are read as having no tags. If nobody "
            "has tagged them yet, remove them."
        )
        cells = cells.replaced(~cells.filled, NO_CHOICE)

    notes: list[Any] = []
    labels = read_answers(
        cells,
        separator=separator,
        is_tags=is_tags,
        scale="nominal",
        classes=classes,
        is_grid=True,
        notes=notes,
        missing_label=missing,
    )
    for text in notes:
        note(text)
    return labels


def check_classes(labels: pd.Series) -> None:
    """No model can doubt a class that it has seen nowhere else, and such a class is often a typing error."""
    labels = labels.dropna()
    if labels.nunique() < 2:
        only = labels.iloc[0]
        shown = sorted(only) if isinstance(only, frozenset) else str(only)[:60]
        raise InputError(f"Every label is {shown!r}. It takes two different ones to judge them.")
    if isinstance(labels.iloc[0], frozenset):
        return
    lone = labels[~labels.duplicated(keep=False)].astype(str)
    if len(lone) > len(labels) / 2:
        raise InputError(
            f"Most labels stand in one row only, as {listed(lone.iloc[:3])} do, so nothing can be learnt "
            "about them. Name a column of classes with ",
            Argument("label"),
            " or, for measurements, pass ",
            Argument("scale", "interval"),
            ".",
        )
    if len(lone):
        note(
            f"These labels stand in one row only, and cannot be judged: {cells_and_rows(lone)}. Mend those "
            "that are typing errors."
        )


def with_own_types(votes: Votes, columns: Iterable[pd.Series]) -> Votes:
    """The votes with the classes as a frame holds them: True for the text true, and "7" for the number 7.

    The first of the `columns` that holds all the classes is taken for theirs.
    """
    for column in columns:
        values = {tidy(spelled(value)): value for value in _distinct_values(column)}
        matches = match_labels(values, votes.classes.tolist())
        own = {one: values[text] for text, one in reversed(matches.items())}
        if len(own) < len(votes.classes):
            continue
        # Text that is a class already keeps the spelling which was chosen for it.
        classes = [
            one if isinstance(one, str) and isinstance(own[one], str) else own[one]
            for one in votes.classes.tolist()
        ]
        try:
            typed = as_classes(classes, votes.scale)
        except ValueError:  # mixed types, fractions and dates cannot be classes, so they stay text
            return votes
        return _renamed_classes(votes, typed)
    return votes


def _distinct_values(column: pd.Series) -> Iterator[Any]:
    """The values in the cells, and in the lists that they hold."""
    values = column.astype(object).explode().dropna()
    return iter(pd.unique(values[values.map(pd.api.types.is_scalar).astype(bool)]))


def _renamed_classes(votes: Votes, classes: np.ndarray) -> Votes:
    """Classes without an order stay sorted, as every other Votes has them."""
    codes = votes.codes
    order = np.argsort(classes) if votes.scale == "nominal" else np.arange(len(classes))
    answer = codes.answer[:, order] if votes.ndim == 2 else np.argsort(order)[codes.answer]
    return from_codes(
        codes._replace(answer=answer),
        items=votes.items,
        annotators=votes.annotators,
        classes=classes[order],
        scale=votes.scale,
        is_tags=votes.ndim == 2,
    )
