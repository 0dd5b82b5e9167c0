"""Hashes of cells that are the same whether a table comes as a file or as a frame, in every release."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from .._files import file_digest
from ..input import as_text

# What pandas reads from a file as a missing value or a boolean, and so does not hand over as it was written.
_READ_AS = dict.fromkeys(["na", "n/a", "#n/a", "<na>", "nan", "null", "none"], "")
_READ_AS |= {"true": "True", "false": "False"}
_N_DOUBTFUL_BITS = 20  # at the end of a fraction's 52. Parsers disagree on the very last ones.


def cell_hashes(column: pd.Series) -> np.ndarray:
    """Numbers are hashed by their value, so that the text 1.50 equals the float 1.5."""
    if column.dtype == np.float64 or column.dtype == np.int64:
        numbers = column.to_numpy(float)
        return np.where(np.isnan(numbers), text_hashes([""]), _number_hashes(numbers))
    if any(isinstance(cell, np.ndarray) and cell.dtype.kind == "f" for cell in column.dropna().iloc[:1]):
        vectors = (np.asarray(cell if np.ndim(cell) else [], "<f4") for cell in column)
        return _digests(vector.tobytes() for vector in vectors)
    if pd.api.types.infer_dtype(column, skipna=False) != "string" or column.dtype != object:
        column = as_text(column.to_frame()).iloc[:, 0]
    codes, texts = pd.factorize(column.to_numpy(object))
    numbers = np.asarray(pd.to_numeric(texts, errors="coerce"), dtype=float)
    hashes = _number_hashes(numbers)
    is_text = np.isnan(numbers)
    hashes[is_text] = text_hashes(_READ_AS.get(text[:6].lower(), text) for text in texts[is_text])
    return hashes[codes]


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
