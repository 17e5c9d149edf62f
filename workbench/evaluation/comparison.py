"""Runs on the same photos, and what can be said of their differences."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from workbench.domain.boxes import Boxes, Floats
from workbench.domain.photo import Photo
from workbench.domain.words import counted, points
from workbench.evaluation import bootstrap
from workbench.evaluation.bootstrap import Draws, Interval
from workbench.evaluation.errors import ERRORS, Outcome, Outcomes, outcomes
from workbench.evaluation.score import Score

RIGHT, WRONG, MISSED = range(3)
"""What `Comparison.marked` has in place of classes."""
MARK_COLOURS = ("#56B4E9", "#D55E00", "#F0E442")
MARK_KEY = "Blue is right, red is wrong, and yellow was not found."


@dataclass(frozen=True, eq=False)
class ComparedRun:
    """A run. What is None was not measured."""

    id: int
    name: str
    colour: str
    detections: Sequence[Boxes]
    score: Score
    threshold: float
    parameters: int | None = None
    file_bytes: int | None = None
    seconds: float | None = None
    gflops: float | None = None
    fps: float | None = None
    epochs: Sequence[tuple[int, float, float | None]] = ()
    """Each with its loss and its validation mAP50."""
    settings: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Comparison:
    """It has at least one run, and one photo with a box."""

    classes: tuple[str, ...]
    healthy: tuple[bool, ...]
    photos: tuple[Photo, ...]
    places: Mapping[str, Sequence[str]]
    """For site, block and date: each photo's, or an empty text."""
    runs: tuple[ComparedRun, ...]
    remarks: Sequence[str] = ()

    @cached_property
    def draws(self) -> Draws:
        return bootstrap.resample([photo.group for photo in self.photos])

    @cached_property
    def resampled(self) -> list[Floats]:
        return [bootstrap.map50s(run.score.matches, self.draws) for run in self.runs]

    @cached_property
    def outcomes(self) -> list[Outcomes]:
        truths = [photo.boxes for photo in self.photos]
        return [outcomes(truths, run.detections, run.score.matches) for run in self.runs]

    @cached_property
    def costs(self) -> list[list[float]]:
        return [[each.cost(kind) for kind in ERRORS] for each in self.outcomes]

    @cached_property
    def groups(self) -> int:
        return len({photo.group for photo in self.photos if len(photo.boxes.objects)})

    @cached_property
    def leads(self) -> dict[tuple[int, int], Interval | None]:
        return bootstrap.leads(self.resampled, self.groups)

    def interval(self, run: int) -> Interval | None:
        return bootstrap.on_the_scale(bootstrap.interval(self.resampled[run], self.groups))

    @cached_property
    def verdict(self) -> str:
        if len(self.runs) == 1:
            scored = f"{self.runs[0].name} scores {points(self.runs[0].score.map50)} mAP50"
            if (own := self.interval(0)) is None:
                return f"{scored}, on too few photos to say how far that holds."
            return f"{scored} (95% interval {own})."
        (first, second), lead = next(iter(self.leads.items()))
        best, rival = self.runs[first], self.runs[second]
        if points(best.score.map50) == points(rival.score.map50):
            return (
                f"The test set is too small, or too easy, to tell {best.name} from {rival.name}: "
                f"both score {points(best.score.map50)} mAP50."
            )
        by = f"{points(self.resampled[first][0] - self.resampled[second][0])} points of mAP50"
        if lead is None:
            return (
                f"The test set is too small to tell: {best.name} leads {rival.name} by {by}, but "
                f"on only {counted(self.groups, 'unrelated photo')} with boxes, and it takes "
                f"{bootstrap.FEWEST_GROUPS}."
            )
        by += f" (95% interval {lead})"
        beaten = [
            self.runs[other].name
            for (one, other), each in self.leads.items()
            if one == first and each and each.low > 0
        ]
        if lead.low <= 0:
            return (
                f"The test set is too small to tell {best.name} from {rival.name}: the lead of "
                f"{by} may be luck."
                + (f" It does beat {' and '.join(beaten[:3])}." if beaten else "")
            )
        if len(beaten) == len(self.runs) - 1 > 1:
            return f"{best.name} is the best, and ahead of {rival.name} by {by}."
        return f"{best.name} is better than {rival.name}, by {by}."

    def by_disagreement(self, thresholds: Sequence[float]) -> list[int]:
        """Positions of photos: first by where the runs differ, then by their errors together."""
        count, pairs = len(self.photos), list(zip(self.outcomes, thresholds, strict=True))
        found = np.array([each.found(at, Outcome.RIGHT) for each, at in pairs])
        photos, real = self.outcomes[0].truth_photos, ~self.outcomes[0].truths.ignore
        wrong = np.array(
            [
                sum(np.bincount(each.photos_with(kind, at), minlength=count) for kind in ERRORS[:4])
                for each, at in pairs
            ]
        )
        apart = np.bincount(photos, found.any(axis=0) & ~found.all(axis=0), count) + np.ptp(
            wrong, axis=0
        )
        errors = np.bincount(photos, (~found).sum(axis=0) * real, count) + wrong.sum(axis=0)
        return list(map(int, np.lexsort((-errors, -apart))))

    def marked(self, run: int, photo: int, threshold: float) -> tuple[Boxes, list[int]]:
        """A run's detections and misses as RIGHT, WRONG or MISSED, and the class of each."""
        each, sure = self.outcomes[run], self.outcomes[run].sure(threshold)
        own = np.flatnonzero(
            (each.matches.photos[:sure] == photo) & (each.kinds[:sure] != Outcome.IGNORED)
        )
        first = sum(map(len, self.runs[run].detections[:photo]))
        found = self.runs[run].detections[photo][each.matches.sources[own] - first]
        missed = each.truths[
            (each.truth_photos == photo) & ~each.found(threshold, Outcome.RIGHT)
        ].objects
        marks = [*np.where(each.kinds[own] == Outcome.RIGHT, RIGHT, WRONG), *[MISSED] * len(missed)]
        both = Boxes.joined([found, missed])
        return Boxes.of(both.xyxy, marks, scores=both.scores), both.classes.tolist()
