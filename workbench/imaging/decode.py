"""Turns a photo's file into upright RGB pixels. Nothing else in the product decodes a photo."""

import math
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from workbench.domain.errors import UserError

Pixels = NDArray[np.uint8]
"""Height × width × RGB."""

MAX_PIXELS = 260_000_000
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif"}
    | {".heic", ".heif", ".avif"}
)
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF")
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

# Pillow's own limit is below a 200 MP phone photo; `opened` applies MAX_PIXELS in its place.
Image.MAX_IMAGE_PIXELS = None


class UnreadablePhoto(UserError):
    def __init__(self, name: str, reason: str) -> None:
        super().__init__(f"{name} {reason}.")
        self.reason = reason


@cache
def _with_heif() -> tuple[str, ...]:
    """Loaded on first need, so that a worker runs on a server that lacks the library."""
    import pillow_heif

    pillow_heif.register_heif_opener()
    return (*_FORMATS, "HEIF")


@contextmanager
def opened(source: Path | BinaryIO, name: str = "") -> Iterator[Image.Image]:
    """Open a photo by its content. Any failure to read it in the block is an `UnreadablePhoto`."""
    if isinstance(source, Path):
        try:
            file = source.open("rb")
        except OSError as error:
            reason = f"cannot be opened ({error.strerror}); put it back or import it again"
            raise UnreadablePhoto(name or source.name, reason) from error
        with file, opened(file, name or source.name) as image:
            yield image
        return
    formats = _with_heif() if source.read(8)[4:] == b"ftyp" else _FORMATS
    try:
        with Image.open(source, formats=formats) as image:
            if image.width * image.height > MAX_PIXELS:
                limit = MAX_PIXELS // 1_000_000
                raise UnreadablePhoto(name, f"has over {limit} megapixels; save a smaller copy")
            yield image
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError, struct.error) as error:
        reason = "is damaged, cut short or not a photo; copy it from the camera again"
        raise UnreadablePhoto(name, reason) from error


def orientation(image: Image.Image) -> int:
    """The EXIF orientation, 1 to 8, that is still to be applied to the pixels Pillow gives."""
    if image.format == "TIFF":  # Pillow turns these by itself, and pillow-heif resets the tag.
        return 1
    tag = image.getexif().get(ExifTags.Base.Orientation)
    return int(tag) if tag in _UPRIGHT else 1


def upright_size(image: Image.Image) -> tuple[int, int]:
    return image.size if orientation(image) < 5 else (image.height, image.width)


def fitted(size: tuple[int, int], longest: int) -> tuple[int, int]:
    """The width and height of a picture of `size` whose longer side is brought to `longest`."""
    scale = longest / max(size)
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def upright(image: Image.Image, longest: int | None = None) -> Image.Image:
    """Decode an opened photo, shrunk where its longer side is over `longest`."""
    turn = _UPRIGHT.get(orientation(image))
    if longest is None or longest >= max(image.size):
        picture = _as_rgb(image)
    else:
        size = fitted(image.size, longest)
        drafted = image.draft(None, size)
        picture = _as_rgb(image).resize(
            size, Image.Resampling.BILINEAR, box=drafted[1] if drafted else None, reducing_gap=2
        )
    return picture if turn is None else picture.transpose(turn)


def decode(path: Path, longest: int | None = None) -> Pixels:
    with opened(path) as image:
        return np.asarray(upright(image, longest))


def _as_rgb(image: Image.Image) -> Image.Image:
    image.load()
    if image.mode.startswith(("I", "F")):
        image = Image.fromarray(_eight_bit(np.nan_to_num(np.asarray(image, np.float32))))
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _eight_bit(grey: NDArray[np.float32]) -> Pixels:
    """Cameras keep 9 to 12 bits in 16-bit files; scaled as 16 bits, those would be black."""
    top = max(float(grey.max()), 1.0)
    white = max(top, 65535) if top >= 4096 else 2 ** math.ceil(math.log2(top + 1)) - 1
    return np.asarray(np.rint(grey.clip(0) * (255 / white)), np.uint8)
