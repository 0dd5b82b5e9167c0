"""What a project has read: the items, the roles of their columns, and the other options."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from .._messages import Argument, InputError
from ._files import input_digest
from ._options import Options
from .answers import WITHOUT_LABEL, Identity, Spelling, id_texts, identity_of, spelling_of
from .answers._hashes import picture_hashes
from .columns import OWN_COLUMNS, Columns, Context
from .input import Items, NumberStyle, as_text
from .learning import Data


@dataclass(frozen=True, kw_only=True, eq=False)
class Task:
    """All that is known before the slow fit. Rows are positions, and labels have their own types."""

    items: Items
    columns: Columns
    options: Options
    identity: Identity
    digests: tuple[str, ...]  # of `items.inputs`, when they were read

    @classmethod
    def of(cls, items: Items, columns: Columns, options: Options) -> Self:
        if options.target is not None and items.is_votes and items.votes.scale == "interval":
            raise InputError("Ratings are not right or wrong, so they take no ", Argument("target"), ".")
        # The columns that an earlier run has added differ from run to run.
        own = [name for name in items.cells if re.sub(r"_\d+$", "", name) in OWN_COLUMNS]
        identity = identity_of(
            items,
            _given_of(items),
            changing={*columns.named("ignored"), *own},
            has_ids=not (items.is_numbered or columns.hides_ids(items)),
        )
        digests = tuple(map(input_digest, items.inputs))
        return cls(items=items, columns=columns, options=options, identity=identity, digests=digests)

    # The items

    @property
    def has_ids(self) -> bool:
        return self.identity.ids is not None

    @cached_property
    def ids(self) -> pd.Index:
        """Those that may be shown. The rows' numbers stand in for ids whose column is ignored."""
        return self.items.ids if self.has_ids else pd.RangeIndex(len(self.keys))

    @cached_property
    def id_texts(self) -> np.ndarray:
        return id_texts(self.ids)

    @property
    def keys(self) -> np.ndarray:
        return self.identity.keys

    def rows_of(self, ids: Sequence[Any]) -> np.ndarray:
        """The position of each of the `ids` that may be shown, or -1."""
        if self.has_ids:
            return self.items.rows_of(ids)
        numbers = pd.to_numeric(pd.Series(ids, dtype=object), errors="coerce")
        return self.ids.get_indexer(numbers.astype(float))

    @cached_property
    def cells(self) -> pd.DataFrame:
        """Those that a reviewer may see, the most telling first."""
        return self.items.cells[self.columns.shown(self.items)]

    def texts(self, rows: Any = None, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """Some or all of `cells`, as text."""
        if rows is None and columns is None:
            return self._all_texts
        cells = self.cells if columns is None else self.cells[list(columns)]
        return _as_text(cells if rows is None else cells.iloc[rows])

    @cached_property
    def _all_texts(self) -> pd.DataFrame:
        return _as_text(self.cells)

    @cached_property
    def picture_columns(self) -> list[str]:
        return [name for name in self.cells if name in self.items.pictures]

    def picture(self, row: int, column: str) -> Path:
        """The file of a picture, if it is still the one that was read."""
        file = self.items.pictures[column][row]
        if not file:
            raise ValueError("The item has no picture.")
        if picture_hashes([file])[0] != self.identity.cells[column].iloc[row]:
            raise ValueError("The file has changed or moved since the run.")
        return Path(file)

    def votes_on(self, rows: Any) -> list[list[tuple[Any, Any]]]:
        """For each of these items, who gave which label."""
        votes = self.items.votes[np.asarray(rows, dtype=int)]
        frame = votes.to_frame()
        found: list[list[tuple[Any, Any]]] = [[] for _ in range(len(votes))]
        pairs = zip(frame["annotator"].tolist(), frame["label"].tolist(), strict=True)
        for place, pair in zip(votes.codes.item.tolist(), pairs, strict=True):
            found[place].append(pair)
        return found

    @cached_property
    def context(self) -> Context:
        return self.columns.context(self.items)

    @property
    def title(self) -> str:
        return self.items.inputs[0].name if self.items.inputs else "the table"

    # The labels

    @cached_property
    def given(self) -> np.ndarray:
        """Each item's label, or the majority of its votes. It is None without one, and for a tie."""
        return _given_of(self.items)

    @cached_property
    def digest(self) -> str:
        """What is equal for the same items in the same order with the same given labels."""
        lines = zip(self.keys.tolist(), self.spelling.texts(self.given).tolist(), strict=True)
        return hashlib.sha256(ascii(list(lines)).encode()).hexdigest()[:16]

    @cached_property
    def spelling(self) -> Spelling:
        return spelling_of(self.items)

    @property
    def kind(self) -> str:
        return self.spelling.kind

    @property
    def label_name(self) -> str:
        return ", ".join(self.items.label_columns) or "label"

    @property
    def is_votes(self) -> bool:
        return self.items.is_votes

    @property
    def is_ordered(self) -> bool:
        return self.items.votes.scale == "ordinal"

    @property
    def is_ratings(self) -> bool:
        return self.is_votes and self.kind == "numbers"

    @property
    def number_style(self) -> NumberStyle | None:
        return (self.items.number_style or NumberStyle()) if self.kind == "numbers" else None

    @property
    def takes_new_classes(self) -> bool:
        """An ordered scale has no place for one, and a table with a column for each tag has no column."""
        has_room = self.kind != "numbers" and not self.is_ordered and len(self.items.label_columns) <= 1
        return has_room and not self.options.are_classes_fixed

    def classes_new_in(self, labels: Iterable[Any]) -> list[Any]:
        """The classes or tags that these answers name and no item had, in the order of their coming."""
        if self.kind == "numbers":
            return []
        known = {*self.spelling.classes, *WITHOUT_LABEL, None}
        names = []
        for label in labels:
            names += sorted(label, key=str) if isinstance(label, frozenset) else [label]
        return [name for name in dict.fromkeys(names) if name not in known]


def _as_text(cells: pd.DataFrame) -> pd.DataFrame:
    """The cells of a text file are text already, and a wide table has too many to go through them again."""
    is_text = pd.api.types.infer_dtype(cells.to_numpy().ravel(), skipna=False) == "string"
    return cells if is_text else as_text(cells)


def _given_of(items: Items) -> np.ndarray:
    return Data(votes=items.votes, is_votes=items.is_votes).given
