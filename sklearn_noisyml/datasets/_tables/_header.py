"""A table's header: which row it is, below any title or export details, and what it names."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from ._cells import Cells, tidy

Rows = dict[int, list[str]]  # a table's first filled rows, by their numbers from 1

_N_SAMPLE_ROWS = 100
_NOT_A_WORD = re.compile(r"[\W_]+")


class Header(NamedTuple):
    row: int
    fit: tuple[float, ...]  # the best fit chooses among sheets
    is_whole: bool = False  # whether it has all the columns that are needed


FindHeader = Callable[[Rows], Header]


def first_rows(rows: Iterable[list[str]]) -> Rows:
    sample: Rows = {}
    for number, row in enumerate(rows, start=1):
        if tidy("".join(row)):
            sample[number] = [tidy(cell) for cell in row]
        if len(sample) == _N_SAMPLE_ROWS:
            break
    return sample


def header_with(n_found: Callable[[list[str]], int], n_needed: int, rows: Rows) -> Header:
    """The first row that names the most needed columns. Failing two of them, the first that is no title."""
    # A title is narrower than the table. Where most rows differ in width, their separators are only text.
    ((width, n_rows),) = Counter(map(len, rows.values())).most_common(1)
    n_names = min(width, 3) if 2 * n_rows > len(rows) or n_needed else 1

    def fit(number: int) -> tuple[int, int]:
        row, found = rows[number], n_found(rows[number])
        n_named = len(row) if all(row[1:]) else sum(map(bool, row))  # pandas gives its index no name
        return found if found >= min(2, n_needed) else 0, min(n_named, n_names)

    enough = (n_needed, n_names if n_needed < 2 else 0)
    best = next((number for number in rows if fit(number) >= enough), None) or max(rows, key=fit)
    found, n_named = fit(best)
    n_as_wide = sum(1 < len(row) == len(rows[best]) for row in rows.values())
    return Header(best, (found, n_as_wide, n_named), is_whole=found == n_needed)


def name_key(name: str) -> str:
    """A column's name without letter case, spaces and punctuation."""
    return _NOT_A_WORD.sub("", unicodedata.normalize("NFKC", name).casefold()) or name


def find_column(names: Iterable[str], name: str, argument: str) -> int:
    """The position of the column that the user named in `argument`, however it is typed."""
    names = list(names)
    found = [column for column, other in enumerate(names) if other == name]
    found = found or [column for column, other in enumerate(names) if name_key(other) == name_key(name)]
    if len(found) > 1:
        raise ValueError(f"{argument}={name!r} fits {len(found)} columns of the file. Rename all but one.")
    if not found:
        raise ValueError(f"{argument}={name!r} is not a column of the file, which has {listed(names)}.")
    return found[0]


def listed(names: Iterable[str]) -> str:
    shown = [repr(name[:60]) for name in names]
    return ", ".join(shown if len(shown) <= 50 else [*shown[:25], "...", *shown[-25:]])


def repeated_headers(columns: list[tuple[str, Cells]], numbers: np.ndarray) -> np.ndarray:
    """The mask of the rows that repeat the names of these columns, as in files joined end to end."""
    header = [name.casefold() for name, _ in columns]
    names = set(header)
    is_header = np.any([cells.filled for _, cells in columns], axis=0)
    for _, cells in sorted(columns, key=lambda column: len(column[1].texts)):
        if is_header.any():
            is_header &= cells.where(lambda text: text.casefold() in names) | (~cells.filled & ("" in names))
    for row in np.flatnonzero(is_header).tolist():
        texts = [
            cells.texts[cells.codes[row]].casefold() if cells.codes[row] >= 0 else "" for _, cells in columns
        ]
        is_header[row] = texts == header
        # Names that are numbers prove nothing: annotators 0 and 1 may vote 1 and 0.
        if texts != header and len(set(texts)) == len(texts) and not any(map(str.isdigit, texts)):
            raise ValueError(
                f"The header comes again in row {numbers[row]}, with its columns in another order. Join the "
                "files by column name, as pandas.concat does."
            )
    return is_header
