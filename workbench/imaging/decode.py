"""Turns a photo's file into upright RGB pixels. Nothing else in the product decodes a photo."""

import math
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from workbench.domain.errors import UserError, out_of_memory
from workbench.imaging.problems import FileProblem, Reason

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

_FAILURES = (OSError, SyntaxError, ValueError, EOFError, RuntimeError, struct.error, MemoryError)
_STRIP_PIXELS = 4_000_000
_GIANT_PIXELS = 60_000_000
_one_giant_at_a_time = threading.RLock()

# Pillow's own limit is below a 200 MP phone photo; `open_photo` applies MAX_PIXELS in its place.
Image.MAX_IMAGE_PIXELS = None


class UnreadablePhoto(UserError):
    def __init__(self, name: str, reason: Reason, *, detail: str = "", limit: int = 0) -> None:
        self.problem = FileProblem(name, reason, detail=detail, limit=limit)
        super().__init__(str(self.problem))


@cache
def _register_heif() -> tuple[str, ...]:
    """Loaded on first need, so that a worker runs on a server that lacks the library."""
    import pillow_heif

    pillow_heif.register_heif_opener()
    return (*_FORMATS, "HEIF")


@contextmanager
def open_photo(source: Path | BinaryIO, name: str = "") -> Iterator[Image.Image]:
    """Open a photo by its content. Any failure to read it in the block is an `UnreadablePhoto`."""
    if isinstance(source, Path):
        try:
            file = source.open("rb")
        except OSError as error:
            raise UnreadablePhoto(
                name or source.name, Reason.CANNOT_OPEN, detail=str(error.strerror)
            ) from error
        with file, open_photo(file, name or source.name) as image:
            yield image
        return
    formats = _register_heif() if source.read(8)[4:] == b"ftyp" else _FORMATS
    try:
        with Image.open(source, formats=formats) as image:
            if image.width * image.height > MAX_PIXELS:
                limit = MAX_PIXELS // 1_000_000
                raise UnreadablePhoto(name, Reason.TOO_LARGE, limit=limit)
            # Only a JPEG shrinks as it is decoded. Any other takes up to four bytes a pixel.
            giant = image.width * image.height > _GIANT_PIXELS
            decoded_in_full = image.format not in ("JPEG", "MPO") or image.info.get("progressive")
            with _one_giant_at_a_time if giant and decoded_in_full else nullcontext():
                yield image
    except _FAILURES as error:
        reason = Reason.NO_MEMORY if out_of_memory(error) else Reason.DAMAGED
        raise UnreadablePhoto(name, reason) from error


def orientation(image: Image.Image) -> int:
    """The EXIF orientation, 1 to 8, that is still to be applied to the pixels Pillow gives."""
    if image.format == "TIFF":  # Pillow turns these by itself, and pillow-heif resets the tag.
        return 1
    tag = image.getexif().get(ExifTags.Base.Orientation)
    return int(tag) if tag in _UPRIGHT else 1


def upright_size(image: Image.Image) -> tuple[int, int]:
    return image.size if orientation(image) < 5 else (image.height, image.width)


def fit_size(size: tuple[int, int], longest: int) -> tuple[int, int]:
    """The width and height of an image of `size` whose longer side is brought to `longest`."""
    scale = longest / max(size)
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def upright(image: Image.Image, longest: int | None = None) -> Image.Image:
    """Decode an opened photo, resized where its longer side is over `longest`."""
    transpose = _UPRIGHT.get(orientation(image))
    if longest is None or longest >= max(image.size):
        rgb = _as_rgb(image)
    else:
        size = fit_size(image.size, longest)
        drafted = image.draft(None, size)
        width, height = drafted[1][2:] if drafted else image.size
        # Whole factors first, down to twice the size, as Pillow's `reducing_gap=2` does.
        x_factor, y_factor = max(int(width / size[0] / 2), 1), max(int(height / size[1] / 2), 1)
        rgb = _as_rgb(image, reduction=(x_factor, y_factor)).resize(
            size, Image.Resampling.BILINEAR, box=(0, 0, width / x_factor, height / y_factor)
        )
    return rgb if transpose is None else rgb.transpose(transpose)


def decode(path: Path, longest: int | None = None) -> Pixels:
    with open_photo(path) as image:
        return np.asarray(upright(image, longest))


def _as_rgb(image: Image.Image, reduction: tuple[int, int] = (1, 1)) -> Image.Image:
    """Converted and reduced strip by strip, so that no second copy of full size is made."""
    image.load()
    if image.mode == "RGB" and not image.has_transparency_data:
        return image if reduction == (1, 1) else image.reduce(reduction)
    x_factor, y_factor = reduction
    rows = y_factor * max(_STRIP_PIXELS // (image.width * y_factor), 1)
    strips = [
        (0, top, image.width, min(top + rows, image.height)) for top in range(0, image.height, rows)
    ]
    high_bit_depth = image.mode.startswith(("I", "F"))
    brightest = (
        max(float(_levels(image.crop(box)).max()) for box in strips) if high_bit_depth else 255
    )
    rgb = Image.new("RGB", (math.ceil(image.width / x_factor), math.ceil(image.height / y_factor)))
    for box in strips:
        strip = image.crop(box)
        if high_bit_depth:
            strip = Image.fromarray(_eight_bit(_levels(strip), brightest))
        if strip.has_transparency_data:
            white = Image.new("RGBA", strip.size, "white")
            strip = Image.alpha_composite(white, strip.convert("RGBA"))
        rgb.paste(strip.convert("RGB").reduce(reduction), (0, box[1] // y_factor))
    return rgb


def _levels(grey: Image.Image) -> NDArray[np.float32]:
    return np.nan_to_num(np.asarray(grey, np.float32))


def _eight_bit(grey: NDArray[np.float32], brightest: float) -> Pixels:
    """Cameras keep 9 to 12 bits in 16-bit files; scaled as 16 bits, those would be black."""
    top = max(brightest, 1.0)
    white = max(top, 65535) if top >= 4096 else 2 ** math.ceil(math.log2(top + 1)) - 1
    return np.asarray(np.rint(grey.clip(0) * (255 / white)), np.uint8)
