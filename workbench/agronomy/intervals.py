"""Estimates with 95% confidence intervals, for boxes that are clustered in photos."""

import math
from dataclasses import dataclass

import numpy as np

from workbench.domain.boxes import Floats

_Z = 1.959964
"""The normal distribution's 97.5th percentile."""


@dataclass(frozen=True)
class Estimate:
    """In its measure's unit. The bounds are those of a 95% interval; None from a single photo."""

    value: float
    low: float | None
    high: float | None


def wilson(share: float, count: float, z: float = _Z) -> Estimate:
    """Wilson's score interval for a share of `count` independent samples, in percent."""
    denominator = 1 + z**2 / count
    middle = (share + z**2 / (2 * count)) / denominator
    margin = z * math.sqrt(share * (1 - share) / count + (z / count) ** 2 / 4) / denominator
    low, high = max(middle - margin, 0), min(middle + margin, 1)
    return Estimate(100 * float(share), 100 * low, 100 * high)


def density(boxes: Floats) -> Estimate:
    """The mean of each photo's `boxes`, with Poisson's exact interval.

    The interval is widened for overdispersion (quasi-Poisson), as boxes crowd into few photos.
    """
    mean, photos = float(boxes.mean()), len(boxes)
    if photos < 2:
        return Estimate(mean, None, None)
    from scipy.special import gammaincinv  # Late, as it would slow a look at a single photo.

    dispersion = max(boxes.var(ddof=1) / mean * (student_t(photos) / _Z) ** 2, 1) if mean else 1
    events = boxes.sum() / dispersion
    low = gammaincinv(events, 0.025) if mean else 0
    high = gammaincinv(events + 1, 0.975)
    return Estimate(mean, float(low * dispersion / photos), float(high * dispersion / photos))


def incidence(diseased: Floats, organs: Floats) -> Estimate:
    """The share of `organs` that are `diseased`, from the counts of each photo.

    This is a ratio estimate from a cluster sample. The organs of one photo are alike, so Wilson's
    interval gets the effective sample size in place of their number.
    """
    share, photos = float(diseased.sum() / organs.sum()), int((organs > 0).sum())
    if photos < 2:
        return Estimate(100 * share, None, None)
    variance = ((diseased - share * organs) ** 2).sum() / organs.sum() ** 2 * photos / (photos - 1)
    effective_size = min(share * (1 - share) / variance, organs.sum()) if variance else photos
    return wilson(share, float(effective_size), student_t(photos))


def mean_severity(sums: Floats, organs: Floats) -> Estimate:
    """The mean percentage of an organ, from each photo's sum of percentages and number of organs.

    A few organs often bear most of the disease, so the interval is Fay and Feuer's gamma interval:
    its upper bound allows for one more photo, twice as far out as any. Without disease there is
    no interval.
    """
    mean, photos = float(sums.sum() / organs.sum()), int((organs > 0).sum())
    if photos < 2 or not mean:
        return Estimate(mean, None, None)
    from scipy.special import gammaincinv

    residuals = (sums - mean * organs) / organs.sum()
    variance = (residuals**2).sum() * photos / (photos - 1) * (student_t(photos) / _Z) ** 2
    worst = 2 * float(np.abs(residuals).max())

    def quantile(mean: float, variance: float, share: float) -> float:
        return float(gammaincinv(mean**2 / variance, share) * variance / mean)

    if not variance:
        return Estimate(mean, None, None)
    high = quantile(mean + worst, variance + worst**2, 0.975)
    return Estimate(mean, quantile(mean, variance, 0.025), min(high, 100))


def student_t(samples: int) -> float:
    """The 97.5th percentile of Student's t distribution."""
    from scipy.special import stdtrit

    return float(stdtrit(samples - 1, 0.975))
