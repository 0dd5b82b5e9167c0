"""Turn columns of ids and labels into positions. Position -1 stands for an empty cell."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

SCALES = ("nominal", "ordinal", "interval")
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


def as_index(items: Any) -> pd.Index:
    """Check the argument `items`."""
    if isinstance(items, set | frozenset | str) or getattr(items, "ndim", 1) != 1:
        raise ValueError("items= must list one id for each row of X, in order, such as features.index.")
    index = items if isinstance(items, pd.Index) else pd.Index(items)  # an Index remembers its check
    if not index.is_unique:
        raise ValueError(f"items= repeats {listing(index[index.duplicated()].unique())}. List each id once.")
    return index


def encode_items(column: pd.Series, items: Any) -> tuple[np.ndarray, np.ndarray]:
    """Give each row's position in `items`, or else in the order of first appearance, and the ids."""
    if items is None:
        return _factorize(column)
    index = as_index(items)
    if isinstance(column.dtype, pd.CategoricalDtype):
        positions = _take(index.get_indexer(column.dtype.categories), column.array.codes)
    else:
        positions = index.get_indexer(pd.Index(column))
    if len(unknown := column[positions < 0].dropna().unique()):
        raise ValueError(
            f"There are votes for {listing(unknown)}, which items= lacks (it holds "
            f"{listing(index, 3)}). Spell the ids alike in both, add these ids, or drop their votes."
        )
    return positions, index.to_numpy(copy=True)


