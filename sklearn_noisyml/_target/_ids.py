"""Rows are matched by position. Their ids name them in reports, and show when the positions differ."""

import warnings
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from ..votes import Votes


def _index(data: Any) -> pd.Index | None:
    if isinstance(data, Votes):
        return pd.Index(data.items)
    return data.index if isinstance(data, pd.Series | pd.DataFrame) else None


def has_ids(data: Any) -> bool:
    return _index(data) is not None


def item_ids(n_items: int, *candidates: Any) -> np.ndarray:
    """The ids of the first of `candidates` that has any, or else the positions."""
    index = next((index for index in map(_index, candidates) if index is not None), None)
    return np.arange(n_items) if index is None else index.to_numpy(copy=True)


def check_same_order(**arguments: Any) -> None:
    """Warn if two of the named arguments hold the same ids at different positions."""
    indexed = [(name, index) for name, data in arguments.items() if (index := _index(data)) is not None]
    for (name, index), (other_name, other) in combinations(indexed, 2):
        if _is_reordered(index, other):
            # The later argument is to follow the earlier, which others may follow by position. Votes stay.
            if not isinstance(arguments[other_name], Votes):
                name, other_name = other_name, name
            ids = "votes.items" if isinstance(arguments[other_name], Votes) else f"{other_name}.index"
            kinds = {one.inferred_type == "string" for one in (index, other)}
            as_text = " The ids must first be text on both sides: use .rename(index=str)." * (len(kinds) > 1)
            warnings.warn(
                f"The index of {name} holds the ids of {ids} in another order, but rows are matched by "
                f"position. Pass {name}.loc[{ids}], or {name}.to_numpy() if the positions are right."
                f"{as_text}",
                UserWarning,
                stacklevel=4,
            )
            return


def _is_reordered(index: pd.Index, other: pd.Index) -> bool:
    if len(index) != len(other) or index.equals(other):
        return False
    # 0, 1, 2, ... may be mere positions, so only an exact shuffle of them counts.
    may_be_positions = any(ids.equals(pd.RangeIndex(len(ids))) for ids in (index, other))
    if index.dtype.kind != other.dtype.kind:  # ids read from a file are often text on one side only
        index, other = index.map(str), other.map(str)
    shared = index.isin(other)
    if may_be_positions and not (shared.all() and other.isin(index).all()):
        return False
    return bool((index.to_numpy()[shared] != other.to_numpy()[shared]).any())
