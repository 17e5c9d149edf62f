"""The worker that proposes outlines: SAM on a crop around each box, with the box as its prompt.

A crop is encoded at a fraction of SAM's usual size, which takes a tenth of the time or less. It
shows a small lesion on a large photo as well as a large lesion on a small one.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from workbench.domain.boxes import Boxes, Floats, iou
from workbench.domain.outline import Outline
from workbench.imaging.decode import UnreadablePhoto, open_photo, upright, upright_size
from workbench.imaging.masks import outline_of
from workbench.jobs.events import Emit, Outlined, Started
from workbench.jobs.job import Propose
from workbench.worker.assist.background import Requests
from workbench.worker.assist.sam import Sam

Logits = NDArray[np.float32]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class _Crop:
    context: float
    """Its sides, as multiples of the box's."""
    input_size: int
    """A multiple of 224, which the encoder's attention windows fill without padding."""
    mask_size: int
    """The most cells along a side of the mask that is traced."""


_LESION = _Crop(context=2.5, input_size=224, mask_size=224)
_LARGE_LESION = _Crop(context=2.5, input_size=448, mask_size=448)
_ORGAN = _Crop(context=1.3, input_size=448, mask_size=896)
_LARGE_LESION_PIXELS = 400
_MIN_CROP_PIXELS = 24
_MAX_PHOTO_EDGE = 8192
_MIN_FIT = 0.2
"""The IoU of a mask's extent with its box, below which SAM has outlined something else."""
_CORNER_PENALTY = 0.6
_COLOUR_WEIGHT, _MAX_COLOUR_LOGIT = 0.5, 4.0
_SPECK = 0.02
"""Of the largest piece's area."""


def serve(weights: Path, requests: Requests, emit: Emit) -> None:
    sam = Sam(weights)
    emit(Started(sam.hardware.name, sam.hardware.precision, 0))
    while True:
        for request in requests(True):
            assert isinstance(request, Propose)
            try:
                outlines = []
                for box, is_lesion in zip(request.corners, request.are_lesions, strict=True):
                    requests(False)  # It raises on a stop. No request comes before the answer.
                    outlines.append(propose(sam, request.path, np.array(box), lesion=is_lesion))
            except UnreadablePhoto:
                outlines = []
            classes = [0] * len(request.corners)
            emit(Outlined(request.photo, Boxes.of(request.corners, classes, outlines=outlines)))


@lru_cache(maxsize=1)
def _decode(path: Path) -> tuple[Image.Image, Floats]:
    """The picture, and its pixels to one of the photo's, across and down."""
    with open_photo(path) as file:
        size, image = upright_size(file), upright(file, _MAX_PHOTO_EDGE).copy()
    return image, np.divide(image.size, size)


def propose(sam: Sam, path: Path, box: Floats, *, lesion: bool) -> Outline:
    """An outline within the box. Where SAM finds nothing there, it starts from an ellipse."""
    image, scale = _decode(path)
    corners = box.reshape(2, 2) * scale
    is_large = np.ptp(corners, axis=0).max() > _LARGE_LESION_PIXELS
    crop = (_LARGE_LESION if is_large else _LESION) if lesion else _ORGAN
    low, high = _window(corners, crop.context, image.size)
    window = tuple(np.concatenate([low, high]).tolist())
    size = np.minimum(high - low, crop.mask_size)
    shares = (corners - low) / (high - low)
    prompt = image.resize((crop.input_size,) * 2, Image.Resampling.BICUBIC, window)
    candidates, scores = sam.box_logits(np.array(prompt), shares)

    in_cells = shares * size
    in_box = np.abs(_offsets(in_cells, size)).max(axis=0) <= 1
    resized = [np.asarray(cv2.resize(each, size.tolist()), np.float32) for each in candidates]
    logits = _best(resized, scores, in_cells)
    if lesion:
        pixels = np.array(image.resize(size.tolist(), Image.Resampling.BILINEAR, window))
        logits = logits + _COLOUR_WEIGHT * _colour_logits(
            pixels, (logits > 0) & in_box, logits <= 0
        )
    mask = _without_specks((logits > 0) & in_box)
    outline = outline_of(mask if lesion else _without_holes(mask))
    if outline is not None:
        to_photo = np.column_stack([np.diag((high - low) / size / scale), low / scale])
        outline = outline.transformed(to_photo).clipped(box.tolist())
    x1, y1, x2, y2 = box.tolist()
    whole_box = Outline((np.array([(x1, y1), (x2, y1), (x2, y2), (x1, y2)], float),))
    return replace(outline or whole_box, proposed=True)


