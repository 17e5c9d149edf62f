"""Turns a mask into an outline, and an outline into a mask."""

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.domain.outline import Floats, Outline
from workbench.imaging.polygons import bridge


def outline_of(mask: NDArray[Any], *, origin: tuple[float, float] = (0, 0)) -> Outline | None:
    """The outline of a mask's nonzero pixels, or None if it has none.

    It runs along the pixels' edges, so its bounds are the mask's extent and its area is the
    number of pixels. Each connected piece is a polygon, joined to its holes by zero-width bridges.
    `origin` is where the mask's top left corner lies in the photo.
    """
    import cv2

    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    if not len(rows):
        return None
    cropped = mask[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1] != 0
    # OpenCV traces pixels' centres. At twice the size, each centre lies by one pixel's corner.
    # Two equal bytes of a uint16 double a row far faster than `repeat` does.
    doubled = (np.ascontiguousarray(cropped, np.uint16) * 0x0101).view(np.uint8).repeat(2, axis=0)
    contours, hierarchy = cv2.findContours(doubled, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    offset = np.add(origin, (columns[0], rows[0]), dtype=np.float64)
    rings = [_corners(contour) + offset for contour in contours]
    rings_by_parent = defaultdict(list)
    for index, parent in enumerate(hierarchy[0, :, 3].tolist()):
        rings_by_parent[parent].append(index)
    return Outline.of(
        bridge(rings[piece], [rings[hole] for hole in rings_by_parent[piece]])
        for piece in rings_by_parent[-1]
    )


def mask_of(
    outline: Outline, width: int, height: int, *, origin: tuple[float, float] = (0, 0)
) -> NDArray[np.bool_]:
    """The pixels whose centres lie in the outline: the inverse of `outline_of`.

    A scanline fill, even-odd within each polygon. It has no bias in area, whereas OpenCV's and
    Pillow's fills add half a pixel all round. The outline may reach beyond the mask, whose top left
    corner lies at `origin` in the photo.
    """
    counts = np.array([len(points) for points in outline.polygons])
    points = np.concatenate(outline.polygons) - origin - 0.5
    successors = np.arange(1, len(points) + 1)
    successors[counts.cumsum() - 1] -= counts
    # Every edge runs downwards, so both ways along a bridge cross a row at the very same place.
    downwards = (points[:, 1] < points[successors, 1])[:, None]
    x1, y1 = np.where(downwards, points, points[successors]).T
    x2, y2 = np.where(downwards, points[successors], points).T
    first_row, end_row = np.ceil([y1, y2]).clip(0, height).astype(np.int64)
    crossed = end_row - first_row
    edge = np.repeat(np.arange(len(points)), crossed)
    rows = np.arange(len(edge)) + (end_row - crossed.cumsum())[edge]
    xs = x1[edge] + (rows - y1[edge]) * (x2 - x1)[edge] / (y2 - y1)[edge]
    crossings = rows * width + np.ceil(xs).clip(0, width).astype(np.int64)
    owners = np.repeat(np.arange(len(counts)), counts)[edge]
    spans = crossings[np.lexsort((crossings, owners))].reshape(-1, 2)
    return _filled(spans, width * height).reshape(height, width)


def _filled(spans: NDArray[np.int64], length: int) -> NDArray[np.bool_]:
    """A row that is true from each span's start to its end. Spans may overlap."""
    ordered = spans[spans[:, 0].argsort()]
    limits = np.maximum.accumulate(np.r_[0, ordered.ravel(), length])
    return np.repeat(np.arange(len(limits) - 1) % 2 == 1, np.diff(limits))


def _corners(contour: NDArray[Any]) -> Floats:
    """A contour of the doubled mask, in the mask's own pixels and with each corner once."""
    points = (contour.reshape(-1, 2) + 1) // 2
    corners: Floats = points[(points != np.roll(points, 1, axis=0)).any(axis=1)].astype(np.float64)
    return corners
