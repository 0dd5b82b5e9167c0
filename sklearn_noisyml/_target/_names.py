"""Match columns, and the axes of other tables, to the classes or tags by their names."""

from typing import Any

import numpy as np
import pandas as pd

from ..votes import Votes
from ..votes._encode import listing


def are_names(names: Any) -> bool:
    """Whether these are more than the numbers 0 to n - 1, which pandas gives to columns without names."""
    return names is not None and list(names) != list(range(len(names)))


def tag_names(*candidates: Any) -> np.ndarray | None:
    """What the first of these frames or votes that names its tags calls them; None if none does."""
    for labels in candidates:
        if isinstance(labels, Votes) and labels.ndim == 2:
            return labels.classes.copy()
        if are_names(getattr(labels, "columns", None)):
            return np.array(labels.columns)
    return None


def name_positions(names: Any, wanted: Any) -> np.ndarray:
    """Where each of `wanted` stands among `names`, or -1. A file may have turned either into text."""
    position = {str(name): place for place, name in enumerate(names)}
    position |= {name: place for place, name in enumerate(names)}
    found = []
    for name in np.asarray(wanted, dtype=object).tolist():
        # Whole numbers turn into floats beside a NaN.
        text = str(int(name)) if isinstance(name, float) and name.is_integer() else str(name)
        found.append(position.get(name, position.get(str(name), position.get(text, -1))))
    return np.array(found, dtype=np.intp)


def order_by_name(names: Any, wanted: Any, what: str) -> np.ndarray:
    """Where each of `wanted` stands among `names`, which must be the same in some order."""
    order = name_positions(names, wanted)
    if sorted(order) != list(range(len(names))):
        raise ValueError(
            f"{what}, {listing(names)}, do not match the classes or tags {listing(wanted)}. Rename them, or "
            "pass an array that stands in that order."
        )
    return order


def match_tags(table: Any, tags: np.ndarray | None, argument: str, *, may_lack: bool = False) -> Any:
    """`table` with its columns in the order of `tags`, if both have names. Those that it lacks are NaN."""
    names = tag_names(table)
    if names is None or tags is None:
        return table
    order = name_positions(names, tags)
    if (order < 0).all() and not are_names(tags):
        return table
    frame = pd.DataFrame(np.asarray(table))
    # Every column must be of use, or else a misspelt one would be lost.
    if not (may_lack and len(set(order) - {-1}) == len(names)):
        order = order_by_name(names, tags, f"The columns of {argument}")
    return frame.reindex(columns=order).to_numpy()


def named_classes(names: Any, classes: np.ndarray) -> np.ndarray:
    """The `names` that are not among `classes`, as that kind of value. None of them if no name is a class."""
    if isinstance(names, pd.RangeIndex) and len(names) == len(classes):
        return classes[:0]  # a frame that was made from an array only numbers its columns
    names = np.asarray(names, dtype=object)
    is_known = np.isin(np.arange(len(names)), name_positions(names, classes))
    if is_known.all() or not is_known.any():
        return classes[:0]
    new = names[~is_known]
    if classes.dtype.kind in "OU":
        return new.astype(str).astype(object)
    numbers = pd.to_numeric(new, errors="coerce")
    return classes[:0] if pd.isna(numbers).any() else numbers
