"""Any frame in a Parquet file, with its index, the names of its columns, and cells of any type."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..._optional import require

_OURS = b"sklearn-noisyml"  # the key of our entry in the file's metadata
_CONTAINERS = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}


def write_frame(frame: pd.DataFrame, path: Path) -> None:
    """Parquet wants distinct names that are text, so the columns are numbered and the names kept beside."""
    pa = require("pyarrow", extra="cli", purpose="A project's folder")
    import pyarrow.parquet as pq

    is_counted = frame.index.equals(pd.RangeIndex(len(frame))) and frame.index.dtype.kind == "i"
    levels = (
        [] if is_counted else [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    )
    columns = {}
    objects = {}
    categories = {}
    for position, values in enumerate([*levels, *(column for _, column in frame.items())]):
        column = pd.Series(values.array, dtype=values.dtype)
        if isinstance(column.dtype, pd.CategoricalDtype):
            # Parquet would keep only those categories that are text and in use, and not their order.
            categories[position] = _as_layout(column.dtype)
            column = column.cat.codes
        elif column.dtype == object or not _fits_parquet(column):
            column, objects[position] = _encoded(column.astype(object))
        columns[str(position)] = column
    layout = {
        "n_rows": len(frame),
        "n_levels": len(levels),
        "index": list(frame.index.names),
        "columns": frame.columns.tolist(),
        "objects": objects,
        "categories": categories,
    }
    table = pa.Table.from_pandas(pd.DataFrame(columns), preserve_index=False, nthreads=1)
    metadata = table.schema.metadata | {_OURS: json.dumps(layout, default=str).encode()}
    pq.write_table(
        table.replace_schema_metadata(metadata), path, use_dictionary=False, write_statistics=False
    )


def read_frame(path: Path) -> pd.DataFrame:
    require("pyarrow", extra="cli", purpose="A project's folder")
    import pyarrow.parquet as pq

    with path.open("rb") as file:
        table = pq.ParquetFile(file).read()
    layout = json.loads(table.schema.metadata[_OURS])
    stored = table.to_pandas(integer_object_nulls=True)
    columns = [column for _, column in stored.items()]
    for position, encoding in layout["objects"].items():
        columns[int(position)] = _decoded(columns[int(position)], encoding)
    for position, kind in layout["categories"].items():
        codes = columns[int(position)]
        columns[int(position)] = pd.Series(pd.Categorical.from_codes(codes, dtype=_from_layout(kind)))
    n_levels = layout["n_levels"]
    frame = pd.DataFrame(dict(enumerate(columns[n_levels:])), index=pd.RangeIndex(layout["n_rows"]))
    frame.columns = pd.Index([tuple(name) if isinstance(name, list) else name for name in layout["columns"]])
    if n_levels == 1:
        frame.index = pd.Index(columns[0], tupleize_cols=False)
    elif n_levels:
        frame.index = pd.MultiIndex.from_arrays(columns[:n_levels])
    frame.index.names = layout["index"]
    return frame


def _as_layout(dtype: pd.CategoricalDtype) -> dict[str, Any]:
    values = dtype.categories
    if isinstance(values, pd.IntervalIndex):  # as pandas.cut makes them
        return {"values": values.to_tuples().tolist(), "type": str(values.dtype), "ordered": dtype.ordered}
    return {"values": values.tolist(), "type": str(values.dtype), "ordered": dtype.ordered}


def _from_layout(layout: dict[str, Any]) -> pd.CategoricalDtype:
    values = [tuple(one) if isinstance(one, list) else one for one in layout["values"]]
    dtype = pd.api.types.pandas_dtype(layout["type"])
    if isinstance(dtype, pd.IntervalDtype):
        values = pd.IntervalIndex.from_tuples(values, closed=dtype.closed)
    return pd.CategoricalDtype(pd.Index(values, dtype=dtype, tupleize_cols=False), layout["ordered"])


def _fits_parquet(column: pd.Series) -> bool:
    import pyarrow as pa

    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return True
    try:
        arrow_type = pa.array(column, from_pandas=True).type
    except (pa.ArrowException, TypeError, ValueError, OverflowError):
        return False
    return "struct" not in str(arrow_type)  # Parquet would give every dictionary the keys of all others.


def _encoded(column: pd.Series) -> tuple[pd.Series, str]:
    """A column of Python's objects as Parquet can hold it, and a word on how to get them back."""
    if pd.api.types.infer_dtype(column, skipna=False) == "string" and _fits_parquet(column):
        return column, ""
    kinds = set(map(type, column.dropna()))
    container = next((kind.__name__ for kind in kinds if kind in _CONTAINERS.values()), "")
    if len(kinds) <= 1 and _fits_parquet(column):
        return column, container
    texts = [json.dumps(cell, default=_as_json) for cell in column]
    return pd.Series(texts, dtype=object), f"json {container}"


def _as_json(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, set | frozenset):
        return list(value)
    return None if value is pd.NA or value is pd.NaT else str(value)


def _decoded(column: pd.Series, encoding: str) -> pd.Series:
    cells = column.astype(object).where(column.notna(), None)
    if encoding.startswith("json "):
        cells = pd.Series([json.loads(text) for text in cells], dtype=object)
    container = _CONTAINERS.get(encoding.removeprefix("json "))
    if container is None:
        return cells
    lists = (cell.tolist() if isinstance(cell, np.ndarray) else cell for cell in cells)
    return pd.Series([container(cell) if isinstance(cell, list) else cell for cell in lists], dtype=object)
