"""Turn columns of ids and labels into positions. Position -1 stands for an empty cell."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

_TAG_SETS = (set, frozenset, list, tuple, np.ndarray)


def listing(values: Any, limit: int = 5) -> str:
    """Name the first few of `values`, for a message."""
    shown = ", ".join(repr(v.item() if isinstance(v, np.generic) else v) for v in list(values)[:limit])
    return shown if len(values) <= limit else f"{shown} and {len(values) - limit} more"


def _take(positions: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return np.append(positions, -1).astype(np.intp)[codes]


def _factorize(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Number the values that occur, in the order in which they first appear."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        codes, values = pd.factorize(column)
        return codes, values.to_numpy()
    codes, n_rows = column.array.codes, len(column)
    first_row = np.full(len(column.dtype.categories) + 1, n_rows)
    np.minimum.at(first_row, codes, np.arange(n_rows))
    order = np.argsort(first_row[:-1])
    positions = np.empty_like(order)
    positions[order] = np.arange(len(order))
    used = order[: np.count_nonzero(first_row[:-1] < n_rows)]
    return _take(positions, codes), column.dtype.categories.to_numpy()[used]


def encode_items(column: pd.Series, items: Any) -> tuple[np.ndarray, np.ndarray]:
    """Give each row's position in `items`, or else in the order of first appearance, and the ids."""
    if items is None:
        return _factorize(column)
    if isinstance(items, set | frozenset | str) or getattr(items, "ndim", 1) != 1:
        raise ValueError("items must list one id for each row of X, in order, such as features.index.")
    index = pd.Index(items)
    if not index.is_unique:
        raise ValueError(f"items repeats {listing(index[index.duplicated()].unique())}. List each id once.")
    if isinstance(column.dtype, pd.CategoricalDtype):
        positions = _take(index.get_indexer(column.dtype.categories), column.array.codes)
    else:
        positions = index.get_indexer(pd.Index(column))
    if len(unknown := column[positions < 0].dropna().unique()):
        raise ValueError(
            f"There are votes for {listing(unknown)}, which items lacks (it holds "
            f"{listing(index, 3)}). Spell the ids alike in both, add these to items, or drop their votes."
        )
    return positions, index.to_numpy(copy=True)


def encode_annotators(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Give each row's position among the categories, or else among the sorted names, and the names."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.array.codes.astype(np.intp), column.dtype.categories.to_numpy(copy=True)
    codes, names = pd.factorize(column, sort=True)
    return codes, names.to_numpy()


def as_classes(values: Any) -> np.ndarray:
    """Check that `values` are all text, all booleans or all whole numbers, and give them that dtype."""
    values = list(values)
    if all(isinstance(v, str) for v in values):
        return np.array([str(v) for v in values], dtype=object)
    if all(isinstance(v, bool | np.bool_) for v in values):
        return np.array(values, dtype=bool)
    if not all(isinstance(v, Real | np.bool_) for v in values):
        kinds = {type(v).__name__: v for v in values}
        raise ValueError(
            f"Labels must be all text or all whole numbers, but they include {listing(kinds.values())}. "
            "Convert them to one kind. NaN and None stand for no vote."
        )
    if continuous := [v for v in values if not float(v).is_integer() or abs(v) >= 2**63]:
        raise ValueError(
            f"Unknown label type: continuous. The labels include {listing(continuous)}, but a vote names "
            "a class. Round or bin the values, or convert them to text."
        )
    return np.array(values, dtype=np.int64)


def _classes(seen: Any, classes: Any) -> np.ndarray:
    """The classes that the caller listed, or else those seen, sorted."""
    if classes is None:
        return np.unique(as_classes(seen))
    listed = as_classes(classes)
    known = set(listed)
    if len(known) < len(listed):
        raise ValueError(f"classes must name each class once, but is {listing(listed, 20)}.")
    if unknown := [label for label in seen if label not in known]:
        raise ValueError(
            f"There are votes for {listing(unknown)}, which classes lacks. Add them or drop those votes."
        )
    return listed


def _encode_tag_sets(answers: np.ndarray, classes: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    sets = [answer if isinstance(answer, _TAG_SETS) else (answer,) for answer in answers]
    classes = _classes(list(dict.fromkeys(tag for tags in sets for tag in tags)), classes)
    if not len(classes):
        raise ValueError("Every answer is an empty set, so no tag is known. List the tags in classes.")
    column = {tag: position for position, tag in enumerate(classes)}
    table = np.zeros((len(sets), len(classes)), dtype=bool)
    for row, tags in enumerate(sets):
        table[row, [column[tag] for tag in tags]] = True
    # ("a", "b") and ("b", "a") are one answer.
    table, positions = np.unique(table, axis=0, return_inverse=True)
    return positions.ravel(), classes, table


def encode_labels(
    column: pd.Series, *, classes: Any = None, missing_label: Any = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Give each row's position among the answers, the classes, and each answer's tags.

    Where an answer is one class, the answers are the classes and the tags are None. Where it is a set,
    the tags are a boolean table of shape (n_distinct_answers, n_classes).
    """
    try:
        codes, answers = _factorize(column)
    except TypeError:  # lists and sets cannot be hashed
        try:
            codes, answers = _factorize(column.map(lambda v: frozenset(v) if isinstance(v, _TAG_SETS) else v))
        except TypeError as error:
            raise ValueError(f"A label must be a class, or a flat set or list of tags: {error}.") from error
    is_vote = np.array([missing_label is None or answer != missing_label for answer in answers.tolist()])
    if not is_vote.any():
        raise ValueError("There are no votes: the table has no rows, or every label is missing.")
    positions = np.full(len(answers), -1)
    answers, tags = answers[is_vote], None
    if any(isinstance(answer, _TAG_SETS) for answer in answers):
        positions[is_vote], classes, tags = _encode_tag_sets(answers, classes)
    else:
        classes = np.sort(_classes(answers, classes))
        positions[is_vote] = np.searchsorted(classes, as_classes(answers))
    return _take(positions, codes), classes, tags
