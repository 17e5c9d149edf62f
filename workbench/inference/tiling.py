"""Looks at a large photo in overlapping tiles, so that each object is reported once and whole."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from workbench.domain.boxes import Boxes, intersections
from workbench.imaging.decode import Pixels
from workbench.inference.nms import nms

OVERLAP = 0.25
"""Of a tile's side. Any object up to that size lies whole in some tile."""
_EDGE = 3


@dataclass(frozen=True)
class Tile:
    pixels: Pixels
    left: int
    top: int
    seams: tuple[bool, bool, bool, bool]
    """Whether the photo goes on beyond its left, top, right and bottom."""


def cut_tiles(pixels: Pixels, tile: int | None) -> list[Tile]:
    """Tiles of one size. Without a `tile`, the one part is the whole picture."""
    height, width = pixels.shape[:2]
    side = tile or max(height, width)

    def starts(length: int) -> list[int]:
        count = 1 + math.ceil(max(length - side, 0) / (side * (1 - OVERLAP)))
        return [round(start) for start in np.linspace(0, max(length - side, 0), count).tolist()]

    return [
        Tile(
            pixels[y : y + side, x : x + side],
            x,
            y,
            (x > 0, y > 0, x + side < width, y + side < height),
        )
        for y, x in product(starts(height), starts(width))
    ]


def merge_tiles(
    parts: Sequence[Tile],
    outputs: Sequence[tuple[NDArray[np.float32], NDArray[np.float32]]],
    confidence: float,
    iou: float,
) -> Boxes:
    """The detections in the whole picture, from each part's boxes and scores."""
    if len(parts) == 1:
        return nms(*outputs[0], confidence=confidence, iou=iou)
    found, cut_off = [], []
    for part, output in zip(parts, outputs, strict=True):
        height, width = part.pixels.shape[:2]
        own = nms(*output, confidence=confidence, iou=iou).clipped(width, height)
        touching = np.abs(own.xyxy - (0, 0, width, height)) < _EDGE
        at_seams = touching & part.seams
        across = at_seams[:, :2] | at_seams[:, 2:]
        # What reaches less far in than the overlap is seen whole in the next tile.
        kept = ~(across & (own.sizes < OVERLAP * max(height, width) - _EDGE)).any(axis=1)
        found.append(
            Boxes.of(own.xyxy + (part.left, part.top) * 2, own.classes, scores=own.scores)[kept]
        )
        cut_off.append(across[kept].any(axis=1))
    every, pieces = Boxes.joined(found), np.concatenate(cut_off)
    # A piece of a larger object gives way to any fuller view of it.
    inside = intersections(every.xyxy[pieces], every.xyxy) > 0.7 * every.areas[pieces, None]
    fuller = (every.areas > every.areas[pieces, None]) & (
        every.classes == every.classes[pieces, None]
    )
    credible = every.scores > 0.5 * every.scores[pieces, None]
    pieces[pieces] = (inside & fuller & credible).any(axis=1)
    whole = every[~pieces]
    scores = np.eye(outputs[0][1].shape[1])[whole.classes] * whole.scores[:, None]
    return nms(whole.xyxy, scores, confidence=max(confidence, 1e-9), iou=iou)
