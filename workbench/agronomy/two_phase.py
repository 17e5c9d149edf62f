"""Estimates from a spot check: a two-phase sample, in which a person judges some of the photos.

The model's figure for all photos is corrected by its errors on the judged ones. That is the
regression estimator of survey sampling, also known as prediction-powered inference.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from workbench.agronomy.calibration import Calibration, calibrate
from workbench.agronomy.intervals import Intervals, reach, small_sample_factor
from workbench.agronomy.measures import Measure
from workbench.agronomy.sampling import OUTLIER, Domains, divided, patch_size, sampling_moments
from workbench.domain.boxes import Floats

_SLOPE_PRIOR = 3
"""So many photos' worth of belief that the model is right."""
_HALF_OWN = 30
"""A block with so many judged photos rests half on its own, and half on those of all blocks."""
_GOLDEN = (5**0.5 - 1) / 2


def draw_order(weights: Floats, blocks: NDArray[np.intp], seed: int) -> NDArray[np.intp]:
    """An order whose every beginning is a sample, with chances in proportion to `weights`.

    This is sequential Poisson sampling. Its random numbers are a randomly shifted golden-ratio
    sequence, which spreads each sample evenly over the blocks.
    """
    rng = np.random.default_rng(seed)
    ranked = np.lexsort((rng.random(len(weights)), weights, blocks))
    uniform = np.empty(len(weights))
    uniform[ranked] = (rng.random() + _GOLDEN * np.arange(len(weights))) % 1
    return np.argsort(uniform / weights, kind="stable")


def inclusion_chances(weights: Floats, drawn: int) -> Floats:
    """Each photo's chance to be among the first `drawn`."""
    chances, certain = np.ones(len(weights)), np.zeros(len(weights), bool)
    while drawn < len(weights):
        share = (drawn - certain.sum()) / weights[~certain].sum()
        chances = np.where(certain, 1, share * weights)
        if not (chances > 1).any():
            break
        certain |= chances > 1
    return chances


