"""A photo's outlines as the two planes from which severity is learned."""

from collections.abc import Sequence

import numpy as np

from workbench.domain.boxes import Boxes, intersections
from workbench.domain.classes import ClassKind, ClassRole
from workbench.domain.masks import LESION_PLANE, ORGAN_PLANE, UNKNOWN
from workbench.domain.photo import Photo
from workbench.domain.recipe import Recipe
from workbench.imaging.decode import Pixels
from workbench.imaging.masks import mask_of

_ORGAN_KINDS = (ClassKind.ORGAN, ClassKind.HEALTHY, ClassKind.DISEASED)
_NESTED_SHARE = 0.8


def severity_classes(
    photos: Sequence[Photo], roles: Sequence[ClassRole]
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The organ classes and the lesion classes; or none, unless both kinds have outlines.

    Before any class has a kind, they are guessed, so that giving kinds later needs no new run.
    """
    kinds = [role.kind for role in roles[: UNKNOWN - 1]]
    organs = tuple(index for index, kind in enumerate(kinds) if kind in _ORGAN_KINDS)
    lesions = tuple(index for index, kind in enumerate(kinds) if kind == ClassKind.LESION)
    if not organs and not lesions and len(roles) < UNKNOWN:
        organs, lesions = _nested_classes(photos, len(roles))
    if all(any(has_outlines(photo.boxes, each) for photo in photos) for each in (organs, lesions)):
        return organs, lesions
    return (), ()


def _nested_classes(photos: Sequence[Photo], count: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Those whose boxes hold others, and those that nearly always lie inside a far larger box."""
    totals, nested, holding = np.zeros((3, count))
    for boxes in (photo.boxes.objects for photo in photos if count and photo.boxes.outlines):
        areas = boxes.areas[:, None]
        inside = (intersections(boxes.xyxy, boxes.xyxy) >= 0.9 * areas) & (2 * areas < areas.T)
        inside &= boxes.classes[:, None] != boxes.classes
        totals += np.bincount(boxes.classes, minlength=count)
        nested += np.bincount(boxes.classes[inside.any(axis=1)], minlength=count)
        holding += np.bincount(boxes.classes[inside.any(axis=0)], minlength=count)
    is_lesion = nested > _NESTED_SHARE * totals
    organs, lesions = np.flatnonzero((holding > 0) & ~is_lesion), np.flatnonzero(is_lesion)
    return tuple(organs.tolist()), tuple(lesions.tolist())


def training_masks(boxes: Boxes, width: int, height: int, recipe: Recipe) -> Pixels:
    """Height × width × 2: the organs, then the lesions, each pixel as its class plus 1.

    What lies in an ignore region, or in a box without an outline, is `UNKNOWN` unless outlined.
    """
    masks = np.zeros((height, width, 2), np.uint8)
    corners = np.hstack([np.floor(boxes.xyxy[:, :2]), np.ceil(boxes.xyxy[:, 2:])])
    regions = corners.clip(0, (width, height) * 2).astype(int).tolist()
    outlines = boxes.each_outline
    for plane, classes in ((ORGAN_PLANE, recipe.organs), (LESION_PLANE, recipe.lesions)):
        chosen = np.flatnonzero(np.isin(boxes.classes, classes) | boxes.ignore).tolist()
        for index in sorted(chosen, key=lambda n: bool(outlines[n]) and not boxes.ignore[n]):
            left, top, right, bottom = regions[index]
            region, outline = masks[top:bottom, left:right, plane], outlines[index]
            if outline is None or boxes.ignore[index]:
                region[:] = UNKNOWN
            elif region.size:
                inside = mask_of(outline, right - left, bottom - top, origin=(left, top))
                region[inside] = boxes.classes[index] + 1
    return masks


def has_outlines(boxes: Boxes, classes: Sequence[int]) -> bool:
    pairs = zip(boxes.classes.tolist(), boxes.each_outline, strict=True)
    return any(outline and index in classes for index, outline in pairs)
