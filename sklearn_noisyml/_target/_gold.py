"""Gold: the answers that someone has checked. Its rows have already been matched to the items."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..votes._encode import encode_labels, listing, more_classes
from ._matrices import is_filled
from ._names import match_tags

# scikit-learn's mark for a row without a label, and what NumPy makes of it among text.
_UNCHECKED = (-1, "-1")


def read_gold(
    gold: Any, classes: np.ndarray, n_items: int, *, is_tags: bool, scale: str = "nominal"
) -> tuple[np.ndarray, np.ndarray]:
    """The classes, with any that only the gold names, and the true answers.

    Those have shape (n_items, n_questions), and are -1 where unknown. For tags, `classes` names the tags.
    """
    codes = np.full((n_items, len(classes) if is_tags else 1), -1, dtype=np.int8 if is_tags else np.intp)
    if gold is None:
        return classes, codes
    if is_tags:
        gold = match_tags(gold, classes, "gold", may_lack=True)
    entries, known = gold_labels(gold, classes, n_items)
    if not known.any():
        return classes, codes
    if is_tags:
        codes[known] = _tags(classes, entries, known)
        return classes, codes
    if entries.shape[1:] not in ((), (1,)):
        raise ValueError(f"gold must be a vector of classes, but has shape {entries.shape}.")
    is_text_array = getattr(getattr(gold, "dtype", None), "kind", None) == "U"
    if is_text_array and "nan" in entries and "nan" not in classes:
        raise ValueError("gold holds the text 'nan'. Pass a list or object array with None where unknown.")
    classes, positions = _positions(classes, entries[known].tolist(), scale)
    codes[known.ravel(), 0] = positions
    return classes, codes


def gold_labels(gold: Any, classes: Any, n_items: int) -> tuple[np.ndarray, np.ndarray]:
    """As `gold_entries`, but -1 marks an unchecked entry too, unless it is among the `classes`."""
    entries, known = gold_entries(gold, n_items)
    if not any(label in _UNCHECKED for label in classes):
        is_mark = [np.isscalar(entry) and entry in _UNCHECKED for entry in entries[known].tolist()]
        known[known] = np.logical_not(is_mark)
    return entries, known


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
            f"unknown, but has shape {entries.shape}. A Series may hold only the checked items if both it "
            "and X or y are indexed by id. If its index holds the numbers of the rows, pass "
            f"gold.reindex(range({n_items}))."
        )
    known = is_filled(entries)
    if np.ma.isMaskedArray(gold):
        known &= ~np.ma.getmaskarray(gold)
    if not known.any() and isinstance(gold, pd.Series | pd.DataFrame):
        _warn_if_lost_by_reindex(gold.index)
    return entries, known


def _warn_if_lost_by_reindex(index: pd.Index) -> None:
    if len(index) and isinstance(index[0], str) and index[0].isdigit():
        warnings.warn(
            f"gold holds no checked label. Its ids are text, such as {index[0]!r}, and pandas' reindex does "
            "not match text with numbers. If you called reindex, pass the gold without it.",
            stacklevel=6,
        )


def _positions(classes: np.ndarray, labels: list[Any], scale: str) -> tuple[np.ndarray, list[int]]:
    """The classes with those that only `labels` name, and each label's position among them."""
    try:
        meant = _meant_classes(classes.tolist(), list(dict.fromkeys(labels)))
        new = set(meant.values()) - set(classes.tolist())
        merged = more_classes(classes, list(new), scale) if new else classes
    except (TypeError, ValueError) as error:
        raise ValueError(f"gold must hold classes of the same kind as {listing(classes)}. {error}") from error
    position = {label: index for index, label in enumerate(merged.tolist())}
    return merged, [position[meant[label]] for label in labels]


def _meant_classes(classes: list[Any], labels: list[Any]) -> dict[Any, Any]:
    """The class that each label means. Text that differs from a class only in case or spaces means that."""
    listed = set(classes)
    by_spelling: dict[str, list[str]] = {}
    for label in classes:
        if isinstance(label, str):
            by_spelling.setdefault(_plain(label), []).append(label)
    meant = {}
    for label in labels:
        if label in listed or not isinstance(label, str):
            meant[label] = label
            continue
        alike = by_spelling.setdefault(_plain(label), [label])
        if len(alike) > 1:
            raise ValueError(f"{label!r} could be any of {listing(alike)}. Spell it as the class is spelled.")
        meant[label] = alike[0]
    return meant


def _plain(label: str) -> str:
    return "".join(label.split()).casefold()


def _tags(tags: np.ndarray, entries: np.ndarray, known: np.ndarray) -> np.ndarray:
    if entries.ndim == 1:
        sets = [[entry] if np.isscalar(entry) else entry for entry in entries[known]]
        try:
            rows, _, table = encode_labels(pd.Series(sets, dtype=object), classes=tags)
        except ValueError as error:
            raise ValueError(f"gold must hold sets of the tags {listing(tags)}. {error}") from error
        return np.asarray(table)[rows]
    if entries.shape[1:] != tags.shape or not all(np.isscalar(e) and e in (0, 1) for e in entries[known]):
        raise ValueError(
            "gold for tags must hold one set of tags per item, or be a 0/1 matrix of shape "
            f"{(len(entries), len(tags))} with the columns {listing(tags)}. Write None or NaN where unknown."
        )
    return entries[known]
