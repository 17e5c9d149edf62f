"""Small upright copies of photos, kept in a cache that may vanish at any time."""

from contextlib import suppress
from pathlib import Path

from PIL import Image

from workbench.domain.files import replacing
from workbench.imaging.decode import UnreadablePhoto, opened, upright

SIZE = 320


def _place(cache: Path, photo: Path) -> Path:
    return cache / "thumbnails" / f"{photo.stem}.jpg"


def keep(cache: Path, photo: Path, picture: Image.Image) -> None:
    place = _place(cache, photo)
    with suppress(OSError):  # A project on a full or read-only disk can still be looked at.
        cache.mkdir(exist_ok=True)
        place.parent.mkdir(exist_ok=True)
        with replacing(place, durable=False) as scratch:
            picture.save(scratch, "JPEG", quality=85)


def thumbnail(cache: Path, photo: Path) -> Image.Image:
    with suppress(UnreadablePhoto), opened(_place(cache, photo)) as image:
        return upright(image)
    with opened(photo) as image:
        picture = upright(image, SIZE)
    keep(cache, photo, picture)
    return picture
