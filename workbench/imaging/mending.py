"""Adds a patch to an outline or takes one away: a brush stroke, or what a click has picked out."""

import math
from collections.abc import Sequence

import numpy as np

from workbench.domain.outline import Floats, Outline
from workbench.imaging.masks import mask_of, outline_of
from workbench.imaging.polygons import union_area

_MAX_CELLS = 2048
"""Along a side. Only an outline that is larger is mended in cells of more than one pixel."""
_SUBPIXEL_BITS = 4
_RANKING_CELLS = 128


def stroke_patch(points: Floats, radius: float, size: Sequence[float]) -> Outline | None:
    """What a round brush covers along these points, within a photo of `size`."""
    import cv2

    low = (points.min(axis=0) - radius - 1).clip(0, size)
    high = (points.max(axis=0) + radius + 1).clip(0, size)
    cell, origin, (width, height) = _grid(low, high)
    if not (width and height):
        return None
    mask = np.zeros((height, width), np.uint8)
    # OpenCV counts from a pixel's centre, and draws a line one pixel thicker than it is told.
    path = (np.vstack([points[:1], points]) / cell - origin - 0.5) * 2**_SUBPIXEL_BITS
    thickness = max(round(2 * radius / cell) - 1, 1)
    cv2.polylines(
        mask, [path.round().astype(np.int32)], False, (1,), thickness, shift=_SUBPIXEL_BITS
    )
    patch = outline_of(mask, origin=origin)
    return patch and patch.scaled(cell, cell).clipped((0, 0, *size))


def mended(outline: Outline | None, patch: Outline, *, erase: bool) -> Outline | None:
    """With the patch, or without it. Pieces that it does not come near stay exactly as they are."""
    if outline is None:
        return None if erase else patch
    patch_low, patch_high = np.reshape(patch.bounds, (2, 2))
    near: list[Floats] = []
    far: list[Floats] = []
    for points in outline.polygons:
        is_near = (points.min(axis=0) <= patch_high) & (points.max(axis=0) >= patch_low)
        (near if is_near.all() else far).append(points)
    if not near:
        return outline if erase else Outline((*far, *patch.polygons))
    touched = Outline(tuple(near))
    covered = touched if erase else Outline((*near, *patch.polygons))
    cell, origin, size = _grid(*np.reshape(covered.bounds, (2, 2)))
    before, change = (
        mask_of(each.scaled(1 / cell, 1 / cell), *size, origin=origin) for each in (touched, patch)
    )
    after = before > change if erase else before | change
    if np.array_equal(before, after):
        return outline
    traced = outline_of(after, origin=origin)
    traced = traced and traced.scaled(cell, cell).clipped(_whole_pixels(covered))
    return Outline.of([*far, *(traced.polygons if traced else ())])


def rank_patches(
    outline: Outline, patches: Sequence[Outline], scores: Sequence[float], *, erase: bool
) -> list[int]:
    """Positions, the likeliest first: by score, but those that change most of the outline last.

    A patch that would erase all of it, or change nothing, is left out.
    """
    low, high = np.reshape(outline.bounds, (2, 2))
    scale = _RANKING_CELLS / (high - low)
    own, *masks = (
        mask_of(each.scaled(*scale), _RANKING_CELLS, _RANKING_CELLS, origin=tuple(low * scale))
        for each in (outline, *patches)
    )
    area = max(int(own.sum()), 1)
    keys = {}
    for position, (patch, mask) in enumerate(zip(patches, masks, strict=True)):
        shared = (own & mask).sum() / area
        changed = shared if erase else union_area(patch) * scale.prod() / area - shared
        if changed > 0 and not (erase and changed > 0.95):
            is_drastic = changed > (0.5 if erase else 1)
            keys[position] = (is_drastic, changed if is_drastic else -scores[position])
    return sorted(keys, key=keys.__getitem__)


def _grid(low: Floats, high: Floats) -> tuple[int, tuple[int, int], tuple[int, int]]:
    """A cell's side in pixels; and in cells, the origin and size of a grid over these corners."""
    cell = 2 ** math.ceil(math.log2(max((high - low).max() / _MAX_CELLS, 1)))
    first, last = np.floor(low / cell).astype(int), np.ceil(high / cell).astype(int)
    return cell, tuple(first.tolist()), tuple((last - first).tolist())


def _whole_pixels(outline: Outline) -> list[float]:
    x1, y1, x2, y2 = outline.bounds
    return [math.floor(x1), math.floor(y1), math.ceil(x2), math.ceil(y2)]
