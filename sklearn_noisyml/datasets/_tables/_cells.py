"""The text of cells."""

import json
import unicodedata
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

_INVISIBLE = str.maketrans("\xa0\u202f", "  ", "\u200b\u2060\ufeff")
_JSON_TYPES = (type(None), int, float, list, tuple, dict)


@dataclass(frozen=True)
class Cells:
    """A column as codes into its distinct texts, so that each text is looked at once. -1 is an empty cell."""

    codes: np.ndarray
    texts: list[str]

    @classmethod
    def of(cls, column: pd.Series) -> Self:
        """A column's tidied texts, in the order in which they first appear."""
        if column.dtype == object and pd.api.types.infer_dtype(column) in ("string", "empty"):
            codes, distinct = pd.factorize(column.to_numpy())
            texts = distinct.tolist()
        elif _may_be_nested(column):
            return cls.of(pd.Series([spelled(cell) for cell in column.tolist()], dtype=object))
        else:
            codes, distinct = pd.factorize(column)
            texts = [spelled(cell) for cell in _values(distinct)]
        tidied = list(map(str.strip if "".join(texts).isascii() else tidy, texts))
        return cls(codes, texts) if tidied == texts and all(texts) else cls(codes, texts).renamed(tidied)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The columns, one below the other."""
        if len(parts) == 1:
            return parts[0]
        starts = np.cumsum([0, *(len(part.texts) for part in parts)])
        codes = [
            np.where(part.filled, part.codes + start, -1) for part, start in zip(parts, starts, strict=False)
        ]
        texts = [text for part in parts for text in part.texts]
        return cls(np.concatenate(codes), texts).renamed(texts)

    def renamed(self, texts: Sequence[str]) -> Self:
        """The column with a new text for each of its texts."""
        codes, distinct = pd.factorize(np.array([text or None for text in texts], dtype=object))
        return type(self)(np.append(codes, -1)[self.codes], distinct.tolist())

    def take(self, rows: np.ndarray | slice) -> Self:
        """Some rows, with the texts that remain in the order in which they now appear."""
        codes, used = pd.factorize(self.codes[rows])
        texts = [self.texts[code] if code >= 0 else "" for code in used.tolist()]
        return type(self)(codes, []).renamed(texts)

    def replaced(self, rows: np.ndarray, text: str) -> Self:
        """The column with `text` in the rows of a mask."""
        return type(self)(np.where(rows, len(self.texts), self.codes), [*self.texts, text]).take(slice(None))

    def where(self, test: Callable[[str], object]) -> np.ndarray:
        """The mask of the filled cells whose text passes the test."""
        return np.array([*(bool(test(text)) for text in self.texts), False])[self.codes]

    def counts(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:]

    def to_numpy(self) -> np.ndarray:
        return np.array([*self.texts, ""], dtype=object)[self.codes]

    @property
    def filled(self) -> np.ndarray:
        return self.codes >= 0


def tidy(text: str) -> str:
    """Without surrounding space and invisible characters, and with accents stored one way."""
    return unicodedata.normalize("NFC", text.translate(_INVISIBLE)).strip()


def _may_be_nested(column: pd.Series) -> bool:
    """Whether cells may be lists or mappings, which pandas cannot compare."""
    return column.dtype == object or column.dtype.type in (list, dict)


def is_float32(dtype: object) -> bool:
    """Of numpy, pandas or pyarrow."""
    return getattr(dtype, "numpy_dtype", dtype) == np.float32


def as_doubles(numbers: pd.Series | pd.Index) -> np.ndarray:
    """With the digits that they show. A plain cast would make 0.10000000149011612 of a float32's 0.1."""
    if is_float32(numbers.dtype):
        return numbers.to_numpy(dtype=np.float32, na_value=np.nan).astype(str).astype(float)
    return numbers.to_numpy(dtype=float, na_value=np.nan)


def _values(distinct: pd.Index) -> list[object]:
    return as_doubles(distinct).tolist() if is_float32(distinct.dtype) else distinct.tolist()


def spelled(value: object, verbatim: bool = False) -> str:
    """A value from JSON, Parquet or a frame, as a CSV export spells it."""
    if isinstance(value, str):
        return value
    if isinstance(value, np.generic) or not isinstance(value, _JSON_TYPES):
        return spelled(_simplified(value), verbatim)
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer() and not verbatim:
        return str(int(value))
    return json.dumps(value, ensure_ascii=False, default=_simplified)


def _simplified(value: object) -> object:
    """The nearest thing that JSON has."""
    if value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if isinstance(value, bytes):
        return f"<{len(value)} bytes, CRC {zlib.crc32(value):08x}>"
    return str(value)
