"""From the cells of a raw table to columns of numbers, dates and text."""

import os
import re
import unicodedata
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ..datasets._tables import Cells, find_column, listed, name_key, plain
from ._pictures import picture_path

# What pandas.read_csv takes for missing, and what people type.
_MISSING = {"", "na", "n/a", "#n/a", "#na", "<na>", "nan", "-nan", "null", "none", "-", "?", "."}
_BOOLEANS = {"true": "1", "false": "0"}
_DIGIT = re.compile(r"\d")
_UNITS = re.compile(r"[\s%$€£¥'’]")
_BOOKKEEPERS_MINUS = re.compile(r"^\((.+)\)$|^(.+)-$")
_NUMBERS = {
    ".": re.compile(r"[+-]?((\d{1,3}(,\d{2,3})*,\d{3}|\d+)\.?\d*|\.\d+)([eE][+-]?\d+)?|[+-]?inf", re.ASCII),
    ",": re.compile(r"[+-]?((\d{1,3}(\.\d{3})+|\d+),?\d*|,\d+)([eE][+-]?\d+)?", re.ASCII),
}
PROSE, PATH = "prose", "path"  # the formats of the columns that go to an Embedder
_THOUSANDS = "#.###"
_PLAIN_NUMBER = re.compile(r"[+-]?\d{1,15}(\.\d*)?", re.ASCII)
_SHORT_YEAR = re.compile(r"^(\d\d?[-/. ]\w+[-/. ])(\d\d)(?=$|,? )")
_LONGEST_VALUE = 40  # characters of a number or date
_N_DATES = 20  # from which formats are guessed
_MOSTLY = (
    0.95  # of a column's filled cells must fit its format. The others, such as "unknown", count as missing
)


class TableParser(TransformerMixin, BaseEstimator):
    """Pick a table's columns by name, and give each the type that it had in training.

    This is the first step of the command's ``model.joblib``. It makes no difference to it whether
    :func:`pandas.read_csv` took a column for text, numbers or booleans. Other columns are ignored.

    Attributes
    ----------
    formats_ : dict
        For each column, its decimal mark, ``"#.###"`` for whole numbers with points between the thousands,
        the ``strftime`` format of its dates, or None for text, which is put in lower case. The command sets
        ``"prose"`` for text that is kept as it is written, and ``"path"`` for the paths of pictures.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn_noisyml.cli import TableParser
    >>> parser = TableParser().fit(pd.DataFrame({"price": ["1,50 €", "n/a", "1.200,00 €"]}))
    >>> parser.transform(pd.DataFrame({"id": [7, 8], "Price": ["2,25", "3"]}))["price"].tolist()
    [2.25, 3.0]
    """

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        """Find the columns of numbers and dates.

        Parameters
        ----------
        X : DataFrame
            The columns to be used.
        y : None
            Ignored.

        Returns
        -------
        self : object
        """
        cells = {name: _cells(X[name]) for name in X.columns}
        fitting = {name: _formats(column) for name, column in cells.items()}
        self.formats_ = {name: next(iter(best), None) for name, best in fitting.items()}
        # What 2.500 means is told by the columns that leave no doubt.
        if [","] in fitting.values() and ["."] not in fitting.values():
            for name in [name for name, best in fitting.items() if best == [".", ","]]:
                self.formats_[name] = _THOUSANDS if "." in "".join(cells[name].texts) else ","
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        """Read the columns.

        Parameters
        ----------
        X : DataFrame or list
            A table with the columns seen in :meth:`fit`, in any order. If there was only one, a list of its
            cells will do. Paths start from the current folder.

        Returns
        -------
        DataFrame
            Floats, dates in UTC and strings.
        """
        check_is_fitted(self)
        X = self._as_table(X)
        # pandas and our readers each have their own name for a column without one.
        names = [
            f"column {j + 1}" if name == f"Unnamed: {j}" and name not in self.formats_ else str(name)
            for j, name in enumerate(X.columns)
        ]
        columns = {}
        for name, spelling in self.formats_.items():
            if name_key(name) not in map(name_key, names):
                raise ValueError(f"The model needs the column {name!r}, but X has only {listed(names)}.")
            column = X.iloc[:, find_column(names, name, "feature")]
            columns[name] = _read(column, spelling)
            _warn_if_unread(column, columns[name].isna().to_numpy())
            if spelling == PATH:
                columns[name] = _files(columns[name], name)
        return pd.DataFrame(columns)

    def _as_table(self, X: Any) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame):
            return X
        is_column = isinstance(X, list | tuple | pd.Index | pd.Series) or getattr(X, "ndim", 0) == 1
        if len(self.formats_) == 1 and is_column and not any(map(pd.api.types.is_list_like, X)):
            return pd.DataFrame(dict.fromkeys(self.formats_, pd.Series(list(X))))
        or_list = "a list, or " if len(self.formats_) == 1 else ""
        raise ValueError(
            f"X must be {or_list}a DataFrame, as pandas.read_csv gives it, with the columns "
            f"{listed(self.formats_)}. It is a {type(X).__name__}."
        )


def read_paths(column: pd.Series) -> pd.Series:
    """The cells of a column of paths as they are written, and missing where a row has no picture."""
    cells = column.astype(object).where(column.notna(), "").tolist()
    if others := [type(cell).__name__ for cell in cells if not isinstance(cell, str | int | os.PathLike)]:
        raise ValueError(f"The column {column.name!r} must hold the paths of pictures, not a {others[0]}.")
    return pd.Series([_as_written(str(cell).strip()) or None for cell in cells], dtype=object)


