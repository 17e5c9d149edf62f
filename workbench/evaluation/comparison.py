"""Runs on the same photos, and what can be said of their differences."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from workbench.domain.boxes import Boxes, Floats
from workbench.domain.detections import Threshold
from workbench.domain.i18n import tr, tr_n
from workbench.domain.photo import Photo
from workbench.domain.words import format_score
from workbench.evaluation import bootstrap
from workbench.evaluation.assessment import Assessment
from workbench.evaluation.bootstrap import Draws, Interval
from workbench.evaluation.errors import ERRORS, Outcome, Outcomes, outcomes
from workbench.evaluation.learning import Learning, Trend
from workbench.evaluation.score import Score

RIGHT, WRONG, MISSED = range(3)
"""What `Comparison.boxes_by_outcome` has in place of classes."""
MARK_COLOURS = ("#56B4E9", "#D55E00", "#F0E442")
MARK_KEY = tr("Blue is right, red is wrong, and yellow was not found.")


@dataclass(frozen=True, eq=False)
class ComparedRun:
    """A run. What is None was not measured."""

    id: int
    name: str
    colour: str
    detections: Sequence[Boxes]
    score: Score
    threshold: float
    """The pooled one."""
    class_thresholds: tuple[float, ...] = ()
    parameters: int | None = None
    file_bytes: int | None = None
    seconds: float | None = None
    gflops: float | None = None
    fps: float | None = None
    epochs: Sequence[tuple[int, float, float | None]] = ()
    """Each with its loss and its validation mAP50."""
    learning: Learning | None = None
    assessment: Assessment | None = None
    settings: Mapping[str, str] = field(default_factory=dict)

    @property
    def own_threshold(self) -> Threshold:
        """What it works at: one for each class, where they differ from the pooled one."""
        return (
            self.class_thresholds
            if set(self.class_thresholds) - {self.threshold}
            else self.threshold
        )

    @property
    def trend(self) -> Trend | None:
        return self.learning.trend if self.learning else None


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

    @property
    def thresholds(self) -> list[Threshold]:
        return [run.own_threshold for run in self.runs]

    @cached_property
    def draws(self) -> Draws:
        return bootstrap.resample([photo.group for photo in self.photos])

    @cached_property
    def resampled(self) -> list[Floats]:
        return [bootstrap.map50s(run.score.matches, self.draws) for run in self.runs]

    @cached_property
    def outcomes(self) -> list[Outcomes]:
        targets = [photo.boxes for photo in self.photos]
        return [outcomes(targets, run.detections, run.score.matches) for run in self.runs]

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
        return bootstrap.clip_to_score_range(bootstrap.interval(self.resampled[run], self.groups))

    @cached_property
    def verdict(self) -> str:
        """Runs that have learned nothing take no part, and are only named."""
        judged = [n for n, run in enumerate(self.runs) if run.trend != Trend.NOTHING]
        sentences = []
        if len(judged) == 1:
            sentences.append(self._verdict_on_one(judged[0]))
        elif judged:
            sentences.append(self._verdict_on_several(judged))
        return " ".join([*sentences, *self._caveats()])

    def _caveats(self) -> Iterator[str]:
        if nothing := [str(run.id) for run in self.runs if run.trend == Trend.NOTHING]:
            yield tr_n(
                "Run {runs} has learned nothing, which says nothing of its detector.",
                "Runs {runs} have learned nothing, which says nothing of their detectors.",
                len(nothing),
                runs=", ".join(nothing),
            )
        if climbing := [str(run.id) for run in self.runs if run.trend == Trend.CLIMBING]:
            yield tr_n(
                "Run {runs} was still improving, so this is no verdict on its detector.",
                "Runs {runs} were still improving, so this is no verdict on their detectors.",
                len(climbing),
                runs=", ".join(climbing),
            )

    def _verdict_on_one(self, position: int) -> str:
        run, map50 = self.runs[position].name, format_score(self.runs[position].score.map50)
        if (interval := self.interval(position)) is None:
            return tr(
                "{run} scores {map50} mAP50, on too few photos to say how far that holds.",
                run=run,
                map50=map50,
            )
        return tr(
            "{run} scores {map50} mAP50 (95% interval {interval}).",
            run=run,
            map50=map50,
            interval=interval,
        )

    def _verdict_on_several(self, positions: Sequence[int]) -> str:
        leads = {pair: lead for pair, lead in self.leads.items() if set(pair) <= set(positions)}
        (first, second), interval = next(iter(leads.items()))
        best, runner_up = self.runs[first], self.runs[second]
        if format_score(best.score.map50) == format_score(runner_up.score.map50):
            return tr(
                "The test set is too small, or too easy, to tell {best} from {runner_up}: "
                "both score {map50} mAP50.",
                best=best.name,
                runner_up=runner_up.name,
                map50=format_score(best.score.map50),
            )
        lead = format_score(self.resampled[first][0] - self.resampled[second][0])
        values = {
            "best": best.name,
            "runner_up": runner_up.name,
            "lead": lead,
            "interval": interval,
        }
        if interval is None:
            return tr_n(
                "The test set is too small to tell: {best} leads {runner_up} by {lead} points of "
                "mAP50, but on only {count} unrelated photo with boxes, and it takes {needed}.",
                "The test set is too small to tell: {best} leads {runner_up} by {lead} points of "
                "mAP50, but on only {count} unrelated photos with boxes, and it takes {needed}.",
                self.groups,
                needed=bootstrap.MIN_GROUPS,
                **values,
            )
        beaten = [
            self.runs[worse].name
            for (better, worse), difference in leads.items()
            if better == first and difference and difference.low > 0
        ]
        if interval.low <= 0:
            undecided = tr(
                "The test set is too small to tell {best} from {runner_up}: the lead of "
                "{lead} points of mAP50 (95% interval {interval}) may be luck.",
                **values,
            )
            return f"{undecided} {_does_beat(beaten)}" if beaten else undecided
        if len(positions) > 2 and len(beaten) == len(positions) - 1:
            return tr(
                "{best} is the best, and ahead of {runner_up} by {lead} points of mAP50 "
                "(95% interval {interval}).",
                **values,
            )
        return tr(
            "{best} is better than {runner_up}, by {lead} points of mAP50 "
            "(95% interval {interval}).",
            **values,
        )

    def by_disagreement(self, thresholds: Sequence[Threshold]) -> list[int]:
        """Positions of photos: first by where the runs differ, then by their errors together."""
        count, runs = len(self.photos), list(zip(self.outcomes, thresholds, strict=True))
        photos, is_object = self.outcomes[0].target_photos, ~self.outcomes[0].targets.ignore
        # Runs × targets, and runs × photos.
        detected = np.array([run.targets_with(threshold, Outcome.RIGHT) for run, threshold in runs])
        false_positives = np.zeros((len(runs), count), np.int64)
        for row, (run, threshold) in zip(false_positives, runs, strict=True):
            for error in set(ERRORS) - {Outcome.MISSED}:
                row += np.bincount(run.photos_with(error, threshold), minlength=count)
        disputed = np.bincount(photos, detected.any(axis=0) & ~detected.all(axis=0), count)
        disagreement = disputed + np.ptp(false_positives, axis=0)
        misses = np.bincount(photos, (~detected).sum(axis=0) * is_object, count)
        errors = misses + false_positives.sum(axis=0)
        return list(map(int, np.lexsort((-errors, -disagreement))))

    def boxes_by_outcome(
        self, run: int, photo: int, threshold: Threshold
    ) -> tuple[Boxes, list[int]]:
        """A run's detections and misses as RIGHT, WRONG or MISSED, and the class of each."""
        result, all_detections = self.outcomes[run], self.runs[run].detections
        reported = result.confident(threshold) & (result.kinds != Outcome.IGNORED)
        shown = np.flatnonzero(reported & (result.matches.photos == photo))
        offset = sum(map(len, all_detections[:photo]))
        detections = all_detections[photo][result.matches.sources[shown] - offset]
        undetected = ~result.targets_with(threshold, Outcome.RIGHT)
        missed = result.targets[(result.target_photos == photo) & undetected].objects
        right_or_wrong = np.where(result.kinds[shown] == Outcome.RIGHT, RIGHT, WRONG)
        marks = np.append(right_or_wrong, np.full(len(missed), MISSED))
        both = Boxes.joined([detections, missed])
        return Boxes.of(both.xyxy, marks, scores=both.scores), both.classes.tolist()


def _does_beat(names: Sequence[str]) -> str:
    """Names up to three."""
    match names:
        case [first]:
            return tr("It does beat {run}.", run=first)
        case [first, second]:
            return tr("It does beat {first} and {second}.", first=first, second=second)
    return tr(
        "It does beat {first} and {second} and {third}.",
        first=names[0],
        second=names[1],
        third=names[2],
    )
