"""CSV files and workbooks that are safe to open in a spreadsheet program."""

import io
import re
from collections.abc import Iterable
from decimal import Decimal
from pathlib import Path
from typing import Any

import pandas as pd

from .._optional import require

SEPARATOR = "|"  # of tags, unless the user names another
# A spreadsheet runs such a cell as a formula, unless it is a negative number. An apostrophe makes it text.
_FORMULA = re.compile(r"(?!-[\d.,]+([eE][+-]?\d+)?\Z)'*\s*[=+\-@]")
_LONGEST_CELL = 32_000  # Excel spills a longer one into the rows below
_PLAIN_NUMBER = re.compile(r"0|-?[1-9]\d{,14}|-?(0|[1-9]\d*)\.\d*[1-9]", re.ASCII)
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def to_csv(frame: pd.DataFrame) -> bytes:
    cells = {
        escaped(str(name)): column if pd.api.types.is_numeric_dtype(column) else column.map(escaped)
        for name, column in frame.items()
    }
    text = csv_text(pd.DataFrame(cells))
    # By the mark at its start, Excel knows UTF-8.
    return text.encode("ascii" if text.isascii() else "utf-8-sig", errors="backslashreplace")


def csv_text(frame: pd.DataFrame) -> str:
    """Labels are text by now, so only probabilities and other estimates are rounded."""
    text = frame.to_csv(index=False, float_format="%.6g", lineterminator="\n")
    # Python quotes a cell with a bare carriage return only where that is part of the line ending.
    return frame.to_csv(index=False, float_format="%.6g", lineterminator="\r\n") if "\r" in text else text


def would_run(cell: str) -> bool:
    return cell[:1] != "'" and bool(_FORMULA.match(cell))


def escaped(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    return ("'" + cell if _FORMULA.match(cell) else cell)[:_LONGEST_CELL]


def unescaped(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm")


def new_workbook() -> Any:
    return require("openpyxl", extra="cli", purpose="Writing a workbook").Workbook(write_only=True)


def workbook_row(sheet: Any, values: Iterable[Any], **style: Any) -> list[Any]:
    """Cells in which text stays text. What is spelled exactly as a number is becomes one."""
    from openpyxl.cell import WriteOnlyCell

    cells = []
    for value in values:
        if isinstance(value, str) and _PLAIN_NUMBER.fullmatch(value):
            number = float(value) if "." in value else int(value)
            value = number if Decimal(repr(number)) == Decimal(value) else value
        if is_text := isinstance(value, str):
            value = _NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
        cells.append(cell := WriteOnlyCell(sheet, None if value == "" or value != value else value))
        if is_text and value:
            cell.data_type = "s"
        for name, setting in style.items():
            setattr(cell, name, setting)
    return cells


def workbook_bytes(workbook: Any) -> bytes:
    workbook.save(file := io.BytesIO())
    return file.getvalue()
