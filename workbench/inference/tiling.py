"""Looks at a large photo in overlapping tiles, so that each object is reported once and whole."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from workbench.domain.boxes import Boxes, intersections
from workbench.domain.detections import ClassPairs
from workbench.imaging.decode import Pixels
from workbench.inference.nms import nms

OVERLAP = 0.25
"""Of a tile's edge. Any object up to that size lies whole in some tile."""
_EDGE = 3
"""Pixels. A box this near to a tile's edge touches it."""


@dataclass(frozen=True)
class Tile:
    pixels: Pixels
    left: int
    top: int
    seams: tuple[bool, bool, bool, bool]
    """Whether the photo goes on beyond its left, top, right and bottom."""


def cut_tiles(pixels: Pixels, tile: int | None) -> list[Tile]:
    """Tiles of one size. Without a `tile`, the only one is the whole image."""
    height, width = pixels.shape[:2]
    length = tile or max(height, width)

    def starts(extent: int) -> list[int]:
        count = 1 + math.ceil(max(extent - length, 0) / (length * (1 - OVERLAP)))
        return [round(start) for start in np.linspace(0, max(extent - length, 0), count).tolist()]

    return [
        Tile(
            pixels[y : y + length, x : x + length],
            x,
            y,
            (x > 0, y > 0, x + length < width, y + length < height),
        )
        for y, x in product(starts(height), starts(width))
    ]


def merge_tiles(
    tiles: Sequence[Tile],
    outputs: Sequence[tuple[NDArray[np.float32], NDArray[np.float32]]],
    confidence: float,
    iou: float,
    competing: ClassPairs = (),
) -> Boxes:
    """The detections in the whole image, from each tile's boxes and scores."""
    if len(tiles) == 1:
        return nms(*outputs[0], confidence=confidence, iou=iou, competing=competing)
    per_tile, is_cut = [], []
    for tile, output in zip(tiles, outputs, strict=True):
        height, width = tile.pixels.shape[:2]
        detections = nms(*output, confidence=confidence, iou=iou).clipped(width, height)
        touching = np.abs(detections.xyxy - (0, 0, width, height)) < _EDGE
        at_seams = touching & tile.seams
        cut_axes = at_seams[:, :2] | at_seams[:, 2:]
        # What reaches less far in than the overlap is seen whole in the next tile.
        kept = ~(cut_axes & (detections.sizes < OVERLAP * max(height, width) - _EDGE)).any(axis=1)
        per_tile.append(
            Boxes.of(
                detections.xyxy + (tile.left, tile.top) * 2,
                detections.classes,
                scores=detections.scores,
            )[kept]
        )
        is_cut.append(cut_axes[kept].any(axis=1))
    merged, fragments = Boxes.joined(per_tile), np.concatenate(is_cut)
    # A fragment of a larger object gives way to any fuller view of it.
    inside = (
        intersections(merged.xyxy[fragments], merged.xyxy) > 0.7 * merged.areas[fragments, None]
    )
    fuller = (merged.areas > merged.areas[fragments, None]) & (
        merged.classes == merged.classes[fragments, None]
    )
    credible = merged.scores > 0.5 * merged.scores[fragments, None]
    fragments[fragments] = (inside & fuller & credible).any(axis=1)
    whole = merged[~fragments]
    scores = np.eye(outputs[0][1].shape[1])[whole.classes] * whole.scores[:, None]
    return nms(whole.xyxy, scores, confidence=max(confidence, 1e-9), iou=iou, competing=competing)
