"""A label column of numbers, such as prices, and how to tell it from one of class codes."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..._messages import Argument, InputError
from ...datasets._tables import (
    Cells,
    decimal_marks,
    fitting_marks,
    listed,
    number_parts,
    parse_numbers,
    plain,
)
from ...datasets._tables._cells import as_doubles
from ...datasets.votes._spellings import match_labels
from ._number_style import NumberStyle
from ._table import cells_and_rows

# What pandas.read_csv takes for an empty cell, and what people type into one.
BLANKS = {"", "na", "n/a", "#n/a", "#na", "<na>", "nan", "-nan", "null", "none", "-", "?", "."}

_FEW_VALUES = 30  # up to which numbers that repeat may as well be classes or grades
_RARE = 0.1  # measurements thin out, so that at least this share of their values stand in one row only
_DENSE = 0.9  # the share of the numbers up to the greatest that a numbering of classes uses
_REPEATS = 5  # rows per value, from which scattered numbers of one length are taken for codes
_N_CELLS = 200  # of each other column, from which the table's decimal mark is told
_CODE_NAMES = {"id", "code", "class", "category", "zip", "postcode"}
_MEASURE_NAME = re.compile(
    "age|amount|cost|count|days|distance|duration|height|hours|income|kg|length|minutes|price|salary|seconds|"
    "size|temperature|weight|width"
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")


def words_in(name: str) -> list[str]:
    """The words of a column's name, be it sale_price or SalePrice, in lower case."""
    return [word.lower() for word in _WORD.findall(name)]


@dataclass(frozen=True)
class NumberColumn:
    """A column of labels, read as if they were numbers."""

    name: str
    texts: pd.Series  # by the table's row numbers; "" where there is no label
    shown: np.ndarray  # the numbers as they are shown, so 7 for 7%; NaN where a cell is empty or holds text
    mark: str

    @property
    def has_many_numbers(self) -> bool:
        return len(np.unique(self.shown[~np.isnan(self.shown)])) > _FEW_VALUES

    @property
    def holds_measurements(self) -> bool:
        """Whether that is plain. Numbers that could as well be codes for classes are not measurements."""
        is_number = ~np.isnan(self.shown)
        texts = self.texts[is_number]
        values, counts = np.unique(self.shown[is_number], return_counts=True)
        n_lone = int(np.sum(counts == 1))
        words = words_in(self.name)
        if len(texts) <= (self.texts != "").sum() / 2 or _CODE_NAMES.intersection(words[-1:]):
            return False
        if len(values) <= _FEW_VALUES and n_lone <= len(texts) / 2:
            return False
        if any(map(_MEASURE_NAME.fullmatch, words)) or not texts.str.fullmatch(r"-?\d+([.,]\d+)?").all():
            return True  # codes have no units, exponents or separators of thousands
        if texts.str.match(r"0\d").mean() > _RARE / 2 or len(values) < 2:
            return False

        thins_out = n_lone >= _RARE * len(values)
        steps = np.diff(values)
        is_grid = bool(np.mean(np.isclose(steps, steps.min())) > 1 / 2)
        if (values % 1).any():  # 1.1 beside 1.10 are sections, and 250.1 beside 401.9 are diagnoses
            return thins_out or (is_grid and texts.nunique() == len(values))
        is_numbering = values[0] in (-1, 0, 1) and len(values) >= _DENSE * (values[-1] - values[0] + 1)
        is_like_postcodes = not is_grid and texts.str.len().nunique() == 1 and counts.mean() >= _REPEATS
        return thins_out and not is_numbering and not is_like_postcodes

    def read(self, written: pd.Series) -> tuple[np.ndarray, NumberStyle]:
        """The numbers, with NaN where a row has none, and the style of the `written` cells."""
        is_filled = (self.texts != "").to_numpy()
        is_faulty = is_filled & ~np.isfinite(self.shown)
        if is_faulty.any():
            raise InputError(
                f"The column {self.name!r} is read as numbers, but these cells hold no finite number with a "
                f"decimal {'point' if self.mark == '.' else 'comma'}: "
                f"{cells_and_rows(self.texts[is_faulty])}. "
                "Mend or empty them, with 0 for a zero, or if they stand for no label, name them with ",
                Argument("missing"),
                ". For classes, pass ",
                Argument("scale", "nominal"),
                ".",
            )
        self._check_units()
        # Unlike the tidied cells, the written ones still have their kind of space between the thousands.
        is_text = pd.api.types.is_string_dtype(written)
        spellings = (written if is_text else self.texts)[is_filled]
        style = NumberStyle.of([text.strip() for text in spellings.unique()], self.mark)
        return np.array([style.value_of(number) for number in self.shown.tolist()]), style

    def _check_units(self) -> None:
        examples = {parts.unit: text for text in self.texts.unique() if (parts := number_parts(text))}
        if len(examples.keys() - {""}) > 1 or {"%", ""} <= examples.keys():
            raise InputError(
                f"The numbers in {self.name!r} have different units, as in {listed(examples.values())}. "
                "Convert them to one unit."
            )


def number_column(
    table: pd.DataFrame, name: str, missing: list[Any], mark: str | None = None
) -> NumberColumn:
    """Read a column with the decimal mark that fits it, or with `mark` where both do."""
    cells = Cells.of(table[name])
    markers = match_labels(cells.texts, missing)
    is_blank = [
        text in markers or plain(text) in BLANKS - {"-"} for text in cells.texts
    ]  # a dash may be zero
    cells = cells.renamed(["" if blank else text for text, blank in zip(cells.texts, is_blank, strict=True)])
    texts = pd.Series(cells.to_numpy(), table.index, dtype=object)
    if table[name].dtype.kind in "iuf":
        values = as_doubles(table[name])
        return NumberColumn(name, texts, np.where(cells.filled, values, np.nan), ".")

    fitting = fitting_marks(cells.texts)
    if mark not in fitting:
        is_open = len(fitting) > 1 and any(map(number_parts, cells.texts))
        mark = _mark_of_the_table(table, name, cells.texts) if is_open else fitting[0]
    return NumberColumn(name, texts, np.append(parse_numbers(cells.texts, mark), np.nan)[cells.codes], mark)


def _mark_of_the_table(table: pd.DataFrame, name: str, texts: list[str]) -> str:
    columns = {}
    for other, column in table.iloc[:_N_CELLS].items():
        some = Cells.of(column).texts
        if column.dtype == object and all(number_parts(text) or plain(text) in BLANKS for text in some):
            columns[other] = some
    return decimal_marks(columns | {name: texts})[name]
