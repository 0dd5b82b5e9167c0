"""Files that appear whole or not at all, and ways to tell whether one has changed."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from uuid import uuid4

from .._messages import InputError

HIDDEN = ".sklearn-noisyml"  # the folder, inside a project's, of the files that only this program reads


def write_whole(files: Mapping[Path, bytes]) -> None:
    drafts = {path: path.with_name(f".{path.name}.{uuid4().hex}.part") for path in files}
    try:
        for path, content in files.items():
            path.parent.mkdir(exist_ok=True)
            drafts[path].write_bytes(content)
        for path, draft in drafts.items():
            _move(draft, path)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def _move(draft: Path, path: Path) -> None:
    try:
        draft.replace(path)
    except PermissionError as error:
        raise InputError(
            f"Cannot replace {path}. If a program has it open, close it and try again."
        ) from error


def file_stamp(path: Path | None) -> tuple[int, ...]:
    """What changes when the file does, and is cheap to get."""
    if path is None or not path.exists():
        return ()
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def file_digest(path: Path) -> str:
    """A hash of the file's content, or "" if it cannot be read."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""


def input_digest(path: Path) -> str:
    """A hash of a file's content, or of the names and sizes in a folder, apart from projects' folders."""
    if not path.is_dir():
        return file_digest(path)
    digest = hashlib.sha256()
    for parent, folders, names in os.walk(path):
        folders[:] = sorted(name for name in folders if not Path(parent, name, HIDDEN).exists())
        for file in sorted(Path(parent, name) for name in names if name[0] != "."):
            if file.is_file():
                digest.update(ascii((file.relative_to(path).as_posix(), file.stat().st_size)).encode())
    return digest.hexdigest()


class JsonFile:
    """A small dictionary that several programs share. Without a path it lives in memory."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._content: dict[str, Any] = {}
        self._stamp = file_stamp(None)

    def read(self) -> dict[str, Any]:
        """The same object for as long as the file stays the same."""
        stamp = file_stamp(self._path)
        if self._path is not None and stamp != self._stamp:
            try:
                self._content = json.loads(self._path.read_bytes()) if stamp else {}
            except ValueError as error:
                raise InputError(
                    f"Cannot read {self._path}: {error}. Delete it. It holds no answer."
                ) from error
            self._stamp = stamp
        return self._content

    def update(self, changes: Mapping[str, Any]) -> None:
        """Call it under the folder's lock, so that no other program's change is lost."""
        content = {**self.read(), **changes}
        if self._path is not None:
            write_whole({self._path: json.dumps(content).encode()})
        self._content = content
        self._stamp = file_stamp(self._path)
