"""The one score: COCO's 101-point average precision, and the confidence to work at."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from workbench.domain.boxes import Boxes, Floats
from workbench.evaluation.matching import IOU_THRESHOLDS, Flags, Matches, match

MIN_CONFIDENCE = 0.001
"""Detections that are made for scoring go down to this confidence."""
DEFAULT_THRESHOLD = 0.25
RECALLS = np.linspace(0, 1, 101)


@dataclass(frozen=True, eq=False)
class ClassScore:
    """One class's figures. Without examples it has no AP, and its curve is all zeros."""

    examples: int
    ap50: float | None
    ap: float | None
    precision: Floats
    """At IoU 0.5, for each of `RECALLS`."""


@dataclass(frozen=True, eq=False)
class Score:
    map50: float | None
    map: float | None
    threshold: float
    """The confidence that gives the best F1 over all classes."""
    classes: tuple[ClassScore, ...]
    matches: Matches

    @property
    def examples(self) -> int:
        return sum(result.examples for result in self.classes)

    def at(self, confidence: float) -> tuple[float, float]:
        """Precision and recall at IoU 0.5, over all classes. Each is 0 with nothing to count."""
        kept = self.matches.confidences >= confidence
        hits = int(self.matches.hits[kept, 0].sum())
        false_alarms = int(self.matches.false_alarms[kept, 0].sum())
        return hits / max(hits + false_alarms, 1), hits / max(self.examples, 1)

    def f1(self, confidences: Floats) -> Floats:
        kept = np.searchsorted(-self.matches.confidences, -confidences, side="right")
        hits, false_alarms = (
            np.append(0, np.cumsum(each[:, 0]))[kept]
            for each in (self.matches.hits, self.matches.false_alarms)
        )
        f1: Floats = 2 * hits / np.maximum(hits + false_alarms + self.examples, 1)
        return f1

    def curve(self, class_index: int | None = None) -> Floats | None:
        """A class's precision curve, or the mean of all that have examples. None without any."""
        chosen = self.classes if class_index is None else (self.classes[class_index],)
        curves = [result.precision for result in chosen if result.examples]
        return np.stack(curves).mean(axis=0) if curves else None


def score(targets: Sequence[Boxes], detections: Sequence[Boxes], classes: int) -> Score:
    """Score `detections` against `targets`; each has one entry a photo, in the same order."""
    return score_matches(match(targets, detections, classes))


def score_matches(matches: Matches) -> Score:
    classes = tuple(_class_score(matches, index) for index in range(matches.examples.shape[1]))
    return Score(
        map50=_mean(result.ap50 for result in classes),
        map=_mean(result.ap for result in classes),
        threshold=_best_threshold(matches),
        classes=classes,
        matches=matches,
    )


def _class_score(matches: Matches, index: int) -> ClassScore:
    examples = int(matches.examples[:, index].sum())
    if not examples:
        return ClassScore(0, None, None, np.zeros_like(RECALLS))
    of_class = matches.classes == index
    hits, false_alarms = matches.hits[of_class], matches.false_alarms[of_class]
    curves = np.stack(
        [
            _precision_curve(hits[:, level], false_alarms[:, level], examples)
            for level in range(len(IOU_THRESHOLDS))
        ]
    )
    return ClassScore(examples, float(curves[0].mean()), float(curves.mean()), curves[0])


def _precision_curve(hits: Flags, false_alarms: Flags, examples: int) -> Floats:
    """For each of `RECALLS`, the best precision at that recall or a higher one."""
    # Precision only rises at a hit, so the other detections need no point of their own.
    true_positives = np.arange(1, hits.sum() + 1)
    precision = np.append(true_positives / (true_positives + np.cumsum(false_alarms)[hits]), 0.0)
    envelope = np.maximum.accumulate(precision[::-1])[::-1]
    return envelope[np.searchsorted(true_positives / examples, RECALLS)]


def _best_threshold(matches: Matches) -> float:
    if not matches.hits[:, 0].any():
        return DEFAULT_THRESHOLD
    hits, false_alarms = np.cumsum(matches.hits[:, 0]), np.cumsum(matches.false_alarms[:, 0])
    f1 = 2 * hits / (hits + false_alarms + matches.examples.sum())
    next_confidences = np.append(matches.confidences[1:], -np.inf)
    # No threshold can separate detections of equal confidence.
    best = np.argmax(np.where(matches.confidences > next_confidences, f1, -1))
    # Anything in the gap scores alike. From its middle, the rounding differences between torch
    # and a model file cannot drop the last detection that was kept.
    return float(matches.confidences[best] + max(next_confidences[best], 0)) / 2


def _mean(figures: Iterable[float | None]) -> float | None:
    measured = [figure for figure in figures if figure is not None]
    return fmean(measured) if measured else None
