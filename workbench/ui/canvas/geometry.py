"""Picking, moving and resizing boxes. Plain arithmetic, without Qt."""

import numpy as np

from workbench.domain.boxes import Floats, areas, intersections
from workbench.ui.canvas.viewport import Point

Handle = tuple[int, int]
"""Across and down: -1 for the left or top edge, 1 for the right or bottom, 0 for neither."""

HANDLES: tuple[Handle, ...] = ((-1, -1), (1, -1), (-1, 1), (1, 1), (0, -1), (0, 1), (-1, 0), (1, 0))
GRAB_DISTANCE = 6.0
"""How near, in screen pixels, the pointer must come."""


def handle_point(box: Floats, handle: Handle) -> Point:
    x1, y1, x2, y2 = box.tolist()
    return x1 + (x2 - x1) * (handle[0] + 1) / 2, y1 + (y2 - y1) * (handle[1] + 1) / 2


def handle_at(box: Floats, point: Point) -> Handle | None:
    """Any place along an edge counts. The middle of even a tiny box is left for moving it."""
    edges = []
    for low, high, at in zip(box[:2], box[2:], point, strict=True):
        if not low - GRAB_DISTANCE <= at <= high + GRAB_DISTANCE:
            return None
        inward = min(GRAB_DISTANCE, (high - low) / 4)
        edges.append(-1 if at <= low + inward else 1 if at >= high - inward else 0)
    return (edges[0], edges[1]) if any(edges) else None


def box_at(boxes: Floats, point: Point) -> int | None:
    """The smallest, so that a box inside another can be picked."""
    near = ((boxes[:, :2] - 2 <= point) & (boxes[:, 2:] + 2 >= point)).all(axis=1)
    return int(np.where(near, areas(boxes), np.inf).argmin()) if near.any() else None


def spanned(start: Point, end: Point, photo: Point) -> Floats:
    ordered: Floats = np.sort([start, end], axis=0).clip(0, photo).ravel()
    return ordered


def shifted(boxes: Floats, by: Point, photo: Point) -> Floats:
    """The boxes stop together at the photo's edge, and keep their sizes."""
    allowed = np.clip(by, -boxes[:, :2].min(axis=0), photo - boxes[:, 2:].max(axis=0))
    moved: Floats = (boxes + np.tile(allowed, 2)).clip(0, photo * 2)
    return moved


def resized(box: Floats, handle: Handle, by: Point, photo: Point) -> Floats:
    """An edge may cross its opposite. A change that would leave no area is not made."""
    moves = np.array([handle[0] < 0, handle[1] < 0, handle[0] > 0, handle[1] > 0])
    x1, y1, x2, y2 = (box + moves * np.tile(by, 2)).tolist()
    result = spanned((x1, y1), (x2, y2), photo)
    return result if (result[2:] - result[:2]).min() >= 1 else box


def unobstructive_tags(tags: Floats, boxes: Floats) -> list[int]:
    """Which name tags hide no small box, little of a large one, and no other tag."""
    hides = (intersections(tags, boxes) > 0.1 * areas(boxes)).any(axis=1)
    crossing = intersections(tags, tags) > 0
    kept: list[int] = []
    for tag in np.flatnonzero(~hides).tolist():
        if not crossing[tag, kept].any():
            kept.append(tag)
    return kept
