"""A photo's file in a form that every program reads alike, whether or not it honours EXIF."""

import io
from pathlib import Path, PurePosixPath

import numpy as np
from PIL import ExifTags, Image

from workbench.imaging.decode import open_photo, upright

_COMMON = {".jpg": "JPEG", ".jpeg": "JPEG", ".png": "PNG", ".webp": "WEBP", ".bmp": "BMP"} | {
    ".tif": "TIFF",
    ".tiff": "TIFF",
}


def portable_name(name: PurePosixPath) -> PurePosixPath:
    """Few labelling and training tools open HEIC, AVIF or MPO, so those become JPEG."""
    return name if name.suffix.lower() in _COMMON else name.with_suffix(".jpg")


def portable_bytes(path: Path, name: PurePosixPath) -> bytes:
    """The file unchanged where it can be, and otherwise saved again, upright and in RGB."""
    wanted = _COMMON[name.suffix.lower()]
    with open_photo(path, str(name)) as image:
        exif = image.getexif()
        plain = image.format in (*_COMMON.values(), "MPO") and image.mode in ("RGB", "L", "P")
        if plain and exif.get(ExifTags.Base.Orientation, 1) not in range(2, 9):
            return path.read_bytes()
        kept = Image.Exif()
        for block in (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo):
            tags = exif.get_ifd(block)
            if block == ExifTags.IFD.Exif:  # The rest describes pixels that are about to change.
                tags = {key: tags[key] for key in tags.keys() & {ExifTags.Base.DateTimeOriginal}}
            if tags:
                kept[block] = tags
        encoded = io.BytesIO()
        pixels = np.asarray(upright(image))  # Bare pixels carry none of the old tags along.
        options = {"quality": 95} if wanted in ("JPEG", "WEBP") else {}
        Image.fromarray(pixels).save(encoded, wanted, exif=kept.tobytes(), **options)
    return encoded.getvalue()
