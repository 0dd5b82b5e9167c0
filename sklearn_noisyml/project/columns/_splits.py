"""A column that divides the rows into those for training and those for testing."""

import re

import numpy as np
import pandas as pd

from ...datasets._tables import name_key
from ..input._splits import TRAINING, are_splits, split_meant
from ._formats import filled_cells

_NAMES = {"split", "set", "subset", "partition", "dataset", "datasplit"}
_FLAG = re.compile(r"(is|in|for)(?P<split>.+)")
_YES = {"1", "true", "yes", "y"}
_NO = {"0", "false", "no", "n"}


def holds_splits(column: pd.Series) -> bool:
    """Whether the cells name splits, or say yes and no under a name such as is_test."""
    cells = filled_cells(column)
    if _split_flagged(column, cells.texts) in (TRAINING, "test"):  # is_valid may well be about the item
        return True
    meanings = set(map(split_meant, cells.texts)) - {None}
    if name_key(str(column.name)) in _NAMES:
        return bool(meanings)
    # "dev" and "test" alone may be kinds of servers, and "train" beside empty cells a means of travel.
    return TRAINING in meanings and len(meanings) > 1 and are_splits(cells.texts)


def training_rows(column: pd.Series) -> np.ndarray:
    """The rows for training. Where no cell says which these are, they are those of the commonest value."""
    cells = filled_cells(column)
    flagged = _split_flagged(column, cells.texts)
    if flagged is not None:
        is_flagged = cells.where(lambda text: text.casefold() in _YES)
        return is_flagged if flagged == TRAINING else ~is_flagged
    meanings = set(map(split_meant, cells.texts))
    if TRAINING in meanings:
        return cells.where(lambda text: split_meant(text) == TRAINING) | ~cells.filled
    if meanings != {None}:  # only the other splits are marked
        return ~cells.where(split_meant)
    return cells.codes == np.bincount(cells.codes + 1).argmax() - 1


def _split_flagged(column: pd.Series, texts: list[str]) -> str | None:
    """The split that a column of yes and no marks."""
    if not {text.casefold() for text in texts} <= _YES | _NO:
        return None
    found = _FLAG.fullmatch(name_key(str(column.name)))
    return split_meant(found["split"]) if found else None
