"""The target of numbers."""

from dataclasses import dataclass
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import column_or_1d

from ._base import Target
from ._gold import gold_entries

_LARGEST = 1e100  # squares of slips of such numbers must not overflow


@dataclass(frozen=True, kw_only=True)
class NumberTarget(Target):
    """One number for each item. `given` and `gold` are vectors that hold NaN where it is unknown."""

    gold: np.ndarray

    @property
    def is_checked(self) -> np.ndarray:
        return ~np.isnan(self.gold)

    def usable_weight(self) -> np.ndarray:
        if not self.weight.any():
            raise ValueError("sample_weight is zero for all items. At least one weight must be above zero.")
        weight = self.weight * (self.is_checked | ~np.isnan(self.given))
        if not weight.any():
            raise ValueError("y holds no number to learn from: all are missing (NaN), or have the weight 0.")
        return weight

    def given_rows(self) -> np.ndarray:
        return self.given

    def for_splitter(self) -> np.ndarray:
        return np.nan_to_num(self.given)


def given_numbers(y: Any) -> np.ndarray:
    if sparse.issparse(y):
        raise ValueError("y is a sparse matrix. Pass a dense vector with one number per item.")
    entries = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if entries.ndim == 0 or len(entries) == 0:
        raise ValueError(f"y must hold one number per item, but has shape {entries.shape}.")
    return read_floats(y if np.ma.isMaskedArray(y) else entries, len(entries), "y")


def checked_numbers(gold: Any, y: Any, given: np.ndarray) -> np.ndarray:
    """The gold, which is exactly the `given` number of y where it confirms that."""
    if gold is None:
        return np.full(len(given), np.nan)
    checked = read_floats(gold, len(given), "gold")
    refuse_minus_one_as_unchecked(checked, given)
    # A number that only passed through single precision or a spreadsheet's 15 digits is the same number.
    is_single = any(np.asarray(part).dtype == np.float32 for part in (y, gold))
    is_same = np.isclose(checked, given, rtol=2e-7 if is_single else 1e-14, atol=0)
    return np.where(is_same, given, checked)


def refuse_minus_one_as_unchecked(gold: np.ndarray, given: np.ndarray) -> None:
    """Among classes -1 marks an unchecked item, but here it would be taken for the true number."""
    if (gold == -1).any() and not np.isnan(gold).any() and not (given < 0).any():
        raise ValueError(
            "gold holds -1 and no NaN, though no given number is negative. Among numbers, -1 is a number "
            "like any other. Write NaN or None for the items that were not checked."
        )


def read_floats(values: Any, n_items: int, name: str) -> np.ndarray:
    """One float for each item, which is NaN where the entry is missing or blank."""
    entries, known = gold_entries(values, n_items)
    if entries.shape[1:] not in ((), (1,)):
        raise ValueError(
            f"{name} has shape {entries.shape}, but must hold one number per item. For several targets, fit "
            "one model for each, as sklearn.multioutput.MultiOutputRegressor does."
        )
    if entries.ndim == 2:
        column_or_1d(known, warn=name == "y")
    if getattr(getattr(values, "dtype", None), "kind", "") in ("m", "M"):
        raise ValueError(
            f"{name} holds dates or durations. Pass them as numbers, such as of seconds or days."
        )
    entries = entries.ravel()
    known = known.ravel()
    if entries.dtype == object:
        _refuse_other_than_numbers(entries, known, name)
    numbers = np.full(n_items, np.nan)
    numbers[known] = entries[known]
    is_huge = np.abs(numbers) > _LARGEST
    if is_huge.any():
        row = is_huge.argmax()
        what = "infinity" if np.isinf(numbers[row]) else f"a number beyond {_LARGEST}"
        raise ValueError(f"{name} holds {what} at row {row}. Correct it, or write NaN for a missing number.")
    return numbers


def _refuse_other_than_numbers(entries: np.ndarray, known: np.ndarray, name: str) -> None:
    is_real = [isinstance(entry, Number | np.bool_) and not isinstance(entry, complex) for entry in entries]
    is_other = known & ~np.array(is_real)
    if not is_other.any():
        return
    # Of numbers that are all written as text, the one that cannot be read is the cause.
    is_unreadable = is_other & pd.isna(pd.to_numeric(entries.astype(str), errors="coerce"))
    row = np.argmax(is_unreadable if is_unreadable.any() else is_other)
    kind = "the text " if isinstance(entries[row], str) else ""
    raise ValueError(
        f"{name} holds {kind}{entries[row]!r} at row {row}, but must hold real numbers, and NaN or None "
        f"where there is none. pandas.to_numeric({name}, errors='coerce') makes it so. For classes, use "
        "DenoisedClassifierCV."
    )
