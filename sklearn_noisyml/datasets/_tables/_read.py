"""Open a table, whatever its format."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from .._source import Source, decode, read_bytes
from . import _csv, _excel, _json
from ._cells import Cells, spelled, tidy
from ._header import FindHeader, find_column, header_with, name_key, repeated_headers


def open_table(source: Source, find_header: FindHeader, verbatim: bool = False) -> pd.DataFrame:
    """The rows below the header, empty ones too. Read a column with `Cells.of`."""
    content = read_bytes(source)
    if content.startswith(_excel.SIGNATURES):
        cells, header = _excel.read_excel(content, find_header)
    elif _json.START.match(text := _unfenced(decode(content))):
        return _json.read_json(text, find_header)
    else:
        cells, header = _csv.read_csv(text, find_header, verbatim)
    # A table that starts further right has empty columns to its left.
    names = Cells.of(cells.iloc[header]).to_numpy()
    left = next(j for j, name in enumerate(names) if name or Cells.of(cells.iloc[header:, j]).texts)
    table = cells.iloc[header + 1 :, left:]
    table.columns, table.index.name = list(cells.iloc[header] if verbatim else names)[left:], "row"
    return table


def _unfenced(text: str) -> str:
    """Without the code fence around a table that was copied from a chat. The rows keep their numbers."""
    return "\n" + text.partition("\n")[2].rstrip().removesuffix("```") if text.startswith("```") else text


def place(table: pd.DataFrame, mask: np.ndarray) -> str:
    """Words that lead the user to the first row of a mask, such as "row 7"."""
    return f"{table.index.name} {table.index[int(mask.argmax())]}"


def read_table(
    source: Source, required: Sequence[str] = (), *, header: Sequence[str] = (), verbatim: bool = False
) -> pd.DataFrame:
    """Read a CSV, Excel or JSON file as text, with "" in empty cells and its own row numbers as the index.

    The `required` columns are found however they are typed, and get the given spelling. Names in `header`
    only help to find its row. Titles, empty rows, repeated headers and empty columns without a name are
    left out. `verbatim` gives the same rows and columns, with names and cells exactly as they are written.
    """
    keys = set(map(name_key, [*required, *header]))
    find_header = partial(header_with, lambda row: len(keys & set(map(name_key, row))), len(keys))
    table = open_table(source, find_header, verbatim)
    columns = [(tidy(name), Cells.of(column)) for name, column in table.items()]
    kept = np.any([cells.filled for _, cells in columns], axis=0)
    kept &= ~repeated_headers(columns, table.index.to_numpy())
    used = [j for j, (name, cells) in enumerate(columns) if name or cells.texts]
    if verbatim:
        return table.iloc[kept, used].map(spelled, verbatim=True).astype(object)
    names = [name or f"column {j + 1}" for j, (name, _) in enumerate(columns)]
    for name in required:
        names[find_column(table.columns, name, "column")] = name
    frame = pd.DataFrame({j: columns[j][1].to_numpy() for j in used}, index=table.index, dtype=object)[kept]
    frame.columns = [names[j] for j in used]
    if len(twice := frame.columns[frame.columns.duplicated()]):
        raise ValueError(f"Two columns are named {twice[0]!r}. Rename one.")
    return frame
