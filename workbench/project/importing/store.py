"""Carries out a plan. Photos arrive in small batches, each whole with its boxes."""

import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, Row, func, select

from workbench.domain.files import sync_folder
from workbench.domain.parallel import ahead
from workbench.domain.photo import Status
from workbench.domain.progress import Progress, unwatched
from workbench.domain.words import counted
from workbench.imaging.decode import UnreadablePhoto
from workbench.project import classes
from workbench.project.boxes import corner_columns
from workbench.project.changes import Edit, Editor
from workbench.project.folder import Project
from workbench.project.importing.copying import copy_in
from workbench.project.importing.fitting import Fitted, Named, alike, fit
from workbench.project.importing.plan import Arrival, Plan
from workbench.project.splitting import DONE, settle
from workbench_db.tables import boxes, photos

_BATCH_SECONDS = 0.3


@dataclass(frozen=True)
class Choices:
    names: Mapping[str, str] = field(default_factory=dict)
    """The project's name for a class of the source, by its key, where the two differ."""
    listed_are_healthy: bool = True
    replace: bool = False
    """Whether the import's labels win over those that a photo already has."""
    look_again: bool | None = None
    """Whether new classes reopen the photos that were done; None if the user was not asked."""


@dataclass
class Report:
    photos: int = 0
    already_there: int = 0
    boxes: int = 0
    healthy: int = 0
    formats: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        text = f"Imported {counted(self.photos, 'photo')} and {counted(self.boxes, 'box')}"
        text += f" from {' and '.join(self.formats)} labels." if self.formats else "."
        if self.healthy:
            text += f" Taken as healthy, having no boxes: {counted(self.healthy, 'photo')}."
        if self.already_there:
            text += f" Already in the project: {counted(self.already_there, 'photo')}."
        return text


def store(
    project: Project,
    plan: Plan,
    choices: Choices = Choices(),
    progress: Progress = unwatched,
    arrived: Callable[[], None] = lambda: None,
) -> Report:
    writer = _Writer(plan, choices)
    with project.writing() as db:
        files = dict(db.execute(select(photos.c.hash, photos.c.file)).all())
        writer.add_classes(db)
    project.photos.mkdir(exist_ok=True)

    def prepare(arrival: Arrival) -> dict[str, Any] | UnreadablePhoto:
        if arrival.known_hash:
            return {"hash": arrival.known_hash}
        try:
            return copy_in(project, arrival.name, plan.source.contents[arrival.name], files)
        except UnreadablePhoto as error:
            return error

    batch: list[tuple[Arrival, dict[str, Any]]] = []
    due = 0.0
    total = len(plan.arrivals)
    prepared = zip(plan.arrivals, ahead(prepare, plan.arrivals), strict=True)
    for done, (arrival, row) in enumerate(prepared, 1):
        if isinstance(row, UnreadablePhoto):
            writer.report.problems.append(str(row))
        else:
            batch.append((arrival, row))
        if time.monotonic() >= due or len(batch) == 100 or done == total:
            sync_folder(project.photos)
            with project.writing() as db:
                writer.follow_classes(db)
                for each in batch:
                    writer.write(db, *each)
            batch.clear()
            due = time.monotonic() + _BATCH_SECONDS
            arrived()
            progress(done / total, f"Importing photo {done:,} of {total:,}")
    settle(project, progress)
    return writer.finish()


