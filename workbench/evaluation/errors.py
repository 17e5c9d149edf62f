"""What kind of error each detection is, and what each kind costs. The kinds follow TIDE's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from workbench.domain.boxes import Boxes, iou
from workbench.domain.detections import Threshold, reaches
from workbench.evaluation.bootstrap import map50
from workbench.evaluation.matching import Flags, Matches

_FOREGROUND_IOU, _BACKGROUND_IOU = 0.5, 0.1
Integers = NDArray[np.int64]


class Outcome(IntEnum):
    WRONG_CLASS = 0
    LOOSE_BOX = 1
    DUPLICATE = 2
    FALSE_ALARM = 3
    MISSED = 4
    RIGHT = 5
    IGNORED = 6


ERRORS = tuple(Outcome)[:5]


@dataclass(frozen=True, eq=False)
class Outcomes:
    """For each of the `matches`. Targets are numbered through all photos."""

    matches: Matches
    kinds: Integers
    """Each one's `Outcome`."""
    target_indices: Integers
    """The target that it found or was meant for; -1 for none."""
    targets: Boxes
    target_photos: Integers

    def confident(self, threshold: Threshold) -> Flags:
        """For each detection: whether it reaches the threshold."""
        return reaches(self.matches.confidences, self.matches.classes, threshold)

    def targets_with(self, threshold: Threshold, *kinds: Outcome) -> Flags:
        """For each target: whether a detection of one of these kinds was meant for it."""
        aimed_at = self.target_indices[self.confident(threshold) & np.isin(self.kinds, kinds)]
        return np.bincount(aimed_at, minlength=len(self.targets)) > 0

    def photos_with(self, outcome: Outcome, threshold: Threshold) -> Integers:
        """The photo of each error of this kind."""
        if outcome == Outcome.MISSED:
            return self.target_photos[self._missed(threshold)]
        of_kind = np.flatnonzero(self.confident(threshold) & (self.kinds == outcome))
        return self.matches.photos[of_kind]

    def confusions(self, threshold: Threshold) -> Integers:
        """A row for each target and unmatched detection: true class, predicted class, photo.

        The background is the class after the last.
        """
        background, confident = self.matches.examples.shape[1], self.confident(threshold)
        classes = self.matches.classes
        paired = confident & (self.kinds == Outcome.RIGHT)
        paired[self._fixable(Outcome.WRONG_CLASS, threshold)] = True
        predicted = np.full(len(self.targets), background)
        predicted[self.target_indices[paired]] = classes[paired]
        unmatched = confident & ~paired & (self.kinds != Outcome.IGNORED)
        target_rows = np.column_stack([self.targets.classes, predicted, self.target_photos])
        unmatched_rows = np.column_stack(
            [np.full(len(classes), background), classes, self.matches.photos]
        )
        return np.vstack([target_rows[~self.targets.ignore], unmatched_rows[unmatched]])

    def cost(self, outcome: Outcome) -> float:
        """TIDE's ΔAP: the mAP50 that is gained if only this kind of error is fixed."""
        matches = self.matches
        hits = matches.hits.copy()
        classes = matches.classes.copy()
        examples = matches.examples.copy()
        if outcome == Outcome.MISSED:
            missed = self._missed(0.0)
            np.subtract.at(examples, (self.target_photos[missed], self.targets.classes[missed]), 1)
            # A class that was missed altogether is then perfect, and must not drop out of the mean.
            before, after = (each.any(axis=0).sum() for each in (matches.examples, examples))
            rest = map50(replace(matches, examples=examples)) if after else 0.0
            return float((rest * after + before - after) / before - map50(matches))
        if outcome in (Outcome.WRONG_CLASS, Outcome.LOOSE_BOX):
            fixable = self._fixable(outcome, 0.0)
            hits[fixable], classes[fixable] = (
                True,
                self.targets.classes[self.target_indices[fixable]],
            )
        false_alarms = matches.false_alarms & (self.kinds != outcome)[:, None]
        fixed = replace(matches, hits=hits, classes=classes, false_alarms=false_alarms)
        return map50(fixed) - map50(matches)

    def _missed(self, threshold: Threshold) -> Flags:
        covered = self.targets_with(
            threshold, Outcome.RIGHT, Outcome.WRONG_CLASS, Outcome.LOOSE_BOX
        )
        return ~covered & ~self.targets.ignore

    def _fixable(self, outcome: Outcome, threshold: Threshold) -> Integers:
        """For each target that was not found, the best error of this kind that was meant for it."""
        errors = np.flatnonzero(self.confident(threshold) & (self.kinds == outcome))
        errors = errors[~self.targets_with(threshold, Outcome.RIGHT)[self.target_indices[errors]]]
        best: Integers = errors[np.unique(self.target_indices[errors], return_index=True)[1]]
        return best


def outcomes(targets: Sequence[Boxes], detections: Sequence[Boxes], matches: Matches) -> Outcomes:
    counts = [len(target) for target in targets]
    offsets = np.cumsum([0, *counts])
    each = [
        _classify_errors(target, detected)
        for target, detected in zip(targets, detections, strict=True)
    ]
    kinds, target_indices = np.concatenate(each, axis=1)[:, matches.sources]
    right = matches.hits[:, 0]
    kinds[right], target_indices[right] = Outcome.RIGHT, matches.matched_targets[right]
    kinds[~right & ~matches.false_alarms[:, 0]] = Outcome.IGNORED
    target_indices = np.where(target_indices < 0, -1, target_indices + offsets[matches.photos])
    photos = np.repeat(np.arange(len(targets)), counts)
    return Outcomes(
        matches=matches,
        kinds=kinds,
        target_indices=target_indices,
        targets=Boxes.joined(targets),
        target_photos=photos,
    )


def _classify_errors(target: Boxes, detected: Boxes) -> Integers:
    """The kind and the target that each detection has if it is an error."""
    if not len(target):
        return np.array([[Outcome.FALSE_ALARM], [-1]]).repeat(len(detected), axis=1)
    overlaps = iou(detected.xyxy, target.xyxy) * ~target.ignore
    same_class = overlaps * (detected.classes[:, None] == target.classes)
    same, other = same_class.max(axis=1), (overlaps - same_class).max(axis=1)
    kinds = np.select(
        [same >= _FOREGROUND_IOU, other >= _FOREGROUND_IOU, same >= _BACKGROUND_IOU],
        [Outcome.DUPLICATE, Outcome.WRONG_CLASS, Outcome.LOOSE_BOX],
        Outcome.FALSE_ALARM,
    )
    target_indices = np.where(
        kinds == Outcome.WRONG_CLASS, overlaps.argmax(axis=1), same_class.argmax(axis=1)
    )
    return np.stack([kinds, np.where(kinds == Outcome.FALSE_ALARM, -1, target_indices)])
