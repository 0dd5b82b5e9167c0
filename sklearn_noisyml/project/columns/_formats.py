"""How a column's cells are written, and how to read them as numbers, dates, vectors or text."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ...datasets._tables import MARKS, Cells, decimal_marks, parse_numbers, plain
from ...votes._lists import parse_cell
from ..input._numbers import BLANKS

# A format is one of these or a decimal mark, the length of the vectors, or None for text in lower case.
# Stored models hold them, and those of earlier releases also the strftime formats of dates.
Format = str | int | None
THOUSANDS = "#.###"  # whole numbers with points between the thousands
DATE = "date"
DAY_FIRST = "date, day first"
PROSE = "prose"  # text that is kept as it is written, for an Embedder
PATH = "path"

_BOOLEANS = {"true": "1", "false": "0"}
_DIGIT = re.compile(r"\d")
_PLAIN_NUMBER = re.compile(r"[+-]?\d{1,15}(\.\d*)?", re.ASCII)
_SHOWS_A_YEAR = re.compile(r"(?<![\d.:])(19|20)\d\d[-/.]|[-/. ](19|20)\d\d(?!\d)|\d[-/. ]\w+[-/. ]\d\d")
_STARTS_WITH_A_DAY = re.compile(r"(1[3-9]|2\d|3[01])\D")
_LONGEST_VALUE = 40  # characters of a number or date
_N_ROWS = 1000  # by which a column is judged
_N_VECTORS = 50
_MOSTLY = 0.95  # of the filled cells must fit the format. The others, such as "unknown", count as missing.


def find_formats(table: pd.DataFrame) -> dict[str, Format]:
    formats: dict[str, Format] = {}
    of_numbers = {}
    for name, column in table.items():
        if column.dtype.kind in "biuf":
            formats[name] = "."
        elif column.dtype.kind == "M":
            formats[name] = DATE
        else:
            column = _some_filled(column)
            formats[name] = _vector_length(column)
            if formats[name] is None:
                cells = Cells.of(column)
                if _holds_numbers(cells):
                    of_numbers[name] = cells.texts
                else:
                    formats[name] = _date_format(cells)
    for name, mark in decimal_marks(of_numbers).items():
        written = "".join(of_numbers[name])
        formats[name] = THOUSANDS if mark == "," and "." in written and "," not in written else mark
    return formats


def kind_of(spelling: Format) -> str:
    """ "number", "date", "vector", "picture" or "text"."""
    if isinstance(spelling, int):
        return "vector"
    if spelling in (*MARKS, THOUSANDS):
        return "number"
    if spelling == PATH:
        return "picture"
    return "text" if spelling in (None, PROSE) else "date"


def _some_filled(column: pd.Series) -> pd.Series:
    if len(column) <= _N_ROWS:
        return column
    column = column[[cell != "" if isinstance(cell, str) else True for cell in column.tolist()]].dropna()
    return column.iloc[np.sort(np.random.default_rng(0).permutation(len(column))[:_N_ROWS])]


def _fits(cells: Cells, is_read: np.ndarray) -> bool:
    """Whether enough cells are read, given which of the distinct texts are."""
    counts = cells.counts()
    n_unread = sum(counts[code] for code in np.flatnonzero(~is_read) if _as_written(cells.texts[code]))
    return bool(counts[is_read].sum() >= _MOSTLY * (counts[is_read].sum() + n_unread))


def _holds_numbers(cells: Cells) -> bool:
    return any(_fits(cells, ~np.isnan(_numbers_of(cells.texts, mark))) for mark in MARKS)


def _date_format(cells: Cells) -> str | None:
    # pandas would make a date of much else, such as "may", "3rd" or a time of day.
    may_be_date = [len(text) <= _LONGEST_VALUE and bool(_SHOWS_A_YEAR.search(text)) for text in cells.texts]
    if not _fits(cells, np.array(may_be_date, dtype=bool)):
        return None
    spelling = DAY_FIRST if any(map(_STARTS_WITH_A_DAY.match, cells.texts)) else DATE
    return spelling if _fits(cells, _dates_of(cells.texts, spelling).notna()) else None


def _vector_length(column: pd.Series) -> int | None:
    """The length of the lists of numbers in the cells, if they share one."""
    starts = (cell.lstrip()[:1] for cell in column.iloc[:_N_VECTORS].tolist() if isinstance(cell, str))
    if any(start.isalnum() for start in starts if start not in ("n", "N")):  # such cells may say null
        return None
    cells = [cell for cell in column.dropna().tolist() if not isinstance(cell, str) or _as_written(cell)]
    lengths = {len(vector_in(cell)) for cell in cells[:_N_VECTORS]}
    return lengths.pop() if len(lengths) == 1 and min(lengths) > 1 else None


def vector_in(cell: Any) -> np.ndarray:
    """Empty unless the cell holds a list of numbers, or spells one."""
    values = parse_cell(cell) if not isinstance(cell, str) or "," in cell else cell.strip("[] \n").split()
    try:
        vector = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        return np.empty(0)
    is_list = not isinstance(cell, str) or cell.lstrip().startswith(("[", "("))
    return vector if is_list and vector.ndim == 1 else np.empty(0)


def read_vectors(column: pd.Series, length: int) -> np.ndarray:
    """A row of NaN stands for an empty cell."""
    vectors = np.full((len(column), length), np.nan)
    for row, cell in enumerate(column.tolist()):
        vector = vector_in(cell)
        if len(vector) == length:
            vectors[row] = vector
        elif len(vector):
            raise ValueError(
                f"The vectors in the column {column.name!r} have {length} numbers, but the one at position "
                f"{row} has {len(vector)}. Make them all with the same model."
            )
    return _within_range(vectors)


def read_numbers(column: pd.Series, spelling: str) -> np.ndarray:
    if spelling == THOUSANDS and column.dtype.kind == "f" and (column % 1 > 0).any():
        raise ValueError(
            f"In training, a point in the column {column.name!r} separated thousands, but here it was taken "
            "for a decimal point. Read the table with dtype=str."
        )
    if column.dtype.kind in "biuf":
        return _within_range(column.to_numpy(dtype=float, na_value=np.nan))
    cells = Cells.of(column)
    numbers = _numbers_of(cells.texts, "," if spelling == THOUSANDS else spelling)
    return _within_range(np.append(numbers, np.nan)[cells.codes])


def _numbers_of(texts: list[str], mark: str) -> np.ndarray:
    numbers = parse_numbers(texts, mark)
    unread = [code for code in np.flatnonzero(np.isnan(numbers)) if len(texts[code]) <= _LONGEST_VALUE]
    normal = [_normal(texts[code]) for code in unread]
    numbers[unread] = parse_numbers([_BOOLEANS.get(text, text) for text in normal], mark)
    return numbers


def _within_range(numbers: np.ndarray) -> np.ndarray:
    """Features are in single precision."""
    return np.where(np.abs(numbers) < np.finfo(np.float32).max, numbers, np.nan)


def read_dates(column: pd.Series, spelling: str) -> pd.Series:
    if column.dtype.kind == "M":
        return pd.to_datetime(column, utc=True).reset_index(drop=True)
    cells = Cells.of(column)
    return pd.Series(_dates_of([*cells.texts, ""], spelling)[cells.codes])


def _dates_of(texts: list[str], spelling: str) -> pd.DatetimeIndex:
    return pd.to_datetime(
        pd.Index([unicodedata.normalize("NFKC", text) for text in texts], dtype=object),
        format="mixed" if spelling in (DATE, DAY_FIRST) else spelling,
        dayfirst=spelling == DAY_FIRST,
        errors="coerce",
        utc=True,
    )


def read_texts(column: pd.Series, spelling: str | None) -> pd.Series:
    cells = filled_cells(column, _as_written if spelling == PROSE else _normal)
    # Among new rows a column of codes may hold numbers only, and pandas then reads 01 as 1.
    texts = [f"{float(text):.15g}" if _PLAIN_NUMBER.fullmatch(text) else text for text in cells.texts]
    return pd.Series(np.array([*texts, None], dtype=object)[cells.codes], dtype="string")


def _as_written(text: str) -> str:
    return "" if len(text) <= _LONGEST_VALUE and plain(text) in BLANKS else text


def filled_cells(column: pd.Series, spell: Callable[[str], str] = _as_written) -> Cells:
    """The column's texts, where those such as n/a count as empty."""
    cells = Cells.of(column)
    return cells.renamed([spell(text) for text in cells.texts])


def _normal(text: str) -> str:
    """In lower case, unless it has digits, as the codes do in which case may matter."""
    if _DIGIT.search(text):
        return unicodedata.normalize("NFKC", text)
    words = plain(text)
    return "" if words in BLANKS else words
