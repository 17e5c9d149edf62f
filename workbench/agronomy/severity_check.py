"""Measured severities beside true ones and beside visual scores, pair by pair."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench.agronomy.agreement import Agreement, agreement
from workbench.agronomy.severity import OrganSeverity, PhotoSeverity
from workbench.domain.boxes import iou
from workbench.domain.photo import Photo
from workbench.domain.scale import Scale

_MIN_IOU = 0.5


@dataclass(frozen=True)
class Pair:
    photo: Photo
    organ: int | None
    """Its position among the photo's true organs. None where the whole photo is scored."""
    value: float
    reference: float


@dataclass(frozen=True, eq=False)
class Series:
    name: str
    colour: str
    pairs: Sequence[Pair]
    missed: int = 0
    """Organs or photos that have a reference, but were not measured."""

    @cached_property
    def agreement(self) -> Agreement:
        return agreement(
            [pair.value for pair in self.pairs],
            [pair.reference for pair in self.pairs],
            [pair.photo.group for pair in self.pairs],
        )

    def same_class(self, scale: Scale) -> int:
        """How many pairs fall in one class of the scale."""
        return sum(
            scale.position(pair.value) == scale.position(pair.reference) for pair in self.pairs
        )


@dataclass(frozen=True, eq=False)
class MeasuredRun:
    id: int
    name: str
    colour: str
    by_photo: Mapping[int, PhotoSeverity]
    """In today's classes."""


@dataclass(frozen=True)
class PhotoScore:
    """One rater's estimate for a photo."""

    photo: Photo
    class_index: int | None
    """None for all lesions together."""
    rater: str
    percent: float


@dataclass(frozen=True, eq=False)
class SeverityCheck:
    classes: tuple[str, ...]
    lesions: tuple[int, ...]
    scored: tuple[Photo, ...]
    """The held-out photos whose outlines are all a person's."""
    not_outlined: int
    """The other held-out photos."""
    truth: Mapping[int, PhotoSeverity]
    """By photo id: for `scored`, and for any outlined photo that has a visual score."""
    runs: tuple[MeasuredRun, ...]
    scores: tuple[PhotoScore, ...] = ()
    scale: Scale | None = None

    def against_truth(self, run: MeasuredRun, class_index: int | None = None) -> Series:
        """Organ by organ, for one class of lesion or for all."""
        pairs, missed = [], 0
        for photo in self.scored:
            found = run.by_photo[photo.id].organs if photo.id in run.by_photo else ()
            true = self.truth[photo.id].organs
            for number, match in enumerate(_matches(true, found)):
                if match is None:
                    missed += 1
                else:
                    value, reference = (
                        _percent(each, class_index) for each in (match, true[number])
                    )
                    pairs.append(Pair(photo, number, value or 0.0, reference or 0.0))
        return Series(run.name, run.colour, pairs, missed)

    @property
    def raters(self) -> list[str]:
        return sorted({score.rater for score in self.scores}, key=str.casefold)

    def of_rater(
        self, rater: str, references: Mapping[int, PhotoSeverity], name: str, colour: str
    ) -> Series:
        """Each of the rater's scores, beside the photo's severity in `references`."""
        pairs, missed = [], 0
        for score in (each for each in self.scores if each.rater == rater):
            if (severity := references.get(score.photo.id)) is None:
                continue
            if (reference := _percent(severity, score.class_index)) is None:
                missed += 1
            else:
                pairs.append(Pair(score.photo, None, score.percent, reference))
        return Series(name, colour, pairs, missed)


def _percent(severity: OrganSeverity | PhotoSeverity, class_index: int | None) -> float | None:
    return severity.percent if class_index is None else severity.percent_of(class_index)


def _matches(
    true: Sequence[OrganSeverity], found: Sequence[OrganSeverity]
) -> Iterator[OrganSeverity | None]:
    """For each true organ, the found one that overlaps it most, unless that fits another better."""
    corners = (np.reshape([each.corners for each in organs], (-1, 4)) for organs in (true, found))
    overlaps = iou(*corners)
    for number, row in enumerate(overlaps):
        is_match = row.max(initial=0) >= _MIN_IOU and overlaps[:, row.argmax()].argmax() == number
        yield found[row.argmax()] if is_match else None
