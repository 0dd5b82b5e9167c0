"""Which item an answer is about, even after the input has been sorted, extended or edited.

An answer's key is made from its item's id and cells. If no item has that key any more, the hashes that were
kept of that earlier input tell whether only other columns were added or removed. An item with an edited cell
is another item, since its id may have been given to something else.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..input import Items
from ._hashes import cell_hashes, one_spelling_of_date, picture_hashes, row_hashes, text_hashes
from ._spelling import id_texts, spelling_of

_LEAST_KAPPA = 1 / 3  # Unrelated tables agree at about 0, and two states of one table at nearly 1.
_NO_LABEL = text_hashes([""])[0]


@dataclass(frozen=True)
class Identity:
    """The keys of one input's items, and the hashes by which they can be found in another input."""

    question: str  # the names of the label columns, or "" where they are not known
    keys: np.ndarray  # (n_items,)
    ids: np.ndarray | None  # (n_items,), unless the items are only numbered
    cells: pd.DataFrame  # (n_items, n_columns)
    labels: np.ndarray  # (n_items,). For ratings, only whether the mean is above the median.

    @cached_property
    def rows(self) -> dict[str, int]:
        return {key: row for row, key in enumerate(self.keys.tolist())}

    def find(self, keys: Iterable[str], earlier_inputs: Iterable["Identity"]) -> dict[str, int]:
        """The row of each key that still has one, be it a key of this input or of an earlier one."""
        missing = set(keys)
        found = {key: self.rows[key] for key in missing if key in self.rows}
        missing -= found.keys()
        if not missing:  # so that no earlier input is read
            return found
        for earlier in earlier_inputs:
            known = missing & earlier.rows.keys()
            if known:
                rows = self.rows_of(earlier).tolist()
                found |= {key: rows[earlier.rows[key]] for key in known if rows[earlier.rows[key]] >= 0}
        return found

    def rows_of(self, earlier: "Identity") -> np.ndarray:
        """The row that each item of the earlier input has in this one, or -1."""
        nowhere = np.full(len(earlier.keys), -1)
        if self.question and earlier.question and self.question != earlier.question:
            return nowhere
        shared = [name for name in self.cells if name in earlier.cells]
        has_replaced_columns = len(shared) < min(self.cells.shape[1], earlier.cells.shape[1])
        if has_replaced_columns and not shared:
            return nowhere
        now = row_hashes(self.cells[shared])
        then = row_hashes(earlier.cells[shared])

        if self.ids is None or earlier.ids is None:
            rows = _matches(now, then)
            by_label = _matches(_paired(now, self.labels), _paired(then, earlier.labels))
            if not shared or (has_replaced_columns and not _agree(self.labels, earlier.labels, rows)):
                return nowhere
            return np.where(rows < 0, by_label, rows)

        by_id = _matches(self.ids, earlier.ids)
        rows = np.where(now[by_id] == then, by_id, -1)
        is_labelled = (self.labels[by_id] != _NO_LABEL) & (earlier.labels != _NO_LABEL)
        if _agree(_paired(now, self.labels), _paired(then, earlier.labels), np.where(is_labelled, by_id, -1)):
            return rows
        # This may be another table with the same ids, so only cells that single an item out are evidence.
        return nowhere if has_replaced_columns else np.where(_matches(now, then) == rows, rows, -1)


def identity_of(items: Items, given: np.ndarray, *, changing: Collection[str], has_ids: bool) -> Identity:
    """The columns in `changing` may change freely, and have no part in it."""
    hashes = {
        name: picture_hashes(items.pictures[name]) if name in items.pictures else cell_hashes(column)
        for name, column in items.cells.items()
        if name not in changing
    }
    cells = pd.DataFrame(hashes, index=range(len(given)))
    question = "|".join(items.label_columns).casefold()
    labels = _label_hashes(items, given)
    content = row_hashes(cells[sorted(cells)], text_hashes([question]).repeat(len(given)))
    is_repeated = pd.Index(content).duplicated(keep=False)
    ids = None
    if has_ids:
        texts = id_texts(items.ids)
        ids = text_hashes(map(one_spelling_of_date, texts))
        names = ids.byteswap()  # the first digits of the hash as it is usually written
        # Another table could have such an item under the same id, so its key is made of this whole table too.
        whole = _paired(_paired(ids, content), labels).sum()
        content = np.where(is_repeated, content ^ whole, content)
    else:
        # Rows with equal cells are told apart by their labels, and if those are equal too, by their order.
        names = np.where(is_repeated, _paired(content, labels), content)
        n_before = pd.Series(names).groupby(names).cumcount().to_numpy(np.uint64)
        names = _paired(names, n_before)
    keys = [f"k{name:016x}-{one:016x}" for name, one in zip(names.tolist(), content.tolist(), strict=True)]
    return Identity(question, np.array(keys, dtype=object), ids, cells, labels)


def sheet_key(key: str) -> str:
    """The part of a key that a sheet carries. No spreadsheet program rewrites it, as one may an id."""
    return key.partition("-")[0]


def positions_among(known: pd.Index, wanted: Any) -> np.ndarray:
    """Where each wanted value stands; -1 unless it stands there exactly once."""
    rows = np.flatnonzero(~known.duplicated(keep=False))
    return np.append(rows, -1)[known[rows].get_indexer(wanted)]


def _label_hashes(items: Items, given: np.ndarray) -> np.ndarray:
    if items.is_votes and items.votes.scale == "interval":  # one more rater changes every mean
        means = pd.Series(given, dtype=float)
        return text_hashes((means > means.median()).astype(str).mask(means.isna(), ""))
    return text_hashes(spelling_of(items).texts(given))


def _paired(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return row_hashes(pd.DataFrame(first), second)


def _matches(now: np.ndarray, then: np.ndarray) -> np.ndarray:
    """Where each earlier hash stands now; -1 also where equal ones cannot be told apart."""
    return np.where(pd.Index(then).duplicated(keep=False), -1, positions_among(pd.Index(now), then))


def _agree(now: np.ndarray, then: np.ndarray, rows: np.ndarray) -> bool:
    """Whether the earlier hashes equal those in `rows` clearly more often than by chance: Cohen's kappa."""
    now = now[rows[rows >= 0]]
    then = then[rows >= 0]
    if not len(now):
        return False
    shares = [pd.Series(hashes).value_counts(normalize=True) for hashes in (now, then)]
    by_chance = shares[0].mul(shares[1], fill_value=0).sum()
    return bool(np.mean(now == then) - by_chance >= _LEAST_KAPPA * (1 - by_chance))
