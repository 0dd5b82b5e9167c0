"""The ids of items and annotators: checks for damage, and the match with a feature table's index."""

import re
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from numbers import Real

import numpy as np
import pandas as pd

from .._tables import Cells, plain, tidy

_ROUNDED_BY_EXCEL = re.compile(r"\d([.,]\d+)?E\+(1[1-9]|[2-9]\d)")
_CUT_BY_EXCEL = re.compile(r"\d{15}0+")
_POINT_ZERO = re.compile(r"\.0(?=\||$)")
_TOTAL = re.compile(r"(grand )?(totals?|sum|count|average|mean):?", re.IGNORECASE)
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
    long = [text for text in ids if len(text) > 15]
    if long and all(_CUT_BY_EXCEL.fullmatch(text) for text in long):
        notes.append(
            f"The {role}s' ids, such as {long[0]}, have only zeros after their 15th digit, as if a "
            "spreadsheet had rounded them. If so, export the file again with that column as text."
        )
    if not joined.encode().isdigit() and (twins := _twins(ids)):
        notes.append(
            f"The {role}s {twins[0]!r} and {twins[1]!r} differ only in letter case or spelling, and are "
            "kept apart. If they are the same, spell them alike."
        )


def check_no_summary(ids: list[str]) -> None:
    """Refuse a last row such as a spreadsheet's Total, which would pass for an item."""
    if [bool(_TOTAL.fullmatch(text)) for text in ids[-2:]] in ([True], [False, True]):
        raise ValueError(f"The last row, {ids[-1]!r}, looks like a summary. Remove or rename it.")


def _twins(ids: list[str]) -> tuple[str, str] | None:
    is_typed = len(ids) <= _FEW_IDS
    keys = [_POINT_ZERO.sub("", plain(text)) for text in ids] if is_typed else list(map(str.lower, ids))
    if keys == ids or len(set(keys)) == len(keys):
        return None
    second = int(pd.Index(keys, dtype=object).duplicated().argmax())
    return ids[keys.index(keys[second])], ids[second]


def rows_in(index: pd.Index, ids: Cells, is_vote: np.ndarray, source: str | None) -> np.ndarray:
    """The position in `index` of each cell's item; -1 only where the row is no vote."""
    rows = np.append(match_ids(index, ids.texts), -1)[ids.codes]
    if len(absent := pd.unique(ids.codes[is_vote & (rows < 0)])):
        raise ValueError(
            f"{source or 'The file, whose items are numbered from 0,'} has votes for {len(absent):,} ids "
            f"that items= lacks, such as {[ids.texts[code][:60] for code in absent[:5]]}. The feature "
            f"table's ids begin with {index[:3].tolist()}. If another column of the file holds those ids, "
            "name it with item=. If not, add the missing items to the feature table, or remove their votes."
        )
    return rows


def match_ids(index: pd.Index, ids: list[str]) -> np.ndarray:
    """The position in `index` of each id as a file spells it, or -1."""
    if index.dtype == np.int64 and "".join(ids).encode().isdigit():  # the usual case, in a third of the time
        with suppress(ValueError, OverflowError):
            numbers = pd.Index(np.array(ids, dtype=object).astype(np.int64))
            if numbers.is_unique:
                return index.get_indexer(numbers)
    texts = list(map(id_as_text, index.tolist()))
    spelled = pd.Index(texts, dtype=object)
    if not spelled.is_unique:
        raise ValueError(
            f"Several ids in items= are written {spelled[spelled.duplicated()][0]!r}. List each id once."
        )
    positions = spelled.get_indexer(pd.Index(ids, dtype=object))
    if (positions >= 0).all():
        return positions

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
                    f"{index[position]} in items=. Spell them alike, or read the feature table's ids as text."
                )
            positions[code] = position
    return positions


def joined_id(parts: Iterable[str]) -> str:
    return "|".join(part.replace("|", r"\|") for part in parts)


def id_as_text(one: object) -> str:
    if isinstance(one, tuple):
        return joined_id(map(id_as_text, one))
    text = str(int(one)) if isinstance(one, float) and one.is_integer() else str(one)
    return text.strip() if text.isascii() else tidy(text)


def _padding(number: str) -> int:
    return len(number.partition(".")[0]) - len(number.partition(".")[0].lstrip("0"))
