"""Which detections are worth showing to a labeller, and which outline a click means."""

from collections.abc import Sequence

import numpy as np

from workbench.domain.boxes import Boxes, Floats, intersections, iou
from workbench.evaluation.score import score

FIRST_THRESHOLD = 0.35
_SAME_OBJECT_IOU = 0.4
_RECENT_PHOTOS, _MIN_BOXES = 15, 15
_CLICK_WEIGHTS = {
    "predicted_iou": 2.5,  # SAM's own estimate of the mask's quality.
    "log_size_density": 0.8,  # How usual its size is among the project's boxes.
    "click_off_centre": -11.0,
    "mean_iou_with_others": 4.6,
    "box_prompted": -5.4,  # A box prompt inflates the first two.
    "detector_agreement": 6.0,
}
"""A linear ranking model. All but the last weight were fitted to clicks on validation photos of
leaves, bunches and apples."""


def filter_suggestions(detections: Boxes, labelled: Boxes, decided: Floats) -> Boxes:
    """One detection for each object that has no box and is not `decided`, the best first.

    This is class-agnostic NMS, so the result at one threshold is a prefix of that at a lower one.
    """
    detections = detections[np.argsort(-detections.scores, kind="stable")]
    inside = (
        intersections(detections.xyxy, labelled.xyxy) / np.maximum(detections.areas, 1e-9)[:, None]
    )
    is_fragment = (inside > 0.85) & (detections.classes[:, None] == labelled.classes)
    known = np.vstack([labelled.xyxy, decided])
    dropped = (iou(detections.xyxy, known) >= _SAME_OBJECT_IOU).any(axis=1)
    dropped |= (is_fragment | ((inside > 0.5) & labelled.ignore)).any(axis=1)
    detections = detections[~dropped]
    duplicates, kept = (
        iou(detections.xyxy, detections.xyxy) >= _SAME_OBJECT_IOU,
        np.ones(len(detections), bool),
    )
    for n in range(len(detections)):
        if kept[n]:
            kept[n + 1 :] &= ~duplicates[n, n + 1 :]
    return detections[kept]


def best_threshold(history: Sequence[tuple[Boxes, Boxes]]) -> float:
    """From the latest photos' boxes, each with what was suggested before the model had seen it."""
    targets = [target for target, _ in history[-_RECENT_PHOTOS:]]
    if sum(len(target.objects) for target in targets) < _MIN_BOXES:
        return FIRST_THRESHOLD
    detections = [
        filter_suggestions(each, Boxes.of(), np.zeros((0, 4)))
        for _, each in history[-_RECENT_PHOTOS:]
    ]
    classes = Boxes.joined([*targets, *detections]).classes.max() + 1
    return float(np.clip(score(targets, detections, classes).threshold, 0.15, 0.7))


def rank_outlines(
    outlines: Boxes, point: tuple[float, float], sizes: Floats, detections: Boxes
) -> Boxes:
    """SAM's outlines for a click, without duplicates.

    `sizes` are the widths and heights of the project's boxes, as they would be in this photo, and
    `detections` is what its model sees here.
    """
    logits = _click_features(outlines, point, sizes, detections) @ list(_CLICK_WEIGHTS.values())
    ordered = outlines[np.argsort(-logits, kind="stable")]
    duplicates = np.triu(iou(ordered.xyxy, ordered.xyxy) > 0.9, 1)
    return ordered[duplicates.sum(axis=0) == 0]


def _click_features(
    outlines: Boxes, point: tuple[float, float], sizes: Floats, detections: Boxes
) -> Floats:
    """Outlines × features, in the order of `_CLICK_WEIGHTS`."""
    log_ratios = np.log(outlines.sizes)[:, None] - np.log(np.maximum(sizes, 1))
    size_density = np.exp(-(log_ratios**2).sum(axis=2) / (2 * 0.3**2)).sum(axis=1) / max(
        len(sizes), 1
    )
    centres = (outlines.xyxy[:, :2] + outlines.xyxy[:, 2:]) / 2
    return np.column_stack(
        [
            outlines.scores,
            np.log(size_density + 1e-3),
            np.linalg.norm((centres - point) / outlines.sizes, axis=1),
            iou(outlines.xyxy, outlines.xyxy).sum(axis=1) / max(len(outlines), 1),
            outlines.classes,  # 1 where SAM was also given a box, else 0.
            (iou(outlines.xyxy, detections.xyxy) ** 2 * detections.scores**0.5).max(
                axis=1, initial=0
            ),
        ]
    )
