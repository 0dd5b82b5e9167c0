"""Match the rows of several arguments by their ids. This is the only place that does.

Ids stand in the index of a Series or a frame, in the keys of a dict, and in the items of `Votes`. An unnamed
index of 0 to n - 1 only numbers the rows, and so do the items of votes that were made from an array.
"""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..votes import Votes
from ..votes._encode import listing
from ..votes._frames import numbers_the_rows
from ..votes._votes import at_rows


@dataclass(frozen=True)
class _ArgumentIds:
    """The ids of one argument."""

    argument: str
    index: pd.Index
    are_row_numbers: bool

    @property
    def may_be_row_numbers(self) -> bool:
        """A slice of a table without ids keeps the rows' old numbers, which then look like ids."""
        return self.index.name is None and self.index.dtype.kind in "iu"


def match_ids(**arguments: Any) -> list[Any]:
    """The arguments, each with its rows in the order of those before it.

    An argument without ids is matched by position, and so is a `y` that is no `Votes`, as everywhere in
    scikit-learn. Gold and votes may leave items out. A name may have a pipeline's prefix, as in `step__gold`.
    """
    matched = []
    earlier: list[_ArgumentIds] = []
    for argument, data in arguments.items():
        is_gold = argument.rpartition("__")[2] == "gold"
        if is_gold and isinstance(data, Mapping):
            data = pd.Series(dict(data), dtype=object).rename_axis("item")
        if is_gold and isinstance(data, pd.Series | pd.DataFrame) and len(data) == 0:
            data = None  # nothing has been checked yet
        own = _ids_of(data, argument)
        if own is not None and earlier:
            if argument == "y" and not isinstance(data, Votes):
                _warn_if_reordered(own, earlier[0])
            else:
                data = _follow(data, own, earlier, may_lack=is_gold or isinstance(data, Votes))
                own = _ids_of(data, argument)
        if own is not None:
            earlier.append(own)
        matched.append(data)
    return matched


def item_ids(n_items: int, *candidates: Any) -> np.ndarray:
    """The ids of the first of `candidates` that has any, or else the rows' numbers."""
    found = [ids for data in candidates if (ids := _ids_of(data, "")) is not None]
    if not found:
        return np.arange(n_items)
    return min(found, key=lambda ids: ids.are_row_numbers).index.to_numpy(copy=True)


def with_ids_of(X: Any, y: Any) -> Any:
    """A plain `y` under the ids of X, if X has some and `y` has none."""
    ids = _ids_of(X, "X")
    if ids is None or ids.are_row_numbers or not isinstance(y, np.ndarray | list | pd.Series | pd.DataFrame):
        return y
    if isinstance(y, np.ndarray | list):
        y = pd.DataFrame(y) if np.asarray(y, dtype=object).ndim == 2 else pd.Series(y)
    return y.set_axis(X.index) if numbers_the_rows(y.index) and len(y) == len(X) else y


def _ids_of(data: Any, argument: str) -> _ArgumentIds | None:
    if isinstance(data, Votes):
        return _ArgumentIds(argument, pd.Index(data.items, tupleize_cols=False), data._has_row_numbers)
    if isinstance(data, pd.Series | pd.DataFrame):
        return _ArgumentIds(argument, data.index.to_flat_index(), numbers_the_rows(data.index))
    return None


def _follow(data: Any, own: _ArgumentIds, earlier: list[_ArgumentIds], *, may_lack: bool) -> Any:
    """`data` with one row for each item of the `earlier` arguments."""
    if any(ids.are_row_numbers == own.are_row_numbers and ids.index.equals(own.index) for ids in earlier):
        return data
    # X and a plain y may have different ids. Those that share the most with `data` are meant.
    leader = max(reversed(earlier), key=lambda ids: (not ids.are_row_numbers, _n_shared(own, ids)))
    positions = _positions(own, leader, may_lack=may_lack)
    if positions is None:
        return data
    if isinstance(data, Votes):
        return at_rows(data, positions, _spelled_like(leader.index, own.index))
    # Naming the index keeps ids that happen to run from 0 to n - 1 from passing for the rows' numbers.
    index = leader.index if leader.are_row_numbers else leader.index.rename(leader.index.name or "item")
    return data.reset_index(drop=True).reindex(positions).set_axis(index)


