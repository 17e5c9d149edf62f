"""Non-maximum suppression: from a network's box for every anchor to one box for every object."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from workbench.domain.boxes import Boxes, Floats
from workbench.domain.boxes import iou as overlaps
from workbench.domain.detections import has_area

MAX_CANDIDATES = 30_000
MAX_DETECTIONS = 1_500
"""Both bounds drop the least confident, and are there for a network that fires on every anchor."""
_CHUNK = 256


def nms(boxes: ArrayLike, scores: ArrayLike, *, confidence: float, iou: float) -> Boxes:
    """The detections among `boxes` (anchors × 4) and `scores` (anchors × classes), best first.

    An anchor whose box has area is a candidate for every class in which it reaches `confidence`.
    A candidate is dropped when it overlaps a better detection of its class by more than `iou`.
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
    return candidates[np.sort(kept)[:MAX_DETECTIONS]]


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
    suppresses = np.triu(overlaps(contenders[remaining], contenders[remaining]) > iou, 1)
    suppressed = np.zeros(len(remaining), bool)
    for position in np.flatnonzero(suppresses.any(axis=1)):
        if not suppressed[position]:
            suppressed |= suppresses[position]
    return remaining[~suppressed]
