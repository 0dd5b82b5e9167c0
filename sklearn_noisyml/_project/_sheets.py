"""CSV files that are safe to open in a spreadsheet program."""

import re
from typing import Any

import pandas as pd

from ..datasets.votes._request import NO_CHOICE

SEPARATOR = "|"  # of tags, unless the user names another
# A spreadsheet runs such a cell as a formula, unless it is a negative number. An apostrophe makes it text.
_FORMULA = re.compile(r"(?!-[\d.,]+([eE][+-]?\d+)?\Z)'*\s*[=+\-@]")
_LONGEST_CELL = 32_000  # Excel spills a longer one into the rows below


def to_csv(frame: pd.DataFrame) -> bytes:
    cells = {
        _escaped(str(name)): column if pd.api.types.is_numeric_dtype(column) else column.map(_escaped)
        for name, column in frame.items()
    }
    text = pd.DataFrame(cells).to_csv(index=False, float_format="%.6g", lineterminator="\n")
    return text.encode("ascii" if text.isascii() else "utf-8-sig")  # by the mark, Excel knows UTF-8


def _escaped(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    return ("'" + cell if _FORMULA.match(cell) else cell)[:_LONGEST_CELL]


def unescaped(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def spelled(labels: pd.Series, separator: str, no_tags: str = NO_CHOICE) -> pd.Series:
    """Classes as they are, and sets of tags as one text."""

    def spell(label: Any) -> Any:
        if isinstance(label, frozenset):
            return separator.join(map(str, sorted(label))) or no_tags
        return int(label) if isinstance(label, float) and label.is_integer() else label

    return pd.Series([spell(label) for label in labels.tolist()], index=labels.index, dtype=object)
