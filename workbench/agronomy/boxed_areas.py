"""The areas of a person's boxes, as far as a model's masks of the same photo tell them."""

from collections.abc import Sequence

import numpy as np

from workbench.agronomy.organs import lesion_classes
from workbench.agronomy.severity import PhotoSeverity
from workbench.domain.boxes import Boxes, Floats, areas
from workbench.domain.classes import ClassRole
from workbench.domain.masks import ORGAN_EDGE

_FILL = 0.6
"""Of its box, for what the model has not measured: less than an ellipse."""
_MIN_FILL = 0.15
"""Where masks cover less of a lesion's box, the model has missed it."""


def areas_by_class(
    boxes: Boxes, roles: Sequence[ClassRole], measured: PhotoSeverity, width: int
) -> Floats:
    """In pixels of the photo, which has this `width`. Lesions outside her boxes do not count."""
    organ_boxes = areas(np.array([each.corners for each in measured.organs]).reshape(-1, 4)).sum()
    fill = sum(each.area for each in measured.organs) / organ_boxes if organ_boxes else _FILL
    found = fill * boxes.areas
    overlay = measured.overlay.levels()
    unclaimed, scale = (overlay > 0) & (overlay != ORGAN_EDGE), overlay.shape[1] / width
    lesions = np.flatnonzero(np.isin(boxes.classes, lesion_classes(roles)))
    for index in lesions[np.argsort(boxes.areas[lesions])].tolist():
        corners = (boxes.xyxy[index] * scale + (-1, -1, 2, 2)).clip(0, max(overlay.shape))
        x1, y1, x2, y2 = corners.astype(int).tolist()
        covered, boxed = unclaimed[y1:y2, x1:x2].sum() / scale**2, found[index] / fill
        unclaimed[y1:y2, x1:x2] = False
        found[index] = covered if covered >= _MIN_FILL * boxed else _FILL * boxed
    return np.bincount(boxes.classes, found, len(roles)).astype(float)
