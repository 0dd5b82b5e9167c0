"""Delimited text as a table, whatever its separator and wherever its header."""

import csv
import io
import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ._columns import Request
from ._header import N_SAMPLE_ROWS, find_header
from ._table import Cells, Table, check_table_size, tidy

_SEPARATORS = ",;\t|"
_SAMPLE_BYTES = 2_000_000
_WIDEST_PACKED = 64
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
    samples = [_sample(content, start, separator) for separator in separators]
    samples = [sample for sample in samples if any("".join(row).strip() for row in sample.rows)]
    if not samples:
        raise ValueError("The file holds no votes: it does not start with a table. Export it again.")
    sample, header = max(
        ((sample, find_header(sample.rows, request)) for sample in samples), key=lambda pair: pair[1].fit
    )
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
        self.separator = sample.separator
        self.first_row = header + 2
        self.sample = sample.rows[header + 1 :]
        names = [tidy(name) for name in sample.rows[header]]
        self.n_named = len(names)
        self.width = max(map(len, sample.rows[header:]))
        # A table that starts further right has empty columns to its left.
        self.indent = min(
            next((column for column, cell in enumerate(row) if cell.strip()), self.width)
            for row in sample.rows[header:]
        )
        self.names = names[self.indent :]
        check_table_size(content.count(b"\n"), self.width)
        # pandas takes the first row's width for the table's, so an empty row of full width goes first.
        self.content = self.separator.encode() * (self.width - 1) + b'""\n' + content[sample.ends[header] :]

    def place(self, row: int) -> str:
        return f"row {row + self.first_row}"

    def read(self, columns: list[int]) -> list[Cells]:
        """Read cells as fixed-width bytes where they fit: a str for each would take most of the time."""
        columns = [column + self.indent for column in columns]
        self._check_the_end(max(columns[:3]))
        frame = self._parse({column: self._packed_dtype(column) for column in columns})
        self._check_no_surplus(frame)
        found = {column: _cells(frame[column].to_numpy()[1:]) for column in columns}
        if overflowed := [column for column, cells in found.items() if cells is None]:
            frame = self._parse(dict.fromkeys(overflowed, "object"))
            found |= {column: _cells(frame[column].to_numpy()[1:]) for column in overflowed}
        return [cells for column in columns if (cells := found[column]) is not None]

    def _packed_dtype(self, column: int) -> str:
        longest = max((len(row[column].encode()) for row in self.sample if column < len(row)), default=0)
        width = (longest + 4) // 8 * 8 + 8  # with room for ids that grow by a few digits
        return f"S{width}" if width <= _WIDEST_PACKED else "object"

    def _parse(self, dtypes: dict[int, str]) -> pd.DataFrame:
        try:
            # With usecols, or in chunks, pandas lets a row with too many cells pass.
            return pd.read_csv(
                io.BytesIO(self.content),
                sep=self.separator,
                header=None,
                dtype=dict.fromkeys(range(self.width), "S1") | dtypes,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
            )
        except pd.errors.ParserError as error:
            if found := re.search(r"fields in line (\d+)", str(error)):
                raise self._surplus(int(found[1]) - 2) from None
            if found := re.search(r"inside string starting at row (\d+)", str(error)):
                raise ValueError(
                    f"A quote in {self.place(int(found[1]) - 1)} is never closed. If the file was cut "
                    "short, export it again."
                ) from None
            raise ValueError(f"The table is damaged ({str(error).strip()}). Export it again.") from error

    def _check_no_surplus(self, frame: pd.DataFrame) -> None:
        for column in range(self.n_named, self.width):
            filled = frame[column].to_numpy()[1:] != b""
            if filled.any():
                raise self._surplus(int(filled.argmax()))

    def _check_the_end(self, last_needed: int) -> None:
        last = self.content[self.content.rfind(b"\n") + 1 :]
        is_regular = all(len(row) > last_needed for row in self.sample[:-1] if row)
        if (
            is_regular
            and last.strip()
            and b'"' not in last
            and last.count(self.separator.encode()) < last_needed
        ):
            raise ValueError(
                f"The file ends in the middle of a row, with {last.decode()[-40:]!r}. If it was cut short, "
                "export it again; if not, remove that row."
            )

    def _surplus(self, row: int) -> ValueError:
        return ValueError(
            f"The header has {self.n_named} cells, but {self.place(row)} has more. Put quotes around text "
            f"that holds the separator {self.separator!r}, or give the extra column a name."
        )


def _cells(values: np.ndarray) -> Cells | None:
    """None if a text filled its fixed width, and so may have been cut."""
    if values.dtype == object:
        return Cells.from_texts(values)
    values = np.ascontiguousarray(values)
    if values.view(np.uint8)[values.itemsize - 1 :: values.itemsize].any():
        return None
    first, *others = values.view(np.uint64).reshape(len(values), values.itemsize // 8).T
    codes, distinct = pd.factorize(first)
    for word in filter(np.any, others):
        word_codes, word_distinct = pd.factorize(word)
        codes, distinct = pd.factorize(codes * len(word_distinct) + word_codes)
    examples = np.empty(len(distinct), dtype=np.intp)
    examples[codes] = np.arange(len(codes))
    return Cells.from_codes(codes, list(map(bytes.decode, values[examples].tolist())))
