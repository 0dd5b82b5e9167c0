"""An Excel workbook as a table, by way of the CSV text that Excel would save."""

import csv
import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from .._optional import require
from . import _limits
from ._columns import Request
from ._csv import csv_table
from ._header import N_SAMPLE_ROWS, find_header
from ._table import Table

_EXCEL_ROWS = 2**20


def is_workbook(content: bytes) -> bool:
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError(
            "The file is an Excel workbook in the old .xls format, or has a password. Save it as .xlsx or "
            ".csv, without a password."
        )
    return content.startswith(b"PK\x03\x04")


def excel_table(content: bytes, request: Request) -> Table:
    """The one sheet that holds votes."""
    _check_archive(content)
    openpyxl = require("openpyxl", extra="excel", purpose="Reading an Excel workbook")
    with _damage_reported():
        workbook = openpyxl.load_workbook(
            io.BytesIO(content), read_only=True, data_only=True, keep_links=False
        )
    sheet = _sheet_of_votes(workbook.worksheets, request)

    text, width = io.BytesIO(), 0
    wrapper = io.TextIOWrapper(text, encoding="utf-8", errors="replace", newline="", write_through=True)
    writer = csv.writer(wrapper, lineterminator="\n")
    for row in _rows(sheet):
        width = max(width, len(row))
        # Cells share their texts, so a small workbook can stand for a huge table.
        if text.tell() + sum(map(len, row)) > _limits.WORKBOOK_BYTES:
            raise _too_large()
        writer.writerow(row)
    # A sheet has no ragged rows: whatever is right of the header is in a column without a name.
    return csv_table(text.getvalue(), request, separators=",", width=width)


def _check_archive(content: bytes) -> None:
    with _damage_reported(), zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = archive.infolist()
    if not any(member.filename.startswith("xl/") and member.filename.endswith(".xml") for member in members):
        raise ValueError(
            "The file is a zip archive, but no .xlsx workbook. Unpack it, or save it as .xlsx or .csv."
        )
    # zipfile never unpacks more than the size that a member declares.
    if sum(member.file_size for member in members) > _limits.WORKBOOK_BYTES:
        raise _too_large()


def _too_large() -> ValueError:
    return ValueError(
        f"The workbook unpacks to more than {_limits.WORKBOOK_BYTES // 10**6} MB, the limit of load_votes. "
        "Save the sheet of votes as .csv."
    )


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # openpyxl passes on whatever zipfile, zlib and the XML parser raise
        raise ValueError(f"The workbook is damaged ({error!r:.200}). Save or download it again.") from error


def _sheet_of_votes(sheets: list[Any], request: Request) -> Any:
    headers = {}
    for sheet in sheets:
        rows = list(islice((row for row in _rows(sheet) if "".join(row).strip()), N_SAMPLE_ROWS))
        if rows:
            width = max(map(len, rows))
            headers[sheet] = find_header([row + [""] * (width - len(row)) for row in rows], request)
    if not headers:
        raise ValueError("The workbook holds no votes: all its sheets are empty.")
    if len(whole := [sheet.title for sheet, header in headers.items() if header.is_whole]) > 1:
        raise ValueError(
            f"Each of the sheets {whole[:10]} looks like a table of votes. Put all votes on one sheet and "
            "remove the others, or read them with pandas.read_excel and pass them to Votes.from_long."
        )
    return max(headers, key=lambda sheet: headers[sheet].fit)


def _rows(sheet: Any) -> Iterator[list[str]]:
    n_cells = 0
    with _damage_reported():
        sheet.reset_dimensions()  # some programs declare a wrong size, at which openpyxl would stop reading
        for number, row in enumerate(sheet.iter_rows(values_only=True), start=1):
            if number > _EXCEL_ROWS:
                raise ValueError("more rows than Excel allows")
            n_cells += len(row)
            if n_cells > _limits.SHEET_CELLS:
                break
            yield (
                ["" if value is None else _text(value) for value in row] if row.count(None) < len(row) else []
            )
    if n_cells > _limits.SHEET_CELLS:
        raise ValueError(
            f"The sheet {sheet.title!r} has more than {_limits.SHEET_CELLS:,} cells, the limit of "
            "load_votes. Save it as .csv."
        )


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float) and value.is_integer():
        # From 2**53 on, Excel has lost an id's last digits. In this spelling the check of ids refuses it.
        return str(int(value)) if abs(value) < 2**53 else f"{value:.14E}"
    return str(value)
