"""Carries boxes from a photo's stored pixels to its upright ones."""

import numpy as np

from workbench.domain.boxes import Floats


def to_upright(shares: Floats, orientation: int) -> Floats:
    """Corners are shares of the width and height, before and after."""
    corners = shares.reshape(-1, 2, 2)
    if orientation >= 5:
        corners = corners[..., ::-1]
    mirrored = (orientation in (2, 3, 6, 7), orientation in (3, 4, 7, 8))
    return np.sort(np.where(mirrored, 1 - corners, corners), axis=1).reshape(-1, 4)
