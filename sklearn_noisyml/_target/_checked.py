"""One label per item, beside the gold and the ids."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..votes import Votes
from ._gold import read_gold
from ._ids import item_ids
from ._labels import Target, one_hot, read_target


@dataclass(frozen=True)
class Labels:
    """The given labels and the checked ones. The classes of `given` include those of the gold."""

    given: Target
    gold: np.ndarray  # (n_items, n_questions): the true answer, or -1
    items: np.ndarray
    names: np.ndarray  # the classes, or what the caller calls the tags

    @property
    def has_gold(self) -> bool:
        return bool((self.gold >= 0).any())

    @cached_property
    def overwritten(self) -> Target:
        """The given labels, with the gold in their place where there is any."""
        if not self.has_gold:
            return self.given
        return replace(self.given, matrix=np.where(self.gold >= 0, self.gold_matrix, self.given.matrix))

    @cached_property
    def gold_matrix(self) -> np.ndarray:
        """The gold in the form of a target's matrix."""
        if self.given.kind == "multilabel":
            return np.where(self.gold >= 0, self.gold, np.nan).astype(np.float32)
        return one_hot(self.gold[:, 0], self.names).matrix


def read_labels(y: Any, gold: Any, table: Any = None, classes: Any = ()) -> Labels:
    """Check `y` and `gold`, whose classes include `classes`. The ids are y's, or else those of `table`."""
    given = read_target(y)
    n_items, is_tags = len(given.matrix), given.kind == "multilabel"
    names = given.classes
    if is_tags:
        names = y.classes.copy() if isinstance(y, Votes) else np.array(getattr(y, "columns", names))
    elif (new := set(np.asarray(classes).tolist())) - set(names.tolist()) and new & set(names.tolist()):
        names = np.union1d(names, classes)
    names, codes = read_gold(gold, names, n_items, is_tags=is_tags)
    if len(names) > len(given.classes):
        position = np.append(np.searchsorted(names, given.classes), -1)
        given = one_hot(position[given.answers[:, 0]], names)
    return Labels(given, codes, item_ids(n_items, y, table), names)