@dataclass(frozen=True, eq=False)
class TwoPhaseSample:
    measure: Measure
    found: Floats
    """Photos × (total, size), by the model."""
    weights: Floats
    """Those by which they were drawn."""
    judged: NDArray[np.intp]
    true: Floats
    """For the `judged` photos."""

    def estimate(self, domains: Domains, more: int = 0) -> Intervals:
        """With `more`, a forecast of the interval after so many further answers.

        A block has few judged photos or none, so it borrows from all blocks: a composite
        estimator, as small-area estimation has it.
        """
        direct = self.direct(domains, more)
        judged = domains[self.judged].photos
        borrowed = (
            (1 - (judged / len(self.judged)) ** 2)
            * (1 - divided(judged, domains.photos, 1) ** 2)
            * (_HALF_OWN / (_HALF_OWN + judged))
        )
        if not borrowed.any():
            return direct
        synthetic = self._synthetic(domains)
        own = np.where(np.isnan(direct.value), 0, 1 - borrowed)
        own = np.where(np.isnan(synthetic.value), 1, own)
        return synthetic.blended(direct, own, own**2)

    def direct(self, domains: Domains, more: int = 0) -> Intervals:
        """Each domain from its own judged photos alone."""
        measure, judged, sampled = self.measure, self.judged, domains[self.judged]
        unjudged = domains.photos - sampled.photos
        odds = (1 / self._chances - 1).clip(1e-9)
        # How many unjudged photos each stands for, if it is judged: Hájek's weights.
        odds *= divided(unjudged, sampled.sum(odds[judged]), 0)[domains.of_photo]
        stands_for, residuals = odds[judged], self.true - self._predicted[judged]
        shift = np.column_stack(
            [divided(sampled.sum(stands_for * each), unjudged, 0) for each in residuals.T]
        )
        imputed = self._predicted + shift[domains.of_photo]
        imputed[judged] = self.true
        value = np.nan_to_num(domains.ratio(imputed)).clip(0, measure.top)
        centred = residuals - shift[sampled.of_photo]
        squares = (centred[:, 0] - value[sampled.of_photo] * centred[:, 1]) ** 2
        sampling = sampling_moments(
            imputed,
            domains,
            measure,
            patch=max(patch_size(self.true[:, 0]), patch_size(self.found[:, 0])),
            unseen_squares=sampled.sum(stands_for * squares),
        ).intervals(bounded=measure.bounded)

        size, left = domains.sum(imputed[:, 1]), self._share_of_error_left(more)
        variance = sampled.sum(stands_for * (1 + stands_for) * squares)
        variance = left * divided(variance * small_sample_factor(sampled.photos + 1), size**2)
        alarm, miss = (left * divided(each, size) for each in self._next_errors(domains, odds))
        return Intervals(
            sampling.value,
            np.hypot(sampling.below, reach(variance, alarm)),
            np.hypot(sampling.above, reach(variance, miss)),
        ).clipped(measure.top)

    def _next_errors(self, domains: Domains, odds: Floats) -> tuple[Floats, Floats]:
        """How far one more false alarm, or one more miss, would move each domain's total."""
        totals, sizes = self.found.T
        unjudged = np.ones(len(totals))
        unjudged[self.judged] = 0
        room = (sizes - totals).clip(0) if self.measure.bounded else np.full(len(totals), np.inf)

        def step(possible: Floats) -> Floats:
            errors = unjudged * np.minimum(possible, self._error)
            likelihood = errors * self.weights  # The model errs more where it is unsure.
            typical = divided(domains.sum(likelihood * errors * odds), domains.sum(likelihood), 0)
            return np.minimum(typical, domains.sum(errors))

        return step(totals), step(room)

    @cached_property
    def _chances(self) -> Floats:
        return inclusion_chances(self.weights, len(self.judged))

    @cached_property
    def _error(self) -> float:
        """The total of an error that the judged photos happen not to show."""
        seen = patch_size(np.abs(self.true[:, 0] - self.found[self.judged, 0]))
        totals = np.r_[self.true[:, 0], self.found[:, 0]]
        typical = totals.sum() / max((totals > 0).sum(), 1)
        # The model may overlook a whole photo, unless it finds the class in nearly all.
        return max(OUTLIER * max(seen, typical * (totals == 0).mean()), self.measure.least_error)

    @cached_property
    def _predicted(self) -> Floats:
        """The model's pairs, with the total scaled by a ridge regression on the truth."""
        weights = 1 / self._chances[self.judged]
        weights /= weights.mean()
        x, y = (
            each - np.average(each, weights=weights)
            for each in (self.found[self.judged, 0], self.true[:, 0])
        )
        # A photo that tells much of the slope lies a patch, or two deviations, from the others.
        totals = self.found[:, 0]
        prior = _SLOPE_PRIOR * min(patch_size(totals), 2 * totals.std()) ** 2 + 1e-12
        slope = (weights @ (x * y) + prior) / (weights @ x**2 + prior)
        return self.found * (max(slope, 0), 1)

    @cached_property
    def _calibration(self) -> Calibration:
        """With some made-up photos that the model gets right, as few judged ones are affected."""
        size = max(self.true[:, 1].mean(), 1)
        totals = np.r_[self.true[:, 0], self.found[:, 0]]
        typical = totals[totals > 0].mean() if totals.any() else self.measure.least_error
        right = [[min(typical, self.measure.top * size), size]] * _SLOPE_PRIOR
        weights = 1 / self._chances[self.judged]
        found, true = np.r_[self.found[self.judged], right], np.r_[self.true, right]
        return calibrate(found, true, np.r_[weights, [weights.mean()] * _SLOPE_PRIOR])

    def _synthetic(self, domains: Domains) -> Intervals:
        """Each domain's figure, corrected by the model's errors on all judged photos."""
        measure, whole = self.measure, Domains.one(len(self.found))
        overall = self.direct(whole)
        if not self._calibration.is_informative:  # Then nothing tells the blocks apart.
            value = np.full(domains.count, overall.value[0])
            most = overall.high[0] * divided(len(self.found), domains.photos)
            return Intervals.between(value, 0 * value, np.minimum(most, measure.top))

        def corrected(parts: Domains) -> Intervals:
            found = sampling_moments(self.found, parts, measure, patch=patch_size(self.true[:, 0]))
            return self._calibration.corrected(found.intervals(bounded=measure.bounded), measure)

        # Benchmarking: the blocks should add up to the whole survey's figure.
        each, together, wanted = corrected(domains), corrected(whole).value, overall.value
        floor = 0.2 * wanted + 1e-9
        value = each.value + (wanted - together) * (each.value + floor) / (together + floor)
        return Intervals.between(value.clip(0, measure.top), each.low, each.high)

    def _share_of_error_left(self, more: int) -> float:
        judged, photos = len(self.judged), len(self.found)
        if judged == photos:
            return 1
        return max(1 / (judged + more) - 1 / photos, 0) / (1 / judged - 1 / photos)
