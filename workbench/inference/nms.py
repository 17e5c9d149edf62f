"""Non-maximum suppression: from a network's box for every cell to one box for every object."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from workbench.domain.boxes import Boxes, Floats
from workbench.domain.boxes import iou as overlaps
from workbench.domain.detections import has_area

MAX_CANDIDATES = 30_000
MAX_DETECTIONS = 1_500
"""Both bounds drop the least confident, and are there for a network that fires on every cell."""
_CHUNK = 256


def nms(boxes: ArrayLike, scores: ArrayLike, *, confidence: float, iou: float) -> Boxes:
    """The detections among `boxes` (cells × 4) and `scores` (cells × classes), best first.

    A cell whose box has area is a candidate for every class in which it reaches `confidence`.
    A candidate is dropped when it overlaps a better detection of its class by more than `iou`.
    """
    candidates = _candidates(np.asarray(boxes), np.asarray(scores, np.float64), confidence)
    kept = np.empty(0, np.int64)
    # Working down in chunks keeps each table of overlaps in the cache, and allows an early end.
    for start in range(0, len(candidates), _CHUNK):
        chunk = np.arange(start, min(start + _CHUNK, len(candidates)))
        for index in np.unique(candidates.classes[chunk]):
            rivals = chunk[candidates.classes[chunk] == index]
            better = kept[candidates.classes[kept] == index]
            won = _survivors(candidates.xyxy[rivals], candidates.xyxy[better], iou)
            kept = np.append(kept, rivals[won])
        if len(kept) >= MAX_DETECTIONS:
            break
    return candidates[np.sort(kept)[:MAX_DETECTIONS]]


def _candidates(boxes: Floats, scores: Floats, confidence: float) -> Boxes:
    # An overflow in half precision gives boxes that no overlap could be computed for.
    usable = np.isfinite(boxes).all(axis=1, keepdims=True) & has_area(boxes)[:, None]
    cells, classes = np.nonzero((scores >= confidence) & usable)
    confidences = scores[cells, classes]
    order = np.argsort(-confidences, kind="stable")[:MAX_CANDIDATES]
    return Boxes.of(boxes[cells[order]], classes[order], scores=confidences[order])


def _survivors(rivals: Floats, better: Floats, iou: float) -> NDArray[np.int64]:
    """The positions of the `rivals`, best first, that neither `better` nor each other suppress."""
    free = np.flatnonzero(~(overlaps(rivals, better) > iou).any(axis=1))
    beats = np.triu(overlaps(rivals[free], rivals[free]) > iou, 1)
    beaten = np.zeros(len(free), bool)
    for position in np.flatnonzero(beats.any(axis=1)):
        if not beaten[position]:
            beaten |= beats[position]
    return free[~beaten]
