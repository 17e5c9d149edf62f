"""What a photo looks like, in a few kilobytes that survive cropping, rotation and recolouring."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from workbench.domain.files import write_cached
from workbench.imaging import thumbnails
from workbench.imaging.decode import Pixels, UnreadablePhoto, fit_size

POINTS = 96
BITS = 128
MAX_HAMMING_DISTANCE = 26
"""Between the codes of two keypoints that look alike."""
_AREA = 128 * 128
"""Pixels to look at. At this size blur and grain are gone, and the layout is still there."""
_THUMBNAIL_SIZE = 64
_POINT = np.dtype([("place", "<f2", 2), ("code", "<u8", (2, BITS // 64))])


@dataclass(frozen=True, eq=False)
class Fingerprint:
    thumbnail: Pixels
    """The photo in grey, 64 pixels long."""
    keypoints: NDArray[np.float32]
    """The x and y of each SIFT keypoint, in pixels of the thumbnail."""
    codes: NDArray[np.uint64]
    """Binary descriptors: keypoints × (as seen, mirrored) × bits. Similar ones share most bits."""

    def to_bytes(self) -> bytes:
        points = np.empty(len(self.keypoints), _POINT)
        points["place"], points["code"] = self.keypoints, self.codes
        return bytes(self.thumbnail.shape) + self.thumbnail.tobytes() + points.tobytes()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        height, width = stored[:2]
        thumbnail = np.frombuffer(stored, np.uint8, height * width, 2).reshape(height, width)
        points = np.frombuffer(stored, _POINT, offset=2 + thumbnail.size)
        return cls(thumbnail, points["place"].astype(np.float32), points["code"].copy())


def _cache_file(folder: Path, photo: Path) -> Path:
    return folder / "fingerprints" / photo.stem


def save(folder: Path, photo: Path, image: Image.Image) -> Fingerprint:
    content = fingerprint(image).to_bytes()
    write_cached(_cache_file(folder, photo), content)
    return Fingerprint.from_bytes(content)


def load_or_compute(folder: Path, photo: Path) -> Fingerprint:
    """That of a blank image, if the photo's file is lost."""
    with suppress(OSError, ValueError):
        return Fingerprint.from_bytes(_cache_file(folder, photo).read_bytes())
    with suppress(UnreadablePhoto):
        return save(folder, photo, thumbnails.thumbnail(folder, photo))
    return fingerprint(Image.new("L", (64, 64)))


def fingerprint(image: Image.Image) -> Fingerprint:
    aspect = max(image.size) / min(image.size)
    size = fit_size(image.size, min(round((_AREA * aspect) ** 0.5), 320))
    grey = image.convert("L").resize(size, Image.Resampling.BILINEAR)
    thumbnail = np.asarray(grey.resize(fit_size(size, _THUMBNAIL_SIZE), Image.Resampling.BILINEAR))
    sift_points, descriptors = cv2.SIFT.create(POINTS, contrastThreshold=0.004).detectAndCompute(
        np.asarray(grey), None
    )
    keypoints = np.array([point.pt for point in sift_points], np.float32).reshape(-1, 2)
    histograms = np.sqrt(descriptors if sift_points else np.zeros((0, 128), np.float32)).reshape(
        -1, 4, 4, 8
    )
    # A mirror swaps a SIFT descriptor's rows, and reverses its directions.
    both = np.stack([histograms, np.roll(histograms[:, ::-1, :, ::-1], 1, axis=3)], axis=1)
    signs = both.reshape(-1, 2, 128) @ _planes() > 0
    codes = np.packbits(signs, axis=2).view("<u8")
    return Fingerprint(
        thumbnail,
        np.asarray((keypoints + 0.25) * _THUMBNAIL_SIZE / max(size) - 0.5, np.float32),
        codes,
    )


@cache
def _planes() -> NDArray[np.float32]:
    """Random hyperplanes that hash descriptors to bits (SimHash)."""
    planes = np.random.RandomState(0).standard_normal((16, 8, BITS))  # This stream never changes.
    # Every descriptor is strong in its first direction and at its middle, which tells nothing.
    planes -= planes.mean(axis=0, keepdims=True)
    planes -= planes.mean(axis=1, keepdims=True)
    orthogonal = np.linalg.svd(planes.reshape(128, BITS))
    rank = 15 * 7
    return np.asarray(orthogonal.U[:, :rank] @ orthogonal.Vh[:rank], np.float32)
