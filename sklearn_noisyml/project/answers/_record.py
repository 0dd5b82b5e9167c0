"""review-answers.csv: every answer that was ever given, one per line. Lines are only ever added."""

import csv
import io
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..._messages import InputError
from .._files import file_stamp, write_whole
from .._spreadsheets import escaped, unescaped

RECORD = "review-answers.csv"
_COLUMNS = ["item", "item_key", "checked", "time", "source", "is_random", "reviewer"]
_N_NEEDED = _COLUMNS.index("reviewer")  # Release 0.3 wrote the columns before it.
# A line of the file is one answer, so that a line which a crash cut short cannot swallow the next ones.
_ONE_LINE = str.maketrans("\n\r", "␊␍")
_LINE_BREAKS = str.maketrans("␊␍", "\n\r")
_FLAGS = {"true": True, "false": False, "": None}
_NOT_UTF_8 = re.compile("[\udc80-\udcff]")


class Line(NamedTuple):
    item: str
    key: str
    checked: str  # "" takes an answer back
    time: str
    source: str
    is_random: bool | None  # None if nobody knows why the item was picked
    reviewer: str


class Record:
    """The file's lines, oldest first. Several programs may read and add to it at once."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.lines: list[Line] = []  # It becomes another list whenever the file is read again.
        self.unreadable: list[int] = []  # the numbers of such lines
        self._stamp = file_stamp(None)

    def refresh(self) -> None:
        """Read the file if another program has changed it."""
        stamp = file_stamp(self.path)
        if self.path is not None and stamp != self._stamp:
            self.lines, self.unreadable = _read(self.path) if stamp else ([], [])
            self._stamp = stamp

    def add(self, lines: Sequence[Line]) -> None:
        """Return once the lines are on the disk. Call it under the folder's lock, after `refresh`."""
        if self.path is not None:
            _add_column_of_reviewers(self.path)
            _append(self.path, lines)
        self.lines.extend(lines)
        self._stamp = file_stamp(self.path)


def _append(path: Path, lines: Sequence[Line]) -> None:
    text = io.StringIO()
    rows = ([_cell(value) for value in line] for line in lines)
    csv.writer(text, lineterminator="\n").writerows(rows)
    with path.open("a+b") as file:
        size = file.seek(0, os.SEEK_END)
        if size:
            file.seek(size - 1)
            start = "" if file.read(1) == b"\n" else "\n"
        else:
            start = ",".join(_COLUMNS) + "\n"
        file.write((start + text.getvalue()).encode(errors="backslashreplace"))
        file.flush()
        os.fsync(file.fileno())


def _cell(value: str | bool | None) -> str:
    return "" if value is None else escaped(str(value)).translate(_ONE_LINE)


def _add_column_of_reviewers(path: Path) -> None:
    """Release 0.3 had no such column. Its lines get an empty cell."""
    if not path.exists():
        return
    with path.open("rb") as file:
        start = file.read(200).splitlines()
    if start and b"reviewer" not in start[0]:
        header, *lines = path.read_bytes().splitlines()
        write_whole({path: header + b",reviewer\n" + b"".join(line + b",\n" for line in lines if line)})


def _read(path: Path) -> tuple[list[Line], list[int]]:
    header, *texts = re.split(r"\r\n?|\n", path.read_bytes().decode("utf-8-sig", errors="surrogateescape"))
    way_out = "If a spreadsheet program has saved it, save it again as UTF-8 with commas."
    if (header or texts) and next(csv.reader([header])) not in (_COLUMNS, _COLUMNS[:_N_NEEDED]):
        raise InputError(
            f"{path} does not start with the line {','.join(_COLUMNS)}. {way_out} If it is a file of your "
            "own, move it away."
        )
    lines = []
    unreadable = []
    for number, text in enumerate(texts, start=2):
        cells = [unescaped(cell).translate(_LINE_BREAKS) for cell in next(csv.reader([text]))]
        if len(cells) == _N_NEEDED and cells[-1]:
            cells.append("")
        if len(cells) == len(_COLUMNS) and cells[_N_NEEDED - 1].lower() in _FLAGS:
            item, key, checked, time, source, is_random, reviewer = cells
            if _NOT_UTF_8.search(checked):
                raise InputError(f"In {path}, the answer in line {number} is not in UTF-8. {way_out}")
            reviewer = _NOT_UTF_8.sub("\ufffd", reviewer)
            lines.append(Line(item, key, checked, time, source, _FLAGS[is_random.lower()], reviewer))
        elif any(cells):
            unreadable.append(number)
    return lines, unreadable
