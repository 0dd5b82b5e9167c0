"""What a run has read."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from ..votes import Votes
from ._answers import Answers, answers_for
from ._folder import OWN_FOLDER
from ._identity import Identity, file_digest, sheet_key
from ._items import Items
from ._number_style import NumberStyle

_N_SEEN = 1000
_PROSE = 3.5  # words
_GIST = 120  # characters


@dataclass(frozen=True, kw_only=True)
class Run:
    """The input of the command ``labels`` or ``votes``, and the options that shape its results."""

    is_votes: bool
    items: Items
    votes: Votes  # for ``labels``, those of one annotator
    identity: Identity
    table: pd.DataFrame  # the user's table, cell for cell, with one row per item
    label_columns: tuple[int, ...] = ()  # the positions of its columns that hold the given labels
    features: tuple[str, ...] = ()  # the columns of `items` to learn from
    ignored: tuple[str, ...] = ()
    hides_ids: bool = False  # whether the column of ids is among the ignored ones
    separator: str
    number_style: NumberStyle | None = None  # where the table has one number per item
    applies_corrections: bool
    is_workbook: bool = False
    inputs: tuple[Path, ...]
    digests: tuple[str, ...]  # of the inputs
    seed: int = 0  # of the random order of the items

    @cached_property
    def answers(self) -> Answers:
        return answers_for(self.votes, self.separator, self.number_style)

    @cached_property
    def given(self) -> np.ndarray:
        """Each item's given label, or the majority of its votes, as text; "" where it has none."""
        votes, given = self.votes[self.votes.answered], np.full(len(self.votes), "", dtype=object)
        labels = np.asarray(votes)
        if votes.ndim == 2:
            given[self.votes.answered] = self.answers.spell_all(
                frozenset(votes.classes[row].tolist()) for row in labels == 1
            )
        else:
            given[self.votes.answered] = self.answers.spell_all(labels.tolist())
        return given

    @cached_property
    def random_order(self) -> np.ndarray:
        """All rows in a random order that rests on their keys, so that it is the same in every run."""
        keys = (f"{self.seed}{sheet_key(key)}".encode() for key in self.identity.keys.tolist())
        return np.argsort([hashlib.sha256(key).hexdigest()[:16] for key in keys])

    @cached_property
    def prose_columns(self) -> list[str]:
        """Those whose cells are mostly several words, the longest first."""
        cells = self.items.columns.drop(columns=list(self.items.pictures))[:_N_SEEN].astype(str)
        n_words = {name: column.str.count(" ").mean() + 1 for name, column in cells.items()}
        return sorted((name for name in n_words if n_words[name] > _PROSE), key=lambda name: -n_words[name])

    def gist(self, row: int) -> str:
        """A few words by which to recognise an item."""
        cells = self.items.columns.iloc[row]
        return " · ".join(filter(None, cells[self.prose_columns] if self.prose_columns else cells))[:_GIST]

    def changed_inputs(self) -> list[Path]:
        now = digests_of(self.inputs)
        return [
            path for path, *both in zip(self.inputs, self.digests, now, strict=True) if both[0] != both[1]
        ]

    def votes_on(self, rows: Sequence[int] | np.ndarray) -> list[list[tuple[str, str]]]:
        """For each of these items, who gave which answer."""
        votes = self.votes[rows]
        frame, found = votes.to_frame(), [list[tuple[str, str]]() for _ in rows]
        answers = self.answers.spell_all(frame["label"].tolist())
        for place, who, answer in zip(
            votes.codes.item.tolist(), frame["annotator"].tolist(), answers, strict=True
        ):
            found[place].append((str(who), answer))
        return found


def digests_of(paths: Iterable[Path]) -> tuple[str, ...]:
    """A hash of each file's content, and of each folder's names and sizes."""
    return tuple(_folder_digest(path) if path.is_dir() else file_digest(path) for path in paths)


def _folder_digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not Path(parent, name, OWN_FOLDER).exists())
        for path in sorted(Path(parent, name) for name in names if name[0] != "."):
            if path.is_file():
                digest.update(ascii((path.relative_to(folder).as_posix(), path.stat().st_size)).encode())
    return digest.hexdigest()
