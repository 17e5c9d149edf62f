"""COCO's matching of detections to targets (the ground truth). Every score starts here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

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
    """Detections × IoU thresholds: it found a target."""
    false_alarms: Flags
    """Likewise: it found nothing. A detection that is neither of the two is ignored."""
    examples: NDArray[np.int64]
    """Photos × classes: how many targets there are to find."""
    matched_targets: NDArray[np.int64]
    """The position in its photo of the target that it matched at IoU 0.5; -1 for none."""
    sources: NDArray[np.int64]
    """Its position among all detections, in the order in which they were given."""

    def __getitem__(self, chosen: Flags) -> Self:
        kept = {name: each[chosen] for name, each in vars(self).items() if name != "examples"}
        return replace(self, **kept)


def everything(photo: int, boxes: Boxes) -> Flags:
    return np.ones(len(boxes), bool)


def match(
    targets: Sequence[Boxes], detections: Sequence[Boxes], classes: int, scope: Scope = everything
) -> Matches:
    """Match each photo's detections to its targets.

    A target out of `scope` is ignored together with its match, and so is a detection out of
    `scope` that matches nothing.
    """
    examples = np.zeros((len(targets), classes), np.int64)
    hits, false_alarms = [_bits_to_flags([])], [_bits_to_flags([])]
    all_matched_targets: list[int] = []
    for photo, (target, detected) in enumerate(zip(targets, detections, strict=True)):
        in_scope = scope(photo, target) & ~target.ignore
        examples[photo] = np.bincount(target.classes[in_scope], minlength=classes)
        hit, matched, matched_targets = _match_photo(target, detected, in_scope)
        all_matched_targets += matched_targets
        hits.append(hit)
        false_alarms.append(~matched & scope(photo, detected)[:, None])
    photos = np.repeat(np.arange(len(detections)), [len(detected) for detected in detections])
    pooled = Boxes.joined(detections)
    order = np.argsort(-pooled.scores, kind="stable")
    return Matches(
        photos=photos[order],
        classes=pooled.classes[order],
        confidences=pooled.scores[order],
        hits=np.concatenate(hits)[order],
        false_alarms=np.concatenate(false_alarms)[order],
        examples=examples,
        matched_targets=np.array(all_matched_targets, np.int64)[order],
        sources=order,
    )


def _match_photo(target: Boxes, detected: Boxes, in_scope: Flags) -> tuple[Flags, Flags, list[int]]:
    """By detection and threshold: whether it matched a target in scope, and whether any.

    Also the target that each detection matched at IoU 0.5.
    """
    overlaps = _overlaps(target, detected)
    rows, columns = np.nonzero(overlaps >= IOU_THRESHOLDS[0])
    overlap = overlaps[rows, columns]
    # The most confident detection chooses first. It prefers a target in scope, then the closest,
    # then the last one listed, which is how pycocotools breaks a tie.
    order = np.lexsort((-columns, -overlap, ~in_scope[columns], rows, -detected.scores[rows]))
    # Sets of thresholds are the bits of an integer, so one pass over the pairs serves all ten.
    reached = (1 << np.searchsorted(IOU_THRESHOLDS, overlap, side="right")) - 1
    hit, matched, taken = [0] * len(detected), [0] * len(detected), [0] * len(target)
    matched_targets = [-1] * len(detected)
    for row, column, thresholds in np.column_stack([rows, columns, reached])[order].tolist():
        if new_matches := thresholds & ~matched[row] & ~taken[column]:
            matched[row] |= new_matches
            if new_matches & 1:
                matched_targets[row] = column
            if in_scope[column]:
                hit[row] |= new_matches
            if not target.ignore[column]:
                taken[column] |= new_matches
    return _bits_to_flags(hit), _bits_to_flags(matched), matched_targets


def _overlaps(target: Boxes, detected: Boxes) -> Floats:
    """Detections × targets: IoU within a class; for an ignore region, the share that lies in it."""
    overlaps: Floats = iou(detected.xyxy, target.xyxy) * (
        detected.classes[:, None] == target.classes
    )
    if target.ignore.any():
        inside = intersections(detected.xyxy, target.xyxy[target.ignore])
        overlaps[:, target.ignore] = inside / np.maximum(detected.areas, 1e-12)[:, None]
    return overlaps


def _bits_to_flags(bit_sets: list[int]) -> Flags:
    bits = 1 << np.arange(len(IOU_THRESHOLDS))
    return (np.array(bit_sets, np.int64)[:, None] & bits).astype(bool)
