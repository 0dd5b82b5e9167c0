"""Excel workbooks. openpyxl streams a sheet, so the limits hold, and unlike pandas it keeps #N/A in sight."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd

from ..._optional import require
from .. import _limits
from .._source import EmptyFileError
from ._header import FindHeader, first_rows

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx; .xls, or any workbook with a password


def read_excel(content: bytes, find_header: FindHeader) -> tuple[pd.DataFrame, int]:
    """The cells, by row number, of the one sheet that holds the table; and the header's row."""
    openpyxl = require("openpyxl", extra="excel", purpose="Reading an Excel workbook")
    with _damage_reported(), zipfile.ZipFile(io.BytesIO(content)) as archive:
        size = sum(member.file_size for member in archive.infolist())  # zipfile unpacks no more than this
    _limits.check(size / 1e6, _limits.WORKBOOK_BYTES / 1e6, "MB when unpacked", "Save the sheet as .csv.")
    with _damage_reported():
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
    headers = {}
    for sheet in book.worksheets:
        if rows := first_rows(_rows(sheet)):
            width = max(map(len, rows.values()))
            headers[sheet] = find_header({n: row + [""] * (width - len(row)) for n, row in rows.items()})
    if not headers:
        raise EmptyFileError("The workbook holds no votes or labels: all its sheets are empty.")
    if len(whole := [sheet.title for sheet, header in headers.items() if header.is_whole]) > 1:
        raise ValueError(
            f"Each of the sheets {whole[:10]} could be the table. Save each as a file of its own."
        )
    sheet = max(headers, key=lambda sheet: headers[sheet].fit)
    cells = [[], *_rows(sheet)]
    _limits.check_table_size(len(cells), width := max(map(len, cells)))
    return pd.DataFrame([row + [""] * (width - len(row)) for row in cells], dtype=object), headers[sheet].row


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # openpyxl passes on whatever zipfile, zlib and the XML parser raise
        raise ValueError(
            f"The file is a damaged workbook, an old .xls, one with a password, or another archive "
            f"({error!r:.200}). Unpack it, or save it as .xlsx or .csv without a password."
        ) from error


def _rows(sheet: Any) -> Iterator[list[str]]:
    n_cells = 0
    with _damage_reported():
        sheet.reset_dimensions()  # some programs declare a wrong size, at which openpyxl would stop reading
        for row in sheet.iter_rows(values_only=True):
            if (n_cells := n_cells + max(len(row), 1)) > _limits.SHEET_CELLS:
                break
            yield (
                ["" if value is None else _text(value) for value in row] if row.count(None) < len(row) else []
            )
    _limits.check(n_cells, _limits.SHEET_CELLS, "cells in one sheet", "Save the sheet as .csv.")


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float) and value.is_integer():
        # From 2**53 on, Excel has lost an id's last digits. In this spelling the check of ids refuses it.
        return str(int(value)) if abs(value) < 2**53 else f"{value:.14E}"
    # A workbook escapes control characters, as in _x000D_. openpyxl leaves them so.
    return re.sub("_x(00[01][0-9A-F])_", lambda found: chr(int(found[1], 16)), str(value))
