"""Data augmentation, for training and for showing the user what training sees."""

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
    """A photo at a network's size, with its boxes in those pixels. They have no outlines."""

    pixels: Pixels
    boxes: Boxes
    photo: int = 0
    """The id of the photo that it was made from, or of the first of several."""

    def __post_init__(self) -> None:
        # Training does not use outlines, and augmentation moves only corners.
        object.__setattr__(self, "boxes", without_outlines(self.boxes))

    @property
    def size(self) -> Floats:
        return np.array(self.pixels.shape[1::-1], np.float64)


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
) -> Sample:
    """One augmented version of `photo`. With default settings it is the letterboxed photo.

    `random_sample` gives a photo to mix in. `canvas` is the result's width and height.
    """
    canvas = canvas or canvas_for(photo.size * zoom)

    def arrange(first: Sample) -> Sample:
        if rng.random() < settings.mosaic:
            return _mosaic(
                [first, random_sample(), random_sample(), random_sample()],
                canvas,
                zoom=zoom,
                settings=settings,
                rng=rng,
            )
        frame = np.minimum(first.size * zoom, canvas)
        return _warp(first, canvas, frame=frame, zoom=zoom, settings=settings, rng=rng)

    sample = arrange(photo)
    if rng.random() < settings.mixup:
        second, share = arrange(random_sample()), rng.uniform(0.4, 0.6)
        blend = cv2.addWeighted(sample.pixels, share, second.pixels, 1 - share, 0)
        sample = Sample(np.asarray(blend), Boxes.joined([sample.boxes, second.boxes]))
    pixels = _jitter_hsv(sample.pixels, settings, rng)
    return Sample(_blur_and_noise(pixels, settings, rng), sample.boxes, photo.photo)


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
    boxes = []
    for index, ((left, right), (top, bottom)) in zip(rng.permutation(4), tiles, strict=True):
        photo, size = photos[index], (right - left, bottom - top)
        frame = np.array(size, np.float64)
        # The zoom ranges from just filling the tile, which keeps large objects whole, to the
        # batch's own, which suits small ones.
        fill_zoom = min(float((frame / photo.size).max()), zoom)
        tile = _warp(
            photo, size, frame=frame, zoom=rng.uniform(fill_zoom, zoom), settings=settings, rng=rng
        )
        pixels[top:bottom, left:right] = tile.pixels
        boxes.append(replace(tile.boxes, xyxy=np.add(tile.boxes.xyxy, (left, top, left, top))))
    return Sample(pixels, Boxes.joined(boxes))


def _warp(
    photo: Sample,
    canvas: tuple[int, int],
    *,
    frame: Floats,
    zoom: float,
    settings: Augmentation,
    rng: Generator,
) -> Sample:
    """Random crop, pad, scale, flip, shear and rotation, as one affine warp.

    `frame` is the width and height of the part of the canvas that the photo is placed in.
    """
    crop_margins = (rng.uniform(0, min(settings.crop, 0.45), (2, 2)) * photo.size).astype(int)
    low, high = crop_margins[0], photo.size.astype(int) - crop_margins[1]
    crop_size = high - low
    padding = rng.uniform(0, settings.pad, (2, 2)) * crop_size
    padded_size = crop_size + padding.sum(axis=0)

    scale = zoom * (photo.size / padded_size).min() * (1 + settings.scale) ** rng.uniform(-1, 1)
    linear = scale * _random_linear_map(settings, rng)
    centre = frame / 2 + rng.uniform(-0.5, 0.5, 2) * (frame - padded_size * scale)
    # Most crops of a large photo with few lesions would be empty, so some are centred on a box.
    expected_boxes = len(photo.boxes) * frame.prod() / (padded_size * scale).prod()
    if (
        0 < expected_boxes < 1
        and (padded_size * scale > 1.5 * frame).all()
        and rng.random() > 0.3 + 0.7 * expected_boxes
    ):
        box_centre = (
            photo.boxes.xyxy[rng.integers(len(photo.boxes))].reshape(2, 2).mean(axis=0) - low
        )
        centre = frame * rng.uniform(0.15, 0.85, 2) - linear @ (
            box_centre + padding[0] - padded_size / 2
        )
    shift = centre - linear @ (padded_size / 2 - padding[0])

    # Boxes count from a pixel's corner, and OpenCV from its centre.
    matrix = np.column_stack([linear, shift + linear.sum(axis=1) / 2 - 0.5])
    source = photo.pixels[low[1] : high[1], low[0] : high[0]]
    pixels = cv2.warpAffine(source, matrix, canvas, borderValue=(PADDING,) * 3)

    uncropped = replace(photo.boxes, xyxy=photo.boxes.xyxy - np.tile(low, 2))
    cropped = uncropped.clipped(*crop_size)
    transformed = _transform_boxes(cropped, linear, shift)
    clipped = transformed.clipped(*canvas)
    visible_share = _area_share(cropped, uncropped) * _area_share(clipped, transformed)
    return Sample(np.asarray(pixels), _keep_visible(clipped, visible_share))


def crop_boxes(boxes: Boxes, left: int, top: int, width: int, height: int) -> Boxes:
    """The boxes of a crop of an image, without their outlines."""
    transformed = replace(without_outlines(boxes), xyxy=boxes.xyxy - (left, top, left, top))
    clipped = transformed.clipped(width, height)
    return _keep_visible(clipped, _area_share(clipped, transformed))


def without_outlines(boxes: Boxes) -> Boxes:
    return replace(boxes, outlines=None)


def _keep_visible(clipped: Boxes, visible_share: Floats) -> Boxes:
    """Boxes out of view are dropped, and those that are mostly so become ignore regions."""
    return replace(clipped, ignore=clipped.ignore | (visible_share < MIN_VISIBLE))[
        visible_share > 0
    ]


def _random_linear_map(settings: Augmentation, rng: Generator) -> Floats:
    """The 2 × 2 matrix of a mirror, a shear and a rotation."""
    mirror = np.where(rng.random(2) < (settings.flip, settings.flip_vertical), -1, 1)
    x, y = np.tan(np.radians(rng.uniform(-1, 1, 2) * settings.shear))
    angle = math.radians(rng.uniform(-1, 1) * settings.rotation)
    rotation = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    # One shear after the other keeps the area, so no pair of angles can flatten the image.
    matrix: Floats = rotation @ [[1, x], [0, 1]] @ [[1, 0], [y, 1]] @ np.diag(mirror)
    return matrix


def _transform_boxes(boxes: Boxes, linear: Floats, shift: Floats) -> Boxes:
    """The upright boxes around all four corners, since an object may reach into any of them."""
    corners = boxes.xyxy[:, [[0, 1], [2, 1], [0, 3], [2, 3]]] @ linear.T + shift
    return replace(boxes, xyxy=np.hstack([corners.min(axis=1), corners.max(axis=1)]))


def _area_share(part: Boxes, whole: Boxes) -> Floats:
    return part.areas / np.maximum(whole.areas, 1e-12)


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
