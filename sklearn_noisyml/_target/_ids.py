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
from ._matrices import majority_labels

_BY_ROW = ("gold", "sample_weight", "groups")  # the parameters of a fit that have an entry for each row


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
    matched: dict[str, Any] = {}
    earlier: list[_ArgumentIds] = []
    for argument, data in arguments.items():
        is_gold = argument.rpartition("__")[2] == "gold"
        is_votes = isinstance(data, Votes)
        if is_gold:
            data = _as_gold(data)
        own = _ids_of(data, argument)
        if own is not None and earlier and (is_votes or argument != "y"):
            if is_gold:
                _refuse_gold_left_unshuffled(data, own, earlier, matched)
            data = _follow(data, own, earlier, may_lack=is_gold or is_votes)
            own = _ids_of(data, argument)
        if own is not None:
            earlier.append(own)
        matched[argument] = data
    _warn_of_reordered_y(earlier)
    return list(matched.values())


def match_fit_params(X: Any, y: Any, params: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """y and the parameters of a fit in the order of X's rows, for an estimator that will not see its ids."""
    by_row = {name: value for name, value in params.items() if name.rpartition("__")[2] in _BY_ROW}
    _, y, *values = match_ids(X=X, y=y, **by_row)
    # Without its index, a Series cannot be matched once more by a step that sees only the index of y.
    values = [value.to_numpy() if isinstance(value, pd.Series) else value for value in values]
    return y, params | dict(zip(by_row, values, strict=True))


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


def _as_gold(gold: Any) -> Any:
    if isinstance(gold, Mapping):
        ids = pd.Index(list(gold), name="item", tupleize_cols=False)
        gold = pd.Series(list(gold.values()), ids, dtype=object)
    if isinstance(gold, pd.Series | pd.DataFrame) and len(gold) == 0:
        return None  # nothing has been checked yet
    return gold


def _follow(data: Any, own: _ArgumentIds, earlier: list[_ArgumentIds], *, may_lack: bool) -> Any:
    """`data` with one row for each item of the `earlier` arguments."""
    # Without ids it is matched by position, and whoever reads it checks its length.
    if own.are_row_numbers:
        return data
    if any(not ids.are_row_numbers and ids.index.equals(own.index) for ids in earlier):
        return data
    leader = _leader(own, earlier)
    if _is_matched_by_position(own, leader):
        return data
    positions = _positions(own, leader, may_lack=may_lack)
    if isinstance(data, Votes):
        return at_rows(data, positions, _spelled_like(leader.index, own.index))
    # Naming the index keeps ids that happen to run from 0 to n - 1 from passing for the rows' numbers.
    index = leader.index if leader.are_row_numbers else leader.index.rename(leader.index.name or "item")
    return data.reset_index(drop=True).reindex(positions).set_axis(index)


def _leader(own: _ArgumentIds, earlier: list[_ArgumentIds]) -> _ArgumentIds:
    """The argument whose ids `own` means. X and a plain y may have different ones."""
    candidates = [ids for ids in earlier if not ids.are_row_numbers] or earlier
    leader = max(reversed(candidates), key=lambda ids: _n_shared(own, ids))
    for other in candidates:
        if _is_reordered(other, leader):
            raise ValueError(
                f"{other.argument} and {leader.argument} hold the same ids in different orders. They are "
                f"matched by position, so it is unclear which rows {own.argument} means. Pass "
                f"{leader.argument}.loc[{other.argument}.index] or, if the rows are in the same order, "
                f"{leader.argument}.to_numpy()."
            )
    return leader


def _is_matched_by_position(own: _ArgumentIds, leader: _ArgumentIds) -> bool:
    """Whether the two have the same ids in the same order, or one of them only numbers its rows."""
    held, wanted = _comparable(own.index, leader.index)
    if len(held) != len(wanted):
        return False
    if held.equals(wanted):
        return True
    if leader.are_row_numbers:
        if _is_reordered(own, leader):
            raise ValueError(_shuffled_numbers_message(leader, own, _drop_ids(own, leader)))
        return True
    if not (own.may_be_row_numbers or leader.may_be_row_numbers):
        return False
    # Cross-validation has sliced both sides. The rows' numbers share nothing with the other side's ids, or
    # they run beside ids that count the same rows from 1.
    are_integers = held.dtype.kind in "iu" and wanted.dtype.kind in "iu"
    return not held.isin(wanted).any() or (are_integers and (held - wanted).nunique() == 1)


def _positions(own: _ArgumentIds, leader: _ArgumentIds, *, may_lack: bool) -> np.ndarray:
    """Where each of the leader's items stands in `own`, or -1."""
    held, wanted = _comparable(own.index, leader.index)
    for ids, index in ((own, held), (leader, wanted)):
        if not index.is_unique:
            raise ValueError(
                f"{own.argument} cannot be matched to {leader.argument} by id, because {ids.argument} "
                f"repeats {listing(ids.index[index.duplicated()].unique())}. Give each row an id of its own "
                f"or, if the rows are in the same order, {_drop_ids(own, leader)}."
            )
    is_found = wanted.isin(held)
    is_stranger = ~held.isin(wanted)
    # Ids to spare are no cause for doubt if every item is found, as when X is the training part of a table.
    if is_stranger.any() and (leader.are_row_numbers or not is_found.all()):
        raise ValueError(_strangers_message(own, leader, own.index[is_stranger]))
    if not (may_lack or is_found.all()):
        raise ValueError(
            f"{own.argument} lacks the ids {listing(leader.index[~is_found])} of {leader.argument}. It needs "
            "a row for each item."
        )
    return held.get_indexer(wanted)


def _refuse_gold_left_unshuffled(
    gold: Any, own: _ArgumentIds, earlier: list[_ArgumentIds], matched: dict[str, Any]
) -> None:
    """Gold without ids is matched by position, unless the labels show that they were shuffled without it."""
    shuffled = [ids for ids in earlier if own.are_row_numbers and _is_reordered(ids, own)]
    if not shuffled:
        return
    labels = next(data for argument, data in matched.items() if argument != "X")
    labels = np.asarray(majority_labels(labels) if isinstance(labels, Votes) else labels, dtype=object)
    checked = gold.to_numpy(dtype=object, na_value=None)
    if labels.shape == checked.shape:
        labels = np.where(pd.isna(labels), np.nan, labels)  # which equals nothing, not even None
        by_number = checked[shuffled[0].index.astype(int)]
        if np.sum(labels == checked) >= np.sum(labels == by_number):
            return
    raise ValueError(_shuffled_numbers_message(own, shuffled[0], f"pass {own.argument}.to_numpy()"))


def _warn_of_reordered_y(ids: list[_ArgumentIds]) -> None:
    """It is no error, because a program that has renumbered the rows of only one side is right."""
    by_argument = {one.argument: one for one in ids}
    if not {"X", "y"} <= by_argument.keys():
        return
    if _is_reordered(by_argument["X"], by_argument["y"]):
        warnings.warn(
            "The indexes of X and y hold the same values in different orders. The rows are matched by "
            "position, as everywhere in scikit-learn. To match them by the index, take .loc[X.index] of the "
            "labels or the table of votes. If they are in the same order, reset both indexes.",
            stacklevel=2,
        )


def _is_reordered(one: _ArgumentIds, other: _ArgumentIds) -> bool:
    """Whether they hold the same ids in different orders."""
    first, second = _comparable(one.index, other.index)
    if len(first) != len(second) or first.equals(second):
        return False
    return bool(first.isin(second).all() and second.isin(first).all())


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


def _shuffled_numbers_message(numbered: _ArgumentIds, shuffled: _ArgumentIds, by_position: str) -> str:
    return (
        f"{numbered.argument} has no ids but the numbers of its rows, and {shuffled.argument} holds the same "
        "numbers in another order, so it is unclear which rows belong together. If the numbers are ids, name "
        f"the index that {numbered.argument} has or was made from, with .rename_axis('id'). If the rows are "
        f"in the same order, {by_position}."
    )


def _strangers_message(own: _ArgumentIds, leader: _ArgumentIds, strangers: pd.Index) -> str:
    if own.argument == "y":
        remedy = "build the votes with items=X.index"
    else:
        remedy = f"reindex {own.argument} to the ids of all of {leader.argument}"
    message = (
        f"{own.argument} holds the ids {listing(strangers, 3)}, which are not among those of "
        f"{leader.argument}: {listing(leader.index, 3)}. Spell the ids alike. If cross-validation or a split "
        f"has sliced the rows by position, {remedy} before that, so that both are sliced alike."
    )
    if len(own.index) == len(leader.index):
        message += f" If the rows are in the same order, {_drop_ids(own, leader)}."
    return message
