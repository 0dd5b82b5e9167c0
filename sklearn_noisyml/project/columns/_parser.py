"""The first step of model.joblib: from the cells of a raw table to columns of numbers, dates and text."""

import os
import warnings
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ..._stored import stored_under
from ...datasets._tables import find_column, listed, name_key
from ...datasets._tables._parquet import as_pandas
from ..input._pictures import PictureFinder
from ._formats import (
    Format,
    filled_cells,
    find_formats,
    kind_of,
    read_dates,
    read_numbers,
    read_texts,
    read_vectors,
)


@stored_under("sklearn_noisyml.cli")  # as every release has stored it
class TableParser(TransformerMixin, BaseEstimator):
    """Pick a table's columns by name, and give each the type that it had in training.

    This is the first step of a project's model, and so of ``model.joblib``. It makes no difference to it
    whether :func:`pandas.read_csv` took a column for text, numbers or booleans. Other columns are ignored.

    Attributes
    ----------
    formats_ : dict
        For each column: its decimal mark; ``"#.###"`` for whole numbers with points between the thousands;
        ``"date"`` or ``"date, day first"``; the length of its vectors; or None for text, which is put in
        lower case. A project sets ``"prose"`` for text that is kept as it is written, and ``"path"`` for the
        names of pictures.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn_noisyml.cli import TableParser
    >>> parser = TableParser().fit(pd.DataFrame({"price": ["1,50 €", "n/a", "1.200,00 €"]}))
    >>> parser.transform(pd.DataFrame({"id": [7, 8], "Price": ["2,25", "3"]}))["price"].tolist()
    [2.25, 3.0]
    """

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        """Find the columns of numbers, dates and vectors.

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
        self.formats_ = find_formats(X)
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        """Read the columns.

        Parameters
        ----------
        X : DataFrame or list
            A pandas or polars table with the columns seen in :meth:`fit`, in any order. If there was only
            one, a list of its cells will do. Pictures are looked for from the current folder.

        Returns
        -------
        DataFrame
            Floats, dates in UTC and strings. A vector gives one column for each of its numbers.
        """
        check_is_fitted(self)
        X = self._as_table(X)
        # pandas and our readers each have their own name for a column without one.
        names = [
            f"column {j + 1}" if name == f"Unnamed: {j}" and name not in self.formats_ else str(name)
            for j, name in enumerate(X.columns)
        ]
        positions = {name: position for position, name in enumerate(names)}
        parsed: dict[str, Any] = {}
        for name, spelling in self.formats_.items():
            position = positions[name] if name in positions else _respelled(names, name)
            parsed |= _read(X.iloc[:, position], name, spelling)
        return pd.DataFrame(parsed, index=pd.RangeIndex(len(X)))

    def _as_table(self, X: Any) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame):
            levels = [name for name in X.index.names if name in self.formats_ and name not in X]
            return X.reset_index(levels) if levels else X
        if hasattr(X, "columns") and hasattr(X, "to_arrow"):
            return as_pandas(X.to_arrow())
        if len(self.formats_) == 1 and (isinstance(X, list | tuple) or hasattr(X, "shape")):
            ((name, spelling),) = self.formats_.items()
            if kind_of(spelling) == "vector" or not any(map(pd.api.types.is_list_like, X)):
                return pd.DataFrame({name: pd.Series(list(X))})
        or_list = "a list, or " if len(self.formats_) == 1 else ""
        raise ValueError(
            f"X must be {or_list}a DataFrame, as pandas.read_csv gives it, with the columns "
            f"{listed(self.formats_)}. It is a {type(X).__name__}."
        )


def vector_columns(name: str, length: int) -> list[str]:
    return [f"{name}[{position}]" for position in range(length)]


def _respelled(names: list[str], name: str) -> int:
    if name_key(str(name)) not in map(name_key, names):
        raise ValueError(f"The model needs the column {name!r}, but X has only {listed(names)}.")
    return find_column(names, str(name), "feature")


def _read(column: pd.Series, name: str, spelling: Format) -> dict[str, Any]:
    """The parsed columns that this one gives."""
    if isinstance(spelling, int):
        vectors = read_vectors(column, spelling)
        _warn_if_unread(column, np.isnan(vectors).all(axis=1))
        return dict(zip(vector_columns(name, spelling), vectors.T, strict=True))
    kind = kind_of(spelling)
    if spelling is None or kind == "text":
        return {name: read_texts(column, spelling)}
    if kind == "picture":
        return {name: _files(column)}
    values = read_numbers(column, spelling) if kind == "number" else read_dates(column, spelling)
    _warn_if_unread(column, np.asarray(pd.isna(values)))
    return {name: values}


def _files(column: pd.Series) -> pd.Series:
    for cell in column.dropna().tolist():
        if not isinstance(cell, str | int | os.PathLike):
            raise ValueError(
                f"The column {column.name!r} must hold the paths of pictures, not a {type(cell).__name__}."
            )
    cells = ["" if pd.isna(cell) else str(cell).strip() for cell in column.tolist()]
    files = PictureFinder().files(cells)
    if any(files) and not any(os.path.isfile(file) for file in files if file):
        raise ValueError(
            f"No picture in the column {column.name!r} is there, such as {next(filter(None, cells))!r}. "
            "Paths "
            f"start from the current folder, {Path.cwd()}. Put the pictures' folder in front of them."
        )
    return pd.Series(files, dtype=object)


def _warn_if_unread(column: pd.Series, is_missing: np.ndarray) -> None:
    if is_missing.sum() <= len(column) / 2:
        return
    lost = filled_cells(column[is_missing])
    if lost.filled.sum() > (~is_missing).sum():
        warnings.warn(
            f"Most cells of the column {column.name!r}, such as {lost.texts[0][:40]!r}, count as missing. "
            "Write its numbers or dates as they were written in training.",
            stacklevel=5,
        )
