"""What a model found, summed by block and date, with how far each figure can be trusted."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from workbench.domain.boxes import Floats

ANY_FINDING, ALL, UNKNOWN = "Any finding", "all", "not known"
SHARE, DENSITY, INCIDENCE = "photos showing it", "boxes per photo", "incidence"
UNITS = {
    SHARE: "% of photos examined",
    DENSITY: "boxes per photo",
    INCIDENCE: "% of diseased and healthy boxes",
}
_Z = 1.959964


@dataclass(frozen=True, slots=True)
class SurveyedPhoto:
    """One photo."""

    name: str
    block: str
    day: str
    position: tuple[float, float] | None
    """Latitude and longitude."""
    trained: bool
    """Whether the model learned from it, and so does better on it than it would elsewhere."""
    counts: tuple[int, ...]


@dataclass(frozen=True)
class Estimate:
    """In its measure's unit. The bounds are those of a 95% interval; None from a single photo."""

    value: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Cell:
    """One class in one block on one date."""

    block: str
    day: str
    kind: str
    photos: Sequence[int]
    """Positions in the survey."""
    trained: int
    estimates: dict[str, Estimate]


@dataclass(frozen=True)
class Survey:
    classes: tuple[str, ...]
    healthy: tuple[bool, ...]
    photos: Sequence[SurveyedPhoto]

    @property
    def kinds(self) -> list[tuple[str, Floats]]:
        """Each class and, where there are several findings, those together; with what each sums."""
        findings = 1.0 - np.array(self.healthy)
        together = [(ANY_FINDING, findings)] * bool(findings.sum() > 1)
        return [*together, *zip(self.classes, np.eye(len(self.classes)), strict=True)]

    def cells(self, *, by_block: bool = True, by_day: bool = True) -> Iterator[Cell]:
        members: dict[tuple[str, str], list[int]] = defaultdict(list)
        for n, photo in enumerate(self.photos):
            members[photo.block if by_block else ALL, photo.day if by_day else ALL].append(n)
        for (block, day), own in sorted(members.items()):
            counts = np.array([self.photos[n].counts for n in own], float)
            trained = sum(self.photos[n].trained for n in own)
            for kind, summed in self.kinds:
                boxes = counts @ summed
                estimates = {SHARE: wilson((boxes > 0).mean(), len(own)), DENSITY: density(boxes)}
                if any(self.healthy) and not summed @ self.healthy and counts.any():
                    estimates[INCIDENCE] = incidence(boxes, counts.sum(axis=1))
                yield Cell(block, day, kind, own, trained, estimates)


def wilson(share: float, count: float, z: float = _Z) -> Estimate:
    middle = (share + z**2 / (2 * count)) / (1 + z**2 / count)
    reach = z * math.sqrt(share * (1 - share) / count + (z / count) ** 2 / 4) / (1 + z**2 / count)
    return Estimate(100 * float(share), 100 * max(middle - reach, 0), 100 * min(middle + reach, 1))


def density(boxes: Floats) -> Estimate:
    """Poisson's exact interval, widened as far as the boxes crowd into few photos."""
    mean, count = float(boxes.mean()), len(boxes)
    if count < 2:
        return Estimate(mean, None, None)
    from scipy.special import gammaincinv  # Late, as it would slow a look at a single photo.

    crowding = max(boxes.var(ddof=1) / mean * (_t(count) / _Z) ** 2, 1) if mean else 1
    events = boxes.sum() / crowding
    low, high = gammaincinv(events, 0.025) if mean else 0, gammaincinv(events + 1, 0.975)
    return Estimate(mean, float(low * crowding / count), float(high * crowding / count))


def incidence(diseased: Floats, every: Floats) -> Estimate:
    """Boxes of one photo are alike, so they count as only as many as their spread bears out."""
    share, count = float(diseased.sum() / every.sum()), int((every > 0).sum())
    if count < 2:
        return Estimate(100 * share, None, None)
    variance = ((diseased - share * every) ** 2).sum() / every.sum() ** 2 * count / (count - 1)
    worth = min(share * (1 - share) / variance, every.sum()) if variance else count
    return wilson(share, float(worth), _t(count))


def _t(count: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(count - 1, 0.975))
