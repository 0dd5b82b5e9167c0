"""Open a picture as a person sees it. This file needs only Pillow."""

import os
from typing import Any

from PIL import Image, ImageOps, UnidentifiedImageError

MAX_PIXELS = 89_000_000  # just under the size at which Pillow suspects an attempt to fill the memory
# Pillow hands the first two to Ghostscript and to Windows, and knows the others only by name.
_NOT_OPENED = {"EPS", "WMF", "BUFR", "GRIB", "HDF5", "MPEG"}
_HUGE = f"it has more than {MAX_PIXELS // 1_000_000} million pixels"


def open_image(source: Any) -> Image.Image:
    """An upright RGB picture, from a path, a binary file or a PIL image, which is left as it is.

    Transparent parts are white, and an animation gives its first frame. If the picture cannot be read, the
    ValueError gives the reason without the name, as in "the file is missing".
    """
    try:
        if isinstance(source, Image.Image):
            return _upright_rgb(source)
        if isinstance(source, str | os.PathLike) and not os.path.isfile(source):
            raise FileNotFoundError
        with _open(source) as image:
            return _upright_rgb(image)
    except FileNotFoundError as error:
        raise ValueError("the file is missing") from error
    except PermissionError as error:
        raise ValueError("permission to read the file is denied") from error
    except UnidentifiedImageError as error:
        raise ValueError("the file is broken, or is not in a known image format") from error
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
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
    return Image.open(source, formats=[one for one in Image.ID if one not in _NOT_OPENED])


def _upright_rgb(image: Image.Image) -> Image.Image:
    if image.width * image.height > MAX_PIXELS:
        raise Image.DecompressionBombError
    if not image.width or not image.height:
        raise ValueError("it has no pixels")
    image.load()
    image = _upright(image)
    if image.mode == "F" or image.mode.startswith("I"):
        image = _eight_bits(image)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _upright(image: Image.Image) -> Image.Image:
    try:
        return ImageOps.exif_transpose(image)
    except Exception:  # damaged metadata does not spoil the pixels
        return image.copy()


def _eight_bits(image: Image.Image) -> Image.Image:
    """Scale deep grey values to 8 bits, where Pillow's own conversion would clip them at 255.

    A file's type does not tell its range, as scanners store 12 bits in files of 16. White is therefore the
    lowest of the usual limits that holds all the values.
    """
    image = image.convert("I" if image.mode != "F" else "F").convert("F")
    extrema: Any = image.getextrema()
    low, high = min(extrema[0], 0), extrema[1]
    white = next((top for top in (1, 255, 4095, 65535) if high - low <= top), high - low)
    return image.point(lambda value: (value - low) * (255 / white) + 0.5).convert("L")
