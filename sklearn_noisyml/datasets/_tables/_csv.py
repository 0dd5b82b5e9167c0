"""Delimited text."""

import csv
import io
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
import pandas as pd

from .._limits import check_table_size
from .._source import EmptyFileError, with_line_feeds
from ._cells import Cells
from ._header import FindHeader, Rows, first_rows

_SEPARATORS = "\t;,|"  # on a tie the first wins: cells hold commas more often than tabs
_NO_SEPARATOR = "\x1f"  # pandas needs one even for a single column
_SAMPLE = 2_000_000
_LONGEST_SNIFFED = 1000  # characters of a line


def read_csv(written: str, find_header: FindHeader, verbatim: bool) -> tuple[pd.DataFrame, int]:
    """All cells by row number, and the header's row."""
    text = with_line_feeds(written)
    separator, header, sample = _layout(text[:_SAMPLE], find_header)
    rows = {number: row for number, row in sample.items() if number >= header}
    width, n_lines = max(map(len, sample.values())), text.count("\n")
    check_table_size(n_lines, width)
    _check_the_end(text, separator, rows)
    try:
        cells = _parse(text, separator, width, skipinitialspace=True)
    except pd.errors.ParserError as error:
        if found := re.search(r"fields in line (\d+)", str(error)):
            raise _too_many_cells(int(found[1]) - 1, separator) from None
        if found := re.search(r"inside string starting at row (\d+)", str(error)):
            raise ValueError(f"A quote in row {found[1]} is never closed. Was the file cut short?") from None
        raise
    for column in range(len(rows[header]), width):
        if (filled := Cells.of(cells.iloc[header:, column]).filled).any():
            raise _too_many_cells(header + int(filled.argmax()), separator)
    if separator == "\t" and len(cells) <= n_lines + (text[-1] != "\n"):
        _warn_of_swallowed_rows(cells)
    if verbatim and (" " in written or "\r" in written):
        cells = _with_spaces_and_line_ends(cells, written, separator)
    return cells.iloc[:, : len(rows[header])], header


def _with_spaces_and_line_ends(cells: pd.DataFrame, written: str, separator: str) -> pd.DataFrame:
    """The cells with their leading spaces and their own line ends put back."""
    try:
        exact = _parse(written, separator, cells.shape[1], skipinitialspace=False)
    except pd.errors.ParserError:
        return cells
    exact_texts = exact.reindex_like(cells).to_numpy(dtype=object, na_value="")
    texts = cells.to_numpy(dtype=object, copy=True)
    for row, column in np.argwhere(exact_texts != texts).tolist():
        # A quote after a space opens a quoted cell only if spaces are skipped. Such cells stay as they are.
        if with_line_feeds(exact_texts[row, column]).strip() == texts[row, column].strip():
            texts[row, column] = exact_texts[row, column]
    return pd.DataFrame(texts, dtype=object)


def _layout(head: str, find_header: FindHeader) -> tuple[str, int, Rows]:
    """The separator, the header's row, and the first rows."""
    # A title need not have the table's separator, so each line is split as if it were the header.
    candidates = first_rows(next(_rows(line, _separator(line)), []) for line in _lines(head))
    if not candidates:
        raise EmptyFileError("The file is empty, so it holds no votes or labels. Export it again.")
    header = find_header(candidates).row
    separator = _separator(next(islice(_lines(head), header - 1, None)))
    return separator, header, first_rows(_rows(head, separator))


def _separator(header: str) -> str:
    """What pandas finds with sep=None, except that no letter or space can be the separator."""
    sniffer = csv.Sniffer()
    sniffer.preferred = sorted(_SEPARATORS, key=header.count, reverse=True)
    try:
        return sniffer.sniff(header[:_LONGEST_SNIFFED], _SEPARATORS).delimiter
    except csv.Error:
        return _NO_SEPARATOR


def _lines(text: str) -> Iterator[str]:
    """The text of each row, which within quotes may run over several lines."""
    lines = text.split("\n")
    reader = csv.reader(map(_with_commas, io.StringIO(text)), skipinitialspace=True)
    start = 0
    with suppress(csv.Error):
        for _ in reader:
            yield "\n".join(lines[start : reader.line_num])
            start = reader.line_num


def _with_commas(line: str) -> str:
    return line.translate(dict.fromkeys(map(ord, _SEPARATORS), ","))


def _parse(text: str, separator: str, width: int, **options: bool) -> pd.DataFrame:
    # A row 0 of words sets the table's width and makes every column text, several times faster than
    # dtype=str does in pandas 3. With low_memory, each chunk would get its own types and width.
    file = io.BytesIO(f"{separator.join('x' * width)}\n{text}".encode())
    return pd.read_csv(
        file, sep=separator, header=None, na_filter=False, skip_blank_lines=False, low_memory=False, **options
    )


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    with suppress(csv.Error):  # a cell of more than 128 kB ends the sample, but pandas reads it
        for row in csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True):
            check_table_size(1, len(row))
            yield row


def _check_the_end(text: str, separator: str, rows: Rows) -> None:
    """Refuse a last row that lacks both its line end and cells that all other rows have."""
    last = text[text.rfind("\n") + 1 :]
    n_usual = min(map(len, list(rows.values())[:-1]), default=0)
    if last.strip() and '"' not in last and last.count(separator) + 1 < n_usual:
        raise ValueError(
            f"The file ends in the middle of a row, with {last[-40:]!r}. If it was cut short, export it "
            "again; if not, remove that row."
        )


def _warn_of_swallowed_rows(cells: pd.DataFrame) -> None:
    """Tab-separated files are often written without quoting, so a text's own quote runs on to the next."""
    for _, column in cells.items():
        for row, cell in column[column.str.contains("\n", regex=False)].items():
            if cell.count("\t") == cell.count("\n") * (cells.shape[1] - 1) > 0:
                warnings.warn(
                    f"A quote in row {row} is closed only in a later line, so the lines between are read as "
                    "one cell. If they are rows, remove the quotes, or export the file as CSV.",
                    stacklevel=2,
                )
                return


def _too_many_cells(row: int, separator: str) -> ValueError:
    return ValueError(
        f"In the file, row {row} has more cells than the header. Put quotes around text that holds the "
        f"separator {separator!r}, or give the extra column a name."
    )
