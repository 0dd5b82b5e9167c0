"""Gold: the answers that someone has checked."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..votes._encode import encode_labels, listing, more_classes


def read_gold(
    gold: Any, classes: np.ndarray, n_items: int, *, is_tags: bool, scale: str = "nominal"
) -> tuple[np.ndarray, np.ndarray]:
    """The classes, with any that only the gold names, and the true answers.

    Those have shape (n_items, n_questions), and are -1 where unknown. For tags, `classes` names the tags.
    """
    codes = np.full((n_items, len(classes) if is_tags else 1), -1, dtype=np.int8 if is_tags else np.intp)
    if gold is None:
        return classes, codes
    entries, known = gold_entries(gold, n_items)
    if not known.any():
        return classes, codes
    if is_tags:
        codes[known] = _tags(classes, entries, known, getattr(gold, "columns", None))
        return classes, codes
    if entries.shape[1:] not in ((), (1,)):
        raise ValueError(f"gold must be a vector of classes, but has shape {entries.shape}.")
    if (
        getattr(getattr(gold, "dtype", None), "kind", None) == "U"
        and "nan" in entries
        and "nan" not in classes
    ):
        raise ValueError("gold holds the text 'nan'. Pass a list or object array with None where unknown.")
    classes = _with_new_classes(classes, entries[known], scale)
    position = {label: index for index, label in enumerate(classes.tolist())}
    codes[known.ravel(), 0] = [position[label] for label in entries[known]]
    return classes, codes


def gold_entries(gold: Any, n_items: int) -> tuple[np.ndarray, np.ndarray]:
    """The entries of `gold` as an array, and the mask of those that are neither missing nor blank."""
    if sparse.issparse(gold):
        raise ValueError(
            "Sparse gold cannot tell 0 from unknown. Pass a dense matrix with NaN where unknown."
        )
    is_numeric = isinstance(gold, np.ndarray) and gold.dtype.kind in "biuf"
    entries = np.asarray(gold) if is_numeric else np.asarray(gold, dtype=object)
    if entries.shape[:1] != (n_items,):
        raise ValueError(
            f"gold must have one entry for each of the {n_items} items, None or NaN where the truth is "
            f"unknown, but has shape {entries.shape}. For a Series, pass gold.reindex(y.index) or "
            "gold.reindex(votes.items)."
        )
    known = pd.notna(entries)
    if np.ma.isMaskedArray(gold):
        known &= ~np.ma.getmaskarray(gold)
    if not is_numeric:
        known[known] = [not (isinstance(entry, str) and not entry.strip()) for entry in entries[known]]
    is_series = isinstance(gold, pd.Series | pd.DataFrame)
    if (
        is_series
        and not known.any()
        and any(isinstance(id_, str) and id_.isdigit() for id_ in gold.index[:1])
    ):
        warnings.warn(
            f"gold holds no checked label. Its ids are text, such as {gold.index[0]!r}, and reindex does "
            "not match text with numbers. If your ids were numbers, call gold.rename(index=str) first.",
            stacklevel=5,
        )
    return entries, known


def _with_new_classes(classes: np.ndarray, labels: np.ndarray, scale: str) -> np.ndarray:
    try:
        listed = set(classes.tolist())
        new = [label for label in dict.fromkeys(labels.tolist()) if label not in listed]
        if not new:
            return classes
        merged = more_classes(classes, new, scale)
    except (TypeError, ValueError) as error:
        raise ValueError(f"gold must hold classes of the same kind as {listing(classes)}. {error}") from error
    spellings = {_plain(label): label for label in classes.tolist()}
    for label in new:
        if label == -1 and scale == "nominal":
            warnings.warn(
                "gold holds -1, which is not among the labels, so it is treated as a new class. If it marks "
                "unchecked items, write NaN or None instead.",
                stacklevel=5,
            )
        elif (alike := spellings.setdefault(_plain(label), label)) != label:
            warnings.warn(
                f"gold holds {label!r}, which differs from the class {alike!r} only in case or spaces. It is "
                "treated as another class. If they are the same class, spell them the same way.",
                stacklevel=5,
            )
    return merged


def _plain(label: Any) -> str:
    return "".join(str(label).split()).casefold()


def _tags(tags: np.ndarray, entries: np.ndarray, known: np.ndarray, columns: Any) -> np.ndarray:
    if entries.ndim == 1:
        sets = [[entry] if np.isscalar(entry) else entry for entry in entries[known]]
        try:
            rows, _, table = encode_labels(pd.Series(sets, dtype=object), classes=tags)
        except ValueError as error:
            raise ValueError(f"gold must hold sets of the tags {listing(tags)}. {error}") from error
        return np.asarray(table)[rows]
    if columns is not None and any(
        name in set(tags) and name != tag for name, tag in zip(columns, tags, strict=False)
    ):
        raise ValueError(f"The columns of gold must stand in the order of the tags: {listing(tags)}.")
    if entries.shape[1:] != tags.shape or not all(np.isscalar(e) and e in (0, 1) for e in entries[known]):
        raise ValueError(
            "gold for tags must hold one set of tags per item, or be a 0/1 matrix of shape "
            f"{(len(entries), len(tags))} with the columns {listing(tags)}. Write None or NaN where unknown."
        )
    return entries[known]
