"""Finds the photos that show the same picture: each suspect is laid over the other photo."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from workbench.dataset.duplicate_candidates import ALIKE_BITS, candidate_pairs
from workbench.dataset.neighbours import LEAST_OVERLAP, Link
from workbench.domain.parallel import prefetch
from workbench.domain.progress import Progress, no_progress
from workbench.imaging.fingerprints import Fingerprint

_FEWEST_POINTS = 6

Matrix = NDArray[np.float64]


def links(
    prints: Sequence[Fingerprint], new: NDArray[np.bool_], progress: Progress = no_progress
) -> list[Link]:
    """Between positions in `prints`, of which at least one is `new`."""
    suspected = candidate_pairs(prints, new, progress)

    def examine(start: int) -> list[Link]:
        pairs = suspected[start : start + 100].tolist()
        laid = ((a, b, overlap(prints[a], prints[b], mirrored=bool(m))) for a, b, m in pairs)
        return [Link(*each) for each in laid if each[2] >= LEAST_OVERLAP]

    found: dict[tuple[int, int], Link] = {}
    for done, part in enumerate(prefetch(examine, range(0, len(suspected), 100))):
        progress(0.5 + 50 * done / len(suspected), "Looking for copies")
        for link in part:  # A symmetrical leaf may match its mirror image too, but less well.
            found.setdefault((link.first, link.second), link)
    return list(found.values())


def overlap(first: Fingerprint, second: Fingerprint, *, mirrored: bool) -> float:
    """0 unless the two show the same picture where they meet."""
    matrix = alignment(first, second, mirrored=mirrored)
    return 0 if matrix is None else _shared(*_narrow_first(first, second, matrix))


def alignment(first: Fingerprint, second: Fingerprint, *, mirrored: bool) -> Matrix | None:
    """The affine map from the first sketch to the second, if they show the same picture."""
    if min(len(first.codes), len(second.codes)) < _FEWEST_POINTS:
        return None
    apart = np.bitwise_count(first.codes[:, None, int(mirrored)] ^ second.codes[None, :, 0])
    distance = apart[..., 0] + apart[..., 1]
    partner = distance.argmin(axis=1)
    own = np.arange(len(partner))
    mutual = (distance.argmin(axis=0)[partner] == own) & (distance[own, partner] <= ALIKE_BITS + 8)
    if mutual.sum() < _FEWEST_POINTS:
        return None
    matrix, agreeing = cv2.estimateAffine2D(
        first.places[mutual], second.places[partner[mutual]], ransacReprojThreshold=1, maxIters=200
    )
    if matrix is None or agreeing.sum() < _FEWEST_POINTS:
        return None
    longer, shorter = np.linalg.svd(matrix[:, :2], compute_uv=False)
    if not 0.25 < shorter <= longer < min(4, 2 * shorter):
        return None
    found = np.asarray(matrix, np.float64)
    return found if _agree(*_narrow_first(first, second, found)) else None


def _narrow_first(
    first: Fingerprint, second: Fingerprint, matrix: Matrix
) -> tuple[Fingerprint, Fingerprint, Matrix]:
    """Photos are compared in the wider view, which has the coarser detail."""
    if abs(np.linalg.det(matrix[:, :2])) > 1:
        return second, first, np.asarray(cv2.invertAffineTransform(matrix), np.float64)
    return first, second, matrix


def _shared(narrow: Fingerprint, wide: Fingerprint, matrix: Matrix) -> float:
    """A turn is left out of it, since a turned copy loses its corners and is a copy still."""
    size, frame = np.array(narrow.sketch.shape[::-1]), np.array(wide.sketch.shape[::-1])
    middle = matrix @ (*(size - 1) / 2, 1) + 0.5
    extent = np.hypot(*matrix[:, :2]) * size
    if abs(matrix[0, 1]) + abs(matrix[1, 0]) > abs(matrix[0, 0]) + abs(matrix[1, 1]):
        extent = extent[::-1]
    inside = np.minimum(middle + extent / 2, frame) - np.maximum(middle - extent / 2, 0)
    return float(inside.clip(0).prod() / min(extent.prod(), frame.prod()))


def _agree(narrow: Fingerprint, wide: Fingerprint, matrix: Matrix) -> bool:
    """Whether nearly every textured patch matches. A shared watermark or backdrop is not enough."""
    frame = wide.sketch.shape[::-1]
    laid = cv2.warpAffine(narrow.sketch.astype(np.float32), matrix, frame, borderValue=(np.nan,))
    a, b = (cv2.GaussianBlur(each, (3, 3), 0) for each in (laid, wide.sketch.astype(np.float32)))
    covered = np.isfinite(a)
    a = np.nan_to_num(a)

    def local(values: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(cv2.blur(values, (7, 7)))

    spread_a, spread_b = local(a * a) - local(a) ** 2, local(b * b) - local(b) ** 2
    together = local(a * b) - local(a) * local(b)
    judged = (local(covered.astype(np.float32)) > 0.99) & (np.minimum(spread_a, spread_b) > 2)
    matching = together[judged] > 0.7 * np.sqrt(spread_a[judged] * spread_b[judged])
    return bool(judged.sum() >= 100 and matching.mean() >= 0.75)
