"""The items of one run, as text for people. No answer changes any of this."""

import re
import secrets
import unicodedata
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..project import Run

_LONGEST_FIELD = 40  # characters. A longer cell is shown as a paragraph.
_LONGEST_GIST = 200  # characters, which still fit on a tile


class Content(NamedTuple):
    """The filled cells of an item, by their columns."""

    pictures: list[str]
    texts: dict[str, str]
    fields: dict[str, str]

    @property
    def _whole_gist(self) -> str:
        if self.texts or self.pictures:
            return " · ".join(self.texts.values())
        return ", ".join(f"{name}: {cell}" for name, cell in self.fields.items())

    @property
    def gist(self) -> str:
        """What a tile says of the item."""
        text = self._whole_gist
        return text if len(text) <= _LONGEST_GIST else text[:_LONGEST_GIST] + " …"

    @property
    def fits_on_tile(self) -> bool:
        """Whether a tile shows enough for an answer."""
        return bool(self.pictures or self._whole_gist) and len(self._whole_gist) <= _LONGEST_GIST


class Catalogue:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.name = secrets.token_hex(4)  # by which the page notices a new run
        self._prose = {name for name, decision in run.columns.decisions.items() if decision.kind == "text"}

    def contents(self, rows: Sequence[int]) -> list[Content]:
        frame = self.run.texts(list(rows))
        contents = []
        for row, cells in zip(rows, frame.to_numpy(), strict=True):
            content = Content([], {}, {})
            for name, cell in zip(frame.columns, cells, strict=True):
                if not cell:
                    continue
                if name in self.run.picture_columns:
                    content.pictures.append(name)
                    if cell != self.run.id_texts[row]:
                        content.fields[name] = cell
                elif name in self._prose or len(cell) > _LONGEST_FIELD:
                    content.texts[name] = cell
                else:
                    content.fields[name] = cell
            contents.append(content)
        return contents

    @cached_property
    def has_grid(self) -> bool:
        """Whether the items have classes, and most of them fit on a tile."""
        if self.run.kind != "classes":
            return False
        n_items = len(self.run.ids)
        some_rows = range(0, n_items, max(1, n_items // 100))
        return bool(np.mean([content.fits_on_tile for content in self.contents(some_rows)]) >= 0.5)

    @cached_property
    def sources(self) -> dict[str, tuple[pd.Categorical, object]]:
        """Each source by its name on the page, as its column and its value there."""
        columns = self.run.context.sources
        return {
            f"{name} {source}" if len(columns) > 1 else str(source): (column, source)
            for name, column in columns.items()
            for source in column.categories
        }

    @cached_property
    def _searched_texts(self) -> list[str]:
        cells = self.run.texts(None).to_numpy()
        return [_folded(" ".join([id_, *row])) for id_, row in zip(self.run.id_texts, cells, strict=True)]

    def holds_text(self, typed: str) -> np.ndarray:
        """For each item, whether every typed word is in its id or its cells."""
        words = [_folded(word) for word in typed.split()]
        return np.array([all(word in text for word in words) for text in self._searched_texts])


def _folded(text: str) -> str:
    """Without case, accents and what joins words, so that "top-up" finds "Top up" and "top_up"."""
    return re.sub(r"[\s_\u0300-\u036f-]+", "", unicodedata.normalize("NFKD", text).casefold())
