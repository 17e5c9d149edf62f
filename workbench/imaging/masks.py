"""Turns a mask into an outline."""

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
    doubled = cropped.astype(np.uint8).repeat(2, axis=0).repeat(2, axis=1)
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


def _corners(contour: NDArray[Any]) -> Floats:
    """A contour of the doubled mask, in the mask's own pixels and with each corner once."""
    points = (contour.reshape(-1, 2) + 1) // 2
    corners: Floats = points[(points != np.roll(points, 1, axis=0)).any(axis=1)].astype(np.float64)
    return corners
