"""The one preprocessing, shared by training, evaluation and deployment."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from workbench.domain.boxes import Boxes
from workbench.domain.detections import with_area
from workbench.imaging.decode import Pixels, fit_size, open_photo, upright, upright_size

STRIDE = 32
PADDING = 114


@dataclass(frozen=True)
class Resized:
    """An upright photo whose longer side is a network's size, with the size that it had."""

    pixels: Pixels
    width: int
    height: int

    def from_photo(self, boxes: Boxes) -> Boxes:
        return boxes.scaled(self.pixels.shape[1] / self.width, self.pixels.shape[0] / self.height)

    def to_photo(self, boxes: Boxes) -> Boxes:
        """Detections in the photo's pixels, without those that have no area inside it."""
        scale = self.width / self.pixels.shape[1], self.height / self.pixels.shape[0]
        return with_area(boxes.scaled(*scale).clipped(self.width, self.height))


def load(path: Path, size: int, name: str = "") -> Resized:
    with open_photo(path, name) as image:
        return resize(image, size)


def resize(image: Image.Image, size: int) -> Resized:
    original = upright_size(image)
    resized = upright(image, size).resize(fit_size(original, size), Image.Resampling.BILINEAR)
    return Resized(np.asarray(resized), *original)


def letterbox(pixels: Pixels) -> Pixels:
    """Pad on the right and below with grey, up to the next multiples of the stride."""
    height, width = pixels.shape[:2]
    margins = ((0, -height % STRIDE), (0, -width % STRIDE), (0, 0))
    return np.pad(pixels, margins, constant_values=PADDING)
