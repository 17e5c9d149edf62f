"""Which detections are worth showing to a labeller, and which outline a click means."""

from collections.abc import Sequence

import numpy as np

from workbench.domain.boxes import Boxes, Floats, intersections, iou
from workbench.evaluation.score import score

FIRST_THRESHOLD = 0.35
_SAME_OBJECT = 0.4
_RECENT, _ENOUGH_BOXES = 15, 15
_CLICK_WEIGHTS = {
    "SAM's guess": 2.5,
    "a usual size": 0.8,
    "the click is off its middle": -11.0,
    "the other outlines agree": 4.6,
    "it was prompted with a box, which flatters its guess and its size": -5.4,
    "the model agrees": 6.0,
}
"""All but the last were fitted to clicks on validation photos of leaves, bunches and apples."""


def undecided(found: Boxes, labelled: Boxes, decided: Floats) -> Boxes:
    """One for each object, the best first, unless it has a box or the user has had her say on it.

    What is left at one threshold is the start of what is left at a lower one.
    """
    found = found[np.argsort(-found.scores, kind="stable")]
    inside = intersections(found.xyxy, labelled.xyxy) / np.maximum(found.areas, 1e-9)[:, None]
    part = (inside > 0.85) & (found.classes[:, None] == labelled.classes)
    known = np.vstack([labelled.xyxy, decided])
    dropped = (iou(found.xyxy, known) >= _SAME_OBJECT).any(axis=1)
    dropped |= (part | ((inside > 0.5) & labelled.ignore)).any(axis=1)
    found = found[~dropped]
    doubles, kept = iou(found.xyxy, found.xyxy) >= _SAME_OBJECT, np.ones(len(found), bool)
    for n in range(len(found)):
        if kept[n]:
            kept[n + 1 :] &= ~doubles[n, n + 1 :]
    return found[kept]


def best_threshold(tried: Sequence[tuple[Boxes, Boxes]]) -> float:
    """From the latest photos' boxes, each with what was suggested before the model had seen it."""
    truths = [truth for truth, _ in tried[-_RECENT:]]
    if sum(len(truth.objects) for truth in truths) < _ENOUGH_BOXES:
        return FIRST_THRESHOLD
    found = [undecided(each, Boxes.of(), np.zeros((0, 4))) for _, each in tried[-_RECENT:]]
    classes = Boxes.joined([*truths, *found]).classes.max() + 1
    return float(np.clip(score(truths, found, classes).threshold, 0.15, 0.7))


def likeliest_first(
    outlines: Boxes, point: tuple[float, float], sizes: Floats, found: Boxes
) -> Boxes:
    """SAM's outlines for a click, without doubles.

    `sizes` are the widths and heights of the project's boxes, as they would be in this photo, and
    `found` is what its model sees here.
    """
    merit = _evidence(outlines, point, sizes, found) @ list(_CLICK_WEIGHTS.values())
    ordered = outlines[np.argsort(-merit, kind="stable")]
    doubles = np.triu(iou(ordered.xyxy, ordered.xyxy) > 0.9, 1)
    return ordered[doubles.sum(axis=0) == 0]


def _evidence(outlines: Boxes, point: tuple[float, float], sizes: Floats, found: Boxes) -> Floats:
    """Outlines × the weights of `_CLICK_WEIGHTS`."""
    apart = np.log(outlines.sizes)[:, None] - np.log(np.maximum(sizes, 1))
    usual = np.exp(-(apart**2).sum(axis=2) / (2 * 0.3**2)).sum(axis=1) / max(len(sizes), 1)
    middles = (outlines.xyxy[:, :2] + outlines.xyxy[:, 2:]) / 2
    return np.column_stack(
        [
            outlines.scores,
            np.log(usual + 1e-3),
            np.linalg.norm((middles - point) / outlines.sizes, axis=1),
            iou(outlines.xyxy, outlines.xyxy).sum(axis=1) / max(len(outlines), 1),
            outlines.classes,
            (iou(outlines.xyxy, found.xyxy) ** 2 * found.scores**0.5).max(axis=1, initial=0),
        ]
    )