def _window(corners: Floats, context: float, size: tuple[int, int]) -> NDArray[np.int64]:
    """Its corners in whole pixels. Made square, it stretches a thin box by two at most."""
    sides = np.ptp(corners, axis=0)
    half = np.maximum(context * np.maximum(sides, sides.max() / 2), _MIN_CROP_PIXELS) / 2
    centre = corners.mean(axis=0)
    low = np.floor(centre - half).clip(0, np.subtract(size, 1))
    return np.array([low, np.ceil(centre + half).clip(1, size)], np.int64)


def _offsets(corners: Floats, size: NDArray[np.int64]) -> Floats:
    """Each cell's x and y from the box's centre, where its edges are at -1 and 1."""
    cells = np.indices(size[::-1].tolist())[::-1] + 0.5
    centre, half = corners.mean(axis=0), np.ptp(corners, axis=0) / 2
    offsets: Floats = (cells - centre[:, None, None]) / half[:, None, None]
    return offsets


def _best(candidates: list[Logits], scores: list[float], corners: Floats) -> Logits:
    """The mask that SAM is surest of and that fits the box, as its parts and wholes do not.

    One that fills the box's corners is likely the ground, which fits a loose box best of all.
    """
    masks = [each > 0 for each in candidates]
    offsets = np.abs(_offsets(corners, np.array(masks[0].shape[::-1])))
    in_corner = (offsets.min(axis=0) > 0.8) & (offsets.max(axis=0) <= 1)
    corner_shares = np.array([(mask & in_corner).sum() for mask in masks]) / max(in_corner.sum(), 1)
    extents = np.array([cv2.boundingRect(mask.view(np.uint8)) for mask in masks], float)
    extents[:, 2:] += extents[:, :2]
    fits = iou(extents, corners.reshape(1, 4))[:, 0]
    best = int((fits * scores * (1 - _CORNER_PENALTY * corner_shares)).argmax())
    if fits[best] >= _MIN_FIT:
        return candidates[best]
    return np.asarray(_MAX_COLOUR_LOGIT * (1 - np.hypot(*offsets)), np.float32)


def _colour_logits(pixels: NDArray[np.uint8], inside: Mask, outside: Mask) -> Logits:
    """The log-likelihood ratio of a Gaussian in Lab for each side. It sharpens SAM's edge."""
    if min(inside.sum(), outside.sum()) < 4:
        return np.zeros(inside.shape, np.float32)
    lab = cv2.GaussianBlur(cv2.cvtColor(pixels, cv2.COLOR_RGB2LAB).astype(np.float32), (0, 0), 0.7)

    def log_likelihood(sample: Mask) -> Floats:
        covariance = np.cov(lab[sample].T) + 4 * np.eye(3)  # Widened by a camera's noise.
        offsets = lab - lab[sample].mean(axis=0)
        distances = (offsets @ np.linalg.inv(covariance) * offsets).sum(axis=2)
        return np.asarray(-(distances + np.linalg.slogdet(covariance)[1]) / 2)

    ratio = log_likelihood(inside) - log_likelihood(outside)
    return np.asarray(ratio.clip(-_MAX_COLOUR_LOGIT, _MAX_COLOUR_LOGIT), np.float32)


def _without_specks(mask: Mask) -> Mask:
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    areas = stats[:, cv2.CC_STAT_AREA]
    kept: Mask = areas >= _SPECK * areas[1:].max(initial=0)
    return mask & kept.take(np.asarray(pieces, np.int32))


def _without_holes(mask: Mask) -> Mask:
    """An organ includes the lesions on it, which SAM may take for other things."""
    outside = np.pad(mask, 1).view(np.uint8)
    cv2.floodFill(outside, None, (0, 0), (2,))
    filled: Mask = outside[1:-1, 1:-1] != 2
    return filled
