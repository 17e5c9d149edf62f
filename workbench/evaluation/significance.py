"""How much of a difference between recipes is luck in the seed."""

import math
from collections.abc import Sequence
from statistics import fmean, variance

from scipy.special import stdtr


def welch(first: Sequence[float], second: Sequence[float]) -> float | None:
    """The two-sided p of Welch's t-test. None with fewer than two scores a side, or no spread."""
    if min(len(first), len(second)) < 2:
        return None
    a, b = (variance(scores) / len(scores) for scores in (first, second))
    if not a + b:
        return None
    freedom = (a + b) ** 2 / (a**2 / (len(first) - 1) + b**2 / (len(second) - 1))
    return float(2 * stdtr(freedom, -abs(fmean(first) - fmean(second)) / math.sqrt(a + b)))
