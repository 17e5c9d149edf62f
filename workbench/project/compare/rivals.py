"""Another program's model joins the comparison as a run that is made of its detections."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

import numpy as np

from workbench.api import discovery
from workbench.api.format import MISSHAPEN, Labels, numbered
from workbench.api.label_files import BadLabels, Folder
from workbench.domain.boxes import Boxes
from workbench.domain.detections import with_area
from workbench.domain.errors import UserError
from workbench.domain.photo import Split
from workbench.domain.progress import Progress, no_progress
from workbench.domain.recipe import Recipe
from workbench.evaluation.score import MIN_CONFIDENCE, score
from workbench.project.dataset import snapshots
from workbench.project.exchange.importing.pairing import Index, find
from workbench.project.exchange.importing.sources import open_sources
from workbench.project.exchange.label_export import unique_names
from workbench.project.labels import classes, photos
from workbench.project.labels.photos import Details
from workbench.project.store.folder import Project
from workbench.project.train import runs, scoring
from workbench.project.train.runs import Run, State

_CUT_SHORT = 0.05


def add(
    project: Project, title: str, paths: Sequence[Path], progress: Progress = no_progress
) -> Run:
    """All or nothing: a detection that was skipped would lower the rival's score unseen.

    A side of the split counts as seen once the files name a photo of it, since tools leave out
    the photos in which they find nothing.
    """
    if not classes.tidy(title):
        raise UserError("A rival needs a name; type one, such as YOLOv8s.")
    now = snapshots.split_and_read(project, progress)
    with open_sources(paths) as source:
        found = _detections(
            project, _read(source.folder, source.nearby, progress), now.snapshot.classes
        )
    named = {photo.split for photo in now.snapshot.photos if photo.id in found}
    sides = named & {Split.VAL, Split.TEST}
    if not sides:
        raise UserError("These files name no test or validation photo; run the rival on those.")
    seen = {p.id: found.get(p.id, Boxes.of()) for p in now.snapshot.photos if p.split in sides}
    tuning = [photo for photo in now.snapshot.split(Split.VAL) if photo.id in seen]
    tuned = score([p.boxes for p in tuning], [seen[p.id] for p in tuning], len(now.class_ids))
    faintest = Boxes.joined(list(seen.values())).scores.min(initial=1)
    remark = "It is taken on trust that this model never saw the test photos."
    if faintest > _CUT_SHORT:
        remark += (
            f" Its detections stop at a confidence of {faintest:.2f}, which lowers its mAP; for a "
            f"fair score, make them down to {MIN_CONFIDENCE}."
        )
    snapshot = snapshots.freeze(project, now)
    run = runs.create(
        project,
        Recipe("rival"),
        snapshot_id=snapshot,
        title=classes.tidy(title),
        start={"title": "another program", "suffix": "", "weights": [], "run": None},
        message=remark,
        threshold=tuned.threshold if tuning else None,
        val_map50=tuned.map50,
        val_map=tuned.map,
    )
    with project.writing() as db:
        scoring.store(db, run, seen)
    runs.update(project, run, state=State.RIVAL)
    return runs.get(project, run)


def _read(
    folder: Folder, nearby: set[PurePosixPath], progress: Progress
) -> Iterator[tuple[PurePosixPath, Labels]]:
    formats = [each for each in discovery.formats().loaded.values() if each.read_detections]
    for done, file in enumerate(folder.files(*{s for each in formats for s in each.suffixes})):
        progress(done / len(folder.contents), "Reading detections")
        readers = [f.read_detections for f in formats if file.name.suffix.lower() in f.suffixes]
        try:
            readings = (read(file) for read in readers if read and file.name not in nearby)
            reading = next(filter(None, readings), None)
        except BadLabels as error:
            raise UserError(f"{file.name} {error}.") from error
        except MISSHAPEN as error:
            raise UserError(
                f"{file.name} lacks parts that its format needs; make it again."
            ) from error
        if reading is not None:
            for other, fault in reading.depends_on:
                raise UserError(f"{other} {fault}.")
            for fault in (*reading.problems, *(f for each in reading.labels for f in each.faults)):
                raise UserError(f"{file.name}: {fault}; mend it and try again.")
            yield from ((file.name, labels) for labels in reading.labels)


def _detections(
    project: Project, read: Iterator[tuple[PurePosixPath, Labels]], names: Sequence[str]
) -> dict[int, Boxes]:
    about = list(photos.details(project, photos.matching(project)).values())
    own = [PurePosixPath(each.name) for each in about]
    indexes = Index(own), Index([flat for flat, _ in unique_names(own)])  # As an export names them.
    known = {numbered(n): n for n in range(len(names))}
    known |= {classes.key(name): n for n, name in enumerate(names)}
    found: dict[int, list[Boxes]] = defaultdict(list)
    files: dict[int, PurePosixPath] = {}
    for file, labels in read:
        try:
            _, match = find(indexes, labels, file) or (None, None)
            if match is None or match.other_copy:
                raise BadLabels(f"is about {labels.photo or file.stem}, which the project lacks")
            photo = about[match.photo]
            found[photo.id].append(_boxes(labels, photo, known))
        except BadLabels as error:
            raise UserError(f"{file} {error}.") from error
        if files.setdefault(photo.id, file) != file:
            raise UserError(f"{files[photo.id]} and {file} are both about {photo.name}; give one.")
    if not found:
        raise UserError("There are no detections there; give COCO results, YOLO text or a CSV.")
    return {photo: Boxes.joined(parts) for photo, parts in found.items()}


def _boxes(labels: Labels, photo: Details, known: dict[str, int]) -> Boxes:
    rows = []
    for shape in labels.shapes:
        if shape.confidence is None:
            raise BadLabels("has boxes without a confidence; in Ultralytics, set save_conf=True")
        if not 0 <= shape.confidence <= 1:
            raise BadLabels(f"has a confidence of {shape.confidence:g}; give them from 0 to 1")
        if classes.key(shape.class_name) not in known:
            raise BadLabels(f"has “{shape.class_name}”, which is none of the project's classes")
        corners = np.sort(np.reshape(shape.corners, (2, 2)), axis=0).ravel()
        rows.append([*corners, known[classes.key(shape.class_name)], shape.confidence, 0])
    found = Boxes.from_rows(rows)
    found = found.scaled(photo.width, photo.height) if labels.relative else found
    return with_area(found[found.scores >= MIN_CONFIDENCE].clipped(photo.width, photo.height))
