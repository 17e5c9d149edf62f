"""Scores runs on today's labels, and only on photos that none of them has learned from."""

from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Connection, select

from workbench.api import discovery
from workbench.domain.boxes import Boxes
from workbench.domain.errors import Cancelled
from workbench.domain.photo import Photo, Split
from workbench.domain.progress import Progress, unwatched
from workbench.domain.words import counted, points
from workbench.evaluation.score import MIN_CONFIDENCE, Score, score
from workbench.inference.nms import nms
from workbench.jobs import events
from workbench.jobs.job import PredictJob
from workbench.jobs.supervisor import Supervisor
from workbench.project import classes, runs, snapshots
from workbench.project.changes import among
from workbench.project.folder import NotSaved, Project
from workbench.project.runs import Run
from workbench.project.snapshots import Labelled, packed, unpacked
from workbench_db import tables

NOT_MEASURED = (
    "The score is not measured, as no validation or test photo with boxes was kept from training; "
    "label more photos, or add a test part on the Dataset page."
)


@dataclass(frozen=True, eq=False)
class Entry:
    run: Run
    detections: Sequence[Boxes]
    """For each of the trial's photos, in the trial's classes."""
    score: Score

    @property
    def threshold(self) -> float:
        return self.run.confidence


@dataclass(frozen=True, eq=False)
class Trial:
    side: Split | None
    """Test; val where there are no test photos, which is optimistic; None without either."""
    classes: tuple[str, ...]
    photos: tuple[Photo, ...]
    entries: tuple[Entry, ...]
    healthy: tuple[bool, ...]

    @property
    def basis(self) -> str:
        if self.side is None:
            return NOT_MEASURED
        if self.side == Split.TEST:
            return f"Scored on {counted(len(self.photos), 'test photo')}."
        return (
            f"Scored on {counted(len(self.photos), 'validation photo')}, as there are no test "
            "photos. The figure is optimistic, since these photos also chose the weights."
        )


def in_words(entry: Entry) -> str:
    if entry.score.map50 is None:
        return f"{entry.run.name} is not measured."
    precision, recall = entry.score.at(entry.threshold)
    return (
        f"{entry.run.name} finds {round(100 * recall)} of 100 objects, and "
        f"{round(100 * precision)} of 100 finds are right (mAP50 {points(entry.score.map50)}, "
        f"mAP50:95 {points(entry.score.map)})."
    )


def trial(
    project: Project, ids: Sequence[int], supervisor: Supervisor, progress: Progress = unwatched
) -> Trial:
    chosen = [runs.get(project, run) for run in dict.fromkeys(ids)]
    now = snapshots.current(project)
    frozen = [snapshots.load(project, run.snapshot_id) for run in chosen]
    inherited = [
        snapshots.load(project, old.snapshot_id)
        for run in chosen
        for old in runs.ancestors(project, run)
    ]
    candidates = now.snapshot.photos
    for rival in (run for run in chosen if run.state == runs.State.RIVAL):
        seen = _stored(project, rival, candidates)
        candidates = tuple(photo for photo in candidates if photo.id in seen)
    side, photos = _fair_photos(project, candidates, frozen + inherited)
    entries = []
    for run, then in zip(chosen, frozen, strict=True):
        found = _detections(project, run, photos, supervisor, progress)
        with project.reading() as db:
            mapping = classes.positions(db, then.class_ids, now.class_ids)
        found = [in_current_classes(boxes, mapping, run.recipe.nms_iou) for boxes in found]
        scored = score([photo.boxes for photo in photos], found, len(now.class_ids))
        entries.append(Entry(run, found, scored))
    return Trial(side, now.snapshot.classes, photos, tuple(entries), now.healthy)


def evaluate(
    project: Project, run: int, supervisor: Supervisor, progress: Progress = unwatched
) -> Trial:
    """Score one run, and keep its test figures with it."""
    result = trial(project, [run], supervisor, progress)
    if result.side == Split.TEST:
        scored = result.entries[0].score
        with suppress(NotSaved):
            runs.update(project, run, test_map50=scored.map50, test_map=scored.map)
    return result


def _fair_photos(
    project: Project, candidates: Sequence[Photo], frozen: Sequence[Labelled]
) -> tuple[Split | None, tuple[Photo, ...]]:
    """No run trained on them or on a relative, and none was tuned on a test photo or a relative."""
    then = [photo for each in frozen for photo in each.snapshot.photos]

    def groups(side: Split) -> set[int]:
        used = among(tables.photos.c.id, [photo.id for photo in then if photo.split == side])
        with project.reading() as db:
            return set(db.scalars(select(tables.photos.c.group_id).where(used)))

    learned = groups(Split.TRAIN)
    for side, barred in ((Split.TEST, learned | groups(Split.VAL)), (Split.VAL, learned)):
        photos = tuple(p for p in candidates if p.split == side and p.group not in barred)
        if any(len(photo.boxes.objects) for photo in photos):
            return side, photos
    return None, ()


def prediction(project: Project, run: Run, photos: tuple[Photo, ...]) -> PredictJob:
    weights = runs.weights(project, run)
    module = discovery.detectors().named(run.recipe.detector).module
    names = snapshots.load(project, run.snapshot_id).snapshot.classes
    return PredictJob(module, run.recipe, names, weights, photos)


def store(db: Connection, run: int, found: Mapping[int, Boxes]) -> None:
    rows = [{"photo_id": photo, "boxes": packed(boxes)} for photo, boxes in found.items()]
    db.execute(tables.detections.insert().prefix_with("OR REPLACE").values(run_id=run), rows)


def _stored(project: Project, run: Run, photos: Sequence[Photo]) -> dict[int, Boxes]:
    table = tables.detections
    wanted = (table.c.run_id == run.id) & among(table.c.photo_id, [photo.id for photo in photos])
    with project.reading() as db:
        stored = db.execute(select(*table.c["photo_id", "boxes"]).where(wanted)).all()
    return {photo: unpacked(content) for photo, content in stored}


def _detections(
    project: Project,
    run: Run,
    photos: Sequence[Photo],
    supervisor: Supervisor,
    progress: Progress,
) -> list[Boxes]:
    """From the database, once a worker has made those that are not there yet."""
    found = _stored(project, run, photos)
    missing = tuple(photo for photo in photos if photo.id not in found)
    if missing:
        job = prediction(project, run, missing)
        progress(0, f"Scoring run {run.id}")
        with closing(supervisor.events(job)) as stream:
            for event in stream:
                if isinstance(event, events.Detected):
                    found[event.photo] = Boxes.from_rows(event.rows)
                    progress(len(found) / len(photos), f"Scoring run {run.id}")
        if len(found) < len(photos):
            raise Cancelled
        with suppress(NotSaved), project.writing() as db:  # They can be made again.
            store(db, run.id, {photo.id: found[photo.id] for photo in missing})
    return [found[photo.id] for photo in photos]


def in_current_classes(found: Boxes, mapping: Sequence[int], nms_iou: float) -> Boxes:
    moved = found.renumbered(mapping)
    kept = [position for position in mapping if position >= 0]
    if len(set(kept)) == len(kept):
        return moved
    # Two merged classes would each report the same object.
    scores = np.eye(max(kept) + 1)[moved.classes] * moved.scores[:, None]
    return nms(moved.xyxy, scores, confidence=MIN_CONFIDENCE, iou=nms_iou)
