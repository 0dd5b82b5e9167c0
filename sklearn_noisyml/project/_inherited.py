"""The answers that a cleaned table has taken over from an earlier review.

They agree with the given labels because those were made to agree with them. A model that learnt from them
would conclude that hardly any given label is wrong.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ._folder import Folder
from ._outcomes import REVIEWER
from ._task import Task


class Inherited:
    def __init__(self, task: Task, folder: Folder) -> None:
        self._task = task
        self._folder = folder
        self._file = folder.json_file(f"inherited-{task.digest}.json")

    def settle(self, checked: Mapping[int, Any]) -> None:
        """Decide once for these labels, when they are first fitted. Call it under the folder's lock."""
        if "rows" in self._file.read() or self._task.is_votes:
            return
        agreeing = [row for row, label in checked.items() if label == self._task.given[row]]
        n_taken_over = self._was_changed()[agreeing].sum() if agreeing else 0
        # A few labels that were mended by hand leave the answers a fair account of the others.
        is_cleaned = n_taken_over > len(checked) - len(agreeing)
        self._file.update({"rows": agreeing if is_cleaned else []})

    def among(self, checked: Mapping[int, Any]) -> frozenset[int]:
        """An answer that has been changed since is a new one."""
        rows = self._file.read().get("rows", [])
        return frozenset(row for row in rows if row in checked and checked[row] == self._task.given[row])

    def _was_changed(self) -> np.ndarray:
        """The rows that had another label, by an earlier input or by the table's own account."""
        identity = self._task.identity
        was_changed = np.zeros(len(identity.keys), dtype=bool)
        for earlier in self._folder.earlier_inputs():
            rows = identity.rows_of(earlier)
            is_changed = (rows >= 0) & (identity.labels[rows] != earlier.labels)
            was_changed[rows[is_changed]] = True
        for name, column in self._task.items.cells.items():
            if name.startswith("label_changed_by"):
                was_changed |= column.isin([REVIEWER]).to_numpy()
        return was_changed
