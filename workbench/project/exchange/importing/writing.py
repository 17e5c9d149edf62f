"""Writes an import's classes, photos and boxes, and notes what it changes on known photos."""

from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Row, func, select

from workbench.api.format import UNNAMED_MASKS, is_numbered
from workbench.domain.i18n import tr, tr_n
from workbench.domain.photo import Status
from workbench.project.dataset.splitting import DONE
from workbench.project.exchange.importing.choices import Choices
from workbench.project.exchange.importing.fitting import FittedBox, FittedLabels, match_boxes
from workbench.project.exchange.importing.folder_blocks import FolderPlaces
from workbench.project.exchange.importing.mask_merging import fit_with_masks, merge
from workbench.project.exchange.importing.plan import Plan, PlannedPhoto
from workbench.project.exchange.importing.problems import Problem, messages
from workbench.project.exchange.importing.report import NoteCounts, Report
from workbench.project.labels import classes
from workbench.project.labels.boxes import Box, box_columns, outline_columns
from workbench.project.labels.boxes import read as read_boxes
from workbench.project.labels.photos import flag_for_recheck, reopen_where
from workbench.project.store.folder import Project
from workbench.project.store.undo import Edit, Editor, among
from workbench_db.tables import boxes, photos


class Writer:
    def __init__(
        self,
        project: Project,
        plan: Plan,
        choices: Choices,
        *,
        known_hashes: Container[str],
        edit: Edit | None,
    ) -> None:
        """`known_hashes` holds the hashes of the photos that the project had before."""
        self.project, self.plan, self.choices = project, plan, choices
        self.report = Report(formats=list(plan.formats), problems=list(plan.problems))
        self.changed: set[int] = set()
        """Those of them whose labels or status have changed."""
        self._known_hashes, self._edit = known_hashes, edit
        self._added_classes = Edit(tr("add classes"))
        self._class_ids: dict[str, int] = {}
        self._classes_of_new_photos: set[int] = set()
        self._labelled_now: set[int] = set()
        self._partly_read: list[int] = []
        self._only_listed: set[str] = set()
        self._problems: list[Problem] = []
        self._note_counts = NoteCounts()
        known = [each.name for each in classes.listed(project)]
        class_names = [*known, *plan.classes, *choices.names.values()]
        self._folder_places = FolderPlaces(plan.source.given, class_names)
        self._roles = {
            self._class_name(key): role
            for key, role in choices.roles.items()
            if key in plan.classes
        }

    def add_classes(self) -> None:
        with self._editing() as editor:
            before = {each.id for each in classes.read(editor.db)}
            names = [self._class_name(key) for key in self.plan.classes]
            ids = classes.ensure(Editor(editor.db, self._added_classes), names, roles=self._roles)
            self._class_ids = dict(zip(self.plan.classes, ids, strict=True))
            new = [name for name, id_ in zip(names, ids, strict=True) if id_ not in before]
            done = editor.db.scalar(select(func.count()).where(DONE))
            if new and self.choices.look_again:
                reopen_where(editor, DONE)
            elif new and done and self.choices.look_again is None:
                problem = tr_n(
                    "New classes arrived ({names}), and {count} photo done before now counts as "
                    "free of them; if that may be untrue, reopen that photo.",
                    "New classes arrived ({names}), and {count} photos done before now count as "
                    "free of them; if that may be untrue, reopen those photos.",
                    done,
                    names=", ".join(new),
                )
                self.report.problems.append(problem)

    def write_batch(self, batch: Sequence[tuple[PlannedPhoto, dict[str, Any]]]) -> None:
        hashes = [row["hash"] for _, row in batch if row["hash"] in self._known_hashes]
        with self._editing() as editor:
            db = editor.db
            self._follow_classes(db)
            known = db.scalars(select(photos.c.id).where(photos.c.hash.in_(hashes))).all()
            with (
                editor.watching(boxes, among(boxes.c.photo_id, known)),
                editor.watching(
                    photos, among(photos.c.id, known), ("status", "edited", "disputed")
                ),
            ):
                for planned_photo, row in batch:
                    self._write(db, planned_photo, row)
            flag_for_recheck(editor, [photo for photo in self._partly_read if photo in known])
            new = [photo for photo in self._partly_read if photo not in known]
            flag_for_recheck(Editor(db, Edit(tr("import"))), new)
            self._partly_read.clear()

    def complete_edit(self) -> None:
        """Undo takes the new classes away too, but for those that new photos show."""
        if self._edit is not None and self.changed:
            self._edit.changes[:0] = [
                change
                for change in self._added_classes.changes
                if self._classes_of_new_photos.isdisjoint(change.after)
            ]

    def finish(self) -> Report:
        report = self.report
        report.changed, report.only_listed = len(self.changed), len(self._only_listed)
        report.problems += messages(self._problems)
        report.notes += self.plan.notes
        if self._class_ids.keys().isdisjoint(self.plan.mask_classes):  # They only gave outlines.
            self._note_counts.photos_by_note.pop(UNNAMED_MASKS, None)
        report.notes += self._note_counts.notes()
        if any(map(is_numbered, self.plan.classes)):
            report.notes.append(
                tr(
                    "No class list was found, so classes are called by their numbers; rename "
                    "them on Label."
                )
            )
        report.problems = list(dict.fromkeys(report.problems))
        report.notes = list(dict.fromkeys(report.notes))
        return report

    @contextmanager
    def _editing(self) -> Iterator[Editor]:
        """One transaction. Its changes count once they are on disk."""
        part = Edit(tr("import"))
        with self.project.writing() as db:
            yield Editor(db, part)
        for change in part.changes:
            if change.table is photos:
                self.changed.update(change.after)
            elif change.table is boxes:
                self.changed.update(r["photo_id"] for r in (change.before or change.after).values())
        if self._edit is not None:
            self._edit.changes += part.changes

    def _class_name(self, key: str) -> str:
        return self.choices.names.get(
            key, self.plan.classes.get(key) or self.plan.mask_classes[key]
        )

    def _class_id(self, db: Connection, key: str) -> int:
        """A class that only masks have may be missing until its first box."""
        if key not in self._class_ids:
            editor = Editor(db, Edit(tr("import")))
            (self._class_ids[key],) = classes.ensure(editor, [self._class_name(key)])
        return self._class_ids[key]

    def _follow_classes(self, db: Connection) -> None:
        """The user may merge or delete a class meanwhile. A deleted one comes back."""
        today = classes.successors(db)
        for key, class_id in self._class_ids.items():
            if (successor := today[class_id]) is None:
                editor = Editor(db, Edit(tr("import")))
                (successor,) = classes.ensure(editor, [self._class_name(key)], roles=self._roles)
            self._class_ids[key] = successor

    def _write(self, db: Connection, planned_photo: PlannedPhoto, row: dict[str, Any]) -> None:
        known = db.execute(select(photos).where(photos.c.hash == row["hash"])).first()
        if known is not None:
            self._update_known(db, planned_photo, known)
            return
        fitted = self._fit_and_report(planned_photo, row)
        block, day = self._folder_places.place(planned_photo.name)
        split = {"split": planned_photo.split, "split_imported": planned_photo.split is not None}
        place = {"block": block, "taken_at": row["taken_at"] or day}
        values = row | split | place | {"status": _status(fitted)}
        photo = db.execute(photos.insert().returning(photos.c.id), values).scalar_one()
        self.report.photos += 1
        if fitted is not None:
            self._add_boxes(db, photo, fitted)
            self._count(photo, row["hash"], fitted)

    def _fit_and_report(
        self, planned_photo: PlannedPhoto, row: Mapping[Any, Any]
    ) -> FittedLabels | None:
        if not planned_photo.matches:
            return None
        fitted = fit_with_masks(
            planned_photo.matches, row["width"], row["height"], row["orientation"]
        )
        fitted.complete &= not planned_photo.unfinished
        self._problems += fitted.faults
        self._note_counts.photos_by_note.update(dict.fromkeys(fitted.notes, 1))
        if fitted.boxes:
            return fitted
        if not fitted.complete:
            return None
        if planned_photo.matches[0].labels.only_listed and not self.choices.listed_are_healthy:
            if row.get("status", Status.UNLABELLED) == Status.UNLABELLED:
                self._only_listed.add(row["hash"])
            return None
        return fitted

    def _update_known(self, db: Connection, planned_photo: PlannedPhoto, known: Row[Any]) -> None:
        update = photos.update().where(photos.c.id == known.id)
        if known.removed:
            db.execute(update.values(removed=False))
            self.report.photos += 1
        else:
            self.report.already_there += 1
        if known.split is None and planned_photo.split is not None:
            db.execute(update.values(split=planned_photo.split, split_imported=True))
        fitted = self._fit_and_report(planned_photo, known._mapping)
        if fitted is None:
            return
        is_duplicate = known.id in self._labelled_now
        open_to_labels = known.status != Status.DONE and not known.edited
        may_replace = not is_duplicate and (open_to_labels or self.choices.replace)
        held = read_boxes(db, boxes.c.photo_id == known.id)
        pairs = match_boxes(
            [((box.class_id, box.ignore), box.corners) for box in held],
            [
                ((self._class_ids.get(box.class_key), box.ignore), box.corners)
                for box in fitted.boxes
            ],
            tolerance=0 if may_replace else 1,
        )
        if may_replace:
            if known.status != _status(fitted) or pairs is None:
                db.execute(boxes.delete().where(boxes.c.photo_id == known.id))
                db.execute(update.values(status=_status(fitted), edited=False, disputed=False))
                self._add_boxes(db, known.id, fitted)
            else:
                _store_outlines(db, held, [fitted.boxes[n] for n in pairs], overwrite=True)
            self._count(known.id, known.hash, fitted)
        elif pairs is not None:
            arriving = [fitted.boxes[n] for n in pairs]
            self._note_counts.outlines += _store_outlines(db, held, arriving, overwrite=False)
        elif is_duplicate:
            db.execute(update.values(status=Status.IN_PROGRESS, disputed=True))
            message = tr(
                "{photo} is the same photo as {other} but has other labels; the first were "
                "taken, and the photo is left in progress.",
                photo=planned_photo.name,
                other=known.name,
            )
            self._problems.append(Problem(str(planned_photo.name), message, cause="disputed"))
        elif not (
            planned_photo.matches[0].labels.is_mask and self._outline_from_masks(db, held, fitted)
        ):
            message = tr(
                "{photo} already has other labels, which were kept; to take those of {file}, "
                "import again and choose to replace labels.",
                photo=known.name,
                file=planned_photo.matches[0].file,
            )
            self._problems.append(Problem(known.name, message, cause="labels-kept"))

    def _outline_from_masks(self, db: Connection, held: Sequence[Box], masks: FittedLabels) -> bool:
        """Whether every piece of the masks has found a box among those that the photo has."""
        keys = {each.id: classes.key(each.name) for each in classes.read(db)}
        pieces = [
            replace(piece, class_key=classes.key(self._class_name(piece.class_key)))
            for piece in masks.boxes
        ]
        merged = merge([FittedBox(keys[b.class_id], b.ignore, b.corners) for b in held], pieces)
        self._note_counts.outlines += _store_outlines(db, held, merged.boxes, overwrite=False)
        return bool(pieces) and not (merged.nested or merged.left_over)

    def _add_boxes(self, db: Connection, photo: int, fitted: FittedLabels) -> None:
        new = (
            Box(box.corners, self._class_id(db, box.class_key), box.ignore, outline=box.outline)
            for box in fitted.boxes
        )
        if rows := [box_columns(box) for box in new]:
            db.execute(boxes.insert().values(photo_id=photo, origin="imported"), rows)
        if not fitted.complete:
            self._partly_read.append(photo)

    def _count(self, photo: int, digest: str, fitted: FittedLabels) -> None:
        self._labelled_now.add(photo)
        self._only_listed.discard(digest)
        if digest not in self._known_hashes:
            self._classes_of_new_photos.update(
                self._class_ids[box.class_key] for box in fitted.boxes
            )
        self._note_counts.extents += fitted.extents
        self._note_counts.outlines += sum(box.outline is not None for box in fitted.boxes)
        regions = sum(box.ignore for box in fitted.boxes)
        self._note_counts.ignore_regions += regions
        self.report.boxes += len(fitted.boxes) - regions
        self.report.healthy += not fitted.boxes


def _status(fitted: FittedLabels | None) -> Status:
    if fitted is None:
        return Status.UNLABELLED
    return Status.DONE if fitted.complete else Status.IN_PROGRESS


def _store_outlines(
    db: Connection, held: Sequence[Box], arriving: Sequence[FittedBox], *, overwrite: bool
) -> int:
    """Give the project's boxes the outlines of the same boxes in the import. Returns how many.

    A proposed outline always gives way.
    """
    changes = [
        (box.id, new.outline)
        for box, new in zip(held, arriving, strict=True)
        if new.outline and new.outline != box.outline
        if overwrite or box.outline is None or box.outline.proposed
    ]
    for box_id, outline in changes:
        db.execute(boxes.update().where(boxes.c.id == box_id).values(outline_columns(outline)))
    return len(changes)
