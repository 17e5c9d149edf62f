"""What would help a run most, class by class. Test photos take no part."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from workbench.domain.detections import Threshold
from workbench.evaluation.class_figures import MIN_BOXES, ClassFigures
from workbench.evaluation.errors import Outcome, Outcomes
from workbench.evaluation.learning import Learning

_GOOD_F1 = 0.9
_FEW_TRAINING_BOXES, _FEW_TRAINING_PHOTOS = 40, 20
_MIN_NEW_BOXES, _NEW_SHARE = 5, 0.1
_MIN_CASES = 3
"""Fewer errors of one kind are no pattern."""
_ISSUE_SHARE, _DISAGREEMENT_SHARE, _CONFUSED_SHARE = 0.05, 0.25, 0.2


class Remedy(StrEnum):
    """The values, like those of `Reason`, are printed in JSON."""

    MORE_MINUTES = "more_minutes"
    TRAIN_AGAIN = "train_again"
    MORE_LABELS = "more_labels"
    MEND_LABELS = "mend_labels"
    UNKNOWN = "cannot_tell"
    NONE = "none"


class Reason(StrEnum):
    STILL_LEARNING = "still_learning"
    FEW_ERRORS = "few_errors"
    NEW_LABELS = "new_labels"
    FEW_TRAINING_BOXES = "few_training_boxes"
    FEW_TRAINING_PHOTOS = "few_training_photos"
    OPEN_ISSUES = "likely_mistakes"
    DISAGREEMENTS = "confident_disagreements"
    FEW_VALIDATION_BOXES = "few_validation_boxes"
    CONFUSED = "confused"
    LEVELLED_OFF = "levelled_off"


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """On one class."""

    validation: ClassFigures
    training_boxes: int
    training_photos: int
    new_boxes: int = 0
    """Of today's training boxes, those that the run never saw as they are."""
    open_issues: int | None = None
    """None where nobody has looked for mistakes."""
    disagreements: int = 0
    confusions: int = 0
    confused_with: str = ""

    @property
    def shortfall(self) -> float:
        """1 minus F1, with Laplace's smoothing: a class without validation boxes has a half."""
        errors = self.validation.errors
        return (errors + 1) / (2 * self.validation.found + errors + 2)


@dataclass(frozen=True)
class Advice:
    remedy: Remedy
    reason: Reason
    evidence: Evidence


def advise(evidence: Evidence, learning: Learning) -> Advice:
    return Advice(*_first_rule_that_fits(evidence, learning), evidence)


def _first_rule_that_fits(evidence: Evidence, learning: Learning) -> tuple[Remedy, Reason]:
    validation = evidence.validation
    can_tell = validation.boxes >= MIN_BOXES
    # Once she has been through the mistakes, what the model still disputes is its own error.
    unchecked = evidence.open_issues is None
    if can_tell and 2 * validation.found >= _GOOD_F1 * (validation.boxes + validation.finds):
        return Remedy.NONE, Reason.FEW_ERRORS
    if learning.barely_begun and evidence.training_boxes > evidence.new_boxes:
        return Remedy.MORE_MINUTES, Reason.STILL_LEARNING
    if evidence.new_boxes >= max(_MIN_NEW_BOXES, _NEW_SHARE * evidence.training_boxes):
        return Remedy.TRAIN_AGAIN, Reason.NEW_LABELS
    if evidence.training_boxes < _FEW_TRAINING_BOXES:
        return Remedy.MORE_LABELS, Reason.FEW_TRAINING_BOXES
    if evidence.training_photos < _FEW_TRAINING_PHOTOS:
        return Remedy.MORE_LABELS, Reason.FEW_TRAINING_PHOTOS
    if _is_pattern(evidence.open_issues or 0, _ISSUE_SHARE * evidence.training_boxes):
        return Remedy.MEND_LABELS, Reason.OPEN_ISSUES
    if unchecked and _is_pattern(evidence.disagreements, _DISAGREEMENT_SHARE * validation.errors):
        return Remedy.MEND_LABELS, Reason.DISAGREEMENTS
    if learning.needs_time:
        return Remedy.MORE_MINUTES, Reason.STILL_LEARNING
    if not can_tell:
        return Remedy.UNKNOWN, Reason.FEW_VALIDATION_BOXES
    if _is_pattern(evidence.confusions, _CONFUSED_SHARE * validation.boxes):
        return Remedy.MEND_LABELS if unchecked else Remedy.MORE_LABELS, Reason.CONFUSED
    return Remedy.MORE_LABELS, Reason.LEVELLED_OFF


def _is_pattern(cases: int, least: float) -> bool:
    return cases >= max(_MIN_CASES, least)


def best_remedy(advice: Sequence[Advice]) -> Remedy:
    """The one whose classes have most to gain together, as each class counts alike in the score."""
    gains = Counter[Remedy]()
    for each in advice:
        if each.remedy not in (Remedy.NONE, Remedy.UNKNOWN):
            gains[each.remedy] += round(1000 * each.evidence.shortfall)
    if gains:
        return gains.most_common(1)[0][0]
    return Remedy.UNKNOWN if any(each.remedy == Remedy.UNKNOWN for each in advice) else Remedy.NONE


def count_disagreements(outcomes: Outcomes, threshold: Threshold, class_index: int) -> int:
    """Finds where the labels have nothing or another class, as sure as the median right find."""
    matches = outcomes.matches
    reported = outcomes.confident(threshold) & (matches.classes == class_index)
    right = matches.confidences[reported & (outcomes.kinds == Outcome.RIGHT)]
    if len(right) < _MIN_CASES:
        return 0
    disputed = reported & np.isin(outcomes.kinds, (Outcome.WRONG_CLASS, Outcome.FALSE_ALARM))
    return int((matches.confidences[disputed] >= np.median(right)).sum())


def commonest_confusion(
    outcomes: Outcomes, threshold: Threshold, class_index: int
) -> tuple[int, int]:
    """The other class that its boxes are most often found as, and how often."""
    labelled, predicted, _ = outcomes.confusions(threshold).T
    classes = outcomes.matches.examples.shape[1]
    counts = np.bincount(predicted[labelled == class_index], minlength=classes)[:classes]
    counts[class_index] = 0
    return int(counts.argmax()), int(counts.max())
