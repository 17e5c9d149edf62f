"""How well two sets of severities agree: Lin's concordance, bias and mean absolute error."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from workbench.agronomy.intervals import Estimate, student_t
from workbench.domain.boxes import Floats

MIN_PAIRS = 3
"""Fewer have no concordance worth giving."""
MIN_GROUPS = 10
"""Resampling fewer says too little about other photos, so they get no intervals."""
_RESAMPLES = 1000
_TINY = 1e-9


@dataclass(frozen=True)
class Agreement:
    """What is None is not measured, and so is an interval whose bounds are None."""

    pairs: int
    groups: int
    concordance: Estimate | None
    """From -1 to 1. None where the reference values are all the same."""
    bias: Estimate | None
    """The mean of measured minus reference: above 0 where the measure reads too high."""
    mean_error: Estimate | None
    """The mean absolute difference."""


def agreement(
    measured: ArrayLike, reference: ArrayLike, groups: ArrayLike | None = None, *, seed: int = 0
) -> Agreement:
    """With 95% intervals by a cluster bootstrap.

    Pairs with the same entry in `groups`, such as the leaves of related photos, are drawn together.
    """
    x, y = np.asarray(measured, np.float64), np.asarray(reference, np.float64)
    if not len(x):
        return Agreement(0, 0, None, None, None)
    names, group_of = np.unique(
        np.arange(len(x)) if groups is None else groups, return_inverse=True
    )
    count, centre = len(names), y.mean()
    x, y = x - centre, y - centre  # Against cancellation in the variances.
    terms = (np.ones(len(x)), x, y, x * x, y * y, x * y, np.abs(x - y))
    sums = np.column_stack([np.bincount(group_of, term) for term in terms])
    draws = np.random.default_rng(seed).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    totals = np.vstack([sums.sum(axis=0), draws @ sums])  # The first row is the sample itself.
    mean_x, mean_y, xx, yy, xy, error = (totals[:, 1:] / totals[:, :1]).T
    varied = yy - mean_y**2 > _TINY
    concordance = None
    if len(x) >= MIN_PAIRS and varied[0]:
        # Lin's denominator, both variances and the squared bias, with its terms collected.
        spread = (xx + yy - 2 * mean_x * mean_y)[varied]
        lins = (2 * (xy - mean_x * mean_y)[varied] / spread).clip(-1, 1)
        concordance = _estimate(lins, count, _fisher_z, np.tanh)
    return Agreement(
        pairs=len(x),
        groups=count,
        concordance=concordance,
        bias=_estimate(mean_x - mean_y, count, np.asarray, float),
        mean_error=_estimate(error, count, np.sqrt, lambda root: max(root, 0) ** 2),
    )


def _fisher_z(correlations: Floats) -> Floats:
    z: Floats = np.arctanh(correlations.clip(_TINY - 1, 1 - _TINY))
    return z


def _estimate(
    resampled: Floats, groups: int, transform: Callable[[Floats], Floats], back: Callable[..., Any]
) -> Estimate:
    """Student's interval, on a scale on which the resamples are about normal.

    Percentiles are too narrow on few photos. Resamples that are all alike give no interval.
    """
    value, transformed = float(resampled[0]), transform(resampled)
    if groups < MIN_GROUPS or np.ptp(resampled) < _TINY:
        return Estimate(value, None, None)
    margin = transformed[1:].std() * np.sqrt(groups / (groups - 1)) * student_t(groups)
    low, high = (float(back(transformed[0] + side * margin)) for side in (-1, 1))
    return Estimate(value, min(low, value), max(high, value))
