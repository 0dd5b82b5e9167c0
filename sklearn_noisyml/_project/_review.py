"""The state of a review: which item has which answer, and which items are asked next."""

import zlib
from collections.abc import Collection, Iterator, Sequence
from itertools import count, takewhile
from pathlib import Path

import numpy as np

from ._fit import Findings
from ._record import Entry, Record
from ._run import Run

RANDOM_EVERY = 4  # one in so many of the items asked belongs to the random sample


class Review:
    """A run with the answers in its folder."""

    def __init__(self, run: Run, folder: Path, usable: np.ndarray | bool = True) -> None:
        self.run, self.folder, self.record = run, folder, Record(folder)
        self.answers: dict[int, str] = {}  # the latest for each row, in the order in which they were given
        self.set_aside: set[str] = set()  # the keys of answers that fit no item or class of this run
        self.rows: dict[str, int] = {}  # by the keys in the record
        self.counts = usable & (run.given != "")  # the items of which the share of wrong labels is told
        self._sample_order: list[int] = run.random_order[self.counts[run.random_order]].tolist()
        self.refresh()

    def refresh(self) -> None:
        """Take in what other programs have added to the record."""
        if self.record.refresh():
            keys = (entry.key for entry in self.record.entries)
            self.rows = self.run.identity.find(keys, self.folder, self.run.ignored)
            self.answers, self.set_aside = {}, set()
            self._take(self.record.entries)

    def add(self, answers: Sequence[tuple[int, str, str]]) -> None:
        """Write down rows with their answers and where those come from. "" takes an answer back."""
        ids, keys = self.run.items.ids, self.run.identity.keys
        with self.record.locked():
            self.refresh()
            sample = set(self.sample(also={row for row, *_ in answers}))
            entries = [
                Entry(str(ids[row]), keys[row], text, source, row in sample) for row, text, source in answers
            ]
            self.record.add(entries)
        self.rows |= {keys[row]: row for row, *_ in answers}
        self._take(entries)

    def _take(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            row = self.rows.get(entry.key, -1)
            self.answers.pop(row, None)
            self.set_aside.discard(entry.key)
            if row >= 0 and self.run.answers.allows(entry.checked):
                self.answers[row] = entry.checked
            elif entry.checked:
                self.set_aside.add(entry.key)

    def remarks(self) -> list[str]:
        """What the user should know of the lines in the record that do not count."""
        remarks, path = [], self.record.path
        if self.set_aside:
            remarks.append(
                f"The input has changed, so that {len(self.set_aside):,} of the answers in {path} are not "
                "used: their items were edited or removed, or their classes are gone. They stay in that "
                "file. If only a column such as a time stamp has changed, pass it to --ignore."
            )
        if lines := self.record.unreadable:
            remarks.append(
                f"In {path}, line {', '.join(map(str, lines[:10]))} cannot be read and is passed over. "
                "Mend it or delete it."
            )
        return remarks

    def sample(self, also: Collection[int] = ()) -> list[int]:
        """The random sample: the beginning of the random order, as far as it is answered without a gap."""
        return list(takewhile(lambda row: row in self.answers or row in also, self._sample_order))

    def queue(self, findings: Findings, skip: Collection[int] = ()) -> Iterator[int]:
        """The unanswered rows: the model's choice, and at irregular places the next of the random sample."""
        taken = {*self.answers, *skip}
        chosen, random = (
            (row for row in map(int, rows) if row not in taken)
            for rows in (findings.order, self._sample_order)
        )
        for place in count(len(self.answers)):
            block, within = divmod(place, RANDOM_EVERY)
            is_random = within == zlib.crc32(f"{self.run.seed} {block}".encode()) % RANDOM_EVERY
            first, second = (random, chosen) if is_random else (chosen, random)
            if (row := next(first, -1)) < 0 and (row := next(second, -1)) < 0:
                return
            taken.add(row)
            yield row
