"""Parquet, through pyarrow."""

from pathlib import Path
from typing import Any

import pandas as pd

from ..._optional import require
from .._limits import check_table_size

SIGNATURE = b"PAR1"


def read_parquet(source: bytes | Path) -> Any:
    """The pyarrow Table in a file's content, or in a folder of its parts."""
    parquet = require("pyarrow.parquet", extra="cli", purpose="Reading Parquet")
    import pyarrow as pa

    try:
        if isinstance(source, Path):
            return parquet.read_table(source)
        file = parquet.ParquetFile(pa.BufferReader(source))
        check_table_size(file.metadata.num_rows, len(file.schema_arrow))
        return file.read()
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"The Parquet file is damaged or cut short ({error}). Export it again.") from error


def as_pandas(arrow: Any) -> pd.DataFrame:
    """Whole numbers beside empty cells stay whole, as floats would round long ids."""
    import pyarrow as pa

    for position, field in enumerate(arrow.schema):
        if pa.types.is_dictionary(field.type):  # pyarrow 16 cannot convert the unsigned codes of polars
            signed = pa.dictionary(pa.int32(), field.type.value_type, field.type.ordered)
            arrow = arrow.set_column(position, field.name, arrow.column(position).cast(signed))
    return arrow.to_pandas(integer_object_nulls=True)


def has_own_index(frame: pd.DataFrame) -> bool:
    """Whether the index says more than the rows' positions."""
    is_named = any(name is not None for name in frame.index.names)
    return is_named or not frame.index.equals(pd.RangeIndex(len(frame)))


def as_records(frame: pd.DataFrame) -> pd.DataFrame:
    """A frame as the readers of votes take a file: a named index is a column, and the names are text."""
    new_levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    table = frame.reset_index(new_levels) if new_levels else frame
    table = table.set_axis([str(name).strip() for name in table.columns], axis="columns")
    return table.set_axis(pd.RangeIndex(len(table), name="row"))
