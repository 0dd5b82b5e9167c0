"""What was read: the items, with their ids, cells and given labels."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...datasets.votes._ids import id_as_text, match_ids
from ...votes import Votes
from ._classes import SEPARATOR
from ._label_cells import box_cells, class_cells, number_cells, tag_cells
from ._number_style import NumberStyle
from ._table import Table


@dataclass(frozen=True, kw_only=True)
class Items:
    """One row per item. Ids and labels have their own types."""

    ids: pd.Index
    is_numbered: bool = False  # whether the ids are mere positions
    id_column: str | None = None
    cells: pd.DataFrame  # all other columns, and the ids too if they name pictures. Empty text is "".
    votes: Votes  # with one annotator, unless `is_votes`
    is_votes: bool = False
    label_columns: tuple[str, ...] = ()
    separator: str = SEPARATOR  # between tags
    number_style: NumberStyle | None = None  # of a label column of numbers
    pictures: dict[str, list[str | None]] = field(default_factory=dict)  # by column, each row's file
    table: Table
    inputs: tuple[Path, ...] = ()  # the files and folders that were read

    @property
    def column_names(self) -> list[str]:
        """All that can have a role. Votes have none, unless a table describes their items."""
        is_bare = self.is_votes and self.id_column is None and self.cells.columns.empty
        return [] if is_bare else self.table.flat.columns.tolist()

    @cached_property
    def given(self) -> np.ndarray:
        """Each item's class, frozenset of tags or number, or None. For votes, that of the majority."""
        rows = np.flatnonzero(self.votes.answered)
        labels = np.asarray(self.votes[rows])
        given = np.full(len(self.votes), None, dtype=object)
        if self.votes.ndim == 2:
            given[rows] = [frozenset(self.votes.classes[has_tag].tolist()) for has_tag in labels == 1]
        else:
            given[rows] = labels.tolist()
        return given

    def rows_of(self, ids: Iterable[Any]) -> np.ndarray:
        """The position of each id, or -1. The number 7 matches 7.0 and "7"."""
        return match_ids(self.ids, [id_as_text(one) for one in ids])

    def label_cells(self, labels: Iterable[Any]) -> dict[int, pd.Series]:
        """By their positions, the table's label columns as they would be if they held these labels."""
        wanted = np.fromiter(labels, dtype=object, count=len(self.ids))
        written = {}
        for name, position in zip(self.label_columns, self.table.label_positions, strict=False):
            column = self.table.frame.iloc[:, position]
            if len(self.label_columns) > 1:
                written[position] = box_cells(column, name, self.given, wanted)
            elif self.votes.ndim == 2:
                written[position] = tag_cells(column, self.given, wanted, self.separator)
            elif self.number_style is not None:
                written[position] = number_cells(column, self.given, wanted, self.number_style)
            else:
                written[position] = class_cells(column, self.given, wanted)
        return written
