"""Another program's model joins the comparison as a run that is made of its detections."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

import numpy as np

from workbench.api import discovery
from workbench.api.format import MISSHAPEN, Labels, numbered
from workbench.api.label_files import BadLabels, Folder, fault_message
from workbench.domain.boxes import Boxes
from workbench.domain.detections import with_area
from workbench.domain.errors import UserError
from workbench.domain.i18n import tr
from workbench.domain.photo import Split
from workbench.domain.progress import Progress, no_progress
from workbench.domain.recipe import Recipe
from workbench.evaluation.score import MIN_CONFIDENCE, score
from workbench.jobs.notes import Note, NoteId
from workbench.project.dataset import snapshots
from workbench.project.exchange.importing.pairing import Index, find
from workbench.project.exchange.importing.sources import open_sources
from workbench.project.exchange.label_export import unique_names
from workbench.project.labels import classes, photos
from workbench.project.labels.photos import Details
from workbench.project.store.folder import Project
from workbench.project.train import predictions, runs
from workbench.project.train.runs import Run, State

_TRUNCATED_CONFIDENCE = 0.05
"""If no detection is fainter than this, the rival ran with a threshold that lowers its mAP."""


def add(
    project: Project, title: str, paths: Sequence[Path], progress: Progress = no_progress
) -> Run:
    """All or nothing: a detection that was skipped would lower the rival's score unseen.

    A split counts as seen once the files name a photo of it, since tools leave out
    the photos in which they find nothing.
    """
    if not classes.tidy(title):
        raise UserError(tr("A rival needs a name; type one, such as YOLOv8s."))
    current = snapshots.split_and_read(project, progress)
    with open_sources(paths) as source:
        detections = _detections(
            project, _read(source.folder, source.nearby, progress), current.snapshot.classes
        )
    named = {photo.split for photo in current.snapshot.photos if photo.id in detections}
    splits = named & {Split.VAL, Split.TEST}
    if not splits:
        raise UserError(tr("These files name no test or validation photo; run the rival on those."))
    seen = {
        p.id: detections.get(p.id, Boxes.of()) for p in current.snapshot.photos if p.split in splits
    }
    validation = [photo for photo in current.snapshot.split(Split.VAL) if photo.id in seen]
    validation_score = score(
        [p.boxes for p in validation], [seen[p.id] for p in validation], len(current.class_ids)
    )
    lowest_confidence = Boxes.joined(list(seen.values())).scores.min(initial=1)
    notes = [Note(NoteId.RIVAL_ON_TRUST)]
    if lowest_confidence > _TRUNCATED_CONFIDENCE:
        notes.append(
            Note(NoteId.RIVAL_CUT_SHORT, {"lowest": lowest_confidence, "wanted": MIN_CONFIDENCE})
        )
    snapshot = snapshots.freeze(project, current)
    run = runs.create(
        project,
        Recipe("rival", class_thresholds=True),
        snapshot_id=snapshot,
        model_name=classes.tidy(title),
        notes=notes,
        threshold=validation_score.threshold if validation else None,
        val_map50=validation_score.map50,
        val_map=validation_score.map,
    )
    with project.writing() as db:
        predictions.store_detections(db, run, seen)
    runs.update(project, run, state=State.RIVAL)
    return runs.get(project, run)


def _read(
    folder: Folder, nearby: set[PurePosixPath], progress: Progress
) -> Iterator[tuple[PurePosixPath, Labels]]:
    formats = [each for each in discovery.formats().loaded.values() if each.read_detections]
    for done, file in enumerate(folder.files(*{s for each in formats for s in each.suffixes})):
        progress(done / len(folder.contents), tr("Reading detections"))
        readers = [f.read_detections for f in formats if file.name.suffix.lower() in f.suffixes]
        try:
            readings = (read(file) for read in readers if read and file.name not in nearby)
            reading = next(filter(None, readings), None)
        except BadLabels as error:
            raise UserError(fault_message(file.name, error.fault)) from error
        except MISSHAPEN as error:
            raise UserError(
                tr("{file} lacks parts that its format needs; make it again.", file=file.name)
            ) from error
        if reading is not None:
            for other, fault in reading.depends_on:
                raise UserError(fault_message(other, fault))
            for fault in (*reading.problems, *(f for each in reading.labels for f in each.faults)):
                raise UserError(
                    " ".join([fault_message(file.name, fault), tr("Mend it and try again.")])
                )
            yield from ((file.name, labels) for labels in reading.labels)


def _detections(
    project: Project, read: Iterator[tuple[PurePosixPath, Labels]], names: Sequence[str]
) -> dict[int, Boxes]:
    details = list(photos.details(project, photos.matching(project)).values())
    own = [PurePosixPath(each.name) for each in details]
    indexes = Index(own), Index([flat for flat, _ in unique_names(own)])  # As an export names them.
    class_indexes = {numbered(n): n for n in range(len(names))}
    class_indexes |= {classes.key(name): n for n, name in enumerate(names)}
    detections: dict[int, list[Boxes]] = defaultdict(list)
    files: dict[int, PurePosixPath] = {}
    for file, labels in read:
        _, match = find(indexes, labels, file) or (None, None)
        if match is None or match.other_copy:
            raise UserError(
                tr(
                    "{file} is about {photo}, which the project lacks.",
                    file=file,
                    photo=labels.photo or file.stem,
                )
            )
        photo = details[match.photo]
        detections[photo.id].append(_boxes(file, labels, photo, class_indexes))
        if files.setdefault(photo.id, file) != file:
            raise UserError(
                tr(
                    "{first} and {second} are both about {photo}; give one.",
                    first=files[photo.id],
                    second=file,
                    photo=photo.name,
                )
            )
    if not detections:
        raise UserError(tr("There are no detections there; give COCO results, YOLO text or a CSV."))
    return {photo: Boxes.joined(parts) for photo, parts in detections.items()}


def _boxes(
    file: PurePosixPath, labels: Labels, photo: Details, class_indexes: dict[str, int]
) -> Boxes:
    corners, indexes, confidences = [], [], []
    for shape in labels.shapes:
        if shape.confidence is None:
            raise UserError(
                tr(
                    "{file} has boxes without a confidence; in Ultralytics, set save_conf=True.",
                    file=file,
                )
            )
        if not 0 <= shape.confidence <= 1:
            raise UserError(
                tr(
                    "{file} has a confidence of {confidence:g}; give them from 0 to 1.",
                    file=file,
                    confidence=shape.confidence,
                )
            )
        if classes.key(shape.class_name) not in class_indexes:
            raise UserError(
                tr(
                    "{file} has “{name}”, which is none of the project's classes.",
                    file=file,
                    name=shape.class_name,
                )
            )
        corners.append(np.sort(np.reshape(shape.corners, (2, 2)), axis=0).ravel())
        indexes.append(class_indexes[classes.key(shape.class_name)])
        confidences.append(shape.confidence)
    boxes = Boxes.of(corners, indexes, scores=confidences)
    if labels.relative:
        boxes = boxes.scaled(photo.width, photo.height)
    return with_area(boxes[boxes.scores >= MIN_CONFIDENCE].clipped(photo.width, photo.height))
