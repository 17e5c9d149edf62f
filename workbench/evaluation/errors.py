"""What kind of error each detection is, and what each kind costs. The kinds follow TIDE's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from workbench.domain.boxes import Boxes, iou
from workbench.evaluation.bootstrap import map50
from workbench.evaluation.matching import Flags, Matches

_ON_IT, _NEAR_IT = 0.5, 0.1
Numbers = NDArray[np.int64]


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
    """For each of the `matches`. Truths are numbered through all photos."""

    matches: Matches
    kinds: Numbers
    targets: Numbers
    """The truth that it found or was meant for; -1 for none."""
    truths: Boxes
    truth_photos: Numbers

    def sure(self, threshold: float) -> int:
        """How many detections, from the first, reach the threshold."""
        return int(np.searchsorted(-self.matches.confidences, -threshold, side="right"))

    def found(self, threshold: float, *kinds: Outcome) -> Flags:
        """For each truth: whether a detection of one of these kinds was meant for it."""
        sure = self.sure(threshold)
        meant = self.targets[:sure][np.isin(self.kinds[:sure], kinds)]
        return np.bincount(meant, minlength=len(self.truths)) > 0

    def photos_with(self, kind: Outcome, threshold: float) -> Numbers:
        """The photo of each error of this kind."""
        if kind == Outcome.MISSED:
            return self.truth_photos[self._missed(threshold)]
        sure = self.sure(threshold)
        return self.matches.photos[np.flatnonzero(self.kinds[:sure] == kind)]

    def confusions(self, threshold: float) -> Numbers:
        """A row for each truth and stray detection: true class, found class, photo.

        The background is the class after the last.
        """
        background, sure = self.matches.examples.shape[1], self.sure(threshold)
        kinds, classes = self.kinds[:sure], self.matches.classes[:sure]
        paired = kinds == Outcome.RIGHT
        paired[self._rescuers(Outcome.WRONG_CLASS, threshold)] = True
        taken_for = np.full(len(self.truths), background)
        taken_for[self.targets[:sure][paired]] = classes[paired]
        stray = ~paired & (kinds != Outcome.IGNORED)
        truths = np.column_stack([self.truths.classes, taken_for, self.truth_photos])
        strays = np.column_stack([np.full(sure, background), classes, self.matches.photos[:sure]])
        return np.vstack([truths[~self.truths.ignore], strays[stray]])

    def cost(self, kind: Outcome) -> float:
        """The mAP50 that there would be more if only this kind of error were put right."""
        matches = self.matches
        hits = matches.hits.copy()
        classes = matches.classes.copy()
        examples = matches.examples.copy()
        if kind == Outcome.MISSED:
            missed = self._missed(0.0)
            np.subtract.at(examples, (self.truth_photos[missed], self.truths.classes[missed]), 1)
            # A class that was missed altogether is then perfect, and must not drop out of the mean.
            before, after = (each.any(axis=0).sum() for each in (matches.examples, examples))
            rest = map50(replace(matches, examples=examples)) if after else 0.0
            return float((rest * after + before - after) / before - map50(matches))
        if kind in (Outcome.WRONG_CLASS, Outcome.LOOSE_BOX):
            rescuers = self._rescuers(kind, 0.0)
            hits[rescuers], classes[rescuers] = True, self.truths.classes[self.targets[rescuers]]
        false_alarms = matches.false_alarms & (self.kinds != kind)[:, None]
        mended = replace(matches, hits=hits, classes=classes, false_alarms=false_alarms)
        return map50(mended) - map50(matches)

    def _missed(self, threshold: float) -> Flags:
        tried = self.found(threshold, Outcome.RIGHT, Outcome.WRONG_CLASS, Outcome.LOOSE_BOX)
        return ~tried & ~self.truths.ignore

    def _rescuers(self, kind: Outcome, threshold: float) -> Numbers:
        """For each truth that was not found, the best error of this kind that was meant for it."""
        errors = np.flatnonzero(self.kinds[: self.sure(threshold)] == kind)
        errors = errors[~self.found(threshold, Outcome.RIGHT)[self.targets[errors]]]
        best: Numbers = errors[np.unique(self.targets[errors], return_index=True)[1]]
        return best


def outcomes(truths: Sequence[Boxes], detections: Sequence[Boxes], matches: Matches) -> Outcomes:
    counts = [len(truth) for truth in truths]
    firsts = np.cumsum([0, *counts])
    each = [_as_errors(truth, found) for truth, found in zip(truths, detections, strict=True)]
    kinds, targets = np.concatenate(each, axis=1)[:, matches.sources]
    right = matches.hits[:, 0]
    kinds[right], targets[right] = Outcome.RIGHT, matches.taken[right]
    kinds[~right & ~matches.false_alarms[:, 0]] = Outcome.IGNORED
    targets = np.where(targets < 0, -1, targets + firsts[matches.photos])
    photos = np.repeat(np.arange(len(truths)), counts)
    return Outcomes(matches, kinds, targets, Boxes.joined(truths), photos)


def _as_errors(truth: Boxes, found: Boxes) -> Numbers:
    """The kind and the target that each detection has if it is an error."""
    if not len(truth):
        return np.array([[Outcome.FALSE_ALARM], [-1]]).repeat(len(found), axis=1)
    overlaps = iou(found.xyxy, truth.xyxy) * ~truth.ignore
    alike = overlaps * (found.classes[:, None] == truth.classes)
    same, other = alike.max(axis=1), (overlaps - alike).max(axis=1)
    kinds = np.select(
        [same >= _ON_IT, other >= _ON_IT, same >= _NEAR_IT],
        [Outcome.DUPLICATE, Outcome.WRONG_CLASS, Outcome.LOOSE_BOX],
        Outcome.FALSE_ALARM,
    )
    targets = np.where(kinds == Outcome.WRONG_CLASS, overlaps.argmax(axis=1), alike.argmax(axis=1))
    return np.stack([kinds, np.where(kinds == Outcome.FALSE_ALARM, -1, targets)])
