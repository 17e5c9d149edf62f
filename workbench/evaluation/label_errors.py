"""Labels that a model which never saw them disagrees with, the most suspect first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from workbench.domain.boxes import Boxes, Floats, iou
from workbench.evaluation.score import score
from workbench.evaluation.suggestions import undecided

_SLIP = 0.05
"""The share of classes taken to be wrong before the model has been heard."""


class Kind(StrEnum):
    WRONG_CLASS = "wrong class"
    MISSED = "missed"
    LOOSE = "loose"


@dataclass(frozen=True)
class LabelError:
    kind: Kind
    suspicion: float
    photo: int
    """Positions, as is `box`."""
    box: int | None
    """None for one that is missed."""
    corners: tuple[float, float, float, float]
    """With `class_index`: what the model would have there."""
    class_index: int


def find_label_errors(
    truths: Sequence[Boxes], found: Sequence[Boxes], classes: int
) -> list[LabelError]:
    threshold, purity = score(truths, found, classes).threshold, _purity(truths)
    every: list[LabelError] = []
    for photo, (truth, seen) in enumerate(zip(truths, found, strict=True)):
        every += _wrong_classes(photo, truth, seen, classes, purity)
        every += _misplaced(photo, truth, seen[seen.scores >= threshold])
    return sorted(every, key=lambda each: -each.suspicion)


def _purity(truths: Sequence[Boxes]) -> float:
    """How often two boxes of one photo are of one class."""
    counts = [np.bincount(truth.objects.classes) for truth in truths]
    alike = sum(int((each * (each - 1)).sum()) / max(each.sum() - 1, 1) for each in counts)
    return float(alike / (sum(each.sum() for each in counts if each.sum() > 1) + 10))


def _wrong_classes(
    photo: int, truth: Boxes, found: Boxes, classes: int, purity: float
) -> Iterator[LabelError]:
    support = iou(truth.xyxy, found.xyxy) ** 2 * found.scores
    votes = np.zeros((len(truth), classes))
    for index in np.unique(found.classes):
        votes[:, index] = support[:, found.classes == index].max(axis=1)
    present = np.bincount(truth.objects.classes, minlength=classes)
    for box in np.flatnonzero(~truth.ignore & (votes.sum(axis=1) > 0)).tolist():
        own = np.arange(classes) == truth.classes[box]
        # Where photos tend to show one class, the photo's other boxes are witnesses too.
        others = present - own
        company = purity * others / max(others.sum(), 1) + (1 - purity) / classes
        labelled = np.where(own, 1 - _SLIP, _SLIP / max(classes - 1, 1))
        belief: Floats = (votes[box] + 0.003) * company * labelled
        rival = int(np.where(own, -1, belief).argmax())
        suspicion = float(belief[rival] / belief.sum())
        if not own[rival] and votes[box, rival] > votes[box, own].max() and suspicion > 0.15:
            corners = tuple(truth.xyxy[box].tolist())
            yield LabelError(Kind.WRONG_CLASS, suspicion, photo, box, corners, rival)


def _misplaced(photo: int, truth: Boxes, found: Boxes) -> Iterator[LabelError]:
    matched = iou(truth.xyxy, found.xyxy).max(axis=1, initial=0) >= 0.5
    spare = undecided(found, truth[matched | truth.ignore], np.zeros((0, 4)))
    for n, overlaps in enumerate(iou(spare.xyxy, truth.xyxy)):
        confidence, corners = float(spare.scores[n]), tuple(spare.xyxy[n].tolist())
        if overlaps.max(initial=0) < 0.2:
            yield LabelError(
                Kind.MISSED, 0.8 * confidence, photo, None, corners, int(spare.classes[n])
            )
        elif not matched[box := int(overlaps.argmax())] and not truth.ignore[box]:
            matched[box] = True
            yield LabelError(
                Kind.LOOSE, 0.7 * confidence, photo, box, corners, int(truth.classes[box])
            )
