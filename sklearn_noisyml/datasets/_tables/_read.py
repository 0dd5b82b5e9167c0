"""Open a table, whatever its format."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from .._source import Source, decode, read_bytes
from . import _csv, _excel, _json
from ._cells import Cells
from ._header import FindHeader, find_column, header_with, name_key, repeated_headers


def open_table(source: Source, find_header: FindHeader) -> pd.DataFrame:
    """The rows below the header, empty ones too. Read a column with `Cells.of`."""
    content = read_bytes(source)
    if content.startswith(_excel.SIGNATURES):
        cells, header = _excel.read_excel(content, find_header)
    elif _json.START.match(text := decode(content)):
        return _json.read_json(text)
    else:
        cells, header = _csv.read_csv(text, find_header)
    # A table that starts further right has empty columns to its left.
    names = Cells.of(cells.iloc[header]).to_numpy()
    left = next(j for j, name in enumerate(names) if name or Cells.of(cells.iloc[header:, j]).texts)
    table = cells.iloc[header + 1 :, left:]
    table.columns, table.index.name = names[left:].tolist(), "row"
    return table


def place(table: pd.DataFrame, mask: np.ndarray) -> str:
    """Words that lead the user to the first row of a mask, such as "row 7"."""
    return f"{table.index.name} {table.index[int(mask.argmax())]}"


def read_table(source: Source, required: Sequence[str] = (), *, header: Sequence[str] = ()) -> pd.DataFrame:
    """Read a CSV, Excel or JSON file as text, with "" in empty cells and its own row numbers as the index.

    The `required` columns are found however they are typed, and get the given spelling. Names in `header`
    only help to find its row. Titles, empty rows, repeated headers and empty columns without a name are
    left out.
    """
    keys = set(map(name_key, [*required, *header]))
    table = open_table(
        source, partial(header_with, lambda row: len(keys & set(map(name_key, row))), len(keys))
    )
    names = list(table.columns)
    for name in required:
        names[find_column(table.columns, name, "column")] = name
    columns = [(name, Cells.of(table.iloc[:, j])) for j, name in enumerate(table.columns)]
    kept = np.any([cells.filled for _, cells in columns], axis=0)
    kept &= ~repeated_headers(columns, table.index.to_numpy())
    texts = {j: cells.to_numpy() for j, (name, cells) in enumerate(columns) if name or cells.texts}
    frame = pd.DataFrame(texts, index=table.index, dtype=object)[kept]
    frame.columns = [names[j] or f"column {j + 1}" for j in texts]
    if not frame.columns.is_unique:
        raise ValueError(
            f"Two columns are named {frame.columns[frame.columns.duplicated()][0]!r}. Rename one."
        )
    return frame
