"""From a local path or an open file to its text."""

import io
import os
import re
import warnings
from pathlib import Path
from typing import IO, Any

from charset_normalizer import CharsetMatch, from_bytes
from xopen import xopen

from . import _limits

Source = str | os.PathLike | IO[Any]

# A few short cells are too little text to tell one legacy code page from another, so only one is offered.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_OTHER_ENCODING = (
    "save it as UTF-8, or name its encoding by passing open(path, encoding='cp1251') or the like."
)
# Any bytes read as Windows-1252. Only an accent or two within a Latin word is plainly what was meant.
_DOUBTFUL = re.compile(r"[^\0-\x7fÀ-ÖØ-öø-ÿ]|[À-ÿ]{3}|(?<![A-Za-zÀ-ÿ])[À-ÿ]+(?![A-Za-zÀ-ÿ])")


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
    """Text without byte-order marks, with a bare line feed at each line end."""
    readings = from_bytes(
        content, cp_isolation=_ENCODINGS, threshold=float("inf"), preemptive_behaviour=False
    )
    # The library ranks readings by how much like prose they are, but valid UTF-8 is never an accident.
    ranked = sorted(readings, key=lambda one: "utf_8" not in one.could_be_from_charset)
    best = next((one for one in ranked if _is_text(one, content)), None)
    if best is None:
        raise ValueError(
            f"The file is neither Unicode nor Windows-1252 text. If it is not damaged, {_OTHER_ENCODING}"
        )
    if best.encoding == "cp1252" and (odd := _DOUBTFUL.search(str(best))):
        sample = odd.string[max(odd.start() - 10, 0) : odd.end() + 10]
        warnings.warn(
            f"The file is not UTF-8, so it is read as Windows-1252, in which it holds {sample!r}. If that is "
            f"garbled, {_OTHER_ENCODING}",
            stacklevel=2,
        )
    # Files that were joined end to end have a mark at the start of each part. DOS ends a file with \x1a.
    text = str(best).replace("\ufeff", "").removesuffix("\x1a")
    return io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)


def _is_text(reading: CharsetMatch, content: bytes) -> bool:
    if reading.encoding in ("utf_16_le", "utf_16_be"):
        # Almost any bytes decode as UTF-16, but then lose their line ends.
        return 2 * str(reading).count("\n") >= content.count(b"\n") and "\0" not in str(reading)
    return "\0" not in str(reading)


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
    if n_bytes > _limits.FILE_BYTES:
        raise ValueError(
            f"The file holds more than {_limits.FILE_BYTES // 10**6} MB, the limit of the readers. Split "
            "it, or leave out the columns that you don't need."
        )
