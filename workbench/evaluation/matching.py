"""COCO's matching of detections to truths. Every score in the product starts here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from workbench.domain.boxes import Boxes, Floats, intersections, iou

IOU_THRESHOLDS = np.linspace(0.5, 0.95, 10)

Flags = NDArray[np.bool_]
Scope = Callable[[int, Boxes], Flags]
"""Takes a photo's position and some of its boxes, and says which of them are being scored."""


@dataclass(frozen=True, eq=False)
class Matches:
    """What became of each detection in a set of photos, the most confident first.

    Photos are matched independently, so any selection of them can be scored from these arrays.
    """

    photos: NDArray[np.int64]
    """The position of each detection's photo."""
    classes: NDArray[np.int64]
    confidences: Floats
    hits: Flags
    """Detections × IoU thresholds: it found a truth."""
    false_alarms: Flags
    """Likewise: it found nothing. A detection that is neither of the two is ignored."""
    examples: NDArray[np.int64]
    """Photos × classes: how many truths there are to find."""
    taken: NDArray[np.int64]
    """The position in its photo of the truth that it took at IoU 0.5; -1 for none."""
    sources: NDArray[np.int64]
    """Its position among all detections, in the order in which they were given."""

    def __getitem__(self, chosen: Flags) -> "Matches":
        kept = {name: each[chosen] for name, each in vars(self).items() if name != "examples"}
        return Matches(**kept, examples=self.examples)


def everything(photo: int, boxes: Boxes) -> Flags:
    return np.ones(len(boxes), bool)


def match(
    truths: Sequence[Boxes], detections: Sequence[Boxes], classes: int, scope: Scope = everything
) -> Matches:
    """Match each photo's detections to its truths.

    A truth out of `scope` is ignored together with its match, and so is a detection out of
    `scope` that matches nothing.
    """
    examples = np.zeros((len(truths), classes), np.int64)
    hits, false_alarms = [_unpacked([])], [_unpacked([])]
    taken: list[int] = []
    for photo, (truth, found) in enumerate(zip(truths, detections, strict=True)):
        wanted = scope(photo, truth) & ~truth.ignore
        examples[photo] = np.bincount(truth.classes[wanted], minlength=classes)
        hit, matched, partners = _match_photo(truth, found, wanted)
        taken += partners
        hits.append(hit)
        false_alarms.append(~matched & scope(photo, found)[:, None])
    photos = np.repeat(np.arange(len(detections)), [len(found) for found in detections])
    pooled = Boxes.joined(detections)
    order = np.argsort(-pooled.scores, kind="stable")
    return Matches(
        photos=photos[order],
        classes=pooled.classes[order],
        confidences=pooled.scores[order],
        hits=np.concatenate(hits)[order],
        false_alarms=np.concatenate(false_alarms)[order],
        examples=examples,
        taken=np.array(taken, np.int64)[order],
        sources=order,
    )


def _match_photo(truth: Boxes, found: Boxes, wanted: Flags) -> tuple[Flags, Flags, list[int]]:
    """By detection and threshold: whether it took a wanted truth, whether any; and which."""
    overlaps = _overlaps(truth, found)
    rows, columns = np.nonzero(overlaps >= IOU_THRESHOLDS[0])
    overlap = overlaps[rows, columns]
    # The most confident detection chooses first. It prefers a wanted truth, then the closest,
    # then the last one listed, which is how pycocotools breaks a tie.
    order = np.lexsort((-columns, -overlap, ~wanted[columns], rows, -found.scores[rows]))
    # Sets of thresholds are the bits of an integer, so one pass over the pairs serves all ten.
    reached = (1 << np.searchsorted(IOU_THRESHOLDS, overlap, side="right")) - 1
    hit, matched, taken = [0] * len(found), [0] * len(found), [0] * len(truth)
    partners = [-1] * len(found)
    for row, column, thresholds in np.column_stack([rows, columns, reached])[order].tolist():
        if won := thresholds & ~matched[row] & ~taken[column]:
            matched[row] |= won
            if won & 1:
                partners[row] = column
            if wanted[column]:
                hit[row] |= won
            if not truth.ignore[column]:
                taken[column] |= won
    return _unpacked(hit), _unpacked(matched), partners


def _overlaps(truth: Boxes, found: Boxes) -> Floats:
    """Detections × truths: IoU within a class; for an ignore region, the share that lies in it."""
    overlaps: Floats = iou(found.xyxy, truth.xyxy) * (found.classes[:, None] == truth.classes)
    if truth.ignore.any():
        inside = intersections(found.xyxy, truth.xyxy[truth.ignore])
        overlaps[:, truth.ignore] = inside / np.maximum(found.areas, 1e-12)[:, None]
    return overlaps


def _unpacked(sets: list[int]) -> Flags:
    bits = 1 << np.arange(len(IOU_THRESHOLDS))
    return (np.array(sets, np.int64)[:, None] & bits).astype(bool)
