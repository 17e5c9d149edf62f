"""How much of a score is luck in the choice of test photos."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit

from workbench.domain.boxes import Floats
from workbench.domain.words import points
from workbench.evaluation.matching import Matches
from workbench.evaluation.score import RECALLS

RESAMPLES = 1000
FEWEST_GROUPS = 10
"""Of related photos with boxes. Resampling fewer says too little about other photos."""
_CELLS = 2_000_000

Draws = NDArray[np.int32]
"""Photos × resamples: how often each photo is drawn."""


@dataclass(frozen=True)
class Interval:
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{points(self.low)} to {points(self.high)}".replace("-", "−")


def resample(groups: ArrayLike, resamples: int = RESAMPLES, seed: int = 0) -> Draws:
    """Related photos are drawn together. The first column is the test set as it is."""
    names, member_of = np.unique(groups, return_inverse=True)
    counts = np.random.default_rng(seed).multinomial(
        len(names), np.full(len(names), 1 / len(names)), resamples
    )
    return np.column_stack([np.ones(len(names)), counts.T]).astype(np.int32)[member_of]


def class_ap50s(matches: Matches, draws: Draws) -> Floats:
    """Classes × resamples; NaN where a class has no example."""
    examples = matches.examples.T @ draws.astype(float)
    result = np.where(examples > 0, 0.0, np.nan)
    counted = matches.hits[:, 0] | matches.false_alarms[:, 0]
    for index in np.unique(matches.classes[matches.hits[:, 0]]):
        own = counted & (matches.classes == index)
        hits = np.flatnonzero(matches.hits[own, 0])
        photos = matches.photos[own][: hits[-1] + 1]  # What comes after the last hit costs nothing.
        width = max(_CELLS // len(photos), 8)
        for start in range(0, draws.shape[1], width):
            part = slice(start, start + width)
            weights = draws[:, part][photos]
            result[index, part] += _ap(weights, hits, examples[index, part])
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

    With several `comparisons`, all of their intervals hold together 95 times in 100.
    """
    if groups < FEWEST_GROUPS or not np.isfinite(value := float(resampled[0])):
        return None
    spread = np.nanstd(resampled[1:]) * np.sqrt(groups / (groups - 1))
    reach = float(spread * stdtrit(groups - 1, 1 - 0.025 / comparisons))
    return Interval(value, value - reach, value + reach)


def on_the_scale(wide: Interval | None) -> Interval | None:
    """For a score, which cannot leave 0 to 1. Resampling says nothing of a flawless one."""
    if wide is None or wide.high - wide.low < 1e-9:
        return None
    return Interval(wide.value, max(wide.low, 0.0), min(wide.high, 1.0))


def leads(resampled: Sequence[Floats], groups: int) -> dict[tuple[int, int], Interval | None]:
    """For each pair of runs, the better first: its lead, from the same resamples for both."""
    order = sorted(range(len(resampled)), key=lambda run: -resampled[run][0])
    pairs = list(combinations(order, 2))
    return {(a, b): interval(resampled[a] - resampled[b], groups, len(pairs)) for a, b in pairs}


def _ap(weights: Draws, hits: NDArray[np.intp], examples: Floats) -> Floats:
    """`weights` is detections × resamples, the most confident first."""
    found = weights[hits].cumsum(axis=0)
    precision = found / np.maximum(weights.cumsum(axis=0, dtype=np.int32)[hits], 1)
    best_from_here = np.maximum.accumulate(precision[::-1], axis=0)[::-1]
    reached = np.searchsorted(RECALLS, found / np.maximum(examples, 1), side="right")
    ap: Floats = (np.diff(reached, axis=0, prepend=0) * best_from_here).sum(axis=0) / len(RECALLS)
    return ap
