"""Scores all runs on the same photos with today's labels, and says which to use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sqlalchemy import func, select

from workbench.domain.boxes import Boxes
from workbench.domain.errors import Cancelled, UserError
from workbench.domain.photo import Photo, Split
from workbench.domain.progress import Progress, no_progress
from workbench.evaluation.score import Score
from workbench.jobs.supervisor import Supervisor
from workbench.project.dataset import snapshots
from workbench.project.dataset.snapshots import ProjectSnapshot
from workbench.project.store.folder import Project
from workbench.project.train import runs, scoring
from workbench.project.train.runs import Run, State
from workbench_db.tables import snapshot_photos

_MIN_SHARED_PHOTOS = 5
_MIN_SCORE_RATIO = 1 / 3
"""No choice of validation photos explains a score below this share of another run's."""


@dataclass(frozen=True)
class Scores:
    """On one set of photos, so that they compare."""

    photos: int = 0
    by_run: Mapping[int, Score] = field(default_factory=dict)


@dataclass(frozen=True)
class Ranking:
    runs: Sequence[Run]
    """The recommended one first."""
    validation: Scores = Scores()


def order_by_records(project: Project, among: Sequence[Run] | None = None) -> list[Run]:
    """The usable runs, the likeliest best first, from their records alone. It is quick.

    Their own scores may come from different photos, so these only tell a run that has learned
    next to nothing. Of the others, the one that has learned longest from most photos comes first.
    """
    usable = [run for run in (runs.listed(project) if among is None else among) if run.usable]
    column = snapshot_photos.c.snapshot_id
    counting = select(column, func.count()).where(snapshot_photos.c.split == Split.TRAIN)
    with project.reading() as db:
        training_photos = dict(db.execute(counting.group_by(column)).all())
    highest = max((run.val_map50 or 0 for run in usable), default=0)

    def likely_quality(run: Run) -> tuple[float, ...]:
        return (
            runs.weights_file(project, run).is_file(),
            (run.val_map50 or 0) >= _MIN_SCORE_RATIO * highest,
            run.state == State.FINISHED,
            training_photos.get(run.snapshot_id, 0),
            run.seconds or 0,
        )

    return sorted(usable, key=likely_quality, reverse=True)


def rank(
    project: Project,
    among: Sequence[Run] | None = None,
    *,
    supervisor: Supervisor | None = None,
    progress: Progress = no_progress,
) -> Ranking:
    """By mAP50 + mAP50:95 on validation photos. Unscored runs stay as their records rank them.

    With a `supervisor`, the detections that are missing are made, unless there is nothing to
    choose between or that would slow a training.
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
            detections[run.id] = scoring.stored_detections(project, run, photos)
            continue
        try:
            detections[run.id] = scoring.ensure_detections(
                project, run, photos, supervisor, progress
            )
        except UserError as error:  # Whatever uses this run will name the cause.
            if supervisor.stopping:
                raise Cancelled from error
            broken.add(run.id)
    scores = _on_shared_photos(project, current, order, detections)

    def fitness(run: Run) -> float:
        return (scores.by_run[run.id].map50 or 0) + (scores.by_run[run.id].map or 0)

    by_score = iter(sorted((r for r in order if r.id in scores.by_run), key=fitness, reverse=True))
    order = [next(by_score) if run.id in scores.by_run else run for run in order]
    return Ranking(sorted(order, key=lambda run: run.id in broken), scores)


def test_scores(project: Project, progress: Progress = no_progress) -> Scores:
    """Of the runs whose detections on all of their test photos are stored."""
    comparable = [run for run in runs.listed(project) if run.comparable]
    if not comparable:
        return Scores()
    current = snapshots.split_and_read(project, progress)
    detections = {}
    for run in comparable:
        photos = scoring.held_out_photos(project, [run], current.snapshot.photos, Split.TEST)
        if len(stored := scoring.stored_detections(project, run, photos)) == len(photos):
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
