"""The items in X, and the digests of their contents."""

import hashlib
import os
from typing import Any

import numpy as np
import pandas as pd

from .._tensors import from_tensor

MAX_CHARACTERS = 20_000  # far beyond what an encoder reads. It spares the tokenizer a whole book.
_LEAST_SIDE = 640  # pixels, which is more than encoders see. It spares decoding most of a large photo.


def read_items(X: Any, kind: str) -> list[Any]:
    """One entry for each row: a text, or an image's path, PIL image or array. None marks an empty cell."""
    if isinstance(X, str | bytes | os.PathLike | dict | set) or not hasattr(X, "__iter__"):
        raise ValueError(
            f"X must be a list, a Series or a table of one column, with one {kind} in each row. It is a "
            f"single {type(X).__name__}. Pass [X] for one {kind}."
        )
    if getattr(X, "ndim", len(getattr(X, "shape", ()))) == 2:
        if X.shape[1] != 1:
            raise ValueError(
                f"X has {X.shape[1]} columns, but an Embedder takes one {kind} per row. Select the column, "
                "or give each column its own Embedder in a ColumnTransformer."
            )
        X = np.asarray(X, dtype=object)[:, 0]
    cells = (one[0] if isinstance(one, list | tuple) and len(one) == 1 else one for one in X)
    items = [None if pd.api.types.is_scalar(one) and pd.isna(one) else one for one in cells]
    return [(_text if kind == "text" else _source)(item, row) for row, item in enumerate(items)]


def _text(item: Any, row: int) -> str:
    if item is None:
        return ""
    if isinstance(item, bytes) or not pd.api.types.is_scalar(item):
        raise ValueError(
            f"Row {row} of X holds a {type(item).__name__}, which is not a text. Pass strings, or use "
            'Embedder("image") for pictures.'
        )
    # Half of a surrogate pair, as in a tweet that was cut within an emoji, would stop the tokenizer.
    return str(item)[:MAX_CHARACTERS].encode(errors="replace").decode()


def _source(item: Any, row: int) -> Any:
    if item is None or isinstance(item, str | os.PathLike) or hasattr(item, "getpixel"):
        return item
    pixels = np.asarray(from_tensor(item))
    if pixels.dtype.kind not in "biuf" or pixels.ndim < 2 or pixels.shape[2:] not in [(), (1,), (3,), (4,)]:
        raise ValueError(
            f"Row {row} of X holds a {type(item).__name__} of shape {pixels.shape}. An image is a path, a "
            "PIL image, or an array of shape (height, width), with or without a last axis of 3 or 4 channels."
        )
    return pixels


def picture(source: Any) -> Any:
    """The upright RGB picture of an item, or a ValueError with the reason."""
    from PIL import Image

    from ._images import eight_bits, open_image

    if source is None:
        raise ValueError("the cell is empty")
    if not isinstance(source, np.ndarray):
        return open_image(source, _LEAST_SIDE)
    if not source.size:
        raise ValueError("it has no pixels")
    pixels = source[..., 0] if source.shape[2:] == (1,) else source
    # Whole numbers of any type mostly hold 8 bits. Those of 16 are read as their file would be.
    is_whole = pixels.dtype.kind in "iu" and pixels.dtype != np.uint16
    has_eight_bits = is_whole and pixels.min() >= 0 and pixels.max() <= 255
    return open_image(Image.fromarray(pixels.astype(np.uint8) if has_eight_bits else eight_bits(pixels)))


def digest(item: Any, kind: str) -> bytes:
    """What the cache knows an item by. It never depends on a file's name or date."""
    if kind == "text":
        return hashlib.sha256(item.encode()).digest()
    if isinstance(item, str | os.PathLike) and os.path.isfile(item) and os.access(item, os.R_OK):
        with open(item, "rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    image = picture(item)
    return hashlib.sha256(f"pixels {image.size}".encode() + image.tobytes()).digest()
