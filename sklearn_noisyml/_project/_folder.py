"""The output folder, in which nobody's work is overwritten and no file is ever half written."""

from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile
from uuid import uuid4

from ._notes import note

REVIEW, REVIEW_WORKBOOK = "review.csv", "review.xlsx"
OWN_FOLDER = ".sklearn-noisyml"  # for the files that only this program reads


def prepare(folder: Path, inputs: Iterable[Path] = ()) -> None:
    """Fail now, not after the work is done."""
    if any(path.resolve() == folder.resolve() and path.is_dir() for path in inputs):
        raise ValueError(f"The next run would take the results in {folder} for votes. Name another with -o.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        reason = "it is a file" if folder.is_file() else error.strerror
        raise ValueError(f"Cannot write into {folder}: {reason}. Name another folder with -o.") from error


def write(folder: Path, files: Mapping[str, bytes], inputs: Iterable[Path]) -> dict[str, Path]:
    """Write the files, each whole or not at all. Returns where each name went."""
    read = {path.resolve() for path in inputs}
    paths = {name: _free_path(folder / name, files[name], read) for name in files if name != REVIEW_WORKBOOK}
    if REVIEW_WORKBOOK in files:  # it is the twin of the sheet, and is left alone if that is
        paths[REVIEW_WORKBOOK] = paths[REVIEW].with_suffix(".xlsx")
        files = {
            name: one for name, one in files.items() if name != REVIEW_WORKBOOK or not paths[name].exists()
        }
    write_whole({paths[name]: content for name, content in files.items()})
    return paths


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


def file_stamp(path: Path | None) -> tuple[int, ...]:
    """What changes when the file does."""
    if path is None or not path.exists():
        return ()
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def _move(draft: Path, path: Path) -> None:
    try:
        draft.replace(path)
    except PermissionError as error:
        raise ValueError(
            f"Cannot replace {path}. If a program has it open, close it and run again."
        ) from error


def _free_path(usual: Path, content: bytes, inputs: set[Path]) -> Path:
    """review.csv, or else the first of review-2.csv, review-3.csv, ... that holds nobody's work."""
    numbered = (usual.with_stem(f"{usual.stem}-{n}") if n > 1 else usual for n in count(1))
    path = next(
        path
        for path in numbered
        if not (path.exists() or (usual.name == REVIEW and path.with_suffix(".xlsx").exists()))
        or (path.resolve() not in inputs and _may_replace(path, usual.name, content))
    )
    if path != usual and usual.resolve() not in inputs:
        unused = " Any answers in it count once you pass it to --checked." * (usual.name == REVIEW)
        note(f"{usual} is left as it is, in case someone is working on it.{unused} The new one is {path}.")
    return path


def _may_replace(path: Path, name: str, content: bytes) -> bool:
    """A review sheet that looks empty may be open and half filled in. Other sheets would get a new column."""
    if not path.is_file():
        return False
    if name == REVIEW:
        return path.read_bytes() == content
    # An earlier release wrote only the first of today's columns.
    return path.suffix != ".csv" or (_header(content) + b",").startswith(_header(path.read_bytes()) + b",")


def _header(content: bytes) -> bytes:
    return content.partition(b"\n")[0].removeprefix("\ufeff".encode()).rstrip(b"\r")
