"""Hashes of cells that are the same whether a table comes as a file or as a frame, in every release."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd

from .._files import file_digest
from ..columns._formats import vector_in
from ..input import as_text
from ..input._table import holds_arrays

# What pandas reads from a file as a missing value or a boolean, and so does not hand over as it was written.
_READ_AS = dict.fromkeys(["na", "n/a", "#n/a", "<na>", "nan", "null", "none"], "")
_READ_AS |= {"true": "True", "false": "False"}
_DATE_AND_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:")
_N_DOUBTFUL_BITS = 20  # at the end of a fraction's 52. Parsers disagree on the very last ones.


def cell_hashes(column: pd.Series) -> np.ndarray:
    """Numbers are hashed by their value, so that the text 1.50 equals the float 1.5."""
    if column.dtype == np.float64 or column.dtype == np.int64:
        numbers = column.to_numpy(float)
        return np.where(np.isnan(numbers), text_hashes([""]), _number_hashes(numbers))
    if holds_arrays(column):
        return _digests(map(_vector_bytes, column))
    if pd.api.types.infer_dtype(column, skipna=False) != "string" or column.dtype != object:
        column = as_text(column.to_frame()).iloc[:, 0]
    codes, texts = pd.factorize(column.to_numpy(object))
    numbers = np.asarray(pd.to_numeric(texts, errors="coerce"), dtype=float)
    hashes = _number_hashes(numbers)
    is_text = np.isnan(numbers)
    hashes[is_text] = _digests(map(_content, texts[is_text]))
    return hashes[codes]


def _content(text: str) -> bytes:
    """What is left of a cell without the ways in which files and frames differ."""
    vector = _vector_bytes(text) if text.startswith("[") else b""
    if vector:
        return vector
    return one_spelling_of_date(_READ_AS.get(text[:6].lower(), text)).encode(errors="backslashreplace")


def one_spelling_of_date(text: str) -> str:
    """Programs differ in the T before a time, its trailing zeros, and whether they write out midnight."""
    if _DATE_AND_TIME.match(text):
        with suppress(ValueError):
            return datetime.fromisoformat(text).isoformat(" ").removesuffix(" 00:00:00")
    return text


def _vector_bytes(cell: object) -> bytes:
    """The same for an array, a list and a list that is written out. Other cells give none."""
    with np.errstate(over="ignore"):
        return vector_in(cell).astype("<f4").tobytes()


def picture_hashes(files: Sequence[str | None]) -> np.ndarray:
    """A picture is known by its content, wherever it lies."""
    return text_hashes(file_digest(Path(file)) if file else "" for file in files)


def text_hashes(texts: Iterable[str]) -> np.ndarray:
    return _digests(text.encode(errors="backslashreplace") for text in texts)


def row_hashes(cells: pd.DataFrame, *more: np.ndarray) -> np.ndarray:
    """One hash for each row of hashes."""
    rows = np.column_stack([cells.to_numpy(np.uint64), *more]).astype("<u8")
    return _digests(row.tobytes() for row in rows)


def _number_hashes(numbers: np.ndarray) -> np.ndarray:
    bits = (numbers + 0.0).view(np.uint64)  # adding zero turns -0 into 0
    step = np.uint64(2**_N_DOUBTFUL_BITS)
    rounded = (bits + step // np.uint64(2)) // step * step
    return np.where(numbers == np.round(numbers), bits, rounded)


def _digests(contents: Iterable[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(hashlib.sha256(content).digest()[:8] for content in contents), "<u8")
