"""The one augmentation, for training and for showing the user what training sees."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product

import cv2
import numpy as np
from numpy.random import Generator

from workbench.domain.boxes import Boxes, Floats
from workbench.domain.recipe import Augmentation
from workbench.imaging.decode import Pixels
from workbench.imaging.letterbox import PADDING, STRIDE

MIN_VISIBLE = 0.4
"""An object with less than this share of its box in view becomes an ignore region."""


@dataclass(frozen=True)
class Sample:
    """A photo at a network's size, with its boxes in those pixels."""

    pixels: Pixels
    boxes: Boxes
    photo: int = 0
    """The id of the photo that it was made from, or of the first of several."""

    @property
    def size(self) -> Floats:
        return np.array(self.pixels.shape[1::-1], np.float64)


def batch_zoom(settings: Augmentation, size: int, rng: Generator) -> float:
    """The `zoom` that the pictures of one batch share. It turns `size` into whole strides."""
    if not settings.multi_scale:
        return 1.0
    wanted = size * (1 + rng.uniform(-1, 1) * settings.multi_scale)
    return max(2, round(wanted / STRIDE)) * STRIDE / size


def canvas_for(size: Floats) -> tuple[int, int]:
    """The width and height of the smallest input that holds a picture of `size`."""
    width, height = (math.ceil(round(side) / STRIDE) * STRIDE for side in size)
    # Batch norm needs more than one cell, also at the coarsest stride and with one photo.
    return max(width, 2 * STRIDE), max(height, 2 * STRIDE)


def augment(
    photo: Sample,
    another: Callable[[], Sample],
    settings: Augmentation,
    rng: Generator,
    *,
    zoom: float = 1.0,
    canvas: tuple[int, int] | None = None,
) -> Sample:
    """One variation of `photo`. With default settings it is the letterboxed photo.

    `another` gives a photo to mix in. `canvas` is the result's width and height.
    """
    canvas = canvas or canvas_for(photo.size * zoom)

    def arranged(first: Sample) -> Sample:
        if rng.random() < settings.mosaic:
            return _mosaic([first, another(), another(), another()], canvas, zoom, settings, rng)
        frame = np.minimum(first.size * zoom, canvas)
        return _warp(first, canvas, frame, zoom, settings, rng)

    picture = arranged(photo)
    if rng.random() < settings.mixup:
        second, share = arranged(another()), rng.uniform(0.4, 0.6)
        blend = cv2.addWeighted(picture.pixels, share, second.pixels, 1 - share, 0)
        picture = Sample(np.asarray(blend), Boxes.joined([picture.boxes, second.boxes]))
    pixels = _recoloured(picture.pixels, settings, rng)
    return Sample(_degraded(pixels, settings, rng), picture.boxes, photo.photo)


def _mosaic(
    photos: list[Sample],
    canvas: tuple[int, int],
    zoom: float,
    settings: Augmentation,
    rng: Generator,
) -> Sample:
    width, height = canvas
    x, y = (round(side * rng.uniform(0.3, 0.7)) for side in canvas)
    tiles = product(((0, x), (x, width)), ((0, y), (y, height)))
    pixels = np.empty((height, width, 3), np.uint8)
    boxes = []
    for index, ((left, right), (top, bottom)) in zip(rng.permutation(4), tiles, strict=True):
        photo, size = photos[index], (right - left, bottom - top)
        frame = np.array(size, np.float64)
        # From filling the tile, which keeps large objects whole, to the size that suits small ones.
        filling = min(float((frame / photo.size).max()), zoom)
        tile = _warp(photo, size, frame, rng.uniform(filling, zoom), settings, rng)
        pixels[top:bottom, left:right] = tile.pixels
        boxes.append(replace(tile.boxes, xyxy=np.add(tile.boxes.xyxy, (left, top, left, top))))
    return Sample(pixels, Boxes.joined(boxes))


