"""The ids of items and annotators: checks for damage, and the match with a feature table's index."""

import re
from decimal import Decimal
from numbers import Real

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ._table import Cells, plain, tidy

_ROUNDED_BY_EXCEL = re.compile(r"\d([.,]\d+)?E\+(1[1-9]|[2-9]\d)")
_FEW_IDS = 10_000  # more than this were not typed in, so only their letter case is compared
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
    if twins := _twins(ids, joined):
        notes.append(
            f"The {role}s {twins[0]!r} and {twins[1]!r} differ only in letter case or spelling, and are "
            "kept apart. If they are the same, spell them alike."
        )


def _twins(ids: list[str], joined: str) -> tuple[str, str] | None:
    if joined.encode(errors="replace").isdigit():
        return None
    if len(ids) <= _FEW_IDS:
        keys = [plain(text).removesuffix(".0") for text in ids]
    elif joined not in (joined.lower(), joined.upper()):
        keys = list(map(str.lower, ids))
    else:
        return None
    if len(set(keys)) == len(keys):
        return None
    second = int(pd.Index(keys, dtype=object).duplicated().argmax())
    return ids[keys.index(keys[second])], ids[second]


def checked_index(items: ArrayLike) -> pd.Index:
    if isinstance(items, set | frozenset | str) or getattr(items, "ndim", 1) != 1:
        raise ValueError("items must list one id for each row of X, in order, such as features.index.")
    values = pd.Index(items).to_numpy()  # plain values, also from categories and Arrow strings
    index = pd.Index(values, dtype=values.dtype, copy=False)
    if index.hasnans:
        raise ValueError("items has missing ids. Give each row of X an id, or drop the rows that have none.")
    if not index.is_unique:
        raise ValueError(f"items repeats {index[index.duplicated()][:5].tolist()}. List each id once.")
    return index


def rows_in(index: pd.Index, ids: Cells, is_vote: np.ndarray, column: str) -> np.ndarray:
    """The position in `index` of each cell's item; -1 only where the row is no vote."""
    positions = _match_quickly(index, ids.texts)
    if positions is None:
        positions = _match_spellings(index, ids.texts)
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


def _match_quickly(index: pd.Index, ids: list[str]) -> np.ndarray | None:
    """The positions if the ids are plain integers or equal texts, and all of them are found."""
    if index.inferred_type == "string":
        positions = index.get_indexer(pd.Index(ids, dtype=object))
        return positions if (positions >= 0).all() else None
    if index.dtype.kind not in "iu":
        return None
    joined = "\0".join(ids).encode()
    if not joined.replace(b"\0", b"").isdigit():
        return None
    numbers = np.fromstring(joined.replace(b"\0", b" "), dtype=np.int64, sep=" ")
    positions = index.get_indexer(numbers)
    is_exact = len(numbers) == len(ids) and numbers.max() < 10**18  # a number that overflows is clipped
    return positions if is_exact and (positions >= 0).all() and np.bincount(positions).max() == 1 else None


def _match_spellings(index: pd.Index, ids: list[str]) -> np.ndarray:
    texts = [
        str(int(one)) if isinstance(one, float) and one.is_integer() else tidy(str(one))
        for one in index.tolist()
    ]
    spelled = pd.Index(texts, dtype=object)
    if not spelled.is_unique:
        raise ValueError(
            f"Several of items are written {spelled[spelled.duplicated()][0]!r}. List each id once."
        )
    positions = spelled.get_indexer(pd.Index(ids, dtype=object))

    # Where items holds numbers, 7.0 and 007 are 7 too.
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
    return positions


def _padding(number: str) -> int:
    return len(number.partition(".")[0]) - len(number.partition(".")[0].lstrip("0"))
