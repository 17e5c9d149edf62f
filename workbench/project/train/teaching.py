"""Self-training: a finished run labels the photos that nobody has, for a new run to learn from."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
from sqlalchemy import select

from workbench.domain import codec
from workbench.domain.boxes import Boxes
from workbench.domain.errors import UserError
from workbench.domain.files import replacing
from workbench.domain.i18n import tr
from workbench.domain.photo import Photo, Split, Status
from workbench.domain.progress import Progress
from workbench.jobs.supervisor import Supervisor
from workbench.project.dataset import relations, snapshots, splitting
from workbench.project.dataset.snapshots import ProjectSnapshot
from workbench.project.labels import classes
from workbench.project.store.folder import Project
from workbench.project.train import learning, predictions, runs
from workbench.project.train.run import Run
from workbench_db.tables import photos

_FILE = "pseudo-labels.json"
_PHOTOS_PER_WORK, _MIN_PHOTOS, _MAX_PHOTOS = 75, 20, 2000
"""Labelling so many takes about a tenth of the time."""
_UNSURE_FROM = 0.5
"""A detection from this share of the threshold up to it is neither object nor background."""


def require_fit(project: Project, teacher: Run, labelled: ProjectSnapshot) -> list[int]:
    """Where the teacher's classes are among those of `labelled`, or -1."""
    runs.require_weights(project, teacher)
    if learning.learned_nothing(project, teacher):
        raise UserError(
            tr("Run {run} has learned nothing, so it cannot teach; choose another.", run=teacher.id)
        )
    known = snapshots.load(project, teacher.snapshot_id)
    with project.reading() as db:
        positions = classes.positions(db, known.class_ids, labelled.class_ids)
    # Its silence about a class would teach that the class is background.
    for position in _boxed_classes(labelled) - {positions[n] for n in _boxed_classes(known)}:
        raise UserError(
            tr(
                "Run {run} has not learned “{name}”, so it cannot teach; train again first.",
                run=teacher.id,
                name=labelled.snapshot.classes[position],
            )
        )
    return positions


def pseudo_label(
    project: Project,
    teacher: Run,
    labelled: ProjectSnapshot,
    *,
    work: float,
    supervisor: Supervisor,
    progress: Progress,
) -> tuple[Photo, ...]:
    """As many unlabelled photos as the `work` allows, as training photos with its boxes."""
    positions = require_fit(project, teacher, labelled)
    pool = _unlabelled(project, labelled)
    count = min(max(round(_PHOTOS_PER_WORK * work), _MIN_PHOTOS), _MAX_PHOTOS)
    chosen = [pool[n] for n in sorted(np.random.default_rng(0).permutation(len(pool))[:count])]
    detected = predictions.ensure_detections(project, teacher, chosen, supervisor, progress)
    return tuple(
        replace(
            photo, boxes=as_labels(detected[photo.id], teacher.confidence).renumbered(positions)
        )
        for photo in chosen
    )


def as_labels(detections: Boxes, threshold: float) -> Boxes:
    kept = detections[detections.scores >= _UNSURE_FROM * threshold]
    return Boxes.of(kept.xyxy, kept.classes, ignore=kept.scores < threshold)


def save(project: Project, run: int, taught: tuple[Photo, ...]) -> None:
    """So that a run that is resumed learns from the same ones."""
    file = _file(project, run)
    with replacing(file) as scratch:
        scratch.write_text(json.dumps(codec.to_plain(taught, folder=file.parent)))


def load(project: Project, run: int) -> tuple[Photo, ...]:
    if not (file := _file(project, run)).is_file():
        return ()
    taught = codec.from_plain(json.loads(file.read_bytes()), list[Photo], folder=file.parent)
    return tuple(photo for photo in taught if photo.path.is_file())


def _file(project: Project, run: int) -> Path:
    return project.run_folder(run) / _FILE


def _boxed_classes(labelled: ProjectSnapshot) -> set[int]:
    training = labelled.snapshot.split(Split.TRAIN)
    return {index for photo in training for index in photo.boxes.objects.classes.tolist()}


def _unlabelled(project: Project, labelled: ProjectSnapshot) -> list[Photo]:
    """Without those that are, or show part of, a validation or test photo or place."""
    scored = (Split.VAL, Split.TEST)
    query = select(photos).where(
        photos.c.status != Status.DONE, ~photos.c.removed, photos.c.group_id.is_not(None)
    )
    with project.reading() as db:
        rows = db.execute(query.order_by(photos.c.id)).all()
        held_out = [photo.id for photo in labelled.snapshot.photos if photo.split in scored]
        held_out += [row.id for row in rows if row.split in scored]
        taken = relations.related_to(db, held_out) | {each.id for each in labelled.snapshot.photos}
        taken |= splitting.in_held_out_places(db)
    return [
        Photo(row.id, path, row.width, row.height, Boxes.of(), Split.TRAIN, name=row.name)
        for row in rows
        if row.id not in taken and (path := project.photos / row.file).is_file()
    ]
