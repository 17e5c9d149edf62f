"""The organs in a photo, each once and with its diseases. Incidence and severity count these."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from workbench.agronomy.organs import SAME_ORGAN_IOU, distinct_organs, hosts, lesion_classes
from workbench.agronomy.severity import PhotoSeverity
from workbench.domain.boxes import Boxes, Floats, intersections, iou
from workbench.domain.classes import ClassKind, ClassRole

_MIN_INSIDE = 0.5
"""Of a lesion's box: so much must lie in an organ's."""


@dataclass(frozen=True, slots=True)
class SeenOrgan:
    class_index: int
    diseases: tuple[int, ...]
    """The classes of its lesions, and the diseased classes that it was found as."""
    severities: tuple[float, ...] | None = None
    """In percent, for each class. None where its pixels were not measured."""


def seen_organs(
    boxes: Boxes,
    roles: Sequence[ClassRole],
    severity: PhotoSeverity | None = None,
    segmented: Collection[int] = (),
) -> tuple[SeenOrgan, ...]:
    """Where pixels were measured, they say which organ a lesion lies on. Elsewhere boxes do."""
    organs = distinct_organs(boxes, roles)
    if not len(organs):
        return ()
    bears = np.zeros((len(organs), len(roles)), bool)
    lesions = boxes[np.isin(boxes.classes, lesion_classes(roles))]
    fit = _fit(organs, lesions) * hosts(roles)[organs.classes][:, lesions.classes]
    on_organ = fit.any(axis=0)
    bears[fit.argmax(axis=0)[on_organ], lesions.classes[on_organ]] = True

    measured = {each.corners: each for each in severity.organs} if severity else {}
    diseased = boxes[np.array([role.kind == ClassKind.DISEASED for role in roles])[boxes.classes]]
    found_as = iou(organs.xyxy, diseased.xyxy) > SAME_ORGAN_IOU
    seen = []
    for index, corners in enumerate(organs.xyxy.tolist()):
        diseases, severities = bears[index], None
        if severity and (own := measured.get(tuple(corners))):
            severities = tuple(map(own.percent_of, range(len(roles))))
            diseases = np.where(severity.host_areas, np.greater(severities, 0), diseases)
        elif organs.classes[index] in segmented:
            continue  # A box without the pixels of an organ.
        diseases[diseased.classes[found_as[index]]] = True
        classes = tuple(np.flatnonzero(diseases).tolist())
        seen.append(SeenOrgan(int(organs.classes[index]), classes, severities))
    return tuple(seen)


def _fit(organs: Boxes, lesions: Boxes) -> Floats:
    """Organs × lesions: 0 where it does not lie in the box, and more the nearer to its middle."""
    inside = intersections(organs.xyxy, lesions.xyxy) >= _MIN_INSIDE * lesions.areas
    middles = [each.xyxy[:, :2] + each.sizes / 2 for each in (organs, lesions)]
    offsets = (middles[1][None] - middles[0][:, None]) / organs.sizes[:, None]
    fit: Floats = inside / (1 + np.linalg.norm(offsets, axis=2))
    return fit
