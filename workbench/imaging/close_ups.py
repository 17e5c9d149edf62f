"""A square cut from a photo around some boxes, with the boxes drawn on it."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from workbench.imaging.decode import open_photo, upright

_SIZE = 256


@lru_cache(maxsize=2)
def _photo(path: Path, longest: int) -> Image.Image:
    """Boxes come photo by photo, so one decoding serves many close-ups."""
    with open_photo(path) as image:
        return upright(image, longest)


@dataclass(frozen=True)
class CloseUp:
    path: Path
    longest: int
    """The photo's longer side."""
    boxes: tuple[tuple[tuple[float, float, float, float], str], ...]
    """Corners, each with its colour."""

    def image(self) -> Image.Image:
        points = np.reshape([corners for corners, _ in self.boxes], (-1, 2))
        low, high = points.min(axis=0), points.max(axis=0)
        length = 1.3 * (high - low).max() + 8
        reduction = next((n for n in (8, 4, 2) if length / n >= _SIZE / 2), 1)
        photo = _photo(self.path, self.longest // reduction)
        corner = (low + high - length) / 2
        area = (np.concatenate([corner, corner + length]) * max(photo.size) / self.longest).tolist()
        crop = photo.transform(
            (_SIZE, _SIZE), Image.Transform.EXTENT, area, Image.Resampling.BICUBIC, fillcolor="#444"
        )
        for corners, colour in self.boxes:
            scaled = (corners - np.tile(corner, 2)) * _SIZE / length
            ImageDraw.Draw(crop).rectangle(scaled.tolist(), outline=colour, width=3)
        return crop
