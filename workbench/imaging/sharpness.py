"""How blurred a picture is, whatever it shows."""

import cv2
import numpy as np
from numpy.typing import NDArray

BLURRED = 0.3
"""A thumbnail of this softness, or more, looks blurred."""
_ROUNDING, _BLANK = 6, 2
"""In grey levels: the Laplacian that rounding alone can give, and the deviation of a blank."""


def softness(grey: NDArray[np.uint8]) -> float:
    """The share of its finest detail, by the Laplacian, that survives further blurring.

    A sharp photo loses much, and a blurred one little. Only the strongest detail counts, so a sharp
    leaf before a soft background passes. One with no detail left has 1, unless it is blank.
    """
    if min(grey.shape) <= 8:
        return 0.0
    detail, surviving = (
        np.percentile(np.abs(cv2.Laplacian(each, cv2.CV_32F))[2:-2:2, 2:-2:2], 99.5)
        for each in (grey, cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 1.5))
    )
    if detail <= _ROUNDING:
        return float(grey.std() > _BLANK)
    return float(surviving / detail)
