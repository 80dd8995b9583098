"""Reads a photo as an upright image."""

import warnings
from os import PathLike

import numpy as np
import PIL.Image
from PIL import ImageOps, UnidentifiedImageError

from hal.errors import InputError
from hal.frames import Image

_READ = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp", ".pgm", ".ppm")
SUFFIXES = (*_READ, ".heic", ".heif")  # these two should be refused as photos and not as videos
MOST_PIXELS = 120_000_000

_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "PPM")
_MOST_WHOLE_PIXELS = 30_000_000  # a larger JPEG is decoded at half size, in a quarter of the memory
_TOO_LARGE = f"the photo has more than {MOST_PIXELS // 10**6} megapixels"
_BACKDROP = "white"


def read_photo(path: str | PathLike[str]) -> Image:
    """Goes by the file's content, not its name. Raises InputError."""
    try:
        # Pillow warns of large pictures, and of damaged metadata that it then does without.
        with (
            warnings.catch_warnings(action="ignore"),
            PIL.Image.open(path, formats=_FORMATS) as photo,
        ):
            pixels = photo.width * photo.height
            if pixels > MOST_PIXELS:
                raise InputError(path, _TOO_LARGE)
            if pixels > _MOST_WHOLE_PIXELS:
                photo.draft(None, (photo.width // 2, photo.height // 2))
            ImageOps.exif_transpose(photo, in_place=True)
            return _as_image(photo)
    except PIL.Image.DecompressionBombError:
        raise InputError(path, _TOO_LARGE) from None
    except UnidentifiedImageError:
        raise InputError(path, "empty, or not a JPEG, PNG or WebP photo") from None
    except (OSError, SyntaxError, ValueError) as error:
        cause = getattr(error, "strerror", None) or f"the photo is damaged or truncated ({error})"
        raise InputError(path, cause) from None


def _as_image(photo: PIL.Image.Image) -> Image:
    if photo.mode.startswith("I"):  # 16-bit grey, which Pillow would clip and not scale
        return np.asarray(np.asarray(photo) >> 8, np.uint8)
    if photo.has_transparency_data:
        backdrop = PIL.Image.new("RGBA", photo.size, _BACKDROP)
        photo = PIL.Image.alpha_composite(backdrop, photo.convert("RGBA"))
    if photo.mode == "L":
        return np.array(photo)
    packed = (photo if photo.mode == "RGB" else photo.convert("RGB")).tobytes("raw", "BGR")
    return np.frombuffer(packed, np.uint8).reshape(photo.height, photo.width, 3)
