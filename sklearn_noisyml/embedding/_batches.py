"""Embed each distinct item that the cache lacks, a few batches at a time."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .._optional import require
from .._progress import progress
from ._cache import Cache
from ._inputs import digest, picture

# Batches between two writes to the cache, which is the most that an interrupted run loses.
_N_BATCHES = {"text": 8, "image": 1}


def embed(
    items: list[Any], kind: str, encoder: Callable[[], Any], cache: Cache, batch_size: int, verbose: bool
) -> tuple[np.ndarray, dict[int, str]]:
    """The vectors, and the reason for each unreadable row. `encoder` loads the model when first called."""
    if kind == "image":
        require("PIL", extra="embed", purpose="Embedding images")
    digests: dict[int, bytes] = {}
    faults: dict[Any, str] = {}  # by row, or by digest where the fault shows only when the file is decoded
    for row, item in enumerate(items):
        try:
            digests[row] = digest(item, kind)
        except ValueError as error:
            faults[row] = str(error)
    found = cache.get(set(digests.values()))
    new = {key: items[row] for row, key in digests.items() if key not in found}

    def run(keys: list[bytes]) -> None:
        inputs = {}
        for key in keys:
            try:
                item = _opened(new[key], kind)
            except ValueError as error:
                faults[key] = str(error)
            else:
                inputs[key] = encoder().prepare(item)
        if inputs:
            vectors = dict(zip(inputs, encoder().encode(list(inputs.values()), batch_size), strict=True))
            cache.put(vectors)
            found.update(vectors)

    # The encoder batches texts of one length, so it gets those together.
    order = sorted(new, key=lambda key: -len(new[key])) if kind == "text" else list(new)
    size = batch_size * _N_BATCHES[kind]
    with progress(verbose=verbose and bool(new), description=f"Embedding {kind}s", total=len(new)) as bar:
        for keys in _chunks(order, size):
            with cache.claim(keys) as mine:
                run(mine)
            bar.update(len(mine))
        for keys in _chunks([key for key in order if key not in found and key not in faults], size):
            cache.wait_for(keys)
            found.update(cache.get(keys))
            run([key for key in keys if key not in found])
            bar.update(len(keys))

    width = len(next(iter(found.values()))) if found else cache.width() or _width(encoder(), kind)
    vectors = np.full((len(items), width), np.nan, dtype=np.float32)
    for row, key in digests.items():
        vectors[row] = found.get(key, np.nan)
    keys_by_row = ((row, digests.get(row, row)) for row in range(len(items)))
    return vectors, {row: faults[key] for row, key in keys_by_row if key in faults}


def _chunks(keys: list[bytes], size: int) -> Iterator[list[bytes]]:
    return (keys[start : start + size] for start in range(0, len(keys), size))


def _opened(item: Any, kind: str) -> Any:
    with warnings.catch_warnings(action="ignore"):  # Pillow's, of odd metadata and of huge pictures
        return item if kind == "text" else picture(item)


def _width(encoder: Any, kind: str) -> int:
    blank = "" if kind == "text" else picture(np.zeros((8, 8)))
    return encoder.encode([encoder.prepare(blank)], 1).shape[1]
