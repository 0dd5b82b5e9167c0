"""The user's table, from a frame or a file: its cells to work with, and the table itself to hand back."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..._messages import Argument, InputError
from ...datasets._source import read_bytes
from ...datasets._tables import Cells, column_names, listed, name_key, read_text_table, tidy
from ...datasets._tables._parquet import SIGNATURE, as_pandas, has_own_index, read_parquet


@dataclass(frozen=True)
class Table:
    """The table as the user gave it, with one row per item."""

    frame: pd.DataFrame  # text files give their cells as they are written
    format: str  # csv, excel, json, parquet, pandas, polars, folder or votes
    label_positions: tuple[int, ...] = ()
    schema: Any = None  # pyarrow's, for Parquet and polars

    @property
    def has_types(self) -> bool:
        """Whether the cells of `frame` have types of their own, and are not all text."""
        return self.format in ("pandas", "polars", "parquet")

    @property
    def levels(self) -> list[str]:
        """The names of the index's levels, as far as they have any."""
        return [tidy(str(name)) for name in self.frame.index.names if name is not None]

    @cached_property
    def flat(self) -> pd.DataFrame:
        """The columns under tidy names, and after them the named levels of the index."""
        index = self.frame.index
        flat = self.frame.set_axis(column_names(self.frame.columns), axis="columns").reset_index(drop=True)
        positions = [position for position, name in enumerate(index.names) if name is not None]
        for name, position in zip(self.levels, positions, strict=True):
            if name not in flat:
                flat[name] = index.get_level_values(position)
        return flat

    @property
    def only_in_index(self) -> list[str]:
        return self.flat.columns[self.frame.shape[1] :].tolist()

    def to_arrow(self, frame: pd.DataFrame) -> Any:
        """An edited copy of `frame` as a pyarrow Table, with the input's types and index."""
        import pyarrow as pa

        keeps_index = has_own_index(self.frame)
        types = {} if self.schema is None else {one.name: one for one in self.schema}
        # The input's types are used from the start, as some of them, such as maps, cannot be inferred.
        known = {name: _as_arrow(frame[name], types[name].type) for name in frame if name in types}
        stand_ins = {name: frame[name].isna() for name in known if frame[name].dtype == object}
        arrow = pa.Table.from_pandas(frame.assign(**stand_ins), preserve_index=keeps_index)
        for name, column in known.items():
            column_field = types[name].with_type(column.type)
            arrow = arrow.set_column(arrow.schema.get_field_index(name), column_field, column)
        metadata = {} if self.schema is None else self.schema.metadata or {}
        return arrow.replace_schema_metadata(metadata | arrow.schema.metadata)

    def like_input(self, frame: pd.DataFrame) -> Any:
        """An edited copy of `frame`, as the kind of frame that came in."""
        if self.format != "polars":
            return frame
        import polars

        return polars.from_arrow(self.to_arrow(frame))


def _as_arrow(column: pd.Series, arrow_type: Any) -> Any:
    import pyarrow as pa

    try:
        return pa.array(column, arrow_type, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # a corrected label that the type cannot hold, such as 2.5
        return pa.array(column, from_pandas=True)


@dataclass(frozen=True)
class Opened:
    """A table whose columns have no roles yet."""

    cells: pd.DataFrame  # the columns of `table.flat`, tidied, under the row numbers that messages use
    table: Table
    path: Path | None = None
    index: pd.Index | None = None  # of a frame or a Parquet file, if it says more than the rows' positions
    pictures: dict[str, list[str | None]] = field(default_factory=dict)  # if their files are known already


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def is_polars(source: Any) -> bool:
    return type(source).__module__.startswith("polars") and hasattr(source, "lazy")


def open_input(source: Any, header: Sequence[str] = ()) -> Opened:
    """Open a frame or a file. The names in `header` help to find that row below a title."""
    if isinstance(source, pd.DataFrame):
        return _of_frame(Table(source.copy(), "pandas"), path=None)
    if is_polars(source):
        arrow = source.lazy().collect().to_arrow()
        return _of_frame(Table(as_pandas(arrow), "polars", schema=arrow.schema), path=None)
    if not is_path(source):
        raise InputError(
            f"The table must be a pandas or polars DataFrame, or a path, but is a {type(source).__name__}."
        )

    path = Path(source).expanduser()
    content = path if is_parquet_folder(path) else read_bytes(path)
    if isinstance(content, Path) or content.startswith(SIGNATURE):
        arrow = read_parquet(content)
        return _of_frame(Table(as_pandas(arrow), "parquet", schema=arrow.schema), path)
    text = read_text_table(content, header)
    return Opened(text.cells, Table(text.written.reset_index(drop=True), text.format), path)


def is_parquet_folder(path: Path) -> bool:
    """Whether it is one table in several parts, as Spark and Dask write it."""
    return path.is_dir() and path.suffix.lower() == ".parquet"


def _of_frame(table: Table, path: Path | None) -> Opened:
    frame = table.frame
    cells = pd.DataFrame({name: _tidied(column) for name, column in table.flat.items()})
    cells.index = pd.RangeIndex(len(cells), name="row")
    return Opened(cells, table, path, frame.index if has_own_index(frame) else None)


def _tidied(column: pd.Series) -> pd.Series:
    """Numbers, booleans, dates and lists of numbers keep their type. All else becomes text."""
    if column.dtype.kind in "biufM" or holds_arrays(column):
        return column.reset_index(drop=True)
    return pd.Series(Cells.of(column).to_numpy(), dtype=object)


def holds_arrays(column: pd.Series) -> bool:
    """Whether the cells are lists of floats, which would take long to write out and to read again."""
    if column.dtype.kind != "O":
        return False
    first = next((cell for cell in column.array if cell is not None and not isinstance(cell, float)), None)
    if not isinstance(first, list | tuple | np.ndarray) or getattr(first, "ndim", 1) != 1:
        return False
    return any(isinstance(value, float | np.floating) for value in first)


def as_text(cells: pd.DataFrame) -> pd.DataFrame:
    """The cells as a CSV file would spell them, with "" in the empty ones."""
    texts = cells.astype(object).to_numpy(copy=True)
    for position in range(cells.shape[1]):
        if pd.api.types.infer_dtype(texts[:, position], skipna=False) != "string":
            texts[:, position] = Cells.of(cells.iloc[:, position]).to_numpy()
    return pd.DataFrame(texts, cells.index, cells.columns, dtype=object)


def as_list(values: Any) -> list[Any]:
    """An argument that takes one value or several."""
    if values is None:
        return []
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]


def find_columns(columns: Iterable[str], typed: Any, argument: str) -> list[str]:
    """The table's own spelling of the columns that an argument names."""
    names = list(columns)
    found = []
    for wanted in map(str, as_list(typed)):
        fitting = [wanted] if wanted in names else [one for one in names if name_key(one) == name_key(wanted)]
        if len(fitting) > 1:
            raise InputError(Argument(argument, wanted), f" fits {listed(fitting)}. Rename all but one.")
        if not fitting:
            raise InputError(
                Argument(argument, wanted),
                f" is not a column of the table, whose header has {listed(names)}.",
            )
        found.append(fitting[0])
    return list(dict.fromkeys(found))


def cells_and_rows(cells: pd.Series, most: int = 10) -> str:
    """Words that lead the user to some cells."""
    named = ", ".join(f"{str(text)[:40]!r} in row {number}" for number, text in cells.iloc[:most].items())
    return named if len(cells) <= most else f"{named} and {len(cells) - most:,} more"
