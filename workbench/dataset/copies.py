"""Finds the photos that show the same picture, without comparing each with every other.

Sorting brings alike points together, photos that share several become suspects, and each suspect
is then laid over the other photo and compared.
"""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from workbench.dataset.neighbours import LEAST_OVERLAP, Link
from workbench.domain.parallel import ahead
from workbench.domain.progress import Progress, unwatched
from workbench.imaging.fingerprints import Fingerprint

_SORTS = 32
_NEIGHBOURS = 3
_ALIKE_BITS = 26
_FEWEST_VOTES = 2
_SUSPECTS = 4
"""For each photo. More copies than that are still joined, through each other."""
_FEWEST_POINTS = 6

Integers = NDArray[np.int64]
Matrix = NDArray[np.float64]


def links(
    prints: Sequence[Fingerprint], new: NDArray[np.bool_], progress: Progress = unwatched
) -> list[Link]:
    """Between positions in `prints`, of which at least one is `new`."""
    suspects = _suspects(prints, new, progress).tolist()

    def examine(start: int) -> list[Link]:
        pairs = suspects[start : start + 100]
        laid = ((a, b, overlap(prints[a], prints[b], mirrored=bool(m))) for a, b, m in pairs)
        return [Link(*each) for each in laid if each[2] >= LEAST_OVERLAP]

    found: dict[tuple[int, int], Link] = {}
    for done, part in enumerate(ahead(examine, range(0, len(suspects), 100))):
        progress(0.5 + 50 * done / len(suspects), "Looking for copies")
        for link in part:  # A symmetrical leaf may match its mirror image too, but less well.
            found.setdefault((link.first, link.second), link)
    return list(found.values())


def _suspects(
    prints: Sequence[Fingerprint], new: NDArray[np.bool_], progress: Progress
) -> Integers:
    """Rows of two photos and whether one is mirrored."""
    points = np.concatenate([each.codes for each in prints])
    photo = np.repeat(np.arange(len(prints)), [len(each.codes) for each in prints])
    codes = np.concatenate([points[:, 0], points[new[photo], 1]])
    owner = np.concatenate([photo, photo[new[photo]]])
    pairs = []
    for done, found in enumerate(ahead(lambda seed: _alike(codes, seed), range(_SORTS), threads=2)):
        progress(0.5 * done / _SORTS, "Looking for copies")
        a, b = found
        wanted = (owner[a] != owner[b]) & (new[owner[a]] | new[owner[b]]) & (a < len(points))
        pairs.append(a[wanted] * len(codes) + b[wanted])
    distinct, meetings = np.unique(np.concatenate(pairs), return_counts=True)
    a, b = np.divmod(distinct, max(len(codes), 1))
    # Points that met in many sorts are very alike. A point that is like many others, as a tooth
    # of a leaf is, says little.
    partners = np.bincount(np.concatenate([a, b]), minlength=len(codes))
    low, high = np.minimum(owner[a], owner[b]), np.maximum(owner[a], owner[b])
    keys, key_of, votes = np.unique(
        (low * len(prints) + high) * 2 + (b >= len(points)), return_inverse=True, return_counts=True
    )
    evidence = np.bincount(key_of, np.sqrt(meetings) / (partners[a] * partners[b]), len(keys))
    enough = votes >= _FEWEST_VOTES
    keys = keys[enough][np.argsort(-evidence[enough], kind="stable")]
    rows = np.column_stack([*np.divmod(keys // 2, len(prints)), keys % 2])
    # Each photo keeps its likeliest suspects: its rank is its count of earlier appearances.
    photos = rows[:, :2].ravel()
    order = np.argsort(photos, kind="stable")
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order)) - np.searchsorted(photos[order], photos[order])
    kept: Integers = rows[(rank.reshape(-1, 2) < _SUSPECTS).any(axis=1)]
    return kept


def _alike(codes: NDArray[np.uint64], seed: int) -> Integers:
    """Pairs of codes, lower position first, that lie close when sorted by some of their bytes."""
    chosen = np.random.default_rng(seed).permutation(codes.shape[1] * 8)[:4]
    keys = np.ascontiguousarray(codes.view(np.uint8)[:, chosen]).view(np.uint32)[:, 0]
    order = np.sort(keys.astype(np.int64) << 31 | np.arange(len(codes))) & (2**31 - 1)
    words = [column[order] for column in codes.T]
    pairs = []
    for step in range(1, _NEIGHBOURS + 1):
        apart = sum(np.bitwise_count(word[step:] ^ word[:-step]) for word in words)
        close = np.flatnonzero(apart <= _ALIKE_BITS)
        pairs.append(np.sort([order[close], order[close + step]], axis=0))
    return np.hstack(pairs)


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
    mutual = (distance.argmin(axis=0)[partner] == own) & (distance[own, partner] <= _ALIKE_BITS + 8)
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
