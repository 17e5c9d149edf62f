"""Corrects a model's figure by how it has erred on photos whose truth is known.

This is Rogan and Gladen's correction, widened from shares to any ratio. It takes the model's errors
given the truth to be the same everywhere, and so holds at any prevalence.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from workbench.agronomy.intervals import Intervals, Moments, small_sample_factor
from workbench.agronomy.measures import Measure
from workbench.agronomy.sampling import divided, patch_size
from workbench.domain.boxes import Floats

Matrix = tuple[tuple[float, float], tuple[float, float]]

_MAX_GROWTH = 1.6
"""Where few photos were affected, Fieller's interval would have no end."""
_DRIFT = 0.08
"""The standard error of the correction, as a share of it, far from the prevalence that was seen."""
_MIN_SLOPE = 0.1
"""A model whose figure follows the truth less than this cannot be corrected."""


@dataclass(frozen=True)
class Sums:
    """Over the photos that are truly affected, or truly clean."""

    photos: float
    """Their effective number, to which their weights are scaled."""
    true: tuple[float, float]
    found: tuple[float, float]
    """Each is a total and a size."""
    squares: Matrix
    """The sums of squares and products of `found`'s residuals."""


@dataclass(frozen=True)
class Calibration:
    clean: Sums
    affected: Sums
    error: float
    """By how much a photo's total is typically wrong, where it is."""
    patch: float
    """See `sampling.patch_size`."""

    @property
    def confusion(self) -> Floats:
        """The matrix that takes a true total and size to those that the model finds."""
        both = self.clean, self.affected
        found, true = np.array([(each.found, each.true) for each in both]).transpose(1, 2, 0)
        return np.asarray(found @ np.linalg.inv(true))

    @property
    def is_informative(self) -> bool:
        confusion = self.confusion
        return bool(np.linalg.det(confusion) > _MIN_SLOPE * confusion[1, 1] ** 2 > 0)

    def expected(self, true: Floats, measure: Measure) -> Intervals:
        """What the model would find at each `true` value, as surely as these photos tell."""
        clean, affected = self.clean, self.affected
        # Any survey is a mixture of the two kinds of photo.
        beta = true / affected.true[0]
        alpha = (1 - beta * affected.true[1]) / clean.true[1]
        total, size = np.outer(clean.found, alpha) + np.outer(affected.found, beta)
        size = size.clip(1e-6)
        value = (total / size).clip(0, measure.top)
        gradient = np.stack([np.ones_like(value), -value])
        variance = sum(
            weight**2 * (gradient * (np.array(sums.squares) @ gradient)).sum(axis=0)
            for weight, sums in ((alpha, clean), (beta, affected))
        )
        # A model's errors change somewhat with the disease, as lesions crowd on a photo.
        usual = affected.true[0] / (affected.true[1] + clean.true[1])
        drift = _DRIFT * divided(true - usual, true + usual, 0) * (value - true)
        alarm = max(self.error, measure.least_error)
        room = (measure.top * affected.found[1] - affected.found[0]) / affected.photos
        moments = Moments(
            value=value,
            variance=variance / size**2 + drift**2,
            up=np.maximum(alpha * alarm, beta * min(alarm, room)) / size,
            down=np.maximum(-alpha * alarm, beta * max(self.patch, alarm)) / size,
        )
        return moments.intervals(bounded=measure.bounded)

    def corrected(self, found: Intervals, measure: Measure) -> Intervals:
        """The true values that agree with what was `found`.

        The two uncertainties are joined by MOVER. As in Fieller's interval, the calibration's own
        is that at each bound, which one secant step finds.
        """
        value = self._inverse(found.value, measure)
        # A figure below the rate of false alarms is taken as that rate.
        seen = self.expected(value, measure)

        def bound(sign: int, sampling: Floats, own: Callable[[Intervals], Floats]) -> Floats:
            first = np.hypot(sampling, own(seen))
            guess = self._inverse(seen.value + sign * first, measure)
            second = np.hypot(sampling, own(self.expected(guess, measure)))
            growth = 1 / (2 - divided(second, first, 1)).clip(1 / _MAX_GROWTH)
            return self._inverse(seen.value + sign * first * growth, measure)

        low = bound(-1, found.below, lambda expected: expected.above)
        high = bound(1, found.above, lambda expected: expected.below)
        return Intervals.between(value, low, high)

    def _inverse(self, found: Floats, measure: Measure) -> Floats:
        (a, b), (c, d) = np.linalg.inv(self.confusion)
        total, size = a * found + b, c * found + d
        # Beyond the pole of this fraction, the figure is off the scale.
        beyond = np.where(np.isnan(found), np.nan, np.where(total > 0, measure.top, 0))
        return np.where(size > 0, divided(total, size), beyond).clip(0, measure.top)


def calibrate(found: Floats, true: Floats, weights: Floats | None = None) -> Calibration:
    """From the (total, size) of photos, of which at least one must be truly affected."""
    weights = np.ones(len(true)) if weights is None else weights
    if not true[true[:, 0] == 0, 1].any():  # Fruit is in every photo. Suppose one without.
        blank = [[0, true[:, 1].mean()]]
        found, true, weights = np.r_[found, blank], np.r_[true, blank], np.r_[weights, 1]
    affected = true[:, 0] > 0
    parts = []
    for chosen in (~affected, affected):
        own = weights * chosen
        parts.append(own * own.sum() / (own**2).sum())  # Kish's effective sample size.
    scaled = np.array(parts)
    residuals = found - true @ np.linalg.solve(scaled @ true, scaled @ found)

    # The fit runs close to a photo with much disease, whose residual is then too small (HC3).
    leverage = scaled[1] * true[:, 0] / (scaled[1] @ true[:, 0])
    residuals /= (1 - leverage.clip(0, 0.5))[:, None]

    def sums(own: Floats) -> Sums:
        weighted = own[:, None] * residuals
        (a, b), (c, d) = (weighted.T @ weighted * small_sample_factor(own.sum() + 2)).tolist()
        return Sums(float(own.sum()), _pair(own @ true), _pair(own @ found), ((a, b), (c, d)))

    return Calibration(
        clean=sums(scaled[0]),
        affected=sums(scaled[1]),
        error=patch_size(np.abs(found[:, 0] - true[:, 0])),
        patch=patch_size(found[:, 0]),
    )


def _pair(values: Floats) -> tuple[float, float]:
    return float(values[0]), float(values[1])
