"""Which of the columns of strings are text, and which are categories or codes."""

import re

import pandas as pd

_N_CATEGORIES = 40  # from which skrub no longer takes a column's values for categories
_FEWEST_TEXTS = 10
_SHORT = 15  # characters, up to which a cell may well be a code
_N_CELLS = 500  # by which a column is judged
_N_CHARACTERS = 300  # of each of them
_WORD = re.compile(r"\W*[A-Za-z][A-Za-z'-]{0,24}\W*")  # unlike a code, an address or a strand of DNA


def is_text(column: pd.Series) -> bool:
    return _is_long(column) or is_prose(column)


def _is_long(column: pd.Series) -> bool:
    """Whether the cells are many different long strings, unlike categories and short codes."""
    return column.nunique() >= _N_CATEGORIES and column.str.len().mean() > _SHORT


def is_prose(column: pd.Series) -> bool:
    """Whether the cells are words in some language, and too varied to be categories. They may be short."""
    cells = column.dropna().unique()
    n_filled = column.count()
    is_varied = len(cells) >= max(_FEWEST_TEXTS, min(_N_CATEGORIES, n_filled / 2), n_filled / 10)
    if not (is_varied or _is_long(column)):
        return False
    sample = cells[:: len(cells) // _N_CELLS + 1]
    pieces = [piece for cell in sample for piece in cell[:_N_CHARACTERS].split()]
    return sum(not piece.isascii() or bool(_WORD.fullmatch(piece)) for piece in pieces) >= len(pieces) / 3
