"""One number per item, beside the gold and the ids."""

from dataclasses import dataclass
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import column_or_1d

from ..votes import Votes
from ._gold import gold_entries
from ._ids import item_ids

_LARGEST = 1e100  # squares of slips of such numbers must not overflow


@dataclass(frozen=True)
class Numbers:
    """The given numbers and the checked ones, each NaN where unknown."""

    given: np.ndarray
    gold: np.ndarray
    items: np.ndarray

    @property
    def is_checked(self) -> np.ndarray:
        return ~np.isnan(self.gold)

    def usable_weight(self, weight: np.ndarray) -> np.ndarray:
        """The weights, with 0 for the items that have no number."""
        if not weight.any():
            raise ValueError("sample_weight is zero for all items. At least one weight must be above zero.")
        weight = weight * (self.is_checked | ~np.isnan(self.given))
        if not weight.any():
            raise ValueError("y holds no number to learn from: all are missing (NaN), or have the weight 0.")
        return weight


def read_numbers(y: Any, gold: Any = None, table: Any = None) -> Numbers:
    """Check `y` and `gold`. The ids are y's, or else those of `table`."""
    if y is None:
        raise ValueError("A regressor requires y to be passed, but the target y is None.")
    if isinstance(y, Votes):
        raise ValueError("y holds votes. Pass one number per item, such as Consensus().fit(votes).labels_.")
    if sparse.issparse(y):
        raise ValueError("y is a sparse matrix. Pass a dense vector with one number per item.")
    entries = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if entries.ndim == 0 or len(entries) == 0:
        raise ValueError(f"y must hold one number per item, but has shape {entries.shape}.")
    given = _as_floats(y if np.ma.isMaskedArray(y) else entries, len(entries), "y")
    checked = np.full(len(given), np.nan) if gold is None else _as_floats(gold, len(given), "gold")
    # A number that only passed through single precision or a spreadsheet's 15 digits is the same number.
    is_single = any(np.asarray(part).dtype == np.float32 for part in (entries, gold))
    is_same = np.isclose(checked, given, rtol=2e-7 if is_single else 1e-14, atol=0)
    return Numbers(given, np.where(is_same, given, checked), item_ids(len(given), y, table))


def _as_floats(values: Any, n_items: int, name: str) -> np.ndarray:
    entries, known = gold_entries(values, n_items)
    if entries.shape[1:] not in ((), (1,)):
        raise ValueError(
            f"{name} has shape {entries.shape}, but must hold one number per item. For several targets, fit "
            "one model for each, as sklearn.multioutput.MultiOutputRegressor does."
        )
    if entries.ndim == 2:
        column_or_1d(known, warn=name == "y")
    entries, known = entries.ravel(), known.ravel()
    if getattr(getattr(values, "dtype", None), "kind", "") in ("m", "M"):
        raise ValueError(
            f"{name} holds dates or durations. Pass them as numbers, such as of seconds or days."
        )
    if entries.dtype == object:
        is_number = [isinstance(e, Number | np.bool_) and not isinstance(e, complex) for e in entries]
        if (is_other := known & ~np.array(is_number)).any():
            # Of numbers that are all written as text, the one that cannot be read is the cause.
            is_unreadable = is_other & pd.isna(pd.to_numeric(entries.astype(str), errors="coerce"))
            row = np.argmax(is_unreadable if is_unreadable.any() else is_other)
            kind = "the text " if isinstance(entries[row], str) else ""
            raise ValueError(
                f"{name} holds {kind}{entries[row]!r} at row {row}, but must hold real numbers, and NaN or "
                f"None where there is none. pandas.to_numeric({name}, errors='coerce') makes it so. For "
                "classes, use DenoisedClassifierCV."
            )
    numbers = np.full(n_items, np.nan)
    numbers[known] = entries[known]
    if (is_huge := np.abs(numbers) > _LARGEST).any():
        row = is_huge.argmax()
        what = "infinity" if np.isinf(numbers[row]) else f"a number beyond {_LARGEST}"
        raise ValueError(f"{name} holds {what} at row {row}. Correct it, or write NaN for a missing number.")
    return numbers