def _files(cells: pd.Series, name: str) -> pd.Series:
    files = [None if pd.isna(cell) else str(picture_path(cell, Path())) for cell in cells]
    if (named := list(filter(None, files))) and not any(map(os.path.isfile, named)):
        raise ValueError(
            f"No picture in the column {name!r} is there, such as {named[0]!r}. Paths start from the current "
            f"folder, {Path.cwd()}. Put the pictures' folder in front of them."
        )
    return pd.Series(files, dtype=object)


def _warn_if_unread(column: pd.Series, is_missing: np.ndarray) -> None:
    if not is_missing.any():
        return
    lost = _cells(column[is_missing])
    if lost.filled.sum() > (~is_missing).sum():
        warnings.warn(
            f"Most cells of the column {column.name!r}, such as {lost.texts[0][:40]!r}, count as missing. "
            "Write its numbers or dates as they were written in training.",
            stacklevel=4,
        )


def _read(column: pd.Series, spelling: str | None) -> pd.Series:
    if spelling == PATH:
        return read_paths(column)
    if spelling is None or spelling == PROSE:
        cells = _cells(column, _as_written if spelling else None)
        # Among new rows a column of codes may hold numbers only, and pandas then reads 01 as 1.
        texts = [f"{float(text):.15g}" if _PLAIN_NUMBER.fullmatch(text) else text for text in cells.texts]
        return pd.Series(np.array([*texts, None], dtype=object)[cells.codes], dtype="string")
    if spelling == _THOUSANDS:
        if pd.api.types.is_float_dtype(column) and (column % 1 > 0).any():
            raise ValueError(
                f"In training, a point in the column {column.name!r} separated thousands, but here it was "
                "taken for a decimal point. Read the table with dtype=str."
            )
        spelling = ","
    if spelling not in _NUMBERS:
        is_parsed = pd.api.types.is_datetime64_any_dtype(column)
        return _dates(_cells(column), "ISO8601" if is_parsed else spelling)
    if pd.api.types.is_numeric_dtype(column):
        values = column.to_numpy(dtype=float, na_value=np.nan)
    else:
        values = _numbers(_cells(column), spelling)
    return pd.Series(np.where(np.abs(values) < np.finfo(np.float32).max, values, np.nan))


def _cells(column: pd.Series, spell: Callable[[str], str] | None = None) -> Cells:
    if pd.api.types.is_datetime64_any_dtype(column):
        column = column.astype("string")
    cells = Cells.of(column.astype(object).where(column.notna(), ""))
    return cells.renamed(list(map(spell or _normal, cells.texts)))


def _as_written(text: str) -> str:
    return "" if len(text) <= _LONGEST_VALUE and plain(text) in _MISSING else text


def _normal(text: str) -> str:
    """In lower case, unless it may be a date, whose format pandas finds only in the usual case."""
    if _DIGIT.search(text):
        return unicodedata.normalize("NFKC", text)
    return "" if (words := plain(text)) in _MISSING else words


def _numbers(cells: Cells, mark: str) -> np.ndarray:
    pattern, thousands = _NUMBERS[mark], "," if mark == "." else "."
    bare = map(_bare, cells.texts)
    values = [
        text.replace(thousands, "").replace(",", ".") if pattern.fullmatch(text) else "nan" for text in bare
    ]
    return np.array([*map(float, values), np.nan])[cells.codes]


def _bare(text: str) -> str:
    """What may be a number, without its unit and with a leading minus."""
    if len(text) > _LONGEST_VALUE:
        return ""
    return _BOOLEANS.get(text) or _BOOKKEEPERS_MINUS.sub(r"-\1\2", _UNITS.sub("", text).replace("−", "-"))


def _dates(cells: Cells, spelling: str) -> pd.Series:
    dates = pd.to_datetime(
        pd.Index([*cells.texts, None], dtype=object), format=spelling, errors="coerce", utc=True
    )
    return pd.Series(dates[cells.codes])


def _formats(cells: Cells) -> list[str]:
    """The spellings that fit most cells, if any does. The decimal point and the month lead, as in pandas."""
    needed = _MOSTLY * cells.filled.sum()
    n_read = {mark: np.count_nonzero(~np.isnan(_numbers(cells, mark))) for mark in _NUMBERS}
    if max(n_read.values()) < needed:
        short = [text for text in cells.texts[:_N_DATES] if len(text) <= _LONGEST_VALUE]
        guesses = [_date_format(text, day_first) for day_first in (False, True) for text in short]
        if any(guesses):
            guesses.append("ISO8601")  # whose cells may differ in their precision
        n_read |= {one: _dates(cells, one).notna().sum() for one in dict.fromkeys(filter(None, guesses))}
    return [one for one, count in n_read.items() if needed <= count == max(n_read.values())]


def _date_format(text: str, day_first: bool) -> str | None:
    """pandas guesses formats only from years of four digits and from mornings, so it is shown such a date."""
    longer, has_short_year = _SHORT_YEAR.subn(r"\g<1>20\2", re.sub(r"(?i)pm\b", "AM", text))
    with warnings.catch_warnings(action="ignore"):  # that the day came first after all
        guess = guess_datetime_format(longer, dayfirst=day_first)
    return guess.replace("%Y", "%y") if guess and has_short_year else guess
