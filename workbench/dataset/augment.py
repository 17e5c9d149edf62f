"""Data augmentation, for training and for showing the user what training sees."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import product

import cv2
import numpy as np
from numpy.random import Generator

from workbench.dataset.copy_paste import can_paste, paste_on_clutter
from workbench.dataset.warp import Sample, warp
from workbench.domain.boxes import Boxes, Floats
from workbench.domain.masks import UNKNOWN
from workbench.domain.recipe import Augmentation
from workbench.imaging.decode import Pixels
from workbench.imaging.letterbox import STRIDE


def batch_zoom(settings: Augmentation, size: int, rng: Generator) -> float:
    """The `zoom` that the images of one batch share. It turns `size` into whole strides."""
    if not settings.multi_scale:
        return 1.0
    wanted = size * (1 + rng.uniform(-1, 1) * settings.multi_scale)
    return max(2, round(wanted / STRIDE)) * STRIDE / size


def canvas_for(size: Floats) -> tuple[int, int]:
    """The width and height of the smallest input that holds an image of `size`."""
    width, height = (math.ceil(round(length) / STRIDE) * STRIDE for length in size)
    # Batch norm needs a feature map over 1 × 1, also at the coarsest stride and with one photo.
    return max(width, 2 * STRIDE), max(height, 2 * STRIDE)


def augment(
    photo: Sample,
    random_sample: Callable[[], Sample],
    settings: Augmentation,
    rng: Generator,
    *,
    zoom: float = 1.0,
    canvas: tuple[int, int] | None = None,
    paste: float = 0.0,
) -> Sample:
    """One augmented version of `photo`. With default settings it is the letterboxed photo.

    `random_sample` gives a photo to mix in. `canvas` is the result's width and height. `paste` is
    the chance of copy-paste, for a photo with masks.
    """
    canvas = canvas or canvas_for(photo.size * zoom)

    def arrange(first: Sample) -> Sample:
        if paste and rng.random() < paste and can_paste(first):
            return paste_on_clutter(
                first, random_sample, canvas, zoom=zoom, settings=settings, rng=rng
            )
        if rng.random() < settings.mosaic:
            return _mosaic(
                [first, random_sample(), random_sample(), random_sample()],
                canvas,
                zoom=zoom,
                settings=settings,
                rng=rng,
            )
        frame = np.minimum(first.size * zoom, canvas)
        return warp(first, canvas, frame=frame, zoom=zoom, settings=settings, rng=rng)

    sample = arrange(photo)
    if rng.random() < settings.mixup:
        second, share = arrange(random_sample()), rng.uniform(0.4, 0.6)
        blend = cv2.addWeighted(sample.pixels, share, second.pixels, 1 - share, 0)
        masks = None if sample.masks is None else np.full_like(sample.masks, UNKNOWN)
        sample = Sample(np.asarray(blend), Boxes.joined([sample.boxes, second.boxes]), masks=masks)
    pixels = _jitter_hsv(sample.pixels, settings, rng)
    return Sample(_blur_and_noise(pixels, settings, rng), sample.boxes, photo.photo, sample.masks)


def _mosaic(
    photos: list[Sample],
    canvas: tuple[int, int],
    *,
    zoom: float,
    settings: Augmentation,
    rng: Generator,
) -> Sample:
    """Four photos in the four corners around a random point."""
    width, height = canvas
    x, y = (round(length * rng.uniform(0.3, 0.7)) for length in canvas)
    tiles = product(((0, x), (x, width)), ((0, y), (y, height)))
    pixels = np.empty((height, width, 3), np.uint8)
    masks = None if photos[0].masks is None else np.empty((height, width, 2), np.uint8)
    boxes = []
    for index, ((left, right), (top, bottom)) in zip(rng.permutation(4), tiles, strict=True):
        photo, size = photos[index], (right - left, bottom - top)
        frame = np.array(size, np.float64)
        # The zoom ranges from just filling the tile, which keeps large objects whole, to the
        # batch's own, which suits small ones.
        fill_zoom = min(float((frame / photo.size).max()), zoom)
        tile = warp(
            photo, size, frame=frame, zoom=rng.uniform(fill_zoom, zoom), settings=settings, rng=rng
        )
        pixels[top:bottom, left:right] = tile.pixels
        if masks is not None and tile.masks is not None:
            masks[top:bottom, left:right] = tile.masks
        boxes.append(replace(tile.boxes, xyxy=np.add(tile.boxes.xyxy, (left, top, left, top))))
    return Sample(pixels, Boxes.joined(boxes), masks=masks)


def _jitter_hsv(pixels: Pixels, settings: Augmentation, rng: Generator) -> Pixels:
    limits = np.array([settings.hue, settings.saturation, settings.brightness])
    if not limits.any():
        return pixels
    hue, saturation, brightness = rng.uniform(-1, 1, 3) * limits
    levels = np.arange(256)
    table = np.column_stack(
        [np.rint(levels + 180 * hue) % 180, levels * (1 + saturation), levels * (1 + brightness)]
    )
    hsv = cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV)
    hsv = cv2.LUT(hsv, np.rint(table).clip(0, 255).astype(np.uint8)[None])
    return np.asarray(cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB))


def _blur_and_noise(pixels: Pixels, settings: Augmentation, rng: Generator) -> Pixels:
    if rng.random() < settings.blur:
        pixels = np.asarray(cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.5, 1.5)))
    if rng.random() < settings.noise:
        noise = rng.standard_normal(pixels.shape, np.float32) * rng.uniform(3, 12)
        pixels = np.rint(pixels + noise).clip(0, 255).astype(np.uint8)
    return pixels
