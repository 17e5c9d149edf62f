"""Drawn backgrounds of foliage, wood and fruit, for copy-paste augmentation."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from workbench.imaging.decode import Pixels

_IMAGES, _SIZE, _SHAPES = 12, 384, 700
_FOLIAGE = ((60, 110, 40), (110, 160, 70), (30, 55, 25), (150, 175, 110), (80, 125, 95))
_WOOD = ((110, 80, 50), (165, 135, 95), (45, 35, 30), (120, 105, 100), (150, 90, 50))
_FRUIT_AND_SKY = ((190, 80, 70), (215, 185, 110), (60, 50, 90), (220, 228, 240), (150, 150, 145))
_SHARES = (5, 2.5, 1.5)
"""Of those three, on average. Wood is common, as it is what looks most like a lesion."""


def random_clutter(canvas: tuple[int, int], rng: Generator) -> Pixels:
    source, centre = _clutter(int(rng.integers(_IMAGES))), rng.uniform(0, _SIZE, 2).tolist()
    matrix = cv2.getRotationMatrix2D(centre, rng.uniform(0, 360), 2 ** rng.uniform(-0.7, 1.5))
    pixels = cv2.warpAffine(source, matrix, canvas, borderMode=cv2.BORDER_REFLECT)
    return np.asarray(cv2.convertScaleAbs(pixels, alpha=2 ** rng.uniform(-0.9, 0.5)))


@cache
def _clutter(seed: int) -> Pixels:
    """The dead leaves model of natural images: shapes of all sizes, each hiding those before it."""
    rng = np.random.default_rng(seed)
    shapes = np.zeros((_SIZE, _SIZE), np.int32)
    materials = rng.choice(3, _SHAPES, p=rng.dirichlet(_SHARES))
    centres, lengths = rng.uniform(0, _SIZE, (_SHAPES, 2)), 7 / rng.uniform(0.08, 1, _SHAPES) ** 0.8
    for number, (material, centre, length) in enumerate(
        zip(materials, centres, lengths, strict=True)
    ):
        aspect = rng.uniform(*((0.35, 0.9), (0.03, 0.4), (0.7, 1))[material])
        axes = 2 * length * np.array([1, aspect]) * (1, 1.8, 0.8)[material]
        cv2.ellipse(shapes, (centre.tolist(), axes.tolist(), rng.uniform(0, 180)), (number,), -1)

    palettes = np.array([_FOLIAGE, _WOOD, _FRUIT_AND_SKY], np.float32)
    colours = palettes[materials, rng.integers(len(_FOLIAGE), size=_SHAPES)]
    colours *= rng.uniform(0.5, 1.4, (_SHAPES, 1)) * rng.normal(1, 0.07, (_SHAPES, 3))
    # Each shape is lit from a side of its own, and has a grain of its own.
    slopes = rng.normal(0, 0.3, (_SHAPES, 2)) / lengths[:, None]
    rows, columns = np.indices(shapes.shape, sparse=True)
    shading = (1 - (slopes * centres).sum(axis=1))[shapes]
    shading += slopes[shapes, 0] * columns + slopes[shapes, 1] * rows
    for cells in ((24, 24), (200, 24), (90, 90), (256, 256)):
        noise = cv2.resize(rng.standard_normal(cells, np.float32), shapes.shape)
        shading += rng.exponential(np.take((0.08, 0.2, 0.05), materials))[shapes] * noise
    image = (colours[shapes] * shading.clip(0.2, 1.8)[..., None]).clip(0, 255).astype(np.uint8)
    return np.asarray(cv2.GaussianBlur(image, (3, 3), 0.6), np.uint8)
