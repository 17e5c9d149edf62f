"""What counts as a detection."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from workbench.domain.boxes import Boxes, Floats

MIN_EDGE = 0.1
"""Pixels. Corners are rounded to a tenth at the coarsest, and a longer edge survives that."""
DEMOTED_BELOW = 0.15
"""A detection that loses to one of a competing class scores less, and their thresholds never do.

Lower would cost AP, as a likely second guess would then rank under many unlikely first ones.
"""

Threshold = float | Sequence[float]
"""The least confidence that is reported: one for all classes, or one for each."""
ClassPairs = tuple[tuple[int, int], ...]
"""Positions in a class list."""


def reaches(
    confidences: Floats, classes: NDArray[np.int64], threshold: Threshold
) -> NDArray[np.bool_]:
    """For each detection: whether it reaches the threshold of its class."""
    least = np.asarray(threshold, np.float64)
    reached: NDArray[np.bool_] = confidences >= (least[classes] if least.ndim else least)
    return reached


def has_area(xyxy: Floats) -> NDArray[np.bool_]:
    return (xyxy[:, 2] > xyxy[:, 0] + MIN_EDGE) & (xyxy[:, 3] > xyxy[:, 1] + MIN_EDGE)


def with_area(detections: Boxes) -> Boxes:
    """A box without area is no detection. Clip to the photo first, as that can take the area."""
    return detections[has_area(detections.xyxy)]
