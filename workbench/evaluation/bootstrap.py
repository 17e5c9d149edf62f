"""A cluster bootstrap: how much of a score is luck in the choice of test photos."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit

from workbench.domain.boxes import Floats
from workbench.domain.i18n import tr
from workbench.domain.words import format_score
from workbench.evaluation.matching import Matches
from workbench.evaluation.score import RECALLS

RESAMPLES = 1000
MIN_GROUPS = 10
"""Of related photos with boxes. Resampling fewer says too little about other photos."""
_MAX_ARRAY_SIZE = 2_000_000

Draws = NDArray[np.int32]
"""Photos × resamples: how often each photo is drawn."""


@dataclass(frozen=True)
class Interval:
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        low, high = (format_score(bound).replace("-", "−") for bound in (self.low, self.high))
        return tr("{low} to {high}", low=low, high=high)


def resample(groups: ArrayLike, resamples: int = RESAMPLES, seed: int = 0) -> Draws:
    """Related photos are drawn together. The first column is the test set as it is."""
    names, group_of = np.unique(groups, return_inverse=True)
    counts = np.random.default_rng(seed).multinomial(
        len(names), np.full(len(names), 1 / len(names)), resamples
    )
    return np.column_stack([np.ones(len(names)), counts.T]).astype(np.int32)[group_of]


def class_ap50s(matches: Matches, draws: Draws) -> Floats:
    """Classes × resamples; NaN where a class has no example."""
    examples = matches.examples.T @ draws.astype(float)
    result = np.where(examples > 0, 0.0, np.nan)
    counted = matches.hits[:, 0] | matches.false_alarms[:, 0]
    for index in np.unique(matches.classes[matches.hits[:, 0]]):
        of_class = counted & (matches.classes == index)
        hits = np.flatnonzero(matches.hits[of_class, 0])
        photos = matches.photos[of_class][
            : hits[-1] + 1
        ]  # What comes after the last hit costs nothing.
        width = max(_MAX_ARRAY_SIZE // len(photos), 8)
        for start in range(0, draws.shape[1], width):
            chunk = slice(start, start + width)
            weights = draws[:, chunk][photos]
            result[index, chunk] += _ap(weights, hits, examples[index, chunk])
    return result


def map50s(matches: Matches, draws: Draws) -> Floats:
    each = class_ap50s(matches, draws)
    with np.errstate(invalid="ignore"):
        mean: Floats = np.nansum(each, axis=0) / np.isfinite(each).sum(axis=0)
    return mean


def map50(matches: Matches) -> float:
    """NaN without examples."""
    return float(map50s(matches, np.ones((len(matches.examples), 1), np.int32))[0])


def interval(resampled: Floats, groups: int, comparisons: int = 1) -> Interval | None:
    """95%, from the resamples' spread and Student's t; percentiles are too narrow on few photos.

    With several `comparisons`, Bonferroni's correction makes all hold together 95 times in 100.
    """
    if groups < MIN_GROUPS or not np.isfinite(value := float(resampled[0])):
        return None
    spread = np.nanstd(resampled[1:]) * np.sqrt(groups / (groups - 1))
    margin = float(spread * stdtrit(groups - 1, 1 - 0.025 / comparisons))
    return Interval(value, value - margin, value + margin)


def clip_to_score_range(unclipped: Interval | None) -> Interval | None:
    """Clipped to a score's range of 0 to 1. None if it has no width, as for a perfect score."""
    if unclipped is None or unclipped.high - unclipped.low < 1e-9:
        return None
    return Interval(unclipped.value, max(unclipped.low, 0.0), min(unclipped.high, 1.0))


def leads(resampled: Sequence[Floats], groups: int) -> dict[tuple[int, int], Interval | None]:
    """For each pair of runs, the better first: its lead, by a paired bootstrap."""
    order = sorted(range(len(resampled)), key=lambda run: -resampled[run][0])
    pairs = list(combinations(order, 2))
    return {(a, b): interval(resampled[a] - resampled[b], groups, len(pairs)) for a, b in pairs}


def _ap(weights: Draws, hits: NDArray[np.intp], examples: Floats) -> Floats:
    """AP for each resample. `weights` is detections × resamples, the most confident first."""
    true_positives = weights[hits].cumsum(axis=0)
    precision = true_positives / np.maximum(weights.cumsum(axis=0, dtype=np.int32)[hits], 1)
    envelope = np.maximum.accumulate(precision[::-1], axis=0)[::-1]
    reached = np.searchsorted(RECALLS, true_positives / np.maximum(examples, 1), side="right")
    ap: Floats = (np.diff(reached, axis=0, prepend=0) * envelope).sum(axis=0) / len(RECALLS)
    return ap
