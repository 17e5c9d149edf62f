"""What a survey gives figures for, and what one photo adds to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from workbench.agronomy.boxed_areas import areas_by_class
from workbench.agronomy.measures import DENSITY, INCIDENCE, SEVERITY, SHARE, Measure, Tally
from workbench.agronomy.organs import organ_classes, same_organ
from workbench.agronomy.sampling import divided
from workbench.agronomy.seen_organs import seen_organs
from workbench.agronomy.severity import PhotoSeverity
from workbench.domain.boxes import Boxes
from workbench.domain.classes import ClassKind, ClassRole
from workbench.domain.i18n import tr

ANY_FINDING = "Any finding"  # not translated: the result files have it in every language

Tallies = NDArray[np.float32]
"""One photo's groups × `Tally`."""


@dataclass(frozen=True)
class ClassGroup:
    """One class, or all findings together."""

    name: str
    """As survey.csv has it."""
    title: str
    members: tuple[int, ...]
    is_finding: bool
    """That an organ is merely there is no finding."""
    hosts: tuple[int, ...]
    """The classes of the organs that it can affect."""
    measures: tuple[Measure, ...]
    """Those that apply to it."""


@dataclass(frozen=True)
class ClassGroups:
    classes: tuple[str, ...]
    roles: tuple[ClassRole, ...]
    segmented: tuple[int, ...] = ()
    """The classes whose pixels are measured."""

    @cached_property
    def findings(self) -> tuple[int, ...]:
        mere = ClassKind.HEALTHY, ClassKind.ORGAN
        return tuple(index for index, role in enumerate(self.roles) if role.kind not in mere)

    @cached_property
    def listed(self) -> tuple[ClassGroup, ...]:
        """All findings together, if there are several, and then each class."""
        each = [self._group(name, name, (index,)) for index, name in enumerate(self.classes)]
        if len(self.findings) < 2:
            return tuple(each)
        return self._group(ANY_FINDING, tr("Any finding"), self.findings), *each

    @cached_property
    def positions(self) -> dict[str, int]:
        return {group.name: position for position, group in enumerate(self.listed)}

    @cached_property
    def needs_organ(self) -> bool:
        """Whether a sound photo has a box too, so that one without any shows nothing."""
        own = [group for group in self.listed[-len(self.classes) :] if group.is_finding]
        return bool(own) and all(INCIDENCE in group.measures for group in own)

    def counts(self, tallies: Tallies) -> list[int]:
        """The boxes of each class."""
        return list(map(int, tallies[-len(self.classes) :, Tally.BOXES].tolist()))

    def tally(self, boxes: Boxes, severity: PhotoSeverity | None = None) -> Tallies:
        """Without `severity`, boxes say which organ bears a lesion, and no area is known."""
        members, hosts = self._members, self._hosts
        tallies = np.zeros((len(self.listed), len(Tally)), np.float32)
        tallies[:, Tally.BOXES] = members[:, boxes.classes].sum(axis=1)
        for organ in seen_organs(boxes, self.roles, severity, self.segmented if severity else ()):
            bears = hosts[:, organ.class_index]
            tallies[:, Tally.ORGANS] += bears
            tallies[:, Tally.DISEASED] += bears & members[:, organ.diseases].any(axis=1)
            if organ.severities:
                tallies[:, Tally.MEASURED] += bears
                tallies[:, Tally.AREA] += bears * (members @ organ.severities) / 100
        return tallies

    def tally_answer(self, answer: Boxes, measured: PhotoSeverity | None, width: int) -> Tallies:
        """For a person's boxes on a photo of this `width`, which the model may have `measured`."""
        tallies = self.tally(answer)
        if measured:
            areas = areas_by_class(answer, self.roles, measured, width)
            share = divided(self._members @ areas, self._hosts @ areas, 0)
            tallies[:, Tally.MEASURED] = tallies[:, Tally.ORGANS]
            tallies[:, Tally.AREA] = share.clip(0, 1) * tallies[:, Tally.ORGANS]
        return tallies

    @cached_property
    def _members(self) -> NDArray[np.bool_]:
        return self._matrix([group.members for group in self.listed])

    @cached_property
    def _hosts(self) -> NDArray[np.bool_]:
        return self._matrix([group.hosts for group in self.listed])

    def _matrix(self, rows: Sequence[tuple[int, ...]]) -> NDArray[np.bool_]:
        return np.array([[n in row for n in range(len(self.classes))] for row in map(set, rows)])

    def _group(self, name: str, title: str, members: tuple[int, ...]) -> ClassGroup:
        roles = [self.roles[index] for index in members]
        hosts: tuple[int, ...] = ()
        are_diseases = all(role.kind in (ClassKind.DISEASED, ClassKind.LESION) for role in roles)
        if are_diseases and len({role.organ.casefold() for role in roles}) == 1:
            organs = organ_classes(self.roles)
            hosts = tuple(index for index in organs if same_organ(self.roles[index], roles[0]))
        measures = [SHARE, DENSITY]
        # There is no incidence where only diseased organs are ever boxed.
        if any(self.roles[index].kind != ClassKind.DISEASED for index in hosts):
            measures.append(INCIDENCE)
        if {*members} <= {*self.segmented} and all(r.kind == ClassKind.LESION for r in roles):
            measures += [SEVERITY] if hosts else []
        return ClassGroup(name, title, members, members[0] in self.findings, hosts, tuple(measures))
