"""A ratio estimate from a cluster sample, in which each photo is a cluster.

Throughout, `pairs` is photos × (total, size), as `Measure.pairs` gives it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from workbench.agronomy.intervals import Moments, small_sample_factor
from workbench.agronomy.measures import Measure
from workbench.domain.boxes import Floats

OUTLIER = 1.5
"""An overlooked photo may lie this many times as far out as the worst that was seen."""


@dataclass(frozen=True, eq=False)
class Domains:
    """The parts of a survey that each get a figure, such as its blocks."""

    of_photo: NDArray[np.intp]
    count: int

    @classmethod
    def one(cls, photos: int) -> "Domains":
        return cls(np.zeros(photos, np.intp), 1)

    def __getitem__(self, photos: NDArray[np.intp] | NDArray[np.bool_]) -> "Domains":
        return Domains(self.of_photo[photos], self.count)

    @cached_property
    def photos(self) -> Floats:
        return np.bincount(self.of_photo, minlength=self.count).astype(float)

    def sum(self, values: ArrayLike) -> Floats:
        return np.bincount(self.of_photo, np.asarray(values, float), self.count).astype(float)

    def max(self, values: Floats) -> Floats:
        """At least 0."""
        largest = np.zeros(self.count)
        np.maximum.at(largest, self.of_photo, values)
        return largest

    def ratio(self, pairs: Floats) -> Floats:
        """NaN where there is nothing to divide by."""
        return divided(self.sum(pairs[:, 0]), self.sum(pairs[:, 1]))


def divided(top: ArrayLike, bottom: Floats, otherwise: float = np.nan) -> Floats:
    return np.where(bottom > 0, top / np.where(bottom > 0, bottom, 1), otherwise)


def patch_size(totals: Floats) -> float:
    """The total of the photo in which a lesion typically lies: the size-biased mean."""
    return float((totals**2).sum() / totals.sum()) if totals.any() else 0.0


def sampling_moments(
    pairs: Floats,
    domains: Domains,
    measure: Measure,
    *,
    patch: float = 0,
    unseen_squares: Floats | float = 0,
) -> Moments:
    """For the luck of which plants were photographed. One photo alone has no variance.

    Disease is patchy, so the upper bound allows for a hot spot that no photo hit: one of `patch`,
    as seen elsewhere. `unseen_squares` adds the scatter that imputed photos do not show.
    """
    totals, sizes = pairs.T
    size, photos = domains.sum(sizes), domains.sum(sizes > 0)
    value = domains.ratio(pairs).clip(0, measure.top)
    residuals = totals - np.nan_to_num(value)[domains.of_photo] * sizes
    squares = (domains.sum(residuals**2) + unseen_squares) * small_sample_factor(photos)
    per_photo = divided(size, photos)
    expected = value * per_photo
    hot_spot = np.maximum(max(patch, patch_size(totals)), measure.least_patch * per_photo)
    up = np.maximum(hot_spot - expected, OUTLIER * domains.max(residuals))
    return Moments(
        value=value,
        variance=np.where(photos > 1, divided(squares, size**2), np.nan),
        up=divided(np.minimum(up, measure.top * per_photo - expected), size + per_photo),
        down=divided(expected, size + per_photo),
    )
