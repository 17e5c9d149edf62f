"""What a photo looks like, in a few kilobytes that survive cropping, turning and recolouring."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from workbench.domain.files import write_cached
from workbench.imaging.decode import Pixels, UnreadablePhoto, fitted
from workbench.imaging.thumbnails import thumbnail

POINTS = 96
BITS = 128
_AREA = 128 * 128
"""Pixels to look at. At this size blur and grain are gone, and the layout is still there."""
_SKETCH = 64
_POINT = np.dtype([("place", "<f2", 2), ("code", "<u8", (2, BITS // 64))])


@dataclass(frozen=True, eq=False)
class Fingerprint:
    sketch: Pixels
    """The photo in grey, 64 pixels long."""
    places: NDArray[np.float32]
    """The x and y of each salient point, in pixels of the sketch."""
    codes: NDArray[np.uint64]
    """Points × (as seen, mirrored) × bits. Points that look alike share most of their bits."""

    def to_bytes(self) -> bytes:
        points = np.empty(len(self.places), _POINT)
        points["place"], points["code"] = self.places, self.codes
        return bytes(self.sketch.shape) + self.sketch.tobytes() + points.tobytes()

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Fingerprint":
        height, width = stored[:2]
        sketch = np.frombuffer(stored, np.uint8, height * width, 2).reshape(height, width)
        points = np.frombuffer(stored, _POINT, offset=2 + sketch.size)
        return cls(sketch, points["place"].astype(np.float32), points["code"].copy())


def _place(folder: Path, photo: Path) -> Path:
    return folder / "fingerprints" / photo.stem


def save(folder: Path, photo: Path, picture: Image.Image) -> Fingerprint:
    made = fingerprint(picture).to_bytes()
    write_cached(_place(folder, photo), made)
    return Fingerprint.from_bytes(made)


def cached(folder: Path, photo: Path) -> Fingerprint:
    """That of a blank picture, if the photo's file is lost."""
    with suppress(OSError, ValueError):
        return Fingerprint.from_bytes(_place(folder, photo).read_bytes())
    with suppress(UnreadablePhoto):
        return save(folder, photo, thumbnail(folder, photo))
    return fingerprint(Image.new("L", (64, 64)))


def fingerprint(picture: Image.Image) -> Fingerprint:
    aspect = max(picture.size) / min(picture.size)
    size = fitted(picture.size, min(round((_AREA * aspect) ** 0.5), 320))
    grey = picture.convert("L").resize(size, Image.Resampling.BILINEAR)
    sketch = np.asarray(grey.resize(fitted(size, _SKETCH), Image.Resampling.BILINEAR))
    found, described = cv2.SIFT.create(POINTS, contrastThreshold=0.004).detectAndCompute(
        np.asarray(grey), None
    )
    places = np.array([point.pt for point in found], np.float32).reshape(-1, 2)
    cells = np.sqrt(described if found else np.zeros((0, 128), np.float32)).reshape(-1, 4, 4, 8)
    # A mirror swaps a SIFT descriptor's rows, and reverses its directions.
    both = np.stack([cells, np.roll(cells[:, ::-1, :, ::-1], 1, axis=3)], axis=1)
    signs = both.reshape(-1, 2, 128) @ _planes() > 0
    codes = np.packbits(signs, axis=2).view("<u8")
    return Fingerprint(
        sketch, np.asarray((places + 0.25) * _SKETCH / max(size) - 0.5, np.float32), codes
    )


@cache
def _planes() -> NDArray[np.float32]:
    """Random planes that cut descriptors into bits."""
    planes = np.random.RandomState(0).standard_normal((16, 8, BITS))  # This stream never changes.
    # Every descriptor is strong in its first direction and at its middle, which tells nothing.
    planes -= planes.mean(axis=0, keepdims=True)
    planes -= planes.mean(axis=1, keepdims=True)
    orthogonal = np.linalg.svd(planes.reshape(128, BITS))
    rank = 15 * 7
    return np.asarray(orthogonal.U[:, :rank] @ orthogonal.Vh[:rank], np.float32)
