"""What a learning curve says of its run: it learned nothing, was still climbing or levelled off."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from statistics import fmean

import numpy as np

from workbench.domain.i18n import tr, tr_as
from workbench.domain.words import format_score

MIN_MAP50 = 0.1
"""Below this on the validation photos, a run has learned nothing of use."""
_NEAR_PERFECT = 0.97
_CLIMB, _STEEP_CLIMB = 0.03, 0.15
_MIN_STEPS, _FEW_STEPS, _AMPLE_STEPS = 25, 200, 1000


class Trend(StrEnum):
    """The values are printed in JSON."""

    NOTHING = "learned_nothing"
    CLIMBING = "still_climbing"
    LEVELLED_OFF = "levelled_off"

    @property
    def label(self) -> str:
        return _LABELS[self]


_LABELS = {
    Trend.NOTHING: tr_as("state of a run", "learned nothing"),
    Trend.CLIMBING: tr_as("state of a run", "still improving"),
    Trend.LEVELLED_OFF: tr_as("state of a run", "levelled off"),
}


@dataclass(frozen=True)
class Learning:
    trend: Trend
    steps: int
    gain: float | None = None
    """Of validation mAP50, after the first third of the steps. None where too few were scored."""

    @property
    def needs_time(self) -> bool:
        """A run that many steps have taught nothing needs something else."""
        if self.trend == Trend.NOTHING:
            return self.steps < _AMPLE_STEPS
        return self.trend == Trend.CLIMBING

    @property
    def barely_begun(self) -> bool:
        """Its errors say little about the labels yet."""
        early = self.steps < _FEW_STEPS or (self.gain or 0) >= _STEEP_CLIMB
        return self.needs_time and (early or self.trend == Trend.NOTHING)

    def describe(self, run: int) -> str:
        if self.trend == Trend.LEVELLED_OFF:
            return tr("Run {run} has levelled off, so more minutes would add little.", run=run)
        if self.trend == Trend.NOTHING and self.needs_time:
            return tr(
                "Run {run} has learned nothing yet, so do not use it. It had too little time, "
                "or other programs kept the computer busy.",
                run=run,
            )
        if self.trend == Trend.NOTHING:
            return tr("Run {run} has learned nothing in ample time, so do not use it.", run=run)
        if self.gain is None or self.gain < _CLIMB:
            return tr("Run {run} ended too early to have learned all that it can.", run=run)
        return tr(
            "Run {run} was still improving: it gained {gain} points after its first third.",
            run=run,
            gain=format_score(self.gain),
        )


def judge_by_scores(steps: int, map50: float, scores: Sequence[tuple[int, float]]) -> Learning:
    """`map50` is that of the weights that were kept, and `scores` each validation's, by step."""
    gain = _late_gain(steps, scores)
    if map50 < MIN_MAP50:
        return Learning(Trend.NOTHING, steps, gain)
    if gain is None:
        climbing = steps < _AMPLE_STEPS
    else:
        climbing = steps < _FEW_STEPS or gain >= min(_CLIMB, map50 / 10)
    climbing = climbing and map50 < _NEAR_PERFECT
    return Learning(Trend.CLIMBING if climbing else Trend.LEVELLED_OFF, steps, gain)


def judge_by_loss(steps: int, losses: Sequence[float], *, head_start: bool) -> Learning:
    """For a run without a validation score. With a `head_start`, it began with a model that works.

    A training loss goes on falling as photos are learned by heart, so it only shows a failure.
    """
    quarter = len(losses) // 4
    stuck = quarter > 0 and fmean(losses[-quarter:]) >= max(losses[:quarter])
    if not head_start and (steps < _MIN_STEPS or stuck):
        return Learning(Trend.NOTHING, steps)
    return Learning(Trend.CLIMBING if steps < _AMPLE_STEPS else Trend.LEVELLED_OFF, steps)


def _late_gain(steps: int, scores: Sequence[tuple[int, float]]) -> float | None:
    """What the best score so far has gained since the first third.

    A cosine schedule flattens every curve at its end, so the last slope tells nothing. The first
    third has about 60% of the summed learning rate. Between validations, the score is interpolated
    in the logarithm of the steps.
    """
    if not any(steps / 10 <= step <= steps / 2 for step, _ in scores):
        return None
    at, map50s = zip(*scores, strict=True)
    best = np.maximum.accumulate(map50s)
    return float(best[-1] - np.interp(np.log(steps / 3), np.log(at), best))