def encode_annotators(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Give each row's position among the categories, or else among the sorted names, and the names."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.array.codes.astype(np.intp), column.dtype.categories.to_numpy(copy=True)
    codes, names = pd.factorize(column, sort=True)
    return codes, names.to_numpy()


def extend_ids(old: np.ndarray, added: np.ndarray, what: str) -> tuple[np.ndarray, np.ndarray]:
    """Give the position of each added id among the old ids followed by the new ones, and all the ids."""
    known, given = pd.Index(old, tupleize_cols=False), pd.Index(added, tupleize_cols=False)
    if not known.is_unique:
        raise ValueError(
            f"The {what} {listing(known[known.duplicated()].unique())} stands in several rows, so votes "
            "cannot be matched by id. Append before you repeat rows."
        )
    positions = known.get_indexer(given)
    is_new = positions < 0
    if not is_new.any():
        return positions, old
    number, new = given[is_new].factorize()
    refuse_respelt(new, known, what)
    positions[is_new] = len(known) + number
    return positions, _join(known, new)


def _join(known: pd.Index, new: pd.Index) -> np.ndarray:
    """Keep the known ids as they are: pandas would make floats of two kinds of number."""
    if known.dtype.kind not in "iu" or new.dtype.kind not in "iuf":
        return known.append(new).to_numpy()
    limits = np.iinfo(known.dtype)
    fits = all(limits.min <= name <= limits.max and name % 1 == 0 for name in new.tolist())
    return np.concatenate([ids.to_numpy(known.dtype if fits else object) for ids in (known, new)])


def refuse_respelt(new: pd.Index, known: pd.Index, what: str) -> None:
    """Refuse a new id that is a known one, but for being text in one place and a number in the other."""
    if new.inferred_type == known.inferred_type:
        return
    numbers = [pd.to_numeric(ids.astype(object), errors="coerce") for ids in (new, known)]
    if len(twins := new[numbers[0].isin(numbers[1].dropna())]):
        raise ValueError(
            f"The {what} {listing(twins)} is known already, but as a number in one place and as text in the "
            f"other (the known ids are {listing(known, 3)}). Convert the ids to one kind."
        )


def as_classes(values: Any, scale: str = "nominal") -> np.ndarray:
    """Check that `values` are all text, all booleans or all numbers, and give them that dtype.

    Nominal classes cannot be fractions. Values on an interval scale are always floats.
    """
    if scale == "interval":
        return np.asarray(values, dtype=np.float64)
    values = list(values)
    if all(isinstance(v, str) for v in values):
        return np.array([str(v) for v in values], dtype=object)
    if all(isinstance(v, bool | np.bool_) for v in values):
        return np.array(values, dtype=bool)
    if not all(isinstance(v, Real | np.bool_) for v in values):
        kinds = {type(v).__name__: v for v in values}
        raise ValueError(
            f"Labels must be all text or all {'whole ' * (scale == 'nominal')}numbers, but they include "
            f"{listing(kinds.values())}. Convert them to one kind. NaN and None stand for no vote."
        )
    continuous = [v for v in values if not float(v).is_integer() or abs(float(v)) >= 2**63]
    if continuous and scale == "nominal":
        raise ValueError(
            f"Unknown label type: continuous. The labels include {listing(continuous)}, but a vote names "
            "a class. For ratings, pass scale='ordinal' or scale='interval'. Otherwise round "
            "or bin the values, or convert them to text."
        )
    return np.array(values, dtype=np.float64 if continuous else np.int64)


def _classes(seen: Any, classes: Any, scale: str = "nominal") -> np.ndarray:
    """The classes that the caller listed, or else those seen, sorted."""
    if classes is None:
        found = np.unique(as_classes(seen, scale))
        if scale == "ordinal" and found.dtype == object:
            raise ValueError(
                f"Text has no order of its own, and the labels are {listing(found, 10)}. With "
                "scale='ordinal', list them from lowest to highest with classes=."
            )
        return found
    if scale == "interval":
        raise ValueError("An interval scale takes any number. Leave out classes=, or pass scale='ordinal'.")
    if scale == "ordinal" and isinstance(classes, set | frozenset):
        raise ValueError(
            "A set has no order. With scale='ordinal', classes= is a list from lowest to highest."
        )
    listed = as_classes(classes, scale)
    known = set(listed)
    if len(known) < len(listed):
        raise ValueError(f"classes= must name each class once, but is {listing(listed, 20)}.")
    if unknown := [label for label in seen if label not in known]:
        raise ValueError(
            f"There are votes for {listing(unknown)}, which classes= lacks. Add them there or, if they mean "
            "that no answer was given, name them with missing_label=."
        )
    return listed


def more_classes(classes: np.ndarray, labels: Any, scale: str) -> np.ndarray:
    """`classes` and those of `labels` that it lacks, each at its place on the scale."""
    merged = np.unique(as_classes([*classes, *labels], scale))
    if scale != "ordinal":
        return merged
    if len(merged) == len(classes):
        return classes
    if merged.dtype != object:
        steps = np.diff(classes.astype(np.float64))
        if (steps > 0).all() or (steps < 0).all():
            return merged if (steps > 0).all() else merged[::-1]
    raise ValueError(
        f"{listing(np.setdiff1d(merged, classes))} has no place on the scale {listing(classes, 20)}. "
        "Correct the label, or build the votes with classes that include it."
    )


def positions_in(classes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The position of each label in `classes`, which holds them all, in any order."""
    order = np.argsort(classes)
    return order[np.searchsorted(classes, labels, sorter=order)]


def _is_blank(label: Any) -> bool:
    return isinstance(label, str) and not label.strip()


def as_markers(missing_label: Any) -> list[Any]:
    """The argument `missing_label`, which is None, one value or several, as a list."""
    if pd.api.types.is_list_like(missing_label):
        return list(missing_label)
    return [] if pd.isna(missing_label) else [missing_label]


def is_answer(label: Any, markers: list[Any]) -> bool:
    if isinstance(label, frozenset | tuple) and label:
        return not all(tag in markers for tag in label)
    return label not in markers and not _is_blank(label)


def distinct_answers(column: pd.Series, missing_label: Any = None) -> tuple[np.ndarray, np.ndarray]:
    """Give each row's position among the distinct answers, and those answers."""
    try:
        codes, answers = _factorize(column)
    except TypeError:  # lists and sets cannot be hashed
        try:
            codes, answers = _factorize(column.map(lambda v: frozenset(v) if isinstance(v, _TAG_SETS) else v))
        except TypeError as error:
            raise ValueError(f"A label must be a class, or a flat set or list of tags: {error}.") from error
    markers = as_markers(missing_label)
    is_vote = np.array([is_answer(a, markers) for a in answers.tolist()], dtype=bool)
    if markers and answers.dtype == object:  # a marker beside real tags is no tag
        answers = (
            pd.Series(answers)
            .map(lambda a: frozenset(a).difference(markers) if isinstance(a, _TAG_SETS) else a)
            .to_numpy()
        )
    return _take(np.where(is_vote, np.cumsum(is_vote) - 1, -1), codes), answers[is_vote]


def _tags_of(answer: Any) -> list[Any]:
    return [tag for tag in (answer if isinstance(answer, _TAG_SETS) else [answer]) if not _is_blank(tag)]


def tags_in(answers: Any) -> list[Any]:
    """Each tag that occurs in `answers`, once."""
    return list(dict.fromkeys(tag for answer in answers for tag in _tags_of(answer)))


def _encode_tag_sets(answers: np.ndarray, classes: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    classes = _classes(tags_in(answers), classes)
    if not len(classes):
        raise ValueError("Every answer is an empty set, so no tag is known. List the tags with classes=.")
    column = {tag: position for position, tag in enumerate(classes)}
    table = np.zeros((len(answers), len(classes)), dtype=bool)
    for row, answer in enumerate(answers):
        table[row, [column[tag] for tag in _tags_of(answer)]] = True
    # ("a", "b") and ("b", "a") are one answer.
    table, positions = np.unique(table, axis=0, return_inverse=True)
    return positions.ravel(), classes, table


def _check_ratings(codes: np.ndarray, answers: np.ndarray, scale: str, whose: Callable[[int], str]) -> None:
    """Name a vote that cannot stand on `scale`."""
    if answers.dtype.kind in "biuf":
        fits = np.isfinite(answers)
    else:
        words = str if scale == "ordinal" else ()
        fits = np.array([isinstance(a, words) or (isinstance(a, Real) and math.isfinite(a)) for a in answers])
    if fits.all():
        return
    misfits = np.flatnonzero(~fits)
    # One word makes text of a whole column of numbers: name the word.
    worst = misfits[pd.to_numeric(pd.Series(answers[misfits]).astype(str), errors="coerce").isna().argmax()]
    raise ValueError(
        f"{whose(int(np.argmax(codes == worst)))} is {listing(answers[[worst]])}, but scale={scale!r} takes "
        f"one finite number{' or class' * (scale == 'ordinal')} per vote. Correct it or, if it means that "
        "no answer was given, name it with missing_label=. Sets of tags need scale='nominal', and "
        "words need scale='nominal' or scale='ordinal'."
    )


def encode_labels(
    column: pd.Series,
    *,
    classes: Any = None,
    missing_label: Any = None,
    scale: str = "nominal",
    whose: Callable[[int], str] = "The label at position {}".format,
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Give each row's position among the answers, the classes, and each answer's tags.

    Where an answer is one class, the answers are the classes and the tags are None. Where it is a set,
    the tags are a boolean table of shape (n_distinct_answers, n_classes). `whose` names a row's vote.
    """
    if scale not in SCALES:
        raise ValueError(f"scale= must be one of {listing(SCALES)}, not {scale!r}.")
    codes, answers = distinct_answers(column, missing_label)
    if not len(answers):
        raise ValueError("There are no votes: the table has no rows, or every label is missing.")
    if scale != "nominal":
        _check_ratings(codes, answers, scale, whose)
    elif any(isinstance(answer, _TAG_SETS) for answer in answers):
        positions, classes, tags = _encode_tag_sets(answers, classes)
        return _take(positions, codes), classes, tags
    classes = _classes(answers, classes, scale)
    if scale == "nominal":
        classes = np.sort(classes)
    return _take(positions_in(classes, as_classes(answers, scale)), codes), classes, None
