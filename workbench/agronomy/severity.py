"""Severity: the share of each organ's area that lesions cover, from a model or from outlines."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from workbench.agronomy.organs import distinct_organs, hosts, lesion_classes, organ_classes
from workbench.domain.boxes import Boxes
from workbench.domain.classes import ClassRole
from workbench.domain.detections import Threshold, reaches
from workbench.domain.masks import ORGAN_EDGE, PackedMasks
from workbench.domain.outline import Corners
from workbench.imaging.letterbox import Resized
from workbench.imaging.masks import mask_of

FAINTEST_ORGAN = 0.1
"""On a background that it has not seen, a model is far less sure of a box than of its pixels."""
_MAX_RASTER_EDGE = 2048
"""Outlines are filled at no more than this size. The fill has no bias in area at any."""


@dataclass(frozen=True, slots=True)
class OrganSeverity:
    class_index: int
    corners: Corners
    """Its box, in pixels of the upright photo."""
    area: float
    """In pixels of the photo, with its lesions. It is never 0."""
    lesion_areas: tuple[float, ...]
    """One for each class of the model."""

    @property
    def percent(self) -> float:
        """Of all lesions together."""
        return 100 * sum(self.lesion_areas) / self.area

    def percent_of(self, class_index: int) -> float:
        return 100 * self.lesion_areas[class_index] / self.area


@dataclass(frozen=True, slots=True)
class PhotoSeverity:
    organs: tuple[OrganSeverity, ...]
    """Those that have pixels, and that some class of lesion can lie on."""
    apart: tuple[float, ...]
    """For each class, the area of its lesions that lie on no organ of theirs."""
    host_areas: tuple[float, ...]
    """For each class, the area of the organs that its lesions can lie on."""
    overlay: PackedMasks
    """For showing what was measured: the lesions' classes, and `ORGAN_EDGE`."""

    @property
    def percent(self) -> float | None:
        """All lesions, as a share of all organs' area. None without an organ."""
        if not self.organs:
            return None
        lesions = sum(sum(organ.lesion_areas) for organ in self.organs)
        return 100 * lesions / sum(organ.area for organ in self.organs)

    def percent_of(self, class_index: int) -> float | None:
        """One class's lesions, as a share of its own organs' area. None without such an organ."""
        if not self.host_areas[class_index]:
            return None
        lesions = sum(organ.lesion_areas[class_index] for organ in self.organs)
        return 100 * lesions / self.host_areas[class_index]


@dataclass(frozen=True, eq=False)
class Segmentation:
    """A photo's organs and lesions, as label images of any one size."""

    boxes: Boxes
    """Of the organs, in pixels of the photo."""
    organs: NDArray[np.int32]
    """Each pixel's position in `boxes` plus 1, or 0."""
    lesions: NDArray[np.int32]
    """Each pixel's position in `lesion_classes` plus 1, or 0."""
    lesion_classes: NDArray[np.int64]
    """-1 for what does not count as a lesion."""
    pixel_area: float
    """In pixels of the photo."""


def measure_severity(
    masks: NDArray[np.float32],
    detections: Boxes,
    roles: Sequence[ClassRole],
    photo: Resized,
    threshold: Threshold,
) -> PhotoSeverity:
    """From one photo's `masks` (see `workbench.domain.masks`), which the model gave for `photo`.

    `detections` are in pixels of the upright photo, and go down to `FAINTEST_ORGAN`: an organ under
    its `threshold` counts if the masks confirm it. `roles` are those of `organs.learned_roles`.
    """
    # Late, as OpenCV would slow every start.
    from workbench.agronomy.lesion_pixels import covered, find_lesions
    from workbench.agronomy.organ_pixels import confirmed, split_organs

    shape = photo.pixels.shape[:2]
    mask, sure = covered(masks[0], shape), reaches(detections.scores, detections.classes, threshold)
    boxes = distinct_organs(detections[sure | (detections.scores >= FAINTEST_ORGAN)], roles)
    accepted = reaches(boxes.scores, boxes.classes, threshold)
    boxes = boxes[confirmed(mask, photo.from_photo(boxes), accepted)]
    organs = split_organs(mask, photo.from_photo(boxes).xyxy, photo.pixels)
    lesions, classes = np.zeros(shape, np.int32), np.zeros(0, np.int64)
    if measured := lesion_classes(roles):
        lesions, classes = find_lesions(masks, measured, photo.from_photo(detections[sure]), organs)
    pixel_area = photo.width * photo.height / organs.size
    return severity_of(Segmentation(boxes, organs, lesions, classes, pixel_area), roles)


