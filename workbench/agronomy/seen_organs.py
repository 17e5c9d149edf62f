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
    """For the `segmented` classes, pixels say which organ bears a lesion. Elsewhere boxes do."""
    measured = severity.organs if severity else ()
    unmeasured = boxes[~np.isin(boxes.classes, list(segmented))]
    organs = Boxes.of([each.corners for each in measured], [each.class_index for each in measured])
    organs = Boxes.joined([organs, distinct_organs(unmeasured, roles)])
    if not len(organs):
        return ()
    bears = np.zeros((len(organs), len(roles)), bool)
    lesions = boxes[np.isin(boxes.classes, lesion_classes(roles))]
    fit = _fit(organs, lesions) * hosts(roles)[organs.classes][:, lesions.classes]
    on_organ = fit.any(axis=0)
    bears[fit.argmax(axis=0)[on_organ], lesions.classes[on_organ]] = True

    diseased = boxes[np.array([role.kind == ClassKind.DISEASED for role in roles])[boxes.classes]]
    found_as = iou(organs.xyxy, diseased.xyxy) > SAME_ORGAN_IOU
    seen = []
    for index, diseases in enumerate(bears):
        severities = None
        if index < len(measured):
            severities = tuple(map(measured[index].percent_of, range(len(roles))))
            diseases[list(segmented)] = np.take(severities, list(segmented)) > 0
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
