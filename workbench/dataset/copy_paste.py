"""Copy-paste augmentation: organs are cut out along their outlines and strewn on clutter.

So a model that has seen one leaf on a table still tells several leaves from a busy background.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from workbench.dataset.warp import Sample, warp
from workbench.domain.boxes import Boxes
from workbench.domain.masks import ORGAN_PLANE, UNKNOWN
from workbench.domain.recipe import Augmentation
from workbench.imaging.decode import Pixels

_MAX_PHOTOS, _MIN_ZOOM, _MAX_OVERLAP = 4, 0.4, 0.03
_CLUTTER_IMAGES, _CLUTTER_SIZE, _CLUTTER_SHAPES = 8, 512, 900
_CLUTTER_COLOURS = (
    *((60, 110, 40), (110, 160, 70), (30, 55, 25), (150, 175, 90), (80, 125, 85)),  # Foliage.
    *((110, 80, 50), (165, 135, 95), (45, 35, 30), (190, 60, 45), (60, 50, 90)),  # Soil and fruit.
    *((200, 215, 235), (130, 130, 125)),  # Sky and stone.
)


def can_paste(sample: Sample) -> bool:
    """Whether it has organs, and all are outlined. A coarse grid of its pixels tells."""
    return sample.masks is not None and 0 < sample.masks[::8, ::8, ORGAN_PLANE].max() < UNKNOWN


def paste_on_clutter(
    first: Sample,
    random_sample: Callable[[], Sample],
    canvas: tuple[int, int],
    *,
    zoom: float,
    settings: Augmentation,
    rng: Generator,
) -> Sample:
    """The organs of a few photos, each smaller, and turned at random. None hides another."""
    pixels, masks = _random_clutter(canvas, rng), np.zeros((*canvas[::-1], 2), np.uint8)
    zoom *= _MIN_ZOOM ** rng.random()
    turning = replace(settings, rotation=float(rng.choice([0, 180])), scale=0.2)
    frame, boxes = np.array(canvas, np.float64), []
    for photo in filter(can_paste, [first, *(random_sample() for _ in range(_MAX_PHOTOS - 1))]):
        layer = warp(
            photo, canvas, frame=frame, zoom=zoom, settings=turning, rng=rng, elliptical=True
        )
        assert layer.masks is not None
        cut = layer.masks[..., ORGAN_PLANE] > 0
        if (cut & (masks[..., ORGAN_PLANE] > 0)).sum() > _MAX_OVERLAP * cut.sum():
            continue
        for source, target in ((layer.pixels, pixels), (layer.masks, masks)):
            cv2.copyTo(source, cut.view(np.uint8), target)
        regions = layer.boxes.xyxy.astype(int).tolist()
        shown = [cut[top:bottom, left:right].any() for left, top, right, bottom in regions]
        boxes.append(layer.boxes[np.array(shown, bool)])
    return Sample(pixels, Boxes.joined(boxes), masks=masks)


def _random_clutter(canvas: tuple[int, int], rng: Generator) -> Pixels:
    source = _clutter(int(rng.integers(_CLUTTER_IMAGES)))
    centre = rng.uniform(0, _CLUTTER_SIZE, 2).tolist()
    matrix = cv2.getRotationMatrix2D(centre, rng.uniform(0, 360), 2 ** rng.uniform(-1, 1.5))
    return np.asarray(cv2.warpAffine(source, matrix, canvas, borderMode=cv2.BORDER_REFLECT))


@cache
def _clutter(seed: int) -> Pixels:
    """The dead leaves model of natural images: shapes of all sizes, each hiding those before it."""
    rng = np.random.default_rng(seed)
    image = np.full((_CLUTTER_SIZE, _CLUTTER_SIZE, 3), 60, np.uint8)
    palette = rng.dirichlet(np.ones(len(_CLUTTER_COLOURS)))
    for _ in range(_CLUTTER_SHAPES):
        length = min(7 / rng.uniform(0.01, 1) ** 0.8, 70)
        colour = rng.choice(_CLUTTER_COLOURS, p=palette) * rng.uniform(0.5, 1.4)
        centre, axes = rng.uniform(0, _CLUTTER_SIZE, 2), (2 * length, rng.uniform(0.1, 2) * length)
        shape = centre.tolist(), axes, rng.uniform(0, 180)
        cv2.ellipse(image, shape, colour.clip(0, 255).tolist(), -1, cv2.LINE_AA)
    shading = np.ones(image.shape[:2], np.float32)
    for cells in (16, 64, 256):
        noise = rng.standard_normal((cells, cells), np.float32)
        shading += 0.12 * cv2.resize(noise, image.shape[:2], interpolation=cv2.INTER_CUBIC)
    return (image * shading[..., None]).clip(0, 255).astype(np.uint8)
