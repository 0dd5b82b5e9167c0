"""Check the wide and long tables that votes are built from."""

import re
from collections.abc import Hashable
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ._encode import as_markers, is_answer, listing
from ._lists import ANNOTATOR, spread_lists

_ITEM_OR_LABEL = re.compile(r"(item|task|question|label|answer|response|rating|vote)[ _]?(id)?", re.I)


def as_pandas(table: Any) -> Any:
    """Turn a polars frame into a pandas one, without the pyarrow that its own `to_pandas` needs."""
    if not hasattr(type(table), "get_columns"):
        return table
    return pd.DataFrame({column.name: column.to_list() for column in table.get_columns()})


def read_long(
    frame: Any, notes: list[str], *, item: Any, annotator: Hashable, label: Hashable
) -> pd.DataFrame:
    """The columns item, annotator and label, with one row per vote. Several item columns become tuples."""
    frame = as_pandas(frame)
    if not isinstance(frame, pd.DataFrame):
        raise ValueError(
            f"Pass a pandas DataFrame, or a polars one, with one row per vote, not {type(frame).__name__}."
        )
    keys = item if isinstance(item, list) and item else [item]
    named = [*(("item", key) for key in keys), ("annotator", annotator), ("label", label)]
    for argument, name in named:
        if list(frame.columns).count(name) != 1:
            raise ValueError(
                f"{argument}={name!r} must name exactly one column. "
                f"The columns are {listing(frame.columns, 20)}."
            )
    if len({name for _, name in named}) < len(named):
        raise ValueError(
            f"item={item!r}, annotator={annotator!r} and label={label!r} must name different columns."
        )
    if (spread := spread_lists(frame, annotator, label, notes)) is not None:
        frame = spread
    ids = frame[keys[0]]
    if len(keys) > 1:
        tuples = pd.Series(pd.MultiIndex.from_frame(frame[keys]).to_numpy(), frame.index)
        ids = tuples.where(frame[keys].notna().all(axis=1).to_numpy())
    return pd.DataFrame({"item": ids, "annotator": frame[annotator], "label": frame[label]}, copy=False)


def declared_order(table: Any, missing_label: Any = None) -> list[Any] | None:
    """The categories of a column, or of all columns, if pandas holds them as ordered."""
    dtypes = set(table.dtypes) if isinstance(table, pd.DataFrame) else {getattr(table, "dtype", None)}
    dtype = dtypes.pop() if len(dtypes) == 1 else None
    if not (isinstance(dtype, pd.CategoricalDtype) and dtype.ordered):
        return None
    return [label for label in dtype.categories if is_answer(label, as_markers(missing_label))]


def numbers_the_rows(index: pd.Index) -> bool:
    """Whether an index holds no ids, as it is unnamed and runs from 0 to n - 1."""
    return index.name is None and index.dtype.kind in "iu" and index.equals(pd.RangeIndex(len(index)))


def read_wide(table: Any, missing_label: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The cells, item ids and annotator names of a table of items by annotators."""
    if sparse.issparse(table):
        raise ValueError("A sparse table cannot tell class 0 from no vote. Use Votes.from_long.")
    table = as_pandas(table)
    if isinstance(table, list | tuple):
        if len({len(row) if isinstance(row, list | tuple | np.ndarray) else None for row in table}) > 1:
            raise ValueError("The rows of table differ in length. Write None where there is no vote.")
        # NumPy would turn the NaN and the numbers beside a string into text.
        is_nested = len(table) and isinstance(table[0], list | tuple | np.ndarray)
        table = pd.DataFrame([list(row) if is_nested else [row] for row in table], dtype=object)
    elif np.ma.isMaskedArray(table):
        table = np.where(np.ma.getmaskarray(table), np.array(None), table.data)
    if isinstance(table, pd.Series | pd.DataFrame):
        frame = pd.DataFrame(table)
        names = frame.columns
        if not names.is_unique:
            raise ValueError(f"Annotator {listing(names[names.duplicated()])} has two columns. Merge them.")
        if _looks_long(frame):
            raise ValueError(
                f"The columns {listing(names)} look like a table with one row per vote. Use "
                "Votes.from_long. If each column is an annotator, pass table.to_numpy()."
            )
        return frame.to_numpy(), frame.index.to_numpy(copy=True), names.to_numpy(copy=True)
    cells = np.asarray(table)
    if cells.ndim not in (1, 2):
        raise ValueError(
            f"table must have one row per item and one column per annotator, but its shape is {cells.shape}. "
            "For multi-label votes, put a set of tags in each cell."
        )
    if cells.dtype.kind == "U" and "nan" not in as_markers(missing_label) and (cells == "nan").any():
        raise ValueError(
            "table holds the text 'nan', which is what NaN turns into in a NumPy array of strings. "
            "Pass missing_label='nan' if it stands for no vote, or a table of dtype object if it is a class."
        )
    cells = cells[:, None] if cells.ndim == 1 else cells
    return cells, np.arange(cells.shape[0]), np.arange(cells.shape[1])


def _looks_long(frame: pd.DataFrame) -> bool:
    """Whether the columns are named as those of a long table, or hold three unrelated kinds of text."""
    names = [str(name).strip() for name in frame.columns]
    if len(names) >= 3 and any(map(ANNOTATOR.fullmatch, names)) and any(map(_ITEM_OR_LABEL.fullmatch, names)):
        return True
    if len(names) != 3 or all(dtype.kind in "biuf" for dtype in frame.dtypes) or frame.isna().any(axis=None):
        return False
    values = [set(map(str, column)) for _, column in frame.head(1000).items()]
    # Items and annotators recur, and rules that each give one class do not vary.
    recur = sum(1 < len(seen) < len(frame) for seen in values) >= 2
    return recur and all(first.isdisjoint(second) for first, second in combinations(values, 2))
