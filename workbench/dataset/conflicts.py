"""Whether two copies of an image are labelled differently in the part that both show."""

from collections import Counter

import cv2
import numpy as np
from numpy.typing import NDArray

from workbench.domain.photo import Photo
from workbench.imaging.alignment import Matrix, alignment
from workbench.imaging.fingerprints import Fingerprint

_TOLERANCE = 1.0
"""Pixels of a fingerprint's thumbnail by which an alignment may be off."""
_MIN_VISIBLE = 0.75
"""A box with this share in view must be there. Augmentation tools may drop one that has less."""


def disagree(
    first: Photo, first_fingerprint: Fingerprint, second: Photo, second_fingerprint: Fingerprint
) -> bool:
    """One has more boxes of a class plainly in the other's view than the other has there."""
    maps = (
        alignment(first_fingerprint, second_fingerprint, mirrored=each) for each in (False, True)
    )
    forward = next((matrix for matrix in maps if matrix is not None), None)
    if forward is None:
        return False
    backward = np.asarray(cv2.invertAffineTransform(forward), np.float64)
    least_of_first, most_of_first = _counts_in_view(
        first, first_fingerprint, forward, second_fingerprint
    )
    least_of_second, most_of_second = _counts_in_view(
        second, second_fingerprint, backward, first_fingerprint
    )
    return bool(least_of_first - most_of_second or least_of_second - most_of_first)


def _counts_in_view(
    photo: Photo, own: Fingerprint, matrix: Matrix, other: Fingerprint
) -> tuple[Counter[int], Counter[int]]:
    """By class: the objects that the other photo surely shows, and those that it may show."""
    height, width = own.thumbnail.shape
    other_frame = np.array([0, 0, *other.thumbnail.shape[::-1]], float)
    margin = np.array([-_TOLERANCE, -_TOLERANCE, _TOLERANCE, _TOLERANCE])

    def transform(corners: NDArray[np.float64]) -> NDArray[np.float32]:
        # The map is between pixel centres, and boxes run along pixel edges.
        return np.asarray(
            (_corner_points(corners) - 0.5) @ matrix[:, :2].T + matrix[:, 2] + 0.5, "f4"
        )

    def share_inside(corners: NDArray[np.float64], frame: NDArray[np.float64]) -> float:
        common, _ = cv2.intersectConvexConvex(
            transform(corners), _corner_points(frame).astype("f4")
        )
        return common / max(cv2.contourArea(transform(corners)), 1e-9)

    # Only an edge of the other photo that cuts this one can have taken a box out of view.
    photo_corners = transform(np.array([0, 0, width, height], float))
    overhang = (
        np.hstack([photo_corners.min(axis=0), photo_corners.max(axis=0)]) - other_frame
    ) * np.sign(margin)
    inner_frame = other_frame + np.where(overhang > _TOLERANCE, -margin, margin)
    boxes = photo.boxes.objects.scaled(width / photo.width, height / photo.height)
    at_least: Counter[int] = Counter()
    at_most: Counter[int] = Counter()
    for corners, class_index in zip(boxes.xyxy, boxes.classes.tolist(), strict=True):
        at_least[class_index] += share_inside(corners, inner_frame) >= _MIN_VISIBLE
        at_most[class_index] += share_inside(corners, other_frame + margin) > 0
    return at_least, at_most


def _corner_points(corners: NDArray[np.float64]) -> NDArray[np.float64]:
    return corners[[[0, 1], [2, 1], [2, 3], [0, 3]]]
