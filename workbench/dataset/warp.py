"""A training sample, and the one affine warp that moves its pixels, boxes and masks together."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from workbench.domain.boxes import Boxes, Floats
from workbench.domain.recipe import Augmentation
from workbench.imaging.decode import Pixels
from workbench.imaging.letterbox import PADDING

MIN_VISIBLE = 0.4
"""An object with less than this share of its box in view becomes an ignore region."""
_UNIFORM_CROPS = 0.15
"""However rare boxes are, this share of the crops is drawn anywhere in the photo."""


@dataclass(frozen=True)
class Sample:
    """A photo at a network's size, with its boxes in those pixels. They have no outlines."""

    pixels: Pixels
    boxes: Boxes
    photo: int = 0
    """The id of the photo that it was made from, or of the first of several."""
    masks: Pixels | None = None
    """Height × width × 2, where severity is learned. See `training_masks`."""

    def __post_init__(self) -> None:
        # Outlines come as masks, so only corners have to be moved.
        object.__setattr__(self, "boxes", without_outlines(self.boxes))

    @property
    def size(self) -> Floats:
        return np.array(self.pixels.shape[1::-1], np.float64)


def warp(
    photo: Sample,
    canvas: tuple[int, int],
    *,
    frame: Floats,
    zoom: float,
    settings: Augmentation,
    rng: Generator,
    elliptical: bool = False,
) -> Sample:
    """Random crop, pad, scale, flip, shear and rotation, as one affine warp.

    `frame` is the width and height of the part of the canvas that the photo is placed in.
    `elliptical` takes each object for an ellipse, whose box grows less when it is rotated.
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
        and rng.random() > _UNIFORM_CROPS + (1 - _UNIFORM_CROPS) * expected_boxes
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
    masks = None
    if photo.masks is not None:
        source = photo.masks[low[1] : high[1], low[0] : high[0]]
        masks = np.asarray(
            cv2.warpAffine(source, matrix, canvas, flags=cv2.INTER_NEAREST), np.uint8
        )

    uncropped = replace(photo.boxes, xyxy=photo.boxes.xyxy - np.tile(low, 2))
    cropped = uncropped.clipped(*crop_size)
    transformed = (_transform_ellipses if elliptical else _transform_boxes)(cropped, linear, shift)
    clipped = transformed.clipped(*canvas)
    visible_share = _area_share(cropped, uncropped) * _area_share(clipped, transformed)
    return Sample(np.asarray(pixels), _keep_visible(clipped, visible_share), masks=masks)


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


def _transform_ellipses(boxes: Boxes, linear: Floats, shift: Floats) -> Boxes:
    """The upright boxes around the ellipses that the boxes enclose."""
    centres = (boxes.xyxy[:, :2] + boxes.sizes / 2) @ linear.T + shift
    radii = np.sqrt((boxes.sizes / 2) ** 2 @ (linear**2).T)
    return replace(boxes, xyxy=np.hstack([centres - radii, centres + radii]))


def _area_share(part: Boxes, whole: Boxes) -> Floats:
    return part.areas / np.maximum(whole.areas, 1e-12)
