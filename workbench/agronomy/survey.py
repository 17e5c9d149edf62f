"""What a model found, summed by block and date, with how far each figure can be trusted."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench.agronomy.intervals import Estimate
from workbench.agronomy.measures import MEASURES, Counts, Measure
from workbench.domain.boxes import Floats
from workbench.domain.classes import ClassKind, ClassRole
from workbench.domain.i18n import tr, tr_as

# These are written to the result files as they stand, in every language.
ANY_FINDING, ALL, UNKNOWN = "Any finding", "all", "not known"  # not translated


def place_title(block_or_day: str) -> str:
    """A block or a date as it is shown to people."""
    titles = {UNKNOWN: tr_as("block or date", "not known"), ALL: tr_as("blocks or dates", "all")}
    return titles.get(block_or_day, block_or_day)


@dataclass(frozen=True, slots=True)
class SurveyedPhoto:
    name: str
    block: str
    day: str
    position: tuple[float, float] | None
    """Latitude and longitude."""
    trained: bool
    """Whether the model learned from it, and so does better on it than it would elsewhere."""
    counts: tuple[int, ...]
    """The boxes of each class."""


@dataclass(frozen=True, eq=False)
class ClassGroup:
    """What a survey gives figures for: one class, or all findings together."""

    name: str
    """As survey.csv has it."""
    title: str
    members: Floats
    """1 for each class of the group, else 0. So `members @ photo.counts` are its boxes."""
    is_finding: bool
    organs: Floats | None
    """Likewise for the classes that its incidence is a share of; None if it has no incidence."""


@dataclass(frozen=True)
class Cell:
    """One group of classes in one block on one date."""

    block: str
    day: str
    group: ClassGroup
    photos: Sequence[int]
    """Positions in the survey."""
    trained: int
    estimates: dict[Measure, Estimate]


@dataclass(frozen=True)
class Survey:
    classes: tuple[str, ...]
    roles: tuple[ClassRole, ...]
    photos: Sequence[SurveyedPhoto]

    @property
    def findings(self) -> tuple[bool, ...]:
        """For each class, whether its box is a finding. That an organ is merely there is none."""
        return tuple(role.kind not in (ClassKind.HEALTHY, ClassKind.ORGAN) for role in self.roles)

    @cached_property
    def groups(self) -> list[ClassGroup]:
        """All findings together, if there are several, and then each class."""
        groups = []
        if sum(self.findings) > 1:
            members = np.array(self.findings, float)
            groups.append(self._group(ANY_FINDING, title=tr("Any finding"), members=members))
        for name, members in zip(self.classes, np.eye(len(self.classes)), strict=True):
            groups.append(self._group(name, title=name, members=members))
        return groups

    @property
    def has_incidence(self) -> bool:
        return any(group.organs is not None for group in self.groups)

    def cells(self, *, by_block: bool = True, by_day: bool = True) -> Iterator[Cell]:
        places: dict[tuple[str, str], list[int]] = defaultdict(list)
        for index, photo in enumerate(self.photos):
            places[photo.block if by_block else ALL, photo.day if by_day else ALL].append(index)
        for (block, day), photos in sorted(places.items()):
            by_class = np.array([self.photos[index].counts for index in photos], float)
            trained = sum(self.photos[index].trained for index in photos)
            for group in self.groups:
                organs = None if group.organs is None else by_class @ group.organs
                counts = Counts(boxes=by_class @ group.members, organs=organs)
                estimates = {
                    measure: estimate
                    for measure in MEASURES
                    if (estimate := measure.estimate(counts)) is not None
                }
                yield Cell(block, day, group, photos=photos, trained=trained, estimates=estimates)

    def _group(self, name: str, *, title: str, members: Floats) -> ClassGroup:
        roles = [self.roles[index] for index in np.flatnonzero(members)]
        return ClassGroup(
            name=name,
            title=title,
            members=members,
            is_finding=bool(members @ self.findings),
            organs=self._incidence_denominator(roles),
        )

    def _incidence_denominator(self, roles: Sequence[ClassRole]) -> Floats | None:
        """The healthy and diseased classes of the one organ that all `roles` call diseased.

        A healthy class whose organ is unnamed counts for any. Without a healthy class, only
        diseased organs are ever seen, so there is no incidence.
        """
        organs = {role.organ.casefold() for role in roles}
        if len(organs) > 1 or any(role.kind != ClassKind.DISEASED for role in roles):
            return None
        healthy = [
            role.kind == ClassKind.HEALTHY and role.organ.casefold() in {*organs, ""}
            for role in self.roles
        ]
        diseased = [
            role.kind == ClassKind.DISEASED and role.organ.casefold() in organs
            for role in self.roles
        ]
        return np.logical_or(healthy, diseased).astype(np.float64) if any(healthy) else None
