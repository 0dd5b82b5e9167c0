"""Open a table, whatever its format."""

import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._source import Source, decode, read_bytes
from . import _csv, _excel, _json, _parquet
from ._cells import Cells, spelled, tidy
from ._header import FindHeader, find_column, header_with, name_key, repeated_headers

FORMATS = "The formats that can be read are CSV, TSV, Excel (.xlsx), JSON, JSON lines and Parquet."
_OTHER_FORMATS = {
    "XML or HTML": re.compile(r"\s*(<\?xml|<!doctype|<\w.*</[\w:.-]+>\s*\Z)", re.IGNORECASE | re.DOTALL),
    "a PDF": re.compile("%PDF-"),
    "ARFF": re.compile(r"(%.*\n|\s)*@relation", re.IGNORECASE),
}


class TextTable(NamedTuple):
    """The same rows and columns twice, as text. The index holds the file's own row numbers."""

    cells: pd.DataFrame  # tidied, with "" in empty cells and a name for each column
    written: pd.DataFrame  # names and cells exactly as the file has them
    format: str


def open_table(source: Source | pd.DataFrame, find_header: FindHeader) -> pd.DataFrame:
    """The rows below the header, empty ones too. Read a column with `Cells.of`."""
    if isinstance(source, pd.DataFrame):
        return _parquet.as_records(source)
    table, _ = _open_content(read_bytes(source), find_header, verbatim=False)
    return table


def _open_content(content: bytes, find_header: FindHeader, verbatim: bool) -> tuple[pd.DataFrame, str]:
    """The table, and the name of its format."""
    if content.startswith(_parquet.SIGNATURE):
        return _parquet.as_records(_parquet.as_pandas(_parquet.read_parquet(content))), "parquet"
    if content.startswith(_excel.SIGNATURES):
        return _below_header(*_excel.read_excel(content, find_header), verbatim), "excel"
    text = _unfenced(_as_text(content))
    if _json.START.match(text):
        return _json.read_json(text, find_header), "json"
    return _below_header(*_csv.read_csv(text, find_header, verbatim), verbatim), "csv"


def _as_text(content: bytes) -> str:
    try:
        text = decode(content)
    except ValueError as error:
        raise ValueError(f"{error} {FORMATS}") from error
    for name, start in _OTHER_FORMATS.items():
        if start.match(text):
            raise ValueError(f"The file is {name}. {FORMATS}")
    return text


def _unfenced(text: str) -> str:
    """Without the code fence around a table that was copied from a chat. The rows keep their numbers."""
    return "\n" + text.partition("\n")[2].rstrip().removesuffix("```") if text.startswith("```") else text


def _below_header(cells: pd.DataFrame, header: int, verbatim: bool) -> pd.DataFrame:
    # A table that starts further right has empty columns to its left.
    names = Cells.of(cells.iloc[header]).to_numpy()
    left = next(j for j, name in enumerate(names) if name or Cells.of(cells.iloc[header:, j]).texts)
    table = cells.iloc[header + 1 :, left:]
    table.columns = list(cells.iloc[header] if verbatim else names)[left:]
    table.index.name = "row"
    return table


def place(table: pd.DataFrame, mask: np.ndarray) -> str:
    """Words that lead the user to the first row of a mask, such as "row 7"."""
    return f"{table.index.name} {table.index[int(mask.argmax())]}"


def column_names(written: Sequence[object]) -> list[str]:
    """A tidy name for each column."""
    names = [tidy(str(name)) or f"column {position + 1}" for position, name in enumerate(written)]
    is_repeated = pd.Index(names).duplicated()
    if is_repeated.any():
        raise ValueError(f"Two columns are named {names[is_repeated.argmax()]!r}. Rename one.")
    return names


def read_text_table(content: bytes, header: Sequence[str] = ()) -> TextTable:
    """Read a file's content. The names in `header` help to find that row.

    Titles, empty rows, repeated headers and empty columns without a name are left out.
    """
    keys = set(map(name_key, header))
    find_header = partial(header_with, lambda row: len(keys & set(map(name_key, row))), len(keys))
    table, format_name = _open_content(content, find_header, verbatim=True)

    columns = [(tidy(name), Cells.of(column)) for name, column in table.items()]
    rows = np.any([cells.filled for _, cells in columns], axis=0)
    rows &= ~repeated_headers(columns, table.index.to_numpy())
    used = [position for position, (name, cells) in enumerate(columns) if name or cells.texts]
    names = column_names(table.columns)

    texts = np.array([columns[position][1].to_numpy()[rows] for position in used], dtype=object).T
    cells = pd.DataFrame(texts, table.index[rows], [names[position] for position in used], dtype=object)
    written = table.iloc[rows, used].astype(object)
    if format_name in ("json", "parquet"):
        written = written.map(spelled, verbatim=True).astype(object)
    return TextTable(cells, written, format_name)


def read_table(
    source: Source, required: Sequence[str] = (), *, header: Sequence[str] = (), verbatim: bool = False
) -> pd.DataFrame:
    """Read a file as text, with "" in empty cells and its own row numbers as the index.

    The `required` columns are found however they are typed, and get the given spelling. Names in `header`
    only help to find its row. `verbatim` gives the names and cells exactly as they are written.
    """
    table = read_text_table(read_bytes(source), [*required, *header])
    if verbatim:
        return table.written
    names = list(table.cells.columns)
    for name in required:
        names[find_column(table.cells.columns, name, "column")] = name
    return table.cells.set_axis(names, axis="columns")
