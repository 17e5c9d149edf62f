"""Copy-paste augmentation: organs are cut out along their outlines and strewn on clutter.

So a model that has seen one leaf on a table still tells several leaves from a busy background.
"""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from workbench.dataset.clutter import random_clutter
from workbench.dataset.warp import Sample, warp
from workbench.domain.boxes import Boxes
from workbench.domain.masks import ORGAN_PLANE, UNKNOWN
from workbench.domain.recipe import Augmentation

_MAX_PHOTOS, _MIN_ZOOM, _MAX_OVERLAP = 4, 0.4, 0.03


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
    pixels, masks = random_clutter(canvas, rng), np.zeros((*canvas[::-1], 2), np.uint8)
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
