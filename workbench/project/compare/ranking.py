"""Scores all runs on the same photos with today's labels, and says which to use."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from workbench.domain.boxes import Boxes
from workbench.domain.errors import Cancelled, UserError
from workbench.domain.photo import Photo, Split
from workbench.domain.progress import Progress, no_progress
from workbench.evaluation.score import Score
from workbench.jobs.supervisor import Supervisor
from workbench.project.dataset import snapshots
from workbench.project.dataset.snapshots import ProjectSnapshot
from workbench.project.store.folder import Project
from workbench.project.train import learning, predictions, runs, scoring
from workbench.project.train.runs import Run, State

_MIN_SHARED_PHOTOS = 5
_MIN_SCORE_RATIO = 1 / 3
"""No choice of validation photos explains a score below this share of another run's."""


@dataclass(frozen=True)
class Scores:
    """On one set of photos, so that they compare."""

    photos: int = 0
    by_run: Mapping[int, Score] = field(default_factory=dict)

    def fitness(self, run: Run) -> float | None:
        score = self.by_run.get(run.id)
        return None if score is None else (score.map50 or 0) + (score.map or 0)


@dataclass(frozen=True)
class Ranking:
    runs: Sequence[Run]
    """The best first."""
    validation: Scores = Scores()
    learned_nothing: frozenset[int] = frozenset()

    @property
    def recommended(self) -> Run | None:
        return next((run for run in self.runs if run.id not in self.learned_nothing), None)


def order_by_records(project: Project, among: Sequence[Run] | None = None) -> list[Run]:
    """The usable runs, the likeliest best first, from their records alone. It is quick.

    Their own scores compare only within a snapshot. Across snapshots they just tell a run that is
    far behind, and of the others the one that has learned longest from most photos comes first.
    """
    usable = [run for run in (runs.listed(project) if among is None else among) if run.usable]
    training_photos = runs.count_training_photos(project)
    highest = max((run.val_map50 or 0 for run in usable), default=0)

    def is_fit(run: Run) -> tuple[bool, bool]:
        return runs.weights_file(project, run).is_file(), not learning.learned_nothing(project, run)

    def likely_quality(run: Run) -> tuple[float, ...]:
        return (
            (run.val_map50 or 0) >= _MIN_SCORE_RATIO * highest,
            run.state == State.FINISHED,
            training_photos.get(run.snapshot_id, 0),
            learning.total_seconds(project, run),
        )

    order = sorted(usable, key=likely_quality, reverse=True)
    for snapshot in {run.snapshot_id for run in usable}:
        order = _sort_scored(order, partial(_own_fitness, snapshot))
    return sorted(order, key=is_fit, reverse=True)


def _own_fitness(snapshot: int, run: Run) -> float | None:
    if run.snapshot_id != snapshot or run.val_map50 is None:
        return None
    return run.val_map50 + (run.val_map or 0)


def _sort_scored(order: Sequence[Run], fitness: Callable[[Run], float | None]) -> list[Run]:
    """The runs that have a fitness change places among themselves."""
    scored = {run.id: value for run in order if (value := fitness(run)) is not None}
    by_score = iter(sorted((r for r in order if r.id in scored), key=lambda r: -scored[r.id]))
    return [next(by_score) if run.id in scored else run for run in order]


def rank(
    project: Project,
    among: Sequence[Run] | None = None,
    *,
    supervisor: Supervisor | None = None,
    progress: Progress = no_progress,
) -> Ranking:
    """By mAP50 + mAP50:95 on validation photos. Unscored runs stay as their records rank them.

    Runs that have learned nothing come last. With a `supervisor`, the detections that are missing
    are made, unless there is nothing to choose between or that would slow a training.
    """
    order = order_by_records(project, among)
    if not order:
        return Ranking(order)
    current = snapshots.split_and_read(project, progress)
    detections: dict[int, dict[int, Boxes]] = {}
    broken = {run.id for run in order if not runs.weights_file(project, run).is_file()}
    for run in (run for run in order if run.id not in broken):
        photos = scoring.held_out_photos(project, [run], current.snapshot.photos, Split.VAL)
        if supervisor is None or len(order) == 1 or runs.any_training(project):
            detections[run.id] = predictions.stored_detections(project, run, photos)
            continue
        try:
            detections[run.id] = predictions.ensure_detections(
                project, run, photos, supervisor, progress
            )
        except UserError as error:  # Whatever uses this run will name the cause.
            if supervisor.stopping:
                raise Cancelled from error
            broken.add(run.id)
    scores = _on_shared_photos(project, current, order, detections)

    order = _sort_scored(order, scores.fitness)
    nothing = frozenset(run.id for run in order if learning.learned_nothing(project, run))
    order.sort(key=lambda run: (run.id in broken, run.id in nothing))
    return Ranking(order, scores, nothing)


def test_scores(project: Project, progress: Progress = no_progress) -> Scores:
    """Of the runs whose detections on all of their test photos are stored."""
    comparable = [run for run in runs.listed(project) if run.comparable]
    if not comparable:
        return Scores()
    current = snapshots.split_and_read(project, progress)
    detections = {}
    for run in comparable:
        photos = scoring.held_out_photos(project, [run], current.snapshot.photos, Split.TEST)
        if len(stored := predictions.stored_detections(project, run, photos)) == len(photos):
            detections[run.id] = stored
    return _on_shared_photos(project, current, comparable, detections)


def _on_shared_photos(
    project: Project,
    current: ProjectSnapshot,
    listed: Sequence[Run],
    detections: Mapping[int, Mapping[int, Boxes]],
) -> Scores:
    """`detections` holds each run's detections by photo. A run that shares too few is left out."""
    photos: Sequence[Photo] = current.snapshot.photos
    members: list[Run] = []
    for run in sorted(listed, key=lambda run: -len(detections.get(run.id, ()))):
        shared = [photo for photo in photos if photo.id in detections.get(run.id, ())]
        enough = not members or len(shared) >= min(_MIN_SHARED_PHOTOS, len(photos) / 2)
        if enough and any(len(photo.boxes.objects) for photo in shared):
            photos = shared
            members.append(run)
    by_run = {
        run.id: scoring.score_detections(
            project, run, current, photos, by_photo=detections[run.id]
        ).score
        for run in members
    }
    return Scores(len(photos) if members else 0, by_run)
