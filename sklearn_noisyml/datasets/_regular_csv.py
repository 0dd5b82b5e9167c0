"""A fast path for CSV files with short cells that hold no separator, line end or quote.

pandas makes a str of every cell of a text column, which is most of its time. Here a cell is packed into
64-bit words, and only the distinct ones become text.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ._table import Cells

_LONGEST_CELL = 64
_CHUNK_BYTES_A_COLUMN = 100_000  # so that a chunk's arrays stay in the processor's cache
_FIRST_BYTES = np.array([2 ** (8 * n) - 1 for n in range(9)], dtype="<u8")
_MIX = np.uint64(0x9E3779B97F4A7C15)  # odd, so that multiplying by it can be undone
_UNMIX = np.uint64(pow(int(_MIX), -1, 2**64))
_NEWLINE, _QUOTE = b'\n"'


def read_regular(
    content: bytes, start: int, separator: str, width: int, columns: list[int]
) -> list[Cells] | None:
    """These columns of the rows from `start` on, or None if the text is not regular."""
    packed: list[list[np.ndarray]] = [[] for _ in columns]
    for chunk in _chunks(content, start, _CHUNK_BYTES_A_COLUMN * len(columns)):
        bounds = _cell_bounds(chunk, ord(separator), width)
        if bounds is None:
            chunk = _padded(chunk, separator.encode(), width)
            bounds = _cell_bounds(chunk, ord(separator), width)
        if bounds is None:
            return None
        # The eight bytes from each position, as one number.
        windows = np.ndarray(len(chunk) + _LONGEST_CELL, "<u8", chunk + bytes(_LONGEST_CELL + 8), strides=1)
        for parts, column in zip(packed, columns, strict=True):
            starts, lengths = (np.ascontiguousarray(bound[column::width]) for bound in bounds)
            if (longest := lengths.max()) > _LONGEST_CELL:
                return None
            offsets = np.arange(0, max(longest, 1), 8)[:, None]
            parts.append(windows[starts + offsets] & _FIRST_BYTES.take(lengths - offsets, mode="clip"))
    return [_to_cells(parts) for parts in packed] if packed[0] else None


def _chunks(content: bytes, start: int, size: int) -> Iterator[bytes]:
    """Runs of whole lines, without the empty lines at the end."""
    while 0 < (end := content.find(b"\n", start + size) + 1) < len(content) - size:
        yield content[start:end]
        start = end
    if last := content[start:].rstrip(b"\n"):
        yield last + b"\n"


def _padded(chunk: bytes, separator: bytes, width: int) -> bytes:
    """With empty cells at the end of each short or empty line."""
    lines = chunk.split(b"\n")[:-1]
    return b"\n".join([line + separator * (width - 1 - line.count(separator)) for line in lines]) + b"\n"


def _cell_bounds(chunk: bytes, separator: int, width: int) -> tuple[np.ndarray, np.ndarray] | None:
    """The start and length of each cell's text."""
    text = np.frombuffer(chunk, dtype=np.uint8)
    is_newline = text == _NEWLINE
    ends = np.flatnonzero(is_newline | (text == separator))
    if len(ends) != width * np.count_nonzero(is_newline) or not is_newline[ends[width - 1 :: width]].all():
        return None
    starts = np.append(0, ends[:-1] + 1)
    lengths = ends - starts
    if _QUOTE not in chunk:
        return starts, lengths
    quoted = (lengths >= 2) & (text[starts] == _QUOTE) & (text[ends - 1] == _QUOTE)
    if 2 * np.count_nonzero(quoted) != np.count_nonzero(text == _QUOTE):
        return None
    return starts + quoted, lengths - 2 * quoted


def _to_cells(parts: list[np.ndarray]) -> Cells:
    """From arrays of shape (n_words, n_rows), one a chunk."""
    words = np.zeros((max(map(len, parts)), sum(part.shape[1] for part in parts)), dtype="<u8")
    row = 0
    for part in parts:
        words[: len(part), row : row + part.shape[1]] = part
        row += part.shape[1]

    codes, distinct = _factorize(words[0])
    spelled = [distinct]  # word by word, the distinct cells so far
    for word in words[1:]:
        word_codes, distinct = _factorize(word)
        codes, pairs = _factorize((codes * len(distinct) + word_codes).view(np.uint64))
        earlier, latest = np.divmod(pairs, len(distinct))
        spelled = [*(part[earlier] for part in spelled), distinct[latest]]
    lines = np.column_stack([*spelled, np.full_like(spelled[0], _NEWLINE)]).astype("<u8", copy=False)
    return Cells.from_codes(codes, lines.tobytes().translate(None, b"\0").decode().split("\n")[:-1])


def _factorize(words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if np.count_nonzero(np.diff(words[:1000]) == 0) > 500:  # sorted, so look up each run once
        starts = np.flatnonzero(np.append(True, words[1:] != words[:-1]))
        codes, distinct = _factorize(words[starts])
        return np.repeat(codes, np.diff(starts, append=len(words))), distinct
    # Words of text collide in pandas' hash table unless their bits are mixed, and by default it clears a
    # table as long as the input. Avoiding both halves the time.
    codes, mixed = pd.factorize(words * _MIX, size_hint=2**14)
    return codes, mixed * _UNMIX
