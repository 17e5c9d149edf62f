"""Non-maximum suppression: from a network's box for every anchor to one box for every object."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from workbench.domain.boxes import Boxes, Floats
from workbench.domain.boxes import iou as overlaps
from workbench.domain.detections import DEMOTED_BELOW, ClassPairs, has_area

MAX_CANDIDATES = 30_000
MAX_DETECTIONS = 1_500
"""Both bounds drop the least confident, and are there for a network that fires on every anchor."""
_CHUNK = 256


def nms(
    boxes: ArrayLike,
    scores: ArrayLike,
    *,
    confidence: float,
    iou: float,
    competing: ClassPairs = (),
) -> Boxes:
    """The detections among `boxes` (anchors × 4) and `scores` (anchors × classes), best first.

    An anchor whose box has area is a candidate for every class in which it reaches `confidence`.
    A candidate is dropped when it overlaps a better detection of its class by more than `iou`,
    and demoted when it so overlaps a better one of a `competing` class.
    """
    candidates = _candidates(np.asarray(boxes), np.asarray(scores, np.float64), confidence)
    kept = np.empty(0, np.int64)
    # Working down in chunks keeps each table of overlaps in the cache, and allows an early end.
    for start in range(0, len(candidates), _CHUNK):
        chunk = np.arange(start, min(start + _CHUNK, len(candidates)))
        for index in np.unique(candidates.classes[chunk]):
            contenders = chunk[candidates.classes[chunk] == index]
            better = kept[candidates.classes[kept] == index]
            survivors = _survivors(candidates.xyxy[contenders], candidates.xyxy[better], iou)
            kept = np.append(kept, contenders[survivors])
        if len(kept) >= MAX_DETECTIONS:
            break
    detections = candidates[np.sort(kept)[:MAX_DETECTIONS]]
    if competing:
        detections = _demote_losers(detections, competing, iou)
    return detections[detections.scores >= confidence]


def _demote_losers(detections: Boxes, competing: ClassPairs, iou: float) -> Boxes:
    """As in Soft-NMS, a loser stays and still counts for AP, just below the lowest threshold.

    The losers keep their order among themselves. Fainter detections need not take part.
    """
    pairs = np.array(competing)
    competes = np.zeros((max(pairs.max(), detections.classes.max(initial=0)) + 1,) * 2, bool)
    competes[pairs[:, 0], pairs[:, 1]] = competes[pairs[:, 1], pairs[:, 0]] = True
    leading = detections[detections.scores >= DEMOTED_BELOW]
    same_object = overlaps(leading.xyxy, leading.xyxy) > iou
    losers = np.flatnonzero(
        _suppressed(same_object & competes[np.ix_(leading.classes, leading.classes)])
    )
    scores = detections.scores.copy()
    scores[losers] = DEMOTED_BELOW * (0.8 + 0.19 * scores[losers])
    return replace(detections, scores=scores)[np.argsort(-scores, kind="stable")]


def _candidates(boxes: Floats, scores: Floats, confidence: float) -> Boxes:
    # An overflow in half precision gives boxes that no overlap could be computed for.
    usable = np.isfinite(boxes).all(axis=1, keepdims=True) & has_area(boxes)[:, None]
    anchors, classes = np.nonzero((scores >= confidence) & usable)
    confidences = scores[anchors, classes]
    order = np.argsort(-confidences, kind="stable")[:MAX_CANDIDATES]
    return Boxes.of(boxes[anchors[order]], classes[order], scores=confidences[order])


def _survivors(contenders: Floats, better: Floats, iou: float) -> NDArray[np.int64]:
    """Which `contenders`, given best first, neither `better` nor each other suppress."""
    remaining = np.flatnonzero(~(overlaps(contenders, better) > iou).any(axis=1))
    return remaining[~_suppressed(overlaps(contenders[remaining], contenders[remaining]) > iou)]


def _suppressed(conflicts: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For boxes that are given best first: whether each conflicts with a better one that stays."""
    suppresses, suppressed = np.triu(conflicts, 1), np.zeros(len(conflicts), bool)
    for position in np.flatnonzero(suppresses.any(axis=1)):
        if not suppressed[position]:
            suppressed |= suppresses[position]
    return suppressed