def _warp(
    photo: Sample,
    canvas: tuple[int, int],
    frame: Floats,
    zoom: float,
    settings: Augmentation,
    rng: Generator,
) -> Sample:
    """All the geometry in one resampling. `frame` is the part of the canvas that is aimed at."""
    cuts = (rng.uniform(0, min(settings.crop, 0.45), (2, 2)) * photo.size).astype(int)
    low, high = cuts[0], photo.size.astype(int) - cuts[1]
    kept = high - low
    borders = rng.uniform(0, settings.pad, (2, 2)) * kept
    window = kept + borders.sum(axis=0)

    scale = zoom * (photo.size / window).min() * (1 + settings.scale) ** rng.uniform(-1, 1)
    linear = scale * _turn(settings, rng)
    middle = frame / 2 + rng.uniform(-0.5, 0.5, 2) * (frame - window * scale)
    # Most crops of a large photo with few lesions would be empty, so some are aimed at a box.
    expected = len(photo.boxes) * frame.prod() / (window * scale).prod()
    if (
        0 < expected < 1
        and (window * scale > 1.5 * frame).all()
        and rng.random() > 0.3 + 0.7 * expected
    ):
        aim = photo.boxes.xyxy[rng.integers(len(photo.boxes))].reshape(2, 2).mean(axis=0) - low
        middle = frame * rng.uniform(0.15, 0.85, 2) - linear @ (aim + borders[0] - window / 2)
    shift = middle - linear @ (window / 2 - borders[0])

    # Boxes count from a pixel's corner, and OpenCV from its centre.
    matrix = np.column_stack([linear, shift + linear.sum(axis=1) / 2 - 0.5])
    source = photo.pixels[low[1] : high[1], low[0] : high[0]]
    pixels = cv2.warpAffine(source, matrix, canvas, borderValue=(PADDING,) * 3)

    whole = replace(photo.boxes, xyxy=photo.boxes.xyxy - np.tile(low, 2))
    cropped = whole.clipped(*kept)
    moved = _moved(cropped, linear, shift)
    shown = moved.clipped(*canvas)
    in_view = _share(cropped, whole) * _share(shown, moved)
    return Sample(np.asarray(pixels), _judged(shown, in_view))


def crop_boxes(boxes: Boxes, left: int, top: int, width: int, height: int) -> Boxes:
    """The boxes of a part that is cut out of a picture."""
    moved = replace(boxes, xyxy=boxes.xyxy - (left, top, left, top))
    shown = moved.clipped(width, height)
    return _judged(shown, _share(shown, moved))


def _judged(shown: Boxes, in_view: Floats) -> Boxes:
    return replace(shown, ignore=shown.ignore | (in_view < MIN_VISIBLE))[in_view > 0]


def _turn(settings: Augmentation, rng: Generator) -> Floats:
    """The 2 × 2 matrix of a mirror, a shear and a rotation."""
    mirror = np.where(rng.random(2) < (settings.flip, settings.flip_vertical), -1, 1)
    x, y = np.tan(np.radians(rng.uniform(-1, 1, 2) * settings.shear))
    angle = math.radians(rng.uniform(-1, 1) * settings.rotation)
    rotation = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    # One shear after the other keeps the area, so no pair of angles can flatten the picture.
    matrix: Floats = rotation @ [[1, x], [0, 1]] @ [[1, 0], [y, 1]] @ np.diag(mirror)
    return matrix


def _moved(boxes: Boxes, linear: Floats, shift: Floats) -> Boxes:
    """The upright boxes around all four corners, since an object may reach into any of them."""
    corners = boxes.xyxy[:, [[0, 1], [2, 1], [0, 3], [2, 3]]] @ linear.T + shift
    return replace(boxes, xyxy=np.hstack([corners.min(axis=1), corners.max(axis=1)]))


def _share(part: Boxes, whole: Boxes) -> Floats:
    return part.areas / np.maximum(whole.areas, 1e-12)


def _recoloured(pixels: Pixels, settings: Augmentation, rng: Generator) -> Pixels:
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


def _degraded(pixels: Pixels, settings: Augmentation, rng: Generator) -> Pixels:
    if rng.random() < settings.blur:
        pixels = np.asarray(cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.5, 1.5)))
    if rng.random() < settings.noise:
        grain = rng.standard_normal(pixels.shape, np.float32) * rng.uniform(3, 12)
        pixels = np.rint(pixels + grain).clip(0, 255).astype(np.uint8)
    return pixels