def is_outlined(boxes: Boxes, roles: Sequence[ClassRole]) -> bool:
    """Whether these labels give a true severity: a person's outline for each organ and lesion."""
    wanted = np.isin(boxes.classes, organ_classes(roles) + lesion_classes(roles))
    outlines = boxes[wanted & ~boxes.ignore].each_outline
    return all(outline and not outline.proposed for outline in outlines)


def severity_of_outlines(
    boxes: Boxes, roles: Sequence[ClassRole], width: int, height: int
) -> PhotoSeverity:
    """The truth, where `is_outlined`. A box without an outline counts for nothing.

    Where outlines overlap, a pixel counts once, for the smaller box.
    """
    from workbench.agronomy.organ_pixels import window_of

    scale = min(_MAX_RASTER_EDGE / max(width, height), 1)
    columns, rows = max(round(width * scale), 1), max(round(height * scale), 1)

    def filled(classes: Sequence[int]) -> tuple[Boxes, NDArray[np.int32]]:
        chosen = boxes[np.isin(boxes.classes, classes) & ~boxes.ignore]
        outlines = chosen.scaled(columns / width, rows / height).each_outline
        labels = np.zeros((rows, columns), np.int32)
        for index in np.argsort(-chosen.areas, kind="stable").tolist():
            if outline := outlines[index]:
                window = window_of(np.array(outline.bounds))
                region, origin = labels[window], (window[1].start, window[0].start)
                if region.size:
                    inside = mask_of(outline, region.shape[1], region.shape[0], origin=origin)
                    region[inside] = index + 1
        return chosen, labels

    organ_boxes, organs = filled(organ_classes(roles))
    lesion_boxes, lesions = filled(lesion_classes(roles))
    pixel_area = width * height / organs.size
    return severity_of(
        Segmentation(organ_boxes, organs, lesions, lesion_boxes.classes, pixel_area), roles
    )


def severity_of(found: Segmentation, roles: Sequence[ClassRole]) -> PhotoSeverity:
    """A lesion's pixel counts for the organ under it, if that is one that its class names.

    Where a lesion reaches over the edge of the organ that bears most of it, the organ does too.
    One that lies mostly on no organ, as a twig behind a leaf does, counts for none.
    """
    from workbench.agronomy.lesion_pixels import main_organs

    can_bear = np.vstack([np.zeros(len(roles), bool), hosts(roles)[found.boxes.classes]])
    class_of = np.r_[-1, found.lesion_classes]
    on_lesion = (class_of >= 0)[found.lesions]
    lesions, under = found.lesions[on_lesion], found.organs[on_lesion]
    classes = class_of[lesions]
    main = main_organs(lesions, under, len(class_of))[lesions]
    owners = np.where((under > 0) & (main > 0), under, main)
    owners *= can_bear[owners, classes]

    areas = found.pixel_area * (
        np.bincount(found.organs.ravel(), minlength=len(can_bear))
        + np.bincount(owners[under == 0], minlength=len(can_bear))
    )
    pixels = np.bincount(owners * len(roles) + classes, minlength=can_bear.size)
    lesion_areas = (found.pixel_area * pixels.reshape(can_bear.shape)).tolist()
    organs = tuple(
        OrganSeverity(
            class_index=int(found.boxes.classes[label - 1]),
            corners=tuple(found.boxes.xyxy[label - 1].tolist()),
            area=float(areas[label]),
            lesion_areas=tuple(lesion_areas[label]),
        )
        for label in np.flatnonzero((areas > 0) & can_bear.any(axis=1)).tolist()
    )
    overlay = np.zeros(found.organs.shape, np.uint8)
    overlay[1:][found.organs[1:] != found.organs[:-1]] = ORGAN_EDGE
    overlay[:, 1:][found.organs[:, 1:] != found.organs[:, :-1]] = ORGAN_EDGE
    overlay[on_lesion] = classes + 1
    return PhotoSeverity(
        organs=organs,
        apart=tuple(lesion_areas[0]),
        host_areas=tuple((areas @ can_bear).tolist()),
        overlay=PackedMasks.of(overlay),
    )