def _positions(own: _ArgumentIds, leader: _ArgumentIds, *, may_lack: bool) -> np.ndarray | None:
    """Where each of the leader's items stands in `own`, or -1. None if the rows are matched by position."""
    held, wanted = _comparable(own.index, leader.index)
    if held.equals(wanted):
        return None
    is_found = wanted.isin(held)
    is_stranger = ~held.isin(wanted)
    has_same_length = len(held) == len(wanted)

    if has_same_length and (own.are_row_numbers or leader.are_row_numbers):
        if is_found.all() and not is_stranger.any():
            raise ValueError(_shuffled_numbers_message(own, leader))
        return None
    if own.are_row_numbers:
        return None  # whoever reads the argument reports its length
    if has_same_length and not is_found.any() and (own.may_be_row_numbers or leader.may_be_row_numbers):
        return None

    for ids, index in ((own, held), (leader, wanted)):
        if not index.is_unique:
            raise ValueError(
                f"{own.argument} cannot be matched to {leader.argument} by id, because {ids.argument} "
                f"repeats {listing(ids.index[index.duplicated()].unique())}. Give each row an id of its own "
                f"or, if the rows are in the same order, {_drop_ids(own, leader)}."
            )
    # Ids to spare are no cause for doubt if every item is found, as when X is the training part of a table.
    if is_stranger.any() and (leader.are_row_numbers or not is_found.all()):
        raise ValueError(_strangers_message(own, leader, own.index[is_stranger]))
    if not (may_lack or is_found.all()):
        raise ValueError(
            f"{own.argument} lacks the ids {listing(leader.index[~is_found])} of {leader.argument}. It needs "
            "a row for each item."
        )
    return held.get_indexer(wanted)


def _n_shared(one: _ArgumentIds, other: _ArgumentIds) -> int:
    first, second = _comparable(one.index, other.index)
    return int(first.isin(second).sum())


def _comparable(one: pd.Index, other: pd.Index) -> tuple[pd.Index, pd.Index]:
    """Both indexes as one kind. Ids that were read from a file are often text on one side only."""
    if _is_text(one) == _is_text(other):
        return one, other
    if _is_text(other):
        return _comparable(other, one)[::-1]
    if other.dtype.kind in "iuf":
        numbers = pd.Index(pd.to_numeric(one, errors="coerce"))
        if not numbers.hasnans:
            return numbers, other
    return one, other.astype(str)


def _is_text(index: pd.Index) -> bool:
    values = index.categories if isinstance(index, pd.CategoricalIndex) else index
    return values.inferred_type == "string"


def _spelled_like(index: pd.Index, model: pd.Index) -> np.ndarray:
    return (index.astype(str) if _is_text(model) else index).to_numpy(copy=True)


def _drop_ids(own: _ArgumentIds, leader: _ArgumentIds) -> str:
    """The advice by which the rows are matched by position. Votes cannot do without their ids."""
    argument = leader.argument if own.argument == "y" else own.argument
    return f"pass {argument}.to_numpy()"


def _shuffled_numbers_message(own: _ArgumentIds, leader: _ArgumentIds) -> str:
    numbered, shuffled = (own, leader) if own.are_row_numbers else (leader, own)
    return (
        f"{numbered.argument} has no ids but the numbers of its rows, and {shuffled.argument} holds the same "
        "numbers in another order, so it is unclear which rows belong together. If the numbers are ids, name "
        f"the index that {numbered.argument} has or was made from, with .rename_axis('id'). If the rows are "
        f"in the same order, {_drop_ids(own, leader)}."
    )


def _strangers_message(own: _ArgumentIds, leader: _ArgumentIds, strangers: pd.Index) -> str:
    remedy = "build the votes with items=X.index" if own.argument == "y" else "reindex it to the items' ids"
    message = (
        f"{own.argument} holds the ids {listing(strangers, 3)}, which are not among those of "
        f"{leader.argument}: {listing(leader.index, 3)}. Spell the ids alike. If cross-validation or a split "
        f"has sliced the rows by position, {remedy} before that, so that both are sliced alike."
    )
    if len(own.index) == len(leader.index):
        message += f" If the rows are in the same order, {_drop_ids(own, leader)}."
    return message


def _warn_if_reordered(y: _ArgumentIds, X: _ArgumentIds) -> None:
    held, wanted = _comparable(y.index, X.index)
    if len(held) != len(wanted) or held.equals(wanted):
        return
    is_shared = held.isin(wanted)
    if (y.may_be_row_numbers or X.may_be_row_numbers) and not (is_shared.all() and wanted.isin(held).all()):
        return
    if (held.to_numpy()[is_shared] != wanted.to_numpy()[is_shared]).any():
        warnings.warn(
            f"The index of y holds the ids of {X.argument} in another order, but y is matched by position, "
            f"as everywhere in scikit-learn. Pass y.loc[{X.argument}.index], or y.to_numpy() if the "
            "positions are right.",
            stacklevel=3,
        )
