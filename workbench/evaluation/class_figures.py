"""How well a run does on each class at its thresholds, and what that is good enough for."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from workbench.domain.detections import Threshold
from workbench.evaluation import per_photo
from workbench.evaluation.learning import MIN_MAP50
from workbench.evaluation.score import Score

MIN_BOXES = 10
"""With fewer, one box more or less moves a share by over ten points."""
_MIN_RECALL, _MAX_COUNT_BIAS = 0.1, 0.15


class Use(StrEnum):
    """The values are printed in JSON."""

    UNKNOWN = "too_few_boxes"
    NOTHING = "nothing"
    SUGGESTING = "suggesting"
    SCREENING = "screening"
    COMPARING = "comparing"
    COUNTING = "counting"


_LEAST_AP50 = {
    Use.COUNTING: 0.85,
    Use.COMPARING: 0.7,
    Use.SCREENING: 0.5,
    Use.SUGGESTING: MIN_MAP50,
}


@dataclass(frozen=True)
class ClassFigures:
    boxes: int
    found: int
    wrong: int
    """Finds that match no box of the class."""
    miscounted: int
    """The sum of each photo's absolute error in its count."""
    ap50: float | None

    @property
    def finds(self) -> int:
        return self.found + self.wrong

    @property
    def errors(self) -> int:
        return self.boxes - self.found + self.wrong

    @property
    def count_bias(self) -> float | None:
        """Of the total count, as a share of the true one; above 0 where it counts too many."""
        return self.finds / self.boxes - 1 if self.boxes else None

    @property
    def count_error(self) -> float | None:
        """Of a photo's count, where misses and wrong finds on other photos do not cancel out."""
        return self.miscounted / self.boxes if self.boxes else None

    @property
    def use(self) -> Use:
        if self.boxes < MIN_BOXES or self.ap50 is None:
            return Use.UNKNOWN
        if self.found < _MIN_RECALL * self.boxes:  # AP also counts finds below the threshold.
            return Use.NOTHING
        use = next((use for use, least in _LEAST_AP50.items() if self.ap50 >= least), Use.NOTHING)
        if use == Use.COUNTING and abs(self.count_bias or 0) > _MAX_COUNT_BIAS:
            return Use.COMPARING
        return use


def class_figures(score: Score, threshold: Threshold) -> tuple[ClassFigures, ...]:
    matches = score.matches
    finds = per_photo.counts(matches, threshold)
    found = per_photo.counts(matches[matches.hits[:, 0]], threshold).sum(axis=0)
    miscounted = np.abs(finds - matches.examples).sum(axis=0)
    return tuple(
        ClassFigures(
            boxes=each.examples,
            found=int(found[n]),
            wrong=int(finds[:, n].sum() - found[n]),
            miscounted=int(miscounted[n]),
            ap50=each.ap50,
        )
        for n, each in enumerate(score.classes)
    )
