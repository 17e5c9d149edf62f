"""Whether two copies of a picture are labelled differently in the part that both show."""

from collections import Counter

import cv2
import numpy as np
from numpy.typing import NDArray

from workbench.dataset.duplicates import Matrix, alignment
from workbench.domain.photo import Photo
from workbench.imaging.fingerprints import Fingerprint

_SLACK = 1.0
"""Pixels of a sketch by which an alignment may be off."""
_PLAINLY_IN_VIEW = 0.75
"""Augmenting tools drop a box that is cut, each from its own share on."""


def disagree(
    first: Photo, first_print: Fingerprint, second: Photo, second_print: Fingerprint
) -> bool:
    """One has more boxes of a class plainly in the other's view than the other has there."""
    maps = (alignment(first_print, second_print, mirrored=each) for each in (False, True))
    forth = next((matrix for matrix in maps if matrix is not None), None)
    if forth is None:
        return False
    back = np.asarray(cv2.invertAffineTransform(forth), np.float64)
    least_of_first, most_of_first = _counts_in_view(first, first_print, forth, second_print)
    least_of_second, most_of_second = _counts_in_view(second, second_print, back, first_print)
    return bool(least_of_first - most_of_second or least_of_second - most_of_first)


def _counts_in_view(
    photo: Photo, own: Fingerprint, matrix: Matrix, other: Fingerprint
) -> tuple[Counter[int], Counter[int]]:
    """By class: the objects that the other photo surely shows, and those that it may show."""
    height, width = own.sketch.shape
    other_frame = np.array([0, 0, *other.sketch.shape[::-1]], float)
    margin = np.array([-_SLACK, -_SLACK, _SLACK, _SLACK])

    def mapped(corners: NDArray[np.float64]) -> NDArray[np.float32]:
        # The map is between pixel centres, and boxes run along pixel edges.
        return np.asarray((_outline(corners) - 0.5) @ matrix[:, :2].T + matrix[:, 2] + 0.5, "f4")

    def share_inside(corners: NDArray[np.float64], frame: NDArray[np.float64]) -> float:
        common, _ = cv2.intersectConvexConvex(mapped(corners), _outline(frame).astype("f4"))
        return common / max(cv2.contourArea(mapped(corners)), 1e-9)

    # Only an edge of the other photo that cuts this one can have taken a box out of view.
    whole = mapped(np.array([0, 0, width, height], float))
    beyond = (np.hstack([whole.min(axis=0), whole.max(axis=0)]) - other_frame) * np.sign(margin)
    sure_frame = other_frame + np.where(beyond > _SLACK, -margin, margin)
    drawn = photo.boxes.objects.scaled(width / photo.width, height / photo.height)
    surely: Counter[int] = Counter()
    maybe: Counter[int] = Counter()
    for corners, kind in zip(drawn.xyxy, drawn.classes.tolist(), strict=True):
        surely[kind] += share_inside(corners, sure_frame) >= _PLAINLY_IN_VIEW
        maybe[kind] += share_inside(corners, other_frame + margin) > 0
    return surely, maybe


def _outline(corners: NDArray[np.float64]) -> NDArray[np.float64]:
    return corners[[[0, 1], [2, 1], [2, 3], [0, 3]]]
