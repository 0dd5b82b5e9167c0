"""A label column of numbers, such as prices, and how to tell it from one of class codes."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..datasets._tables import listed
from ..datasets.votes._spellings import match_labels
from ..votes import Votes
from ._items import cells_and_rows
from ._notes import note
from ._number_style import NumberStyle, unit_of, values_of
from ._parser import TableParser
from ._parser import _cells as filled_cells

_FEW_VALUES = 30  # up to which numbers that repeat may as well be classes or grades
_RARE = 0.1  # measurements thin out, so that at least this share of their values stand in one row only
_DENSE = 0.9  # the share of the numbers up to the greatest that a numbering of classes uses
_REPEATS = 5  # rows per value, from which scattered numbers of one length are taken for codes
_N_BANDS = 20
_CODE_NAMES = {"id", "code", "class", "category", "zip", "postcode"}
_MEASURE_NAME = re.compile(
    "age|amount|cost|count|days|distance|duration|height|hours|income|kg|length|minutes|price|salary|seconds|"
    "size|temperature|weight|width"
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")


class NumberColumn(NamedTuple):
    name: str
    cells: pd.Series  # by the file's row numbers; "" where there is no label
    numbers: np.ndarray  # NaN where a cell is empty or holds text
    mark: str

    @property
    def has_many_numbers(self) -> bool:
        return len(np.unique(self.numbers[~np.isnan(self.numbers)])) > _FEW_VALUES

    @property
    def is_plainly_numeric(self) -> bool:
        """Whether these are measurements. Where they could be class codes too, they are not."""
        is_number = ~np.isnan(self.numbers)
        values, counts = np.unique(self.numbers[is_number], return_counts=True)
        texts, n_lone = self.cells[is_number], int(np.sum(counts == 1))
        words = [word.lower() for word in _WORD.findall(self.name)]
        if len(texts) <= (self.cells != "").sum() / 2 or _CODE_NAMES.intersection(words[-1:]):
            return False
        if len(values) <= _FEW_VALUES and n_lone <= len(texts) / 2:
            return False
        if any(map(_MEASURE_NAME.fullmatch, words)) or not texts.str.fullmatch(r"-?\d+([.,]\d+)?").all():
            return True  # codes have no units, exponents or separators of thousands
        if texts.str.match(r"0\d").mean() > _RARE / 2:
            return False
        is_grid = bool(np.mean(np.isclose(steps := np.diff(values), steps.min())) > 1 / 2)
        if (values % 1).any():  # 1.1 beside 1.10 are sections, and 250.1 beside 401.9 are diagnoses
            return n_lone >= _RARE * len(values) or (is_grid and texts.nunique() == len(values))
        is_numbering = values[0] in (-1, 0, 1) and len(values) >= _DENSE * (values[-1] - values[0] + 1)
        is_like_postcodes = not is_grid and texts.str.len().nunique() == 1 and counts.mean() >= _REPEATS
        return n_lone >= _RARE * len(values) and not is_numbering and not is_like_postcodes


def number_column(table: pd.DataFrame, name: str, missing: list[str]) -> NumberColumn:
    """The column, read with the decimal mark that fits more of its cells, or else the table's other ones."""
    column = table[name].mask(table[name].isin(list(match_labels(table[name].unique(), missing))), "")
    column = column.where(filled_cells(column).filled | (column == "-"), "")  # a dash may mean zero
    codes, texts = pd.factorize(column)
    point, comma = (values_of(texts.tolist(), mark)[codes] for mark in ".,")
    n_point, n_comma = (np.count_nonzero(~np.isnan(one)) for one in (point, comma))
    is_comma = bool(n_comma > n_point)
    if n_comma == n_point and not np.array_equal(point, comma, equal_nan=True):
        if column.str.contains("[$€£¥]").any():  # 248.720 €, as money hardly ever has three decimals
            is_comma = column.str.contains(".", regex=False).any()
        else:
            fitting = table.assign(**{name: column.mask(np.isnan(point), "")})
            is_comma = TableParser().fit(fitting).formats_[name] != "."
    return NumberColumn(name, column, comma if is_comma else point, "," if is_comma else ".")


def read_numbers(
    column: NumberColumn, as_written: pd.Series, is_asked_for: bool
) -> tuple[np.ndarray, NumberStyle]:
    """The numbers, NaN where a row has none, and how they are written."""
    cells, numbers = column.cells, column.numbers
    if (is_other := (cells != "").to_numpy() & ~np.isfinite(numbers)).any():
        raise ValueError(
            f"The column {column.name!r} is read as numbers, but these cells hold no finite number with a "
            f"decimal {'point' if column.mark == '.' else 'comma'}: {cells_and_rows(cells[is_other])}. Mend "
            "or empty them, with 0 for a zero, or if they stand for no label, name them with --missing. "
            "For classes, pass --scale nominal."
        )
    if not (texts := cells[cells != ""].unique().tolist()):
        return numbers, NumberStyle()
    units = {"".join(unit_of(text)).strip(): text for text in texts}
    if len(units.keys() - {""}) > 1 or {"%", ""} <= units.keys():
        raise ValueError(
            f"The numbers in {column.name!r} have different units, as in {listed(units.values())}. Convert "
            "them to one unit."
        )
    style = NumberStyle.of(as_written[cells != ""].str.strip().unique().tolist(), column.mark)
    if not is_asked_for or style.thousands:
        low, high = (f"{numbers[row]:.15g}" for row in (np.nanargmin(numbers), np.nanargmax(numbers)))
        note(
            f"The labels in {column.name!r} are read as numbers, from {low} to {high}."
            + " If they are codes for classes, pass --scale nominal." * (not is_asked_for)
        )
    return numbers, style


def in_bands(given: Votes) -> Votes:
    """Numbers as a few classes, so that a column which gives them away is found as it is for classes."""
    bands: Any = np.full(len(given), np.nan)
    ranks = pd.Series(np.asarray(given[given.answered])).rank(method="min")
    bands[given.answered] = (ranks - 1) * min(_N_BANDS, len(ranks) // _REPEATS) // len(ranks)
    return Votes(bands)
