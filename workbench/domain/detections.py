"""What counts as a detection."""

import numpy as np
from numpy.typing import NDArray

from workbench.domain.boxes import Boxes, Floats

MIN_EDGE = 0.1
"""Pixels. Corners are rounded to a tenth at the coarsest, and a longer edge survives that."""


def has_area(xyxy: Floats) -> NDArray[np.bool_]:
    return (xyxy[:, 2] > xyxy[:, 0] + MIN_EDGE) & (xyxy[:, 3] > xyxy[:, 1] + MIN_EDGE)


def with_area(detections: Boxes) -> Boxes:
    """A box without area is no detection. Clip to the photo first, as that can take the area."""
    return detections[has_area(detections.xyxy)]
