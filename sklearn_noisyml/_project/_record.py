"""review-answers.csv: every answer that was ever given, one per line. Lines are only ever added."""

import csv
import io
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from ._folder import OWN_FOLDER, file_stamp
from ._sheets import escaped, unescaped

RECORD = "review-answers.csv"
_COLUMNS = ["item", "item_key", "checked", "time", "source", "is_random"]
_PATIENCE = 20  # seconds of waiting for another program to finish its lines
# A line of the file is one answer, so that a line which a crash cut short cannot swallow the next ones.
_ONE_LINE = str.maketrans("\n\r", "␊␍")
_LINE_BREAKS = str.maketrans("␊␍", "\n\r")


class Entry(NamedTuple):
    item: str
    key: str
    checked: str  # "" takes an answer back
    source: str
    is_random: bool = False


class Record:
    """The file's entries, oldest first. Several programs may read and add to it at once."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / RECORD
        self.entries: list[Entry] = []
        self.unreadable: list[int] = []  # the numbers of such lines
        self._stamp = file_stamp(None)

    def refresh(self) -> bool:
        """Read the file if another program has changed it, and say whether one has."""
        if (stamp := file_stamp(self.path)) == self._stamp:
            return False
        self.entries, self.unreadable = _read(self.path) if self.path.exists() else ([], [])
        self._stamp = stamp
        return True

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other programs from adding lines. The system frees the lock if this one is killed."""
        from filelock import FileLock

        (self.path.parent / OWN_FOLDER).mkdir(exist_ok=True)
        with FileLock(self.path.parent / OWN_FOLDER / "answers.lock", timeout=_PATIENCE):
            yield

    def add(self, entries: Sequence[Entry]) -> None:
        """Add lines, and return once they are on the disk. Call it under `locked`, after `refresh`."""
        now, text = datetime.now(UTC).isoformat(timespec="seconds"), io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(
            [_cell(item), key, _cell(checked), now, _cell(source), is_random]
            for item, key, checked, source, is_random in entries
        )
        with self.path.open("a+b") as file:
            if size := file.seek(0, os.SEEK_END):
                file.seek(size - 1)
                start = "" if file.read(1) == b"\n" else "\n"
            else:
                start = ",".join(_COLUMNS) + "\n"
            file.write((start + text.getvalue()).encode(errors="backslashreplace"))
            file.flush()
            os.fsync(file.fileno())
        self.entries += entries
        self._stamp = file_stamp(self.path)


def _cell(text: str) -> str:
    return escaped(text).translate(_ONE_LINE)


def _read(path: Path) -> tuple[list[Entry], list[int]]:
    header, *lines = re.split(r"\r\n?|\n", path.read_bytes().decode("utf-8-sig", errors="replace"))
    if (header or lines) and next(csv.reader([header])) != _COLUMNS:
        raise ValueError(
            f"{path} does not start with the line {','.join(_COLUMNS)}. If a spreadsheet program has saved "
            "it, save it again as UTF-8 with commas. If it is a file of your own, move it away."
        )
    entries, unreadable = [], []
    for number, line in enumerate(lines, start=2):
        cells = [unescaped(cell).translate(_LINE_BREAKS) for cell in next(csv.reader([line]))]
        if len(cells) == len(_COLUMNS) and cells[-1].lower() in ("true", "false"):
            item, key, checked, _, source, is_random = cells
            entries.append(Entry(item, key, checked, source, is_random.lower() == "true"))
        elif any(cells):
            unreadable.append(number)
    return entries, unreadable
