"""Open a picture as a person sees it. This file needs no torch."""

import os
import warnings
from typing import Any

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

MAX_PIXELS = 89_000_000  # just under the size at which Pillow suspects an attempt to fill the memory
# Pillow hands the first two to Ghostscript and to Windows, and knows the others only by name.
_NOT_OPENED = {"EPS", "WMF", "BUFR", "GRIB", "HDF5", "MPEG"}
_HUGE = f"it has more than {MAX_PIXELS // 1_000_000} million pixels"
_WHITES = (1, 255, 4095, 65535)  # the usual values of white: in floats, and in 8, 12 and 16 bits
_ODD_PIXELS = 0.02  # the share at each end that has no say in a picture's range


def open_image(source: Any, least_side: int = 2048) -> Image.Image:
    """An upright RGB picture, from a path, a binary file or a PIL image, which is left as it is.

    Transparent parts are white, and an animation gives its first frame. A large JPEG is decoded at a fraction
    of its size that leaves each side `least_side` pixels. If the picture cannot be read, the ValueError gives
    the reason without the name, as in "the file is missing".
    """
    try:
        if isinstance(source, Image.Image):
            return _upright_rgb(source)
        if isinstance(source, str | os.PathLike) and not os.path.isfile(source):
            raise FileNotFoundError
        with _open(source) as image:
            image.draft(None, (least_side, least_side))
            return _upright_rgb(image)
    except FileNotFoundError as error:
        raise ValueError("the file is missing") from error
    except PermissionError as error:
        raise ValueError("permission to read the file is denied") from error
    except UnidentifiedImageError as error:
        raise ValueError("the file is broken, or is not in a known image format") from error
    except Image.DecompressionBombError as error:
        raise ValueError(_HUGE) from error
    except Exception as error:  # each of Pillow's decoders has its own errors
        raise ValueError(f"the file is truncated or broken ({error})") from error


def is_image(path: str | os.PathLike) -> bool:
    """Whether the file starts as a picture does. Its pixels are not read."""
    try:
        with _open(path):
            return True
    except Exception:
        return False


def _open(source: Any) -> Image.Image:
    Image.init()
    # We limit the size that is decoded, which may be less than the one that Pillow warns of.
    with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
        return Image.open(source, formats=[one for one in Image.ID if one not in _NOT_OPENED])


def _upright_rgb(image: Image.Image) -> Image.Image:
    if image.width * image.height > MAX_PIXELS:
        raise Image.DecompressionBombError
    if not image.width or not image.height:
        raise ValueError("it has no pixels")
    image.load()
    image = _upright(image)
    if image.mode == "F" or image.mode.startswith("I"):
        image = Image.fromarray(eight_bits(np.asarray(image)))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _upright(image: Image.Image) -> Image.Image:
    try:
        return ImageOps.exif_transpose(image)
    except Exception:  # damaged metadata does not spoil the pixels
        return image.copy()


def eight_bits(pixels: np.ndarray) -> np.ndarray:
    """Scale deep values to 8 bits, where Pillow's own conversion would clip them at 255. NaN is black.

    The type does not tell the range, as scanners store 12 bits in files of 16. So white is the usual value
    that lies above nearly all the pixels.
    """
    pixels = pixels.astype(np.float32)
    finite = pixels[np.isfinite(pixels)]
    if not finite.size:
        return np.zeros(pixels.shape, dtype=np.uint8)
    low, high = np.quantile(finite, [_ODD_PIXELS, 1 - _ODD_PIXELS], method="nearest").astype(float)
    black = min(low, 0)
    scaled = (pixels - black) * (255 / _white(high - black))
    return np.rint(np.nan_to_num(scaled).clip(0, 255)).astype(np.uint8)


def _white(brightest: float) -> float:
    """Each usual value holds down to a quarter of itself. Between those stretches white rises steadily, so
    that two pictures which hardly differ never look different.
    """
    starts_and_ends = [end for white in _WHITES for end in (white / 4, white)]
    return max(float(np.interp(brightest, starts_and_ends, np.repeat(_WHITES, 2))), brightest)
