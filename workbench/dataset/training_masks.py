"""A photo's outlines as the two planes from which severity is learned."""

from collections.abc import Sequence

import numpy as np

from workbench.domain.boxes import Boxes
from workbench.domain.classes import ClassKind, ClassRole
from workbench.domain.masks import LESION_PLANE, ORGAN_PLANE, UNKNOWN
from workbench.domain.photo import Photo
from workbench.domain.recipe import Recipe
from workbench.imaging.decode import Pixels
from workbench.imaging.masks import mask_of

_ORGAN_KINDS = (ClassKind.ORGAN, ClassKind.HEALTHY, ClassKind.DISEASED)


def severity_classes(
    photos: Sequence[Photo], roles: Sequence[ClassRole]
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The organ classes and the lesion classes; or none, unless both kinds have outlines."""
    kinds = [role.kind for role in roles[: UNKNOWN - 1]]
    organs = tuple(index for index, kind in enumerate(kinds) if kind in _ORGAN_KINDS)
    lesions = tuple(index for index, kind in enumerate(kinds) if kind == ClassKind.LESION)
    if all(any(has_outlines(photo.boxes, each) for photo in photos) for each in (organs, lesions)):
        return organs, lesions
    return (), ()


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
