"""Which item an answer is about, even after the input has been sorted, extended or edited.

An answer's key is made from its item's id and cells. If no item has that key any more, the hashes that were
kept of that earlier input tell whether only other columns were added or removed. An item with an edited cell
is another item, since its id may have been given to something else.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ._folder import OWN_FOLDER, write_whole
from ._items import Items
from ._pictures import picture_path
from ._store import Stored, to_bytes


@dataclass(frozen=True)
class Identity:
    """The keys of one input's items, and hashes that reveal nothing of their cells."""

    question: str  # the names of the label columns, or "" where they are not known
    keys: np.ndarray  # (n_items,)
    ids: np.ndarray | None  # (n_items,), unless the items are only numbered
    cells: pd.DataFrame  # (n_items, n_columns). A picture's hash is that of its file.
    labels: np.ndarray | None = None  # (n_items,), if the items are only numbered

    @cached_property
    def rows(self) -> dict[str, int]:
        return {key: row for row, key in enumerate(self.keys.tolist())}

    def keep_in(self, folder: Path) -> None:
        name = hashlib.sha256("".join(sorted(self.keys)).encode()).hexdigest()[:16]
        if not (path := folder / OWN_FOLDER / f"items-{name}.npz").exists():
            write_whole({path: to_bytes(self)})

    def find(self, keys: Iterable[str], folder: Path, ignored: Collection[str]) -> dict[str, int]:
        """The row of each key that still has one, be it of this input or of an earlier one in the folder."""
        wanted = set(keys)
        found = {key: self.rows[key] for key in wanted & self.rows.keys()}
        for earlier in _kept_in(folder) if len(found) < len(wanted) else ():
            if missing := (wanted - found.keys()) & earlier.rows.keys():
                rows = self._rows_of(earlier, ignored)
                found |= {key: row for key in missing if (row := int(rows[earlier.rows[key]])) >= 0}
        return found

    def _rows_of(self, earlier: "Identity", ignored: Collection[str]) -> np.ndarray:
        shared = [name for name in self.cells if name in earlier.cells and name not in ignored]
        by_id = self.ids is not None and earlier.ids is not None
        is_same_question = self.question == earlier.question or not (self.question and earlier.question)
        if not is_same_question or not (shared or by_id):
            return np.full(len(earlier.keys), -1)
        rows = _matches(*(_joined(one.cells[shared], one.ids if by_id else None) for one in (self, earlier)))
        if self.labels is None or earlier.labels is None:
            return rows
        by_label = _matches(*(_joined(one.cells[shared], one.labels) for one in (self, earlier)))
        return np.where(rows < 0, by_label, rows)


def _matches(now: np.ndarray, then: np.ndarray) -> np.ndarray:
    """Where each earlier hash stands now; -1 also where equal ones cannot be told apart."""
    return np.where(pd.Index(then).duplicated(keep=False), -1, _positions(pd.Index(now), then))


def _positions(known: pd.Index, wanted: Any) -> np.ndarray:
    """Where each wanted value stands; -1 unless it stands there exactly once."""
    rows = np.flatnonzero(~known.duplicated(keep=False))
    return np.append(rows, -1)[known[rows].get_indexer(wanted)]


def identity_of(items: Items, question: Sequence[str]) -> Identity:
    hashes = {}
    for name, column in items.columns.items():
        if name in items.pictures:
            column = column.map(lambda cell: file_digest(picture_path(cell, items.base)) if cell else "")
        hashes[name] = _hashed(column)
    cells, asked = pd.DataFrame(hashes, index=range(len(items.ids))), "|".join(question).casefold()
    content = _joined(cells[sorted(cells)], _hashed([asked]).repeat(len(cells)))
    keys = [f"{key}-{one:016x}" for key, one in zip(sheet_keys(items), content.tolist(), strict=True)]
    ids = None if items.is_numbered else _hashed(items.ids)
    labels = None if items.labels is None else _hashed(items.labels)
    return Identity(asked, np.array(keys, dtype=object), ids, cells, labels)


def sheet_keys(items: Items) -> pd.Index:
    """Names that no spreadsheet rewrites. Without ids they rest on the cells, so the table may be sorted.

    Rows with equal cells are told apart by their labels, and if those are equal too, by their order.
    """
    if not items.is_numbered:
        return _as_keys(items.ids.astype(str))
    texts = _row_texts(items)
    n_equal, labels = Counter(texts), [""] * len(texts) if items.labels is None else items.labels
    texts = [
        f"{text}\0{label}\0" if n_equal[text] > 1 else text for text, label in zip(texts, labels, strict=True)
    ]
    return _as_keys(_numbered(texts, texts))


def rows_of_sheet_keys(items: Items, keys: Sequence[str]) -> np.ndarray:
    """The row that each of a sheet's keys names, or -1. The sheet may be of an earlier release."""
    spellings = [sheet_keys(items)]
    if items.is_numbered:
        # Earlier releases numbered the equal rows, or under pandas 2 the rows with an equal first cell.
        texts = _row_texts(items)
        firsts = [text.partition("\0")[0] for text in texts]
        spellings += [_as_keys(_numbered(texts, kinds)) for kinds in (texts, firsts)]
    found = sorted((_positions(known, keys) for known in spellings), key=lambda rows: np.sum(rows < 0))
    return reduce(lambda rows, others: np.where(rows < 0, others, rows), found)


def _row_texts(items: Items) -> list[str]:
    return ["\0".join(row) for row in items.columns[sorted(items.columns.columns)].to_numpy().tolist()]


def _numbered(texts: Sequence[str], kinds: Sequence[str]) -> list[str]:
    """Each text, followed by the number of earlier ones of its kind."""
    counters = defaultdict[str, Iterator[int]](count)
    return [f"{text}{next(counters[kind])}" for text, kind in zip(texts, kinds, strict=True)]


def _as_keys(texts: Iterable[str]) -> pd.Index:
    digests = (hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest() for text in texts)
    return pd.Index(["k" + digest[:16] for digest in digests], dtype=object)


def sheet_key(key: str) -> str:
    """The part of an answer's key that a sheet carries."""
    return key.partition("-")[0]


def file_digest(path: Path) -> str:
    """A hash of the file's content, or "" if it cannot be read."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""


def is_same_picture(identity: Identity, row: int, column: str, path: Path) -> bool:
    return bool(_hashed([file_digest(path)])[0] == identity.cells[column].iloc[row])


def _hashed(cells: Iterable[Any]) -> np.ndarray:
    # Unlike the hashes of pandas, these are sure to stay the same in every version.
    codes, texts = pd.factorize(np.array([str(cell) for cell in cells], dtype=object))
    return _digests(text.encode(errors="backslashreplace") for text in texts)[codes]


def _joined(cells: pd.DataFrame, more: np.ndarray | None) -> np.ndarray:
    rows = np.column_stack([cells.to_numpy(np.uint64), *([] if more is None else [more])]).astype("<u8")
    return _digests(row.tobytes() for row in rows)


def _digests(contents: Iterable[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(hashlib.sha256(content).digest()[:8] for content in contents), "<u8")


def _kept_in(folder: Path) -> Iterator[Identity]:
    for path in sorted((folder / OWN_FOLDER).glob("items-*.npz")):
        with Stored(path) as stored:
            yield stored.read(Identity)
