"""Labels that a model which never saw them disagrees with, the most suspect first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from workbench.domain.boxes import Boxes, Floats, iou
from workbench.evaluation.score import score
from workbench.evaluation.suggestions import filter_suggestions

_LABEL_NOISE = 0.05
"""The prior probability that a box has the wrong class."""


class LabelErrorKind(StrEnum):
    WRONG_CLASS = "wrong class"
    MISSED = "missed"
    LOOSE = "loose"


@dataclass(frozen=True)
class LabelError:
    kind: LabelErrorKind
    suspicion: float
    photo: int
    """Positions, as is `box`."""
    box: int | None
    """None for one that is missed."""
    corners: tuple[float, float, float, float]
    """With `class_index`: what the model would have there."""
    class_index: int


def find_label_errors(
    targets: Sequence[Boxes], detections: Sequence[Boxes], classes: int
) -> list[LabelError]:
    threshold, purity = score(targets, detections, classes).threshold, _purity(targets)
    errors: list[LabelError] = []
    for photo, (target, photo_detections) in enumerate(zip(targets, detections, strict=True)):
        errors += _wrong_classes(photo, target, photo_detections, classes=classes, purity=purity)
        errors += _misplaced(photo, target, photo_detections[photo_detections.scores >= threshold])
    return sorted(errors, key=lambda each: -each.suspicion)


def _purity(targets: Sequence[Boxes]) -> float:
    """How often two boxes of one photo are of one class."""
    counts = [np.bincount(target.objects.classes) for target in targets]
    same_class_pairs = sum(
        int((each * (each - 1)).sum()) / max(each.sum() - 1, 1) for each in counts
    )
    return float(same_class_pairs / (sum(each.sum() for each in counts if each.sum() > 1) + 10))


def _wrong_classes(
    photo: int, target: Boxes, detections: Boxes, *, classes: int, purity: float
) -> Iterator[LabelError]:
    """By Bayes' rule, from the detections on a box, the photo's other boxes and its label."""
    support = iou(target.xyxy, detections.xyxy) ** 2 * detections.scores
    votes = np.zeros((len(target), classes))
    for index in np.unique(detections.classes):
        votes[:, index] = support[:, detections.classes == index].max(axis=1)
    present = np.bincount(target.objects.classes, minlength=classes)
    for box in np.flatnonzero(~target.ignore & (votes.sum(axis=1) > 0)).tolist():
        is_labelled_class = np.arange(classes) == target.classes[box]
        # Where photos tend to show one class, the photo's other boxes are evidence too.
        others = present - is_labelled_class
        context_prior = purity * others / max(others.sum(), 1) + (1 - purity) / classes
        label_prior = np.where(
            is_labelled_class, 1 - _LABEL_NOISE, _LABEL_NOISE / max(classes - 1, 1)
        )
        posterior: Floats = (votes[box] + 0.003) * context_prior * label_prior
        alternative = int(np.where(is_labelled_class, -1, posterior).argmax())
        suspicion = float(posterior[alternative] / posterior.sum())
        if (
            not is_labelled_class[alternative]
            and votes[box, alternative] > votes[box, is_labelled_class].max()
            and suspicion > 0.15
        ):
            corners = tuple(target.xyxy[box].tolist())
            yield LabelError(
                LabelErrorKind.WRONG_CLASS,
                suspicion,
                photo=photo,
                box=box,
                corners=corners,
                class_index=alternative,
            )


def _misplaced(photo: int, target: Boxes, detections: Boxes) -> Iterator[LabelError]:
    """Confident detections that have no box, or only a loose one."""
    matched = iou(target.xyxy, detections.xyxy).max(axis=1, initial=0) >= 0.5
    unmatched = filter_suggestions(detections, target[matched | target.ignore], np.zeros((0, 4)))
    for n, overlaps in enumerate(iou(unmatched.xyxy, target.xyxy)):
        confidence, corners = float(unmatched.scores[n]), tuple(unmatched.xyxy[n].tolist())
        if overlaps.max(initial=0) < 0.2:
            yield LabelError(
                LabelErrorKind.MISSED,
                0.8 * confidence,
                photo=photo,
                box=None,
                corners=corners,
                class_index=int(unmatched.classes[n]),
            )
        elif not matched[box := int(overlaps.argmax())] and not target.ignore[box]:
            matched[box] = True
            yield LabelError(
                LabelErrorKind.LOOSE,
                0.7 * confidence,
                photo=photo,
                box=box,
                corners=corners,
                class_index=int(target.classes[box]),
            )
