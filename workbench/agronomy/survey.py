"""One model's findings on a set of photos, with what a person has said of some of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntFlag
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from workbench.agronomy.class_groups import ClassGroups, Tallies
from workbench.agronomy.estimation import Evidence, Figure
from workbench.agronomy.measures import SEVERITY, Measure, Tally
from workbench.agronomy.record import AreaFactor, Record
from workbench.agronomy.sampling import Domains
from workbench.domain.boxes import Floats
from workbench.domain.i18n import tr_as

# These are written to the result files as they stand, in every language.
ALL, UNKNOWN = "all", "not known"  # not translated


def place_title(block_or_day: str) -> str:
    """A block or a date as it is shown to people."""
    titles = {UNKNOWN: tr_as("block or date", "not known"), ALL: tr_as("blocks or dates", "all")}
    return titles.get(block_or_day, block_or_day)


class Flag(IntFlag):
    """Why a photo is left out. The values are stored."""

    TRAINED_ON = 1
    BLURRED = 2
    UNLIKE_TRAINING = 4
    NO_ORGAN = 8
    BURST = 16

    @property
    def id(self) -> str:
        """Of the first that is set, as photos.csv has it."""
        return next((str(each.name).lower().replace("_", " ") for each in self), "")


UNFAMILIAR = Flag.BLURRED | Flag.UNLIKE_TRAINING | Flag.NO_ORGAN
"""What the model cannot be trusted on."""


@dataclass(frozen=True, slots=True, eq=False)
class SurveyedPhoto:
    name: str
    block: str
    day: str
    position: tuple[float, float] | None
    """Latitude and longitude."""
    tallies: Tallies
    flags: int = 0
    """Of `Flag`."""
    weight: float = 1.0
    """Its chance to be drawn for a spot check is in proportion to this."""
    digest: str = ""
    """The SHA-256 of its file."""


@dataclass(frozen=True, slots=True, eq=False)
class Answer:
    tallies: Tallies
    drawn: bool
    """Otherwise she chose the photo herself."""


@dataclass(frozen=True, eq=False)
class Photos:
    """A survey's photos, also as parallel arrays. They stay as they are while answers come."""

    listed: Sequence[SurveyedPhoto]

    def __len__(self) -> int:
        return len(self.listed)

    @cached_property
    def tallies(self) -> NDArray[np.float32]:
        return np.array([each.tallies for each in self.listed])

    @cached_property
    def flags(self) -> NDArray[np.int64]:
        return np.array([each.flags for each in self.listed], np.int64)

    @cached_property
    def places(self) -> NDArray[np.intp]:
        """Equal numbers for the photos of one block and date."""
        numbers = dict[tuple[str, str], int]()
        return np.array([numbers.setdefault((p.block, p.day), len(numbers)) for p in self.listed])

    @cached_property
    def weights(self) -> Floats:
        return np.array([each.weight for each in self.listed])


@dataclass(frozen=True, eq=False)
class Survey:
    groups: ClassGroups
    photos: Photos
    record: Record | None = None
    """None also where other thresholds were used than the record's."""
    keeps_unfamiliar: bool = False
    answers: Mapping[int, Answer] = field(default_factory=dict)
    """By the photo's position."""
    skipped: int = 0
    """Drawn photos that could not be judged."""

    @cached_property
    def left_out(self) -> NDArray[np.int64]:
        """For each photo, the flags that keep it out of the figures."""
        return self.photos.flags & ~int(UNFAMILIAR if self.keeps_unfamiliar else 0)

    @cached_property
    def counted(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.left_out == 0)

    @cached_property
    def drawn_answers(self) -> int:
        return sum(each.drawn for each in self.answers.values())

    def tallies_of(self, photo: int) -> Tallies:
        """The person's, or else the model's."""
        return (self.answers.get(photo) or self.photos.listed[photo]).tallies

    def evidence(self, group: str, measure: Measure) -> Evidence | None:
        """Of the `counted` photos. None where the model has no such figure, or no photo counts."""
        position = self.groups.positions.get(group)
        if position is None or measure not in self.groups.listed[position].measures:
            return None
        if len(self.counted) and (position, measure) not in self._evidence:
            self._evidence[position, measure] = self._gather(position, measure)
        return self._evidence.get((position, measure))

    def overall(self, group: str, measure: Measure, more: int = 0) -> Figure | None:
        """`more` forecasts the interval after so many further answers."""
        evidence = self.evidence(group, measure)
        if evidence is None or not evidence.best_known[:, 1].any():
            return None
        (figure,) = Figure.each_of(evidence.estimate(Domains.one(len(self.counted)), more), measure)
        return replace(figure, basis=evidence.basis)

    @cached_property
    def _evidence(self) -> dict[tuple[int, Measure], Evidence]:
        return {}

    def _gather(self, group: int, measure: Measure) -> Evidence:
        answers = {photo: each for photo, each in self.answers.items() if not self.left_out[photo]}
        true = np.array([each.tallies[group] for each in answers.values()]).reshape(-1, len(Tally))
        area = self.record.area if self.record else AreaFactor()
        true[:, Tally.AREA] *= area.value
        # The record is of familiar photos only.
        holds = self.record and not self.photos.flags[self.counted].any()
        return Evidence(
            measure=measure,
            found=measure.pairs(self.photos.tallies[self.counted, group]),
            weights=self.photos.weights[self.counted],
            record=self.record.calibrations[group].get(measure.id)
            if self.record and holds
            else None,
            answered=np.searchsorted(self.counted, list(answers)),
            true=measure.pairs(true),
            drawn=np.array([each.drawn for each in answers.values()], bool),
            skipped=self.skipped,
            answer_error=area.error if measure is SEVERITY else 0,
        )
