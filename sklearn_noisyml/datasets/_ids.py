"""The ids of items and annotators: checks for damage, and the match with a feature table's index."""

import re
from decimal import Decimal
from numbers import Real

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ._table import Cells, tidy

_ROUNDED_BY_EXCEL = re.compile(r"\d([.,]\d+)?E\+(1[1-9]|[2-9]\d)")
_NUMBER = re.compile(r"[+-]?\d{1,30}(\.\d{0,30})?([eE][+-]?\d{1,2})?", re.ASCII)


def check_ids(ids: list[str], role: str, notes: list[str]) -> None:
    joined = "".join(ids)  # one scan spares most files a loop over their ids
    if role == "annotator" and "\n" in joined:  # an item may be a whole text
        broken = next(text for text in ids if "\n" in text)
        raise ValueError(f"The {role} {broken[:60]!r} runs over several lines. A quote may not be closed.")
    if "E+" in joined and (rounded := next(filter(_ROUNDED_BY_EXCEL.fullmatch, ids), None)):
        raise ValueError(
            f"The {role} {rounded} is a long number that a spreadsheet has rounded, so different ids may "
            "have become one. Export the file again with that column formatted as text."
        )
    if joined not in (joined.lower(), joined.upper()) and len(set(map(str.lower, ids))) < len(ids):
        first: dict[str, str] = {}
        twin = next(text for text in ids if first.setdefault(text.lower(), text) != text)
        notes.append(
            f"The {role}s {first[twin.lower()]!r} and {twin!r} differ only in letter case, and are kept "
            "apart. If they are the same, spell them alike."
        )


def checked_index(items: ArrayLike) -> pd.Index:
    if isinstance(items, set | frozenset | str) or getattr(items, "ndim", 1) != 1:
        raise ValueError("items must list one id for each row of X, in order, such as features.index.")
    index = pd.Index(items)
    if isinstance(index, pd.CategoricalIndex):
        index = pd.Index(index.to_numpy())
    if isinstance(index, pd.MultiIndex) or index.hasnans:
        raise ValueError("items must hold one id for each row of X, but has missing ids or several levels.")
    if not index.is_unique:
        raise ValueError(f"items repeats {index[index.duplicated()][:5].tolist()}. List each id once.")
    return index


def rows_in(index: pd.Index, ids: Cells, is_vote: np.ndarray, column: str) -> np.ndarray:
    """The position in `index` of each cell's item; -1 only where the row is no vote."""
    spelled = pd.Index(_as_texts(index), dtype=object)
    if not spelled.is_unique:
        raise ValueError(
            f"Several of items are written {spelled[spelled.duplicated()][0]!r}. List each id once."
        )
    positions = spelled.get_indexer(pd.Index(ids.texts, dtype=object))
    if (positions < 0).any():
        _match_numbers(index, ids.texts, positions)
    rows = np.append(positions, -1)[ids.codes]
    absent = pd.unique(ids.codes[is_vote & (rows < 0)])
    if len(absent):
        raise ValueError(
            f"Column {column!r} has votes for {len(absent):,} ids that items lacks, such as "
            f"{[ids.texts[code][:60] for code in absent[:5]]}; items begins {index[:3].tolist()}. If "
            "another column holds the ids of the feature table, name it with item. If not, add these ids "
            "to items or remove their votes."
        )
    return rows


def _as_texts(index: pd.Index) -> list[str]:
    if index.dtype.kind in "iu":
        return list(map(str, index.tolist()))
    return [
        str(int(one)) if isinstance(one, float) and one.is_integer() else tidy(str(one))
        for one in index.tolist()
    ]


def _match_numbers(index: pd.Index, ids: list[str], positions: np.ndarray) -> None:
    """Where items holds numbers, fill in the positions of ids such as 7.0 and 007."""
    known = {one: position for position, one in enumerate(index.tolist()) if isinstance(one, Real)}
    spelling = {position: _padding(text) for text, position in zip(ids, positions.tolist(), strict=True)}
    for code in np.flatnonzero(positions < 0).tolist():
        text = ids[code]
        if _NUMBER.fullmatch(text) and (position := known.get(Decimal(text), -1)) >= 0:  # type: ignore[call-overload]
            if spelling.setdefault(position, _padding(text)) != _padding(text):
                other = ids[np.flatnonzero(positions == position)[0]]
                raise ValueError(
                    f"The ids {other!r} and {text!r} are different in the file, but both match "
                    f"{index[position]} in items. Spell them alike, or read the feature table's ids as text."
                )
            positions[code] = position


def _padding(number: str) -> int:
    return len(number.partition(".")[0]) - len(number.partition(".")[0].lstrip("0"))
