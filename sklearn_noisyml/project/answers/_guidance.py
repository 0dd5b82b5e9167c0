"""guidance.csv: the owner's line on what each class means. It may be edited by hand."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from ..._messages import InputError, about
from ...datasets._tables import read_table
from .._files import file_stamp, write_whole
from .._spreadsheets import to_csv, unescaped

_COLUMNS = ["class", "guidance"]


class Guidance:
    """The lines by the names of their classes."""

    def __init__(self, folder: Path | None) -> None:
        self._path = None if folder is None else folder / "guidance.csv"
        self._table = pd.DataFrame(columns=_COLUMNS, dtype=object)
        self._stamp = file_stamp(None)

    def read(self) -> dict[str, str]:
        try:
            self._refresh()
        except ValueError:
            return {}  # The file is the user's own, and merely has this name.
        return {name: line for name, line in self._table[_COLUMNS].itertuples(index=False) if line}

    def update(self, lines: Mapping[str, str]) -> None:
        """Change these lines, and keep all else that the file holds. Call it under the folder's lock."""
        try:
            self._refresh()
        except ValueError as error:
            raise InputError(f"{error} If it is a file of your own, move it away.") from error
        table = self._table.copy()
        for name, line in lines.items():
            if not (table["class"] == name).any():
                table.loc[len(table), "class"] = name
            table.loc[table["class"] == name, "guidance"] = " ".join(line.split())
        self._table = table.fillna("")
        if self._path is not None:
            write_whole({self._path: to_csv(self._table)})
            self._stamp = file_stamp(self._path)

    def _refresh(self) -> None:
        stamp = file_stamp(self._path)
        if self._path is None or stamp == self._stamp:
            return
        self._table = pd.DataFrame(columns=_COLUMNS, dtype=object)
        if stamp:
            with about(self._path):
                table = read_table(self._path, required=_COLUMNS)
            self._table = table.map(unescaped).astype(object).reset_index(drop=True)
        self._stamp = stamp
