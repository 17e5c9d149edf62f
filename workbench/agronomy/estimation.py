"""One measure of one survey: the best estimate that its evidence allows, and what that rests on."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from workbench.agronomy.calibration import Calibration
from workbench.agronomy.intervals import Estimate, Intervals, Z
from workbench.agronomy.measures import Measure
from workbench.agronomy.sampling import Domains, divided, sampling_moments
from workbench.agronomy.two_phase import TwoPhaseSample
from workbench.domain.boxes import Floats

MIN_ANSWERS = 10
"""With so many, a spot check stands by itself, and the model's record is no longer used."""


class Basis(StrEnum):
    """As survey.csv has it, from the weakest up."""

    RAW = "raw count"
    RECORD = "test record"
    BOTH = "test record and spot check"  # not translated
    SPOT_CHECK = "spot check"


@dataclass(frozen=True)
class Figure(Estimate):
    basis: Basis = Basis.RAW
    photos: int = 0
    """Those that count."""
    checked: int = 0

    @classmethod
    def each_of(cls, found: Intervals, measure: Measure) -> list["Figure"]:
        """In the unit in which the measure is shown. The other fields are yet to be set."""
        inside = found.clipped(measure.top)
        rows = (100 if measure.bounded else 1) * np.array([inside.value, inside.low, inside.high]).T
        return [
            cls(v, None, None) if np.isnan(h) else cls(v, low, h) for v, low, h in rows.tolist()
        ]


@dataclass(frozen=True, eq=False)
class Evidence:
    measure: Measure
    found: Floats
    """Photos × (total, size), by the model."""
    weights: Floats
    """Those by which a spot check draws."""
    record: Calibration | None = None
    answered: NDArray[np.intp] = field(default_factory=lambda: np.zeros(0, np.intp))
    true: Floats = field(default_factory=lambda: np.zeros((0, 2)))
    drawn: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(0, bool))
    """These two are for the `answered` photos. One that was not drawn was of her own choosing."""
    answer_error: float = 0
    """The relative standard error of the answers themselves, which give no areas."""
    skipped: int = 0

    @property
    def basis(self) -> Basis:
        drawn = self.drawn.sum()
        if drawn >= MIN_ANSWERS:
            return Basis.SPOT_CHECK
        if self.record is None:
            return Basis.SPOT_CHECK if drawn > 1 else Basis.RAW
        return Basis.BOTH if drawn else Basis.RECORD

    def estimate(self, domains: Domains, more: int = 0) -> Intervals:
        """`more` forecasts the interval after so many further answers."""
        key = domains.of_photo.tobytes(), more
        if key not in self._estimates:
            self._estimates[key] = self._estimate(domains, more)
        return self._estimates[key]

    @cached_property
    def best_known(self) -> Floats:
        """Each photo's pair by her answer, or else by the model."""
        return self._mended(np.ones_like(self.drawn))

    @cached_property
    def _estimates(self) -> dict[tuple[bytes, int], Intervals]:
        """An answer changes one survey, and a season has many."""
        return {}

    def _estimate(self, domains: Domains, more: int) -> Intervals:
        found = self._with_own_corrections(self._from_random_evidence(domains, more), domains)
        answered = divided(domains[self.answered].photos, domains.photos)
        error = Z * self.answer_error * found.value
        if self.basis != Basis.SPOT_CHECK:
            error *= answered
        elif self.skipped:  # Those may differ from the judged ones, as far as photos do differ.
            totals, sizes = self.best_known.T
            deviation = (totals - totals.sum() / max(sizes.sum(), 1) * sizes).std()
            deviation = max(deviation, self.found[:, 0].std()) / max(sizes.mean(), 1e-9)
            share = self.skipped / (self.skipped + self.drawn.sum())
            error = np.hypot(error, Z * deviation * share * (answered < 1))
        widened = Intervals(found.value, np.hypot(found.below, error), np.hypot(found.above, error))
        return widened.clipped(self.measure.top)

    def _from_random_evidence(self, domains: Domains, more: int) -> Intervals:
        judged = self.answered[self.drawn]
        sample = TwoPhaseSample(
            self.measure, self.found, self.weights, judged, self.true[self.drawn]
        )
        if len(judged) >= MIN_ANSWERS or (self.record is None and len(judged) > 1):
            return sample.estimate(domains, more)
        if self.record is None:
            unknown = np.full(domains.count, np.nan)
            return Intervals(domains.ratio(self._mended(self.drawn)), unknown, unknown)
        found = self._sampled(self.found, domains, self.record.patch)
        by_record = self.record.corrected(found, self.measure)
        if not len(judged):
            return by_record
        weight = (len(judged) / MIN_ANSWERS) ** 2  # The first answers say little.
        return by_record.blended(sample.estimate(domains, more), weight, weight)

    def _with_own_corrections(self, estimate: Intervals, domains: Domains) -> Intervals:
        """A photo of her own choosing counts as she says, and tells nothing of the others.

        She may have picked out the model's errors, which the others would then lack. So the
        interval also reaches towards the estimate that ignores her choice.
        """
        if not len(self.answered):
            return estimate
        own, drawn = (domains[self.answered[each]].photos for each in (~self.drawn, self.drawn))
        rest = 1 - divided(own, domains.photos - drawn, 1)
        known = self._sampled(self.best_known, domains)
        correction = np.nan_to_num(estimate.value - domains.ratio(self._mended(self.drawn)))
        value = np.where(rest < 1, known.value + rest * correction, estimate.value)
        spread = known.blended(estimate, rest, rest)
        slack = rest * np.nan_to_num(estimate.value - value)
        return Intervals(value, spread.below + (-slack).clip(0), spread.above + slack.clip(0))

    def _mended(self, chosen: NDArray[np.bool_]) -> Floats:
        pairs = self.found.copy()
        pairs[self.answered[chosen]] = self.true[chosen]
        return pairs

    def _sampled(self, pairs: Floats, domains: Domains, patch: float = 0) -> Intervals:
        moments = sampling_moments(pairs, domains, self.measure, patch=patch)
        return moments.intervals(bounded=self.measure.bounded)


def pooled(parts: Sequence[Evidence]) -> Evidence:
    """Surveys with one record and no spot check, as one."""
    if len(parts) == 1:
        return parts[0]
    starts = np.cumsum([0, *(len(each.found) for each in parts[:-1])])
    return replace(
        parts[0],
        found=np.concatenate([each.found for each in parts]),
        weights=np.concatenate([each.weights for each in parts]),
        answered=np.concatenate([e.answered + at for e, at in zip(parts, starts, strict=True)]),
        true=np.concatenate([each.true for each in parts]),
        drawn=np.concatenate([each.drawn for each in parts]),
    )
