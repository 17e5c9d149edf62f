"""The one score: COCO's 101-point average precision, and the confidence to work at."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from workbench.domain.boxes import Boxes, Floats
from workbench.domain.detections import Threshold, reaches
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

    def at(self, threshold: Threshold) -> tuple[float, float]:
        """Precision and recall at IoU 0.5, over all classes. Each is 0 with nothing to count."""
        kept = reaches(self.matches.confidences, self.matches.classes, threshold)
        hits = int(self.matches.hits[kept, 0].sum())
        false_alarms = int(self.matches.false_alarms[kept, 0].sum())
        return hits / max(hits + false_alarms, 1), hits / max(self.examples, 1)

    def f1(self, confidences: Floats) -> Floats:
        return f_score(self.matches, confidences)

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
        threshold=best_threshold(matches),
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


def f_score(matches: Matches, thresholds: Floats, beta: float = 1.0) -> Floats:
    """At each threshold. A miss weighs `beta`² times as much as a false alarm."""
    kept = np.searchsorted(-matches.confidences, -thresholds, side="right")
    hits, false_alarms = (
        np.append(0, np.cumsum(each[:, 0]))[kept] for each in (matches.hits, matches.false_alarms)
    )
    weighted = hits + false_alarms + beta**2 * matches.examples.sum()
    scores: Floats = (1 + beta**2) * hits / np.maximum(weighted, 1e-9)
    return scores


def candidate_thresholds(matches: Matches) -> Floats:
    """The middle of each gap between confidences, the highest first.

    Anything in a gap scores alike. From its middle, the rounding differences between torch and a
    model file cannot drop the last detection that was kept.
    """
    confidences = np.unique(matches.confidences)[::-1]
    middles: Floats = (confidences + np.append(confidences[1:], 0)) / 2
    return middles


def best_threshold(matches: Matches, beta: float = 1.0) -> float:
    if not matches.hits[:, 0].any():
        return DEFAULT_THRESHOLD
    candidates = candidate_thresholds(matches)
    return float(candidates[f_score(matches, candidates, beta).argmax()])


def _mean(figures: Iterable[float | None]) -> float | None:
    measured = [figure for figure in figures if figure is not None]
    return fmean(measured) if measured else None
