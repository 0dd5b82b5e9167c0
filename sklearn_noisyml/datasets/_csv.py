"""Delimited text as a table, whatever its separator and wherever its header."""

import csv
import io
import re
from contextlib import suppress
from dataclasses import dataclass

import pandas as pd

from . import _limits
from ._columns import Request
from ._header import N_SAMPLE_ROWS, find_header
from ._regular_csv import read_regular
from ._table import Cells, Table, check_table_size, tidy

_SEPARATORS = "\t;,|"  # on a tie the first wins: cells hold commas more often than tabs
_SAMPLE_BYTES = 2_000_000
_EXCEL_HINT = re.compile(rb'"?sep=([,;\t|])"? *\n')


@dataclass(frozen=True)
class _Sample:
    """The first rows under one separator."""

    separator: str
    rows: list[list[str]]
    ends: list[int]  # where each row ends in the content


def csv_table(content: bytes, request: Request, separators: str = _SEPARATORS, width: int = 0) -> Table:
    """Find the separator and the header of UTF-8 text. Rows of up to `width` cells are never too long."""
    start = 0
    if hint := _EXCEL_HINT.match(content):
        separators, start = hint[1].decode(), hint.end()
    readings = []
    for separator in [
        one for one in separators if content.find(ord(one), 0, _SAMPLE_BYTES) >= 0
    ] or separators[0]:
        sample = _sample(content, start, separator)
        if any("".join(row).strip() for row in sample.rows):
            readings.append((sample, find_header(sample.rows, request)))
            if readings[-1][1].fit == 1:
                break
    if not readings:
        raise ValueError("The file holds no votes: it does not start with a table. Export it again.")
    sample, header = max(readings, key=lambda reading: reading[1].fit)
    sample.rows[header.row] += [""] * (width - len(sample.rows[header.row]))
    body = _Body(content, sample, header.row)
    return Table(body.names, body.read, body.place)


def _sample(content: bytes, start: int, separator: str) -> _Sample:
    head = io.BytesIO(content[: start + _SAMPLE_BYTES])
    head.seek(start)
    lines = (line.decode(errors="ignore") for line in head)
    rows, ends, n_filled = [], [], 0
    with suppress(csv.Error):  # a cell of more than 128 kB ends the sample; pandas reads it later
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=True):
            check_table_size(1, len(row))
            rows.append(row)
            ends.append(head.tell())
            n_filled += bool("".join(row).strip())
            if n_filled == N_SAMPLE_ROWS or len(rows) == 100 * N_SAMPLE_ROWS:
                break
    return _Sample(separator, rows, ends)


class _Body:
    """The rows below the header."""

    def __init__(self, content: bytes, sample: _Sample, header: int) -> None:
        self.content, self.start, self.separator = content, sample.ends[header], sample.separator
        self.first_row = header + 2
        self.rows = rows = sample.rows[header:]
        self.n_named = len(rows[0])
        self.width = max(map(len, rows))
        # A table that starts further right has empty columns to its left.
        self.indent = min(next((j for j, cell in enumerate(row) if cell.strip()), self.width) for row in rows)
        self.names = [tidy(name) for name in rows[0][self.indent :]]

    def place(self, row: int) -> str:
        return f"row {row + self.first_row}"

    def read(self, columns: list[int]) -> list[Cells]:
        columns = [column + self.indent for column in columns]
        self._check_the_end()
        if len(self.content) * self.width > _limits.TABLE_CELLS:  # else there is no need to count the rows
            check_table_size(self.content.count(b"\n"), self.width)
        surplus = list(range(self.n_named, self.width))
        cells = read_regular(self.content, self.start, self.separator, self.width, columns + surplus)
        if cells is None:
            cells = self._read_with_pandas(columns + surplus)
        for column in cells[len(columns) :]:
            if column.texts:
                raise self._too_many_cells(int(column.filled.argmax()))
        return cells[: len(columns)]

    def _read_with_pandas(self, columns: list[int]) -> list[Cells]:
        # pandas takes the first row's width for the table's, so an empty row of full width goes first.
        first_row = self.separator.encode() * (self.width - 1) + b'""\n'
        try:
            # With usecols, or in chunks, pandas lets a row with too many cells pass. One byte of each unused
            # column costs next to nothing.
            frame = pd.read_csv(
                io.BytesIO(first_row + self.content[self.start :]),
                sep=self.separator,
                header=None,
                dtype=dict.fromkeys(range(self.width), "S1") | dict.fromkeys(columns, "object"),
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
            )
        except pd.errors.ParserError as error:
            if found := re.search(r"fields in line (\d+)", str(error)):
                raise self._too_many_cells(int(found[1]) - 2) from None
            if found := re.search(r"inside string starting at row (\d+)", str(error)):
                raise ValueError(
                    f"A quote in {self.place(int(found[1]) - 1)} is never closed. If the file was cut "
                    "short, export it again."
                ) from None
            raise ValueError(f"The table cannot be read ({str(error).strip()}). Export it again.") from error
        return [Cells.from_texts(frame[column].to_numpy()[1:]) for column in columns]

    def _check_the_end(self) -> None:
        """Refuse a last row that lacks both its line end and cells that all other rows have."""
        last = self.content[max(self.content.rfind(b"\n") + 1, self.start) :]
        n_usual = min((len(row) for row in self.rows[:-1] if row), default=0)
        if last.strip() and b'"' not in last and last.count(self.separator.encode()) + 1 < n_usual:
            raise ValueError(
                f"The file ends in the middle of a row, with {last.decode()[-40:]!r}. If it was cut short, "
                "export it again; if not, remove that row."
            )

    def _too_many_cells(self, row: int) -> ValueError:
        return ValueError(
            f"The header has {self.n_named} cells, but {self.place(row)} has more. Put quotes around text "
            f"that holds the separator {self.separator!r}, or give the extra column a name."
        )
