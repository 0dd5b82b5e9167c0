"""The form that every vote file is brought to: named columns of text."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from . import _limits

_INVISIBLE = str.maketrans("\xa0\u202f", "  ", "\u200b\u2060\ufeff")
_TYPOGRAPHY = str.maketrans("‘’“”–—−", "''\"\"---")
_FULL_STOP = re.compile(r"(?<=[^\W\d])\.$")


@dataclass(frozen=True)
class Cells:
    """A column as codes into its distinct texts, so that each text is looked at once. -1 is an empty cell."""

    codes: np.ndarray
    texts: list[str]

    @classmethod
    def from_texts(cls, texts: Sequence[str] | np.ndarray) -> Self:
        codes, distinct = pd.factorize(np.asarray(texts, dtype=object))
        return cls.from_codes(codes, distinct.tolist())

    @classmethod
    def from_codes(cls, codes: np.ndarray, texts: list[str]) -> Self:
        """Tidy the texts, and merge those that then are equal."""
        tidied = list(map(str.strip, texts)) if "".join(texts).isascii() else list(map(tidy, texts))
        column = cls(codes, texts)
        return column if tidied == texts and all(texts) else column.renamed(tidied)

    def renamed(self, texts: Sequence[str]) -> Self:
        """The column with a new text for each of its texts."""
        codes, distinct = pd.factorize(np.array([text or None for text in texts], dtype=object))
        return type(self)(np.append(codes, -1)[self.codes], distinct.tolist())

    def take(self, rows: np.ndarray) -> Self:
        """Some rows, with the texts that remain in the order in which they now appear."""
        codes, used = pd.factorize(self.codes[rows])
        remaining = [self.texts[code] for code in used.tolist() if code >= 0]
        renumbered = np.where(used < 0, -1, np.cumsum(used >= 0) - 1)
        return type(self)(renumbered[codes], remaining)

    def where(self, test: Callable[[str], object]) -> np.ndarray:
        """The mask of the filled cells whose text passes the test."""
        return np.array([*(bool(test(text)) for text in self.texts), False])[self.codes]

    def counts(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:]

    @property
    def filled(self) -> np.ndarray:
        return self.codes >= 0


@dataclass(frozen=True)
class Table:
    """A header, and a way to read just the columns that turn out to matter."""

    names: list[str]
    read: Callable[[list[int]], list[Cells]]
    place: Callable[[int], str]  # words that lead the user to a row, such as "row 7"
    questions: list[str] = field(default_factory=list)  # the columns that the format marks as answers


def tidy(text: str) -> str:
    """Without surrounding space and invisible characters, and with accents stored one way."""
    return unicodedata.normalize("NFC", text.translate(_INVISIBLE)).strip()


def plain(text: str) -> str:
    """What different typings of one word share: no letter case, typography, double spaces or full stop."""
    words = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY).casefold().split()
    return _FULL_STOP.sub("", " ".join(words))


def check_table_size(n_rows: int, n_columns: int) -> None:
    if n_columns > _limits.COLUMNS:
        raise ValueError(
            f"The table has more than {_limits.COLUMNS:,} columns, the limit of load_votes. Save it with "
            "one row a vote."
        )
    if n_rows * n_columns > _limits.TABLE_CELLS:
        raise ValueError(
            f"The table has more than {_limits.TABLE_CELLS:,} cells, the limit of load_votes. Save it with "
            "one row a vote and only the columns of item, annotator and label."
        )
