"""12 MP photos to time things on, made from any folder of photos."""

from itertools import cycle
from pathlib import Path

import numpy as np
from PIL import Image

from workbench.imaging.decode import decode
from workbench.imaging.files import is_photo, walk


def photos_in(folder: Path) -> list[Path]:
    return [path for path in walk(folder) if is_photo(path)]


def enlarge(source: Path, target: Path) -> None:
    """A 12 MP JPEG, with a sensor's grain so that it is as large and as slow as a phone's."""
    pixels = np.asarray(
        Image.fromarray(decode(source)).resize((4000, 3000), Image.Resampling.BICUBIC)
    )
    grain = np.random.default_rng(0).integers(0, 13, (3000, 4000, 1), np.uint8)
    target.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.minimum(pixels, 243) + grain).save(target, quality=92)


def large_photos(source: Path, target: Path, count: int, distinct: int = 12) -> list[Path]:
    """The pictures repeat, but every file has bytes of its own, so none counts as a copy."""
    made = [target / f"IMG_{number:04}.jpg" for number in range(count)]
    for original, path in zip(photos_in(source)[:distinct], made, strict=False):
        enlarge(original, path)
    for number, (path, first) in enumerate(zip(made[distinct:], cycle(made[:distinct]))):
        path.write_bytes(first.read_bytes() + str(number).encode())
    return made
