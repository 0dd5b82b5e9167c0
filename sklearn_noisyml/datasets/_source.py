"""From a path or an open file to bytes, and from bytes in any common encoding to UTF-8."""

import codecs
import gzip
import io
import os
import re
import zlib
from typing import IO, Any

from . import _limits

Source = str | os.PathLike | IO[Any]

_CHUNK = 1 << 20
# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# Nearly any bytes decode as Windows-1252. These patterns show that the outcome would be gibberish.
_NOT_WINDOWS_1252 = re.compile(
    rb"""
      [\x81\x83\x8d\x8f\x90\x9d]                                  # unassigned, or the start of a kana
    | [\xc2-\xc5][\x80-\xbf] | \xe2\x80[\x80-\xbf]                # UTF-8, mixed with something else
    | [\x80-\x9f\xa1-\xff]{4}                                     # a whole word of another alphabet
    | (?<![A-Za-z\x80-\xff])[\xb0-\xfe][\xa1-\xfe](?![A-Za-z])    # a lone Chinese or Korean character
    | [a-z][\x82\x86-\x8c\x8e\x98\x9f]                            # an accent of Mac Roman or DOS
    """,
    re.VERBOSE,
)


def read_bytes(source: Source) -> bytes:
    """The content of a file, unpacked if it is gzipped. A file open in text mode gives UTF-8."""
    if isinstance(source, str | os.PathLike):
        with open(os.path.expanduser(source), "rb") as file:
            _check_size(size := os.fstat(file.fileno()).st_size)
            content = file.read(size) + _read_up_to_limit(file)  # a pipe has no size
    else:
        content = _read_up_to_limit(source)
    if not content.startswith(b"\x1f\x8b"):
        return content
    try:
        return _read_up_to_limit(gzip.GzipFile(fileobj=io.BytesIO(content)))
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"The gzip file is damaged ({error}). Download or export it again.") from error


def to_utf8(content: bytes) -> bytes:
    """Text as UTF-8 without a byte-order mark, with a bare line feed at each line end."""
    encoding = _wide_encoding(content)
    if encoding is not None:
        try:
            content = content.decode(encoding).encode()
        except UnicodeError as error:
            raise ValueError(
                f"The file starts as {encoding.upper()} text, but is damaged ({error}). Export it again."
            ) from error
    # Files that were joined end to end have a mark at the start of each part.
    if not content.isascii():
        content = content.replace(codecs.BOM_UTF8, b"")
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    content = content.removesuffix(b"\x1a")  # DOS's end of file
    if b"\0" in content:
        raise ValueError(
            f"Line {line_number(content, content.index(0))} holds a zero byte, so the file is damaged or is "
            "not text. Export it again as text."
        )
    return content if content.isascii() else _from_utf8_or_windows(content)


def line_number(content: bytes, position: int) -> int:
    return content.count(b"\n", 0, position) + 1


def _read_up_to_limit(file: IO[Any] | gzip.GzipFile) -> bytes:
    content = io.BytesIO()
    try:
        while chunk := file.read(_CHUNK):
            content.write(chunk.encode() if isinstance(chunk, str) else chunk)
            _check_size(content.tell())
    except UnicodeError as error:
        raise ValueError(
            f"The file was opened with the wrong encoding ({error}). Pass its path, or open it with the "
            "right one."
        ) from error
    return content.getvalue()


def _check_size(n_bytes: int) -> None:
    if n_bytes > _limits.FILE_BYTES:
        raise ValueError(
            f"The file holds more than {_limits.FILE_BYTES // 10**6} MB, the limit of the readers. Split "
            "it, or leave out the columns that you don't need."
        )


def _wide_encoding(content: bytes) -> str | None:
    for mark, encoding in _MARKS.items():
        if content.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows by the zero byte beside each Latin letter.
    even, odd = content[0:200:2], content[1:200:2]
    if odd.count(0) > len(odd) / 2 and even.count(0) < len(even) / 2:
        return "utf-16-le"
    if even.count(0) > len(even) / 2 and odd.count(0) < len(odd) / 2:
        return "utf-16-be"
    return None


def _from_utf8_or_windows(content: bytes) -> bytes:
    try:
        content.decode()
    except UnicodeDecodeError as error:
        if _NOT_WINDOWS_1252.search(content):
            raise ValueError(
                f"Line {line_number(content, error.start)} is not UTF-8, and the file is not Western "
                "European text (Windows-1252) either. Save it as UTF-8, or name its encoding by passing an "
                "open file, as in open(path, encoding='cp1251')."
            ) from None
        return content.decode("cp1252").encode()
    return content
