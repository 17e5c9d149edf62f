"""What a model found, summed by block and date, with how far each figure can be trusted."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench.agronomy.intervals import Estimate
from workbench.agronomy.measures import MEASURES, Counts, Measure
from workbench.agronomy.organs import organ_classes, same_organ
from workbench.agronomy.seen_organs import SeenOrgan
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
    organs: tuple[SeenOrgan, ...] = ()


@dataclass(frozen=True, eq=False)
class ClassGroup:
    """What a survey gives figures for: one class, or all findings together."""

    name: str
    """As survey.csv has it."""
    title: str
    members: Floats
    """1 for each class of the group, else 0. So `members @ photo.counts` are its boxes."""
    is_finding: bool
    hosts: frozenset[int]
    """The classes of the organs that it can affect."""
    has_incidence: bool
    """Not where only diseased organs are ever seen."""
    has_severity: bool

    def tally(self, photo: SurveyedPhoto) -> tuple[float, int, int, int, float]:
        """One photo's part of `Counts`."""
        own = np.flatnonzero(self.members).tolist()
        organs = [each for each in photo.organs if each.class_index in self.hosts]
        counted = organs if self.has_incidence else []
        measured = [each.severities for each in organs if each.severities and self.has_severity]
        return (
            sum(photo.counts[index] for index in own),
            len(counted),
            sum(any(index in own for index in each.diseases) for each in counted),
            len(measured),
            sum(each[index] for each in measured for index in own),
        )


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
    segmented: tuple[int, ...] = ()
    """The classes whose pixels were measured."""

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
        return any(group.has_incidence for group in self.groups)

    @cached_property
    def _tallies(self) -> dict[ClassGroup, Floats]:
        return {
            group: np.array(list(map(group.tally, self.photos)), float) for group in self.groups
        }

    def cells(self, *, by_block: bool = True, by_day: bool = True) -> Iterator[Cell]:
        places: dict[tuple[str, str], list[int]] = defaultdict(list)
        for index, photo in enumerate(self.photos):
            places[photo.block if by_block else ALL, photo.day if by_day else ALL].append(index)
        for (block, day), photos in sorted(places.items()):
            trained = sum(self.photos[index].trained for index in photos)
            for group in self.groups:
                counts = Counts(*self._tallies[group][photos].T)
                estimates = {
                    measure: estimate
                    for measure in MEASURES
                    if (estimate := measure.estimate(counts)) is not None
                }
                yield Cell(block, day, group, photos=photos, trained=trained, estimates=estimates)

    def _group(self, name: str, *, title: str, members: Floats) -> ClassGroup:
        own = np.flatnonzero(members).tolist()
        hosts = self._hosts([self.roles[index] for index in own])
        return ClassGroup(
            name=name,
            title=title,
            members=members,
            is_finding=bool(members @ self.findings),
            hosts=hosts,
            has_incidence=any(self.roles[index].kind != ClassKind.DISEASED for index in hosts),
            has_severity=all(
                index in self.segmented and self.roles[index].kind == ClassKind.LESION
                for index in own
            ),
        )

    def _hosts(self, roles: Sequence[ClassRole]) -> frozenset[int]:
        """There are some only if all `roles` are diseases of one organ."""
        are_diseases = all(role.kind in (ClassKind.DISEASED, ClassKind.LESION) for role in roles)
        if not are_diseases or len({role.organ.casefold() for role in roles}) > 1:
            return frozenset()
        return frozenset(
            index for index in organ_classes(self.roles) if same_organ(self.roles[index], roles[0])
        )
