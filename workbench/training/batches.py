"""Pictures and their boxes, as the arrays that a training step takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.dataset.augment import Picture
from workbench.domain.boxes import Boxes
from workbench.imaging.decode import Pixels


@dataclass(frozen=True)
class Batch:
    pixels: Pixels
    """Pictures × height × width × RGB."""
    truths: tuple[NDArray[Any], ...]
    """The fields of `Truths`."""


def collate(pictures: Sequence[Picture]) -> Batch:
    boxes, classes, real = _padded([picture.boxes.objects for picture in pictures])
    ignored, _, _ = _padded([picture.boxes[picture.boxes.ignore] for picture in pictures])
    pixels = np.stack([picture.pixels for picture in pictures])
    return Batch(pixels, (boxes, classes, real, ignored))


def _padded(
    parts: Sequence[Boxes],
) -> tuple[NDArray[np.float32], NDArray[np.int64], NDArray[np.bool_]]:
    counts = np.array([len(part) for part in parts])
    real = np.arange(max(counts.max(), 1)) < counts[:, None]
    corners, classes = np.zeros((*real.shape, 4), np.float32), np.zeros(real.shape, np.int64)
    every = Boxes.joined(parts)
    corners[real], classes[real] = every.xyxy, every.classes
    return corners, classes, real