class _Writer:
    def __init__(self, plan: Plan, choices: Choices) -> None:
        self.plan, self.choices = plan, choices
        self.report = Report(formats=list(plan.formats), problems=list(plan.problems))
        self._class_ids: dict[str, int] = {}
        self._labelled_now: set[int] = set()
        self._extents = self._regions = 0

    def add_classes(self, db: Connection) -> None:
        before = {each.id for each in classes.read(db)}
        names = [self.choices.names.get(key, name) for key, name in self.plan.classes.items()]
        ids = classes.ensure(Editor(db, Edit("import")), names)
        self._class_ids = dict(zip(self.plan.classes, ids, strict=True))
        new = [name for name, class_id in zip(names, ids, strict=True) if class_id not in before]
        if new and self.choices.look_again:
            db.execute(photos.update().where(DONE).values(status=Status.IN_PROGRESS, edited=True))
        elif new and self.choices.look_again is None:
            count = db.scalar(select(func.count()).where(DONE))
            if count:
                self.report.problems.append(
                    f"New classes arrived ({', '.join(new)}), and {counted(count, 'photo')} done "
                    "before now count as free of them; if that may be untrue, reopen those photos."
                )

    def follow_classes(self, db: Connection) -> None:
        """The user may merge or delete a class meanwhile. A deleted one comes back."""
        today = classes.successors(db)
        for key, class_id in self._class_ids.items():
            name = self.choices.names.get(key, self.plan.classes[key])
            self._class_ids[key] = (
                today[class_id] or classes.ensure(Editor(db, Edit("import")), [name])[0]
            )

    def write(self, db: Connection, arrival: Arrival, row: dict[str, Any]) -> None:
        known = db.execute(select(photos).where(photos.c.hash == row["hash"])).first()
        if known is not None:
            self._revisit(db, arrival, known)
            return
        fitted = self._fitted(arrival, row["width"], row["height"], row["orientation"])
        side = {"split": arrival.split, "split_imported": arrival.split is not None}
        values = row | side | {"status": _status(fitted)}
        photo = db.execute(photos.insert().returning(photos.c.id), values).scalar_one()
        self.report.photos += 1
        self._add_boxes(db, photo, fitted)

    def finish(self) -> Report:
        for count, note in (
            (self._extents, "Polygons and other shapes that gave their extent as a box"),
            (self._regions, "Crowds and unsure boxes that became ignore regions"),
        ):
            if count:
                self.report.notes.append(f"{note}: {count:,}.")
        if any(re.fullmatch(r"class \d+", key) for key in self.plan.classes):
            self.report.notes.append(
                "No class list was found, so classes are called by their numbers; rename "
                "them on Label."
            )
        return self.report

    def _fitted(self, arrival: Arrival, width: int, height: int, orientation: int) -> Fitted | None:
        if not arrival.claims:
            return None
        fitted = fit(arrival.claims, width, height, orientation)
        fitted.whole &= not arrival.unfinished
        self.report.problems += fitted.problems
        labels = arrival.claims[0].labels
        doubtful = labels.only_listed and not self.choices.listed_are_healthy
        return None if not fitted.boxes and (doubtful or not fitted.whole) else fitted

    def _revisit(self, db: Connection, arrival: Arrival, known: Row[Any]) -> None:
        this = photos.update().where(photos.c.id == known.id)
        if known.removed:
            db.execute(this.values(removed=False))
            self.report.photos += 1
        else:
            self.report.already_there += 1
        if known.split is None and arrival.split is not None:
            db.execute(this.values(split=arrival.split, split_imported=True))
        fitted = self._fitted(arrival, known.width, known.height, known.orientation)
        if fitted is None:
            return
        held = _held(db, known.id)
        twin = known.id in self._labelled_now
        open_to_labels = known.status != Status.DONE and not known.edited
        arriving = [(str(self._class_ids[key]), ignore, at) for key, ignore, at in fitted.boxes]
        if not twin and (open_to_labels or self.choices.replace):
            db.execute(boxes.delete().where(boxes.c.photo_id == known.id))
            db.execute(this.values(status=_status(fitted), edited=False))
            self._add_boxes(db, known.id, fitted)
        elif not alike(held, arriving):
            if twin:
                db.execute(this.values(status=Status.IN_PROGRESS, disputed=True))
            self.report.problems.append(
                f"{arrival.name} is the same photo as {known.name} but has other labels; "
                "the first were taken, and the photo is left in progress."
                if twin
                else f"{known.name} already has other labels, which were kept; to take those of "
                f"{arrival.claims[0].file}, import again and choose to replace labels."
            )

    def _add_boxes(self, db: Connection, photo: int, fitted: Fitted | None) -> None:
        if fitted is None:
            return
        rows = [
            corner_columns(corners)
            | {"photo_id": photo, "class_id": self._class_ids[key], "ignore": ignore}
            for key, ignore, corners in fitted.boxes
        ]
        if rows:
            db.execute(boxes.insert().values(origin="imported"), rows)
        self._labelled_now.add(photo)
        self._extents += fitted.extents
        regions = sum(ignore for _, ignore, _ in fitted.boxes)
        self._regions += regions
        self.report.boxes += len(rows) - regions
        self.report.healthy += not rows


def _status(fitted: Fitted | None) -> Status:
    if fitted is None:
        return Status.UNLABELLED
    return Status.DONE if fitted.whole else Status.IN_PROGRESS


def _held(db: Connection, photo: int) -> list[Named]:
    columns = boxes.c["class_id", "ignore", "x1", "y1", "x2", "y2"]
    rows = db.execute(select(*columns).where(boxes.c.photo_id == photo))
    return [(str(row[0]), row[1], row[2:]) for row in rows]
