"""The queue of likely label mistakes: getting second opinions, and acting on them.

Test photos take no part: labels that a model has mended would favour models like it.
"""

import json
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
from sqlalchemy import Connection, select

from workbench.api import discovery
from workbench.dataset.stretches import fold_units
from workbench.domain.boxes import Boxes, iou
from workbench.domain.errors import Cancelled, UserError
from workbench.domain.files import replacing
from workbench.domain.photo import Photo, Split
from workbench.domain.progress import Progress
from workbench.evaluation.label_errors import Kind, find_label_errors
from workbench.jobs import events
from workbench.jobs.job import CrossValidationJob, TrainJob
from workbench.jobs.supervisor import Supervisor
from workbench.project.assist import background_jobs, suggestions
from workbench.project.dataset import relations, snapshots
from workbench.project.labels import boxes, classes
from workbench.project.labels.boxes import Box
from workbench.project.store.folder import Project
from workbench.project.store.undo import History, among
from workbench.project.train import planning, pretrained
from workbench_db import tables

FEWEST_PHOTOS = 12
_MOST = 500
_MODEL = f"{suggestions.BACKGROUND} for mistakes"
_OPINIONS = "second opinions.json"


@dataclass(frozen=True, eq=False)
class LabelIssue:
    kind: Kind
    suspicion: float
    photo: Photo
    box: Box | None
    """None for one that is missed."""
    better: Box
    """What the model would have there."""
    text: str


def cross_validate(project: Project, supervisor: Supervisor, progress: Progress) -> None:
    """Train three models, each without a third of the photos, and keep what they see in those."""
    now = snapshots.by_class_id(snapshots.split_and_read(project, progress))
    with project.reading() as db:
        barred = _barred(db)
        rows, neighbours = relations.read(db)
    usable = [photo for photo in now.photos if photo.id not in barred]
    if len({photo.group for photo in usable if len(photo.boxes.objects)}) < FEWEST_PHOTOS:
        raise UserError(
            f"Looking for mistakes takes {FEWEST_PHOTOS} different done photos with boxes "
            "besides the test photos; label more."
        )
    place = {row.id: position for position, row in enumerate(rows)}
    units = fold_units(neighbours, {place[photo.id] for photo in usable})
    now = replace(now, photos=tuple(replace(p, group=units[place[p.id]]) for p in usable))
    quick = discovery.detectors().named(planning.QUICK)
    start, recipe = background_jobs.for_review(quick, now)
    files = {each.source: pretrained.fetch(each, progress) for each in start.weights}
    job = CrossValidationJob(TrainJob(quick.module, recipe, now, project.cache, 0.0, files))
    seen = {}
    with closing(supervisor.events(job)) as stream:
        for event in stream:
            if isinstance(event, events.Progressed):
                progress(event.share, event.text)
            elif isinstance(event, events.Detected):
                seen[event.photo] = event.boxes.rows().tolist()
    if len(seen) < len(now.photos):
        raise Cancelled
    project.cache.mkdir(exist_ok=True)
    with replacing(project.cache / _OPINIONS) as scratch:
        scratch.write_text(json.dumps({"classes": now.classes, "photos": seen}), encoding="utf-8")


def _barred(db: Connection) -> set[int]:
    """The test photos, and those that show some of the same scene."""
    photos = tables.photos
    test = db.scalars(select(photos.c.id).where(photos.c.split == Split.TEST, ~photos.c.removed))
    return relations.related_to(db, test.all())


def queue(project: Project) -> list[LabelIssue] | None:
    """Today's labels against the kept opinions. None if there are no opinions."""
    stored = None
    with suppress(OSError, ValueError):
        stored = json.loads((project.cache / _OPINIONS).read_bytes())
    if stored is None:
        return None
    now = snapshots.split_and_read(project)
    with project.reading() as db:
        barred = _barred(db)
        today = classes.positions(db, list(map(int, stored["classes"])), now.class_ids)
        confirmed = set(db.scalars(select(tables.boxes.c.id).where(tables.boxes.c.confirmed)))
    judged = [
        p for p in now.snapshot.photos if str(p.id) in stored["photos"] and p.id not in barred
    ]
    found = [Boxes.from_rows(stored["photos"][str(photo.id)]).renumbered(today) for photo in judged]
    names, doubts = now.snapshot.classes, []
    decided = cache(partial(suggestions.decided, project))
    present = cache(partial(boxes.on_photo, project))
    for each in find_label_errors([photo.boxes for photo in judged], found, len(names))[:_MOST]:
        photo, name = judged[each.photo], names[each.class_index]
        better = Box(each.corners, now.class_ids[each.class_index], photo=photo.id, model=_MODEL)
        if each.box is None:
            if iou(np.array([each.corners]), decided(photo.id)).max(initial=0) <= 0.5:
                doubts.append(
                    LabelIssue(each.kind, each.suspicion, photo, None, better, f"Missed {name}?")
                )
            continue
        corners = tuple(photo.boxes.xyxy[each.box].tolist())
        box = next((b for b in present(photo.id) if b.corners == corners), None)
        if box is not None and box.id not in confirmed:
            labelled = names[photo.boxes.classes[each.box]]
            text = (
                f"Loose box of {name}?" if each.kind == Kind.LOOSE else f"{name}, not {labelled}?"
            )
            doubts.append(LabelIssue(each.kind, each.suspicion, photo, box, better, text))
    return doubts


def apply_fixes(history: History, doubts: list[LabelIssue]) -> None:
    with history.editing("mend labels") as editor:
        photos, ids = tables.photos, [doubt.photo.id for doubt in doubts]
        tested = select(photos.c.name).where(among(photos.c.id, ids), photos.c.split == Split.TEST)
        if name := editor.db.scalar(tested):
            raise UserError(
                f"{name} has become a test photo, and no model may change its labels; "
                "judge it yourself on Label."
            )
        for doubt in doubts:
            if doubt.box is None:
                suggestions.accept(history, [doubt.better])
            elif doubt.kind == Kind.LOOSE:
                boxes.move(history, doubt.photo.id, {doubt.box.id: doubt.better.corners})
            else:
                boxes.reclassify(history, [doubt.box.id], doubt.better.class_id)


def dismiss(history: History, doubts: list[LabelIssue]) -> None:
    with history.editing("confirm labels") as editor:
        ids = [doubt.box.id for doubt in doubts if doubt.box is not None]
        editor.update(tables.boxes, among(tables.boxes.c.id, ids), confirmed=True)
        if missed := [doubt.better for doubt in doubts if doubt.box is None]:
            suggestions.reject(history, missed)
