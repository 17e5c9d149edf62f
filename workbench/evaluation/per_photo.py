"""Image-level metrics: does this one show the class, and how many are there?"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from workbench.domain.detections import Threshold, reaches
from workbench.evaluation.matching import Matches


@dataclass(frozen=True)
class PhotoMetrics:
    """One class. The first four count photos: TP, FN, FP and TN."""

    found: int
    missed: int
    false_alarms: int
    clear: int
    count_error: float
    """The mean absolute error of a photo's number of boxes."""
    count_bias: float
    """The mean signed error; above 0 where it counts too many."""

    @property
    def precision(self) -> float | None:
        return _share(self.found, self.found + self.false_alarms)

    @property
    def recall(self) -> float | None:
        return _share(self.found, self.found + self.missed)

    @property
    def f1(self) -> float | None:
        return _share(2 * self.found, 2 * self.found + self.missed + self.false_alarms)

    @property
    def accuracy(self) -> float | None:
        return _share(
            self.found + self.clear, self.found + self.clear + self.missed + self.false_alarms
        )


def counts(matches: Matches, threshold: Threshold) -> NDArray[np.int64]:
    """Photos × classes, without detections in ignore regions."""
    kept = reaches(matches.confidences, matches.classes, threshold)
    kept &= matches.hits[:, 0] | matches.false_alarms[:, 0]
    flat_indices = np.ravel_multi_index(
        (matches.photos[kept], matches.classes[kept]), matches.examples.shape
    )
    return np.bincount(flat_indices, minlength=matches.examples.size).reshape(
        matches.examples.shape
    )


def photo_metrics(true: NDArray[np.int64], predicted: NDArray[np.int64]) -> PhotoMetrics:
    """Each has one class's boxes for each photo."""
    clear, false_alarms, missed, found = np.bincount(
        2 * (true > 0) + (predicted > 0), minlength=4
    ).tolist()
    error = predicted - true
    return PhotoMetrics(
        found=found,
        missed=missed,
        false_alarms=false_alarms,
        clear=clear,
        count_error=float(np.abs(error).mean()),
        count_bias=float(error.mean()),
    )


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
