"""Small upright copies of photos, kept in a cache that may vanish at any time."""

import io
from contextlib import suppress
from pathlib import Path

from PIL import Image

from workbench.domain.files import write_cached
from workbench.imaging.decode import UnreadablePhoto, open_photo, upright

SIZE = 320


def _cache_file(cache: Path, photo: Path) -> Path:
    return cache / "thumbnails" / f"{photo.stem}.jpg"


def save(cache: Path, photo: Path, resized: Image.Image) -> None:
    encoded = io.BytesIO()
    resized.save(encoded, "JPEG", quality=85)
    write_cached(_cache_file(cache, photo), encoded.getvalue())


def thumbnail(cache: Path, photo: Path) -> Image.Image:
    with suppress(UnreadablePhoto), open_photo(_cache_file(cache, photo)) as image:
        return upright(image)
    with open_photo(photo) as image:
        resized = upright(image, SIZE)
    save(cache, photo, resized)
    return resized
