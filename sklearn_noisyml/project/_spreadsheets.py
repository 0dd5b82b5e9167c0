"""CSV files and workbooks that are safe to open in a spreadsheet program."""

import io
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import pandas as pd

from .._optional import require

# A spreadsheet runs such a cell as a formula, unless it is a negative number. An apostrophe makes it text.
_FORMULA = re.compile(r"(?!-[\d.,]+([eE][+-]?\d+)?\Z)'*\s*[=+\-@]")
# The same in cells that are joined by NUL, so that one search serves a whole column.
_FORMULA_AMONG_CELLS = re.compile(r"\0(?!-[\d.,]+([eE][+-]?\d+)?\0)'*\s*[=+\-@]")
_LONGEST_CELL = 32_000  # Excel spills a longer one into the rows below
_PLAIN_NUMBER = re.compile(r"0|-?[1-9]\d{,14}|-?(0|[1-9]\d*)\.\d*[1-9]", re.ASCII)
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def to_csv(frame: pd.DataFrame) -> bytes:
    """A file for people, in which no cell is a formula. Floats are estimates, so six digits will do."""
    columns = {escaped(str(name)): _escaped_column(column) for name, column in frame.items()}
    text = csv_text(pd.DataFrame(columns), float_format="%.6g")
    # By the mark at its start, Excel knows UTF-8.
    return text.encode("ascii" if text.isascii() else "utf-8-sig", errors="backslashreplace")


def csv_text(frame: pd.DataFrame, float_format: str | None = None) -> str:
    text = frame.to_csv(index=False, float_format=float_format, lineterminator="\n")
    if "\r" in text:
        # Python quotes a cell with a bare carriage return only where that is part of the line ending.
        return frame.to_csv(index=False, float_format=float_format, lineterminator="\r\n")
    return text


def has_formula(cells: pd.Series | pd.Index) -> bool:
    """Whether a spreadsheet would run one of these cells."""
    texts = _texts_among(cells)
    return _may_have_formula(texts) and any(text[:1] != "'" and _FORMULA.match(text) for text in texts)


def escaped(cell: str) -> str:
    if _FORMULA.match(cell):
        cell = "'" + cell
    return cell[:_LONGEST_CELL]


def unescaped(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def _escaped_column(column: pd.Series) -> pd.Series:
    texts = _texts_among(column)
    if not _may_have_formula(texts) and max(map(len, texts), default=0) <= _LONGEST_CELL:
        return column
    return column.astype(object).map(lambda cell: escaped(cell) if isinstance(cell, str) else cell)


def _texts_among(cells: pd.Series | pd.Index) -> list[str]:
    if pd.api.types.is_numeric_dtype(cells):
        return []
    return [cell for cell in cells.tolist() if isinstance(cell, str)]


def _may_have_formula(texts: list[str]) -> bool:
    return bool(_FORMULA_AMONG_CELLS.search("\0".join(["", *texts, ""])))


def new_workbook() -> Any:
    return require("openpyxl", extra="cli", purpose="Writing a workbook").Workbook(write_only=True)


def workbook_row(sheet: Any, texts: Iterable[str], **style: Any) -> list[Any]:
    """Cells in which text stays text. What is spelled exactly as a number is becomes one."""
    from openpyxl.cell import WriteOnlyCell

    cells = []
    for text in texts:
        cell = WriteOnlyCell(sheet, _workbook_value(text))
        if isinstance(cell.value, str):
            cell.data_type = "s"  # openpyxl would take "=1+1" for a formula, and "#N/A" for an error
        for name, setting in style.items():
            setattr(cell, name, setting)
        cells.append(cell)
    return cells


def plain_workbook_row(sheet: Any, texts: Iterable[str]) -> list[Any]:
    """The same without styles, and faster: only what openpyxl would misread gets a cell of its own."""
    return [
        workbook_row(sheet, [text])[0] if text[:1] in ("=", "#") else _workbook_value(text) for text in texts
    ]


def _workbook_value(text: str) -> str | float | None:
    if not text:
        return None
    if _PLAIN_NUMBER.fullmatch(text):
        number = float(text) if "." in text else int(text)
        if Decimal(repr(number)) == Decimal(text):
            return number
    return _NOT_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def workbook_bytes(workbook: Any) -> bytes:
    file = io.BytesIO()
    workbook.save(file)
    return file.getvalue()
