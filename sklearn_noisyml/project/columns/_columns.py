"""The decisions on a table's columns, and what the columns that are no features say about each row."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from ...votes import Votes
from ..input import Items
from ._formats import filled_cells
from ._opinions import opinions_in
from ._splits import training_rows

# A reviewer judges an item mostly by its picture or its text.
_ORDER_SHOWN = ("picture", "text", "category", "number", "date", "")


class Decision(NamedTuple):
    role: str  # id, label, feature, split, group, source, opinion, ignored or left out
    kind: str  # of a feature: text, picture, vector, number, category or date
    reason: str


@dataclass(frozen=True)
class Context:
    """What is known of each row's label, apart from the item itself."""

    is_train: np.ndarray  # the rows that the model learns from, and may correct
    split: np.ndarray | None  # each row's own word for its split
    sources: dict[str, pd.Categorical]  # by column, who or what made each label
    opinions: Votes | None  # with each column of opinions as one annotator


@dataclass(frozen=True)
class Columns:
    """The role of each column, in the table's order."""

    decisions: dict[str, Decision]

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> Self:
        rows = frame[list(Decision._fields)].itertuples(name=None)
        return cls({name: Decision(*fields) for name, *fields in rows})

    def to_frame(self) -> pd.DataFrame:
        names = pd.Index(list(self.decisions), name="column")
        return pd.DataFrame(list(self.decisions.values()), index=names, columns=list(Decision._fields))

    def named(self, role: str, kind: str | None = None) -> list[str]:
        """The columns of a role, or the features of a kind."""
        return [name for name, one in self.decisions.items() if one.role == role and kind in (None, one.kind)]

    def shown(self, items: Items) -> list[str]:
        """The columns that a reviewer may see, the most telling first."""
        kinds = {}
        for name in items.cells:
            decision = self.decisions.get(name)
            if decision is not None and decision.role != "ignored" and decision.kind != "vector":
                kinds[name] = "picture" if name in items.pictures else decision.kind
        return sorted(kinds, key=lambda name: _ORDER_SHOWN.index(kinds[name]))

    def hides_ids(self, items: Items) -> bool:
        holders = items.table.levels if items.id_column is None else [items.id_column]
        return not set(holders).isdisjoint(self.named("ignored"))

    def context(self, items: Items) -> Context:
        """Read the columns of the split, the sources and the opinions, as far as the items have them."""

        def present(role: str) -> list[str]:
            return [name for name in self.named(role) if name in items.cells]

        is_train = np.ones(len(items.ids), dtype=bool)
        split = None
        for name in present("split"):
            is_train = training_rows(items.cells[name])
            split = filled_cells(items.cells[name]).to_numpy()
        sources = {}
        for name in present("source"):
            cells = filled_cells(items.cells[name])
            sources[name] = pd.Categorical.from_codes(cells.codes, pd.Index(cells.texts, dtype=object))
        opinions = opinions_in(items, present("opinion")) if present("opinion") else None
        return Context(is_train, split, sources, opinions)
