"""95% confidence intervals for skewed figures, many at a time."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from workbench.domain.boxes import Floats

Z = 1.959964
"""The normal distribution's 97.5th percentile."""
_JEFFREYS, _PSEUDO_COUNT = 0.5, 0.7
"""The weight of the photo that each bound allows for. With Jeffreys' 0.5, a figure that is often
observed as zero is covered only 92 times in 100."""
_TINY = 1e-12


@dataclass(frozen=True)
class Estimate:
    """In its measure's unit. The bounds are those of a 95% interval, where there is one."""

    value: float
    low: float | None
    high: float | None

    @property
    def width(self) -> float | None:
        return None if self.low is None or self.high is None else self.high - self.low

    def minus(self, other: "Estimate") -> "Estimate":
        """The difference of two independent estimates, with Newcombe's (MOVER) interval."""
        change = self.value - other.value
        if self.low is None or self.high is None or other.low is None or other.high is None:
            return Estimate(change, None, None)
        below = np.hypot(self.value - self.low, other.high - other.value)
        above = np.hypot(self.high - self.value, other.value - other.low)
        return Estimate(change, float(change - below), float(change + above))


@dataclass(frozen=True, eq=False)
class Intervals:
    """Estimates as parallel arrays. What is not known is NaN."""

    value: Floats
    below: Floats
    above: Floats
    """How far the interval reaches on each side of the value."""

    @classmethod
    def between(cls, value: Floats, low: Floats, high: Floats) -> "Intervals":
        return cls(value, np.maximum(value - low, 0), np.maximum(high - value, 0))

    @property
    def low(self) -> Floats:
        return self.value - self.below

    @property
    def high(self) -> Floats:
        return self.value + self.above

    def clipped(self, top: float) -> "Intervals":
        return self.between(*(each.clip(0, top) for each in (self.value, self.low, self.high)))

    def blended(self, other: "Intervals", weight: ArrayLike, variance: ArrayLike) -> "Intervals":
        """`other` has this `weight` in the value, and this share of the `variance`."""

        def mean(own: Floats, others: Floats, share: ArrayLike) -> Floats:
            share = np.asarray(share)
            mixed = (1 - share) * own + share * others
            return np.where(share == 0, own, np.where(share == 1, others, mixed))

        return Intervals(
            mean(self.value, other.value, weight),
            np.sqrt(mean(self.below**2, other.below**2, variance)),
            np.sqrt(mean(self.above**2, other.above**2, variance)),
        )


@dataclass(frozen=True, eq=False)
class Moments:
    """What an interval is made from."""

    value: Floats
    variance: Floats
    up: Floats
    down: Floats
    """How far one more photo, of a kind that may have been overlooked, would move the value."""

    def intervals(self, *, bounded: bool) -> Intervals:
        """Fay and Feuer's gamma interval, or its beta form for a share of 0 to 1.

        A sample often shows no disease or no error at all. Its variance is then 0, and the
        interval rests on the pseudo-count.
        """

        def bound(step: Floats, level: float) -> Floats:
            mean = self.value + _PSEUDO_COUNT * step
            return _quantile(mean, self.variance + _PSEUDO_COUNT * step**2, level, bounded=bounded)

        return Intervals.between(self.value, bound(-self.down, 0.025), bound(self.up, 0.975))


def reach(variance: Floats, step: Floats) -> Floats:
    """How far a 95% interval goes out, where the variance comes from rare events of this size."""
    step = np.maximum(step, np.sqrt(variance) / 100).clip(_TINY)
    events = variance / step**2
    shape = events + _JEFFREYS
    return step * (_quantile(shape, shape, 0.975, bounded=False) - events)


def _quantile(mean: Floats, variance: Floats, level: float, *, bounded: bool) -> Floats:
    """Of the gamma or beta distribution with these moments."""
    from scipy.special import betaincinv, gammaincinv  # Late, as it would slow every start.

    mean, variance = mean.clip(_TINY, 1 - _TINY if bounded else None), variance.clip(_TINY**2)
    if not bounded:
        return np.asarray(gammaincinv(mean**2 / variance, level) * variance / mean)
    # No beta distribution has so large a variance; the whole range is then open.
    size = mean * (1 - mean) / variance - 1
    within = betaincinv(mean * size.clip(0.1, 1e9), (1 - mean) * size.clip(0.1, 1e9), level)
    return np.where(size < 0.1, float(level > 0.5), within)


def student_t(samples: ArrayLike) -> Floats:
    """The 97.5th percentile of Student's t distribution."""
    from scipy.special import stdtrit

    return np.asarray(stdtrit(np.asarray(samples) - 1, 0.975))


def small_sample_factor(samples: ArrayLike) -> Floats:
    """Turns a sum of squares into a variance with which a normal interval is Student's."""
    count = np.maximum(samples, 2)
    factor: Floats = count / (count - 1) * (student_t(count) / Z) ** 2
    return factor
