"""From a local path or an open file to its text."""

import io
import os
import re
import warnings
from pathlib import Path
from typing import IO, Any

import chardet
from xopen import xopen

from . import _limits

Source = str | os.PathLike | IO[Any]

# A few short cells are too little text to tell one legacy code page from another, so only one is offered.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_NOT_TEXT = "The file is neither Unicode nor Windows-1252 text. If it is not damaged, save it as UTF-8."
# Any bytes read as Windows-1252. Only an accent or two within a Latin word is plainly what was meant.
_DOUBTFUL = re.compile(r"[^\0-\x7fÀ-ÖØ-öø-ÿ]|[À-ÿ]{3}|(?<![A-Za-zÀ-ÿ])[À-ÿ]+(?![A-Za-zÀ-ÿ])")


class EmptyFileError(ValueError):
    """The file has neither a header nor rows."""


def read_bytes(source: Source) -> bytes:
    """The content of a file, unpacked if it is compressed. A file open in text mode gives UTF-8."""
    if isinstance(source, str | os.PathLike):
        with open(os.path.expanduser(source), "rb") as file:
            _check_size(os.fstat(file.fileno()).st_size)
            return read_bytes(file)
    packed = io.BytesIO(_read_up_to_limit(source))  # without its name, which may promise a wrong format
    try:
        with xopen(packed, "rb", threads=0) as file:
            return packed.getvalue() if file is packed else _read_up_to_limit(file)
    except ValueError:
        raise
    except Exception as error:  # each decompressor has errors of its own
        raise ValueError(f"The file cannot be unpacked ({error!r}). Download or export it again.") from error


def decode(content: bytes) -> str:
    """Text without byte-order marks."""
    found = chardet.detect(
        content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS, compat_names=False
    )
    encoding = found["encoding"] or "utf-8"  # it names none for text with many control characters, as in logs
    try:
        text = content.decode(encoding)
    except UnicodeError as error:
        raise ValueError(_NOT_TEXT) from error
    if "\0" in text:
        raise ValueError(_NOT_TEXT)
    if encoding == "cp1252" and (odd := _DOUBTFUL.search(text)):
        sample = odd.string[max(odd.start() - 10, 0) : odd.end() + 10]
        warnings.warn(
            f"The file is not UTF-8, so it is read as Windows-1252, in which it holds {sample!r}. If that is "
            "garbled, save it as UTF-8.",
            stacklevel=2,
        )
    # Files that were joined end to end have a mark at the start of each part. DOS ends a file with \x1a.
    return text.replace("\ufeff", "").removesuffix("\x1a")


def with_line_feeds(text: str) -> str:
    return io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)


def stem(path: str | os.PathLike) -> str:
    """A file's name without its extension and that of its compression."""
    name = Path(path)
    return Path(name.stem).stem if name.suffix.lower() in (".gz", ".bz2", ".xz", ".zst") else name.stem


def _read_up_to_limit(file: IO[Any]) -> bytes:
    content = io.BytesIO()
    try:
        while chunk := file.read(1 << 20):
            content.write(chunk.encode() if isinstance(chunk, str) else chunk)
            _check_size(content.tell())
    except UnicodeError as error:
        raise ValueError(f"The file was opened with the wrong encoding ({error}). Pass its path.") from error
    return content.getvalue()


def _check_size(n_bytes: int) -> None:
    _limits.check(n_bytes / 1e6, _limits.FILE_BYTES / 1e6, "MB", "Split it, or leave out some columns.")
