"""Whether two fingerprints show the same image, and how much of it."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from workbench.imaging.fingerprints import MAX_HAMMING_DISTANCE, Fingerprint

_MIN_KEYPOINTS = 6

Matrix = NDArray[np.float64]


def overlap(first: Fingerprint, second: Fingerprint, *, mirrored: bool) -> float:
    """0 unless the two show the same image where they meet."""
    matrix = alignment(first, second, mirrored=mirrored)
    return 0 if matrix is None else _overlap_share(*_narrow_first(first, second, matrix))


def alignment(first: Fingerprint, second: Fingerprint, *, mirrored: bool) -> Matrix | None:
    """The affine map between the two thumbnails, if they show the same image.

    RANSAC fits it to the keypoints that are each other's nearest neighbours.
    """
    if min(len(first.codes), len(second.codes)) < _MIN_KEYPOINTS:
        return None
    bit_counts = np.bitwise_count(first.codes[:, None, int(mirrored)] ^ second.codes[None, :, 0])
    distance = bit_counts[..., 0] + bit_counts[..., 1]
    nearest = distance.argmin(axis=1)
    own = np.arange(len(nearest))
    mutual = (distance.argmin(axis=0)[nearest] == own) & (
        distance[own, nearest] <= MAX_HAMMING_DISTANCE + 8
    )
    if mutual.sum() < _MIN_KEYPOINTS:
        return None
    matrix, inliers = cv2.estimateAffine2D(
        first.keypoints[mutual],
        second.keypoints[nearest[mutual]],
        ransacReprojThreshold=1,
        maxIters=200,
    )
    if matrix is None or inliers.sum() < _MIN_KEYPOINTS:
        return None
    longer, shorter = np.linalg.svd(matrix[:, :2], compute_uv=False)
    if not 0.25 < shorter <= longer < min(4, 2 * shorter):
        return None
    affine = np.asarray(matrix, np.float64)
    return affine if _correlate(*_narrow_first(first, second, affine)) else None


def _narrow_first(
    first: Fingerprint, second: Fingerprint, matrix: Matrix
) -> tuple[Fingerprint, Fingerprint, Matrix]:
    """Photos are compared in the wider view, which has the coarser detail."""
    if abs(np.linalg.det(matrix[:, :2])) > 1:
        return second, first, np.asarray(cv2.invertAffineTransform(matrix), np.float64)
    return first, second, matrix


def _overlap_share(narrow: Fingerprint, wide: Fingerprint, matrix: Matrix) -> float:
    """Rotation is disregarded, since a rotated copy loses its corners and is still a copy."""
    size, frame = np.array(narrow.thumbnail.shape[::-1]), np.array(wide.thumbnail.shape[::-1])
    middle = matrix @ (*(size - 1) / 2, 1) + 0.5
    extent = np.hypot(*matrix[:, :2]) * size
    if abs(matrix[0, 1]) + abs(matrix[1, 0]) > abs(matrix[0, 0]) + abs(matrix[1, 1]):
        extent = extent[::-1]
    inside = np.minimum(middle + extent / 2, frame) - np.maximum(middle - extent / 2, 0)
    return float(inside.clip(0).prod() / min(extent.prod(), frame.prod()))


def _correlate(narrow: Fingerprint, wide: Fingerprint, matrix: Matrix) -> bool:
    """Whether most textured patches match, by local normalised cross-correlation.

    A shared watermark or backdrop is not enough.
    """
    frame = wide.thumbnail.shape[::-1]
    warped = cv2.warpAffine(
        narrow.thumbnail.astype(np.float32), matrix, frame, borderValue=(np.nan,)
    )
    a, b = (
        cv2.GaussianBlur(each, (3, 3), 0) for each in (warped, wide.thumbnail.astype(np.float32))
    )
    covered = np.isfinite(a)
    a = np.nan_to_num(a)

    def local_mean(values: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(cv2.blur(values, (7, 7)))

    variance_a, variance_b = (
        local_mean(a * a) - local_mean(a) ** 2,
        local_mean(b * b) - local_mean(b) ** 2,
    )
    covariance = local_mean(a * b) - local_mean(a) * local_mean(b)
    textured = (local_mean(covered.astype(np.float32)) > 0.99) & (
        np.minimum(variance_a, variance_b) > 2
    )
    matching = covariance[textured] > 0.7 * np.sqrt(variance_a[textured] * variance_b[textured])
    return bool(textured.sum() >= 100 and matching.mean() >= 0.75)
