"""The list of the results that we wrote, by which ours are told from the user's own and from edited ones."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from .._files import HIDDEN, JsonFile, file_digest


class Written:
    def __init__(self, folder: Path) -> None:
        self._list = JsonFile(folder / HIDDEN / "written.json")

    def has(self, path: Path) -> bool:
        """Whether we wrote this file, although it may have been edited since."""
        return path.name in self._list.read() and path.exists()

    def is_untouched(self, path: Path) -> bool:
        """Whether this file is one that we wrote, byte for byte."""
        return path.is_file() and file_digest(path) in self._list.read().get(path.name, [])

    def enter(self, files: Mapping[Path, bytes]) -> None:
        """Call it before writing. The present contents stay listed, in case the writing is cut short."""
        entries = {}
        for path, content in files.items():
            present = [file_digest(path)] if self.is_untouched(path) else []
            entries[path.name] = [*present, hashlib.sha256(content).hexdigest()]
        self._list.update(entries)
