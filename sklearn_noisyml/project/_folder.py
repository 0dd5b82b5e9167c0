"""A project's folder. Without a path, all that would be kept there lives in memory."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from .._messages import Argument, InputError
from .._optional import require
from ._files import HIDDEN, JsonFile
from .answers import RECORD, Guidance, Identity, Record
from .saved import earlier_inputs

_PATIENCE = 20  # seconds of waiting for another program to finish writing


class Folder:
    """What outlasts a run: the answers, the choices made while answering, and the inputs answered about."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.record = Record(None if path is None else path / RECORD)
        self.guidance = Guidance(path)
        # "apply", once someone has switched it, and the "new_classes" that answers have brought in
        self.choices = self.json_file("choices.json")

    @classmethod
    def around(cls, record: Path) -> "Folder":
        """The folder in which a record lies, whatever its name is now."""
        folder = cls(record.parent)
        folder.record = Record(record)
        return folder

    def json_file(self, name: str) -> JsonFile:
        return JsonFile(None if self.path is None else self.path / HIDDEN / name)

    def prepare(self, vote_files: Iterable[Path] = ()) -> None:
        """Fail now if the folder will not do, and not after the work is done."""
        if self.path is None:
            return
        way_out = ("Name another with ", Argument("folder"), ".")
        if self.path.is_dir() and self.path.resolve() in vote_files:
            raise InputError(f"The next run would take the results in {self.path} for votes. ", *way_out)
        try:
            (self.path / HIDDEN).mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=self.path).close()
        except OSError as error:
            reason = "it is a file" if self.path.is_file() else error.strerror
            raise InputError(f"Cannot write into the folder {self.path}: {reason}. ", *way_out) from error

    def locked(self, what: str = "answers") -> AbstractContextManager[Any]:
        """Keep other programs from writing. The system frees the lock if this one is killed."""
        if self.path is None:
            return nullcontext()
        filelock = require("filelock", extra="cli", purpose="A project's folder")
        (self.path / HIDDEN).mkdir(exist_ok=True)
        return filelock.FileLock(self.path / HIDDEN / f"{what}.lock", timeout=_PATIENCE)

    def earlier_inputs(self) -> Iterator[Identity]:
        """Those that the keys in the record may be about. Each is read only when its turn comes."""
        if self.path is not None:
            yield from earlier_inputs(self.path)
