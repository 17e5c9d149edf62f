"""The done photos as they are now, and frozen copies of them."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain

import numpy as np
from sqlalchemy import Connection, select

from workbench.dataset.related import clusters
from workbench.domain import codec
from workbench.domain.boxes import Boxes
from workbench.domain.classes import ClassKind, ClassRole
from workbench.domain.outline import Outline
from workbench.domain.photo import Photo, Split
from workbench.domain.progress import Progress, no_progress
from workbench.domain.snapshot import Snapshot
from workbench.project.dataset import relations
from workbench.project.dataset.splitting import DONE, assign_splits
from workbench.project.labels import classes
from workbench.project.labels.boxes import OUTLINE
from workbench.project.store.folder import Project
from workbench.project.store.undo import among
from workbench_db.tables import boxes, photos, snapshot_photos, snapshots


@dataclass(frozen=True)
class ProjectSnapshot:
    """A snapshot, with what the project knows of its classes."""

    snapshot: Snapshot
    class_ids: tuple[int, ...]
    roles: tuple[ClassRole, ...]

    @property
    def healthy(self) -> tuple[bool, ...]:
        return tuple(role.healthy for role in self.roles)


@dataclass(frozen=True)
class _StoredClass:
    id: int
    name: str
    role: ClassRole


def by_class_id(labelled: ProjectSnapshot) -> Snapshot:
    """With ids for the names of its classes, which renaming a class does not change."""
    return Snapshot(tuple(map(str, labelled.class_ids)), labelled.snapshot.photos)


def boxes_by_photo(db: Connection, ids: Sequence[int], class_ids: Sequence[int]) -> list[Boxes]:
    """Each photo's boxes, with classes as positions in `class_ids`."""
    columns = boxes.c["photo_id", "x1", "y1", "x2", "y2", "class_id", "ignore", "id"]
    rows = db.execute(select(*columns).order_by(boxes.c.photo_id, boxes.c.id))
    table = np.fromiter(chain.from_iterable(rows), float).reshape(-1, len(columns))
    # In a read-only project, a box may still have a class that was merged or deleted.
    stored, of_box = np.unique(table[:, 5].astype(int), return_inverse=True)
    positions = np.array(classes.positions(db, stored.tolist(), class_ids), int)[of_box]
    table, positions = table[positions >= 0], positions[positions >= 0]
    outlined = select(boxes.c.id, OUTLINE).where(OUTLINE.is_not(None), among(boxes.c.photo_id, ids))
    outlines = {box: codec.unpack(blob, Outline) for box, blob in db.execute(outlined)}
    every = Boxes.of(
        table[:, 1:5],
        positions,
        ignore=table[:, 6],
        outlines=map(outlines.get, table[:, 7].astype(int).tolist()),
    )
    starts, ends = np.searchsorted(table[:, 0], np.add.outer((0, 1), ids)).tolist()
    return [every[start:end] for start, end in zip(starts, ends, strict=True)]


def split_and_read(project: Project, progress: Progress = no_progress) -> ProjectSnapshot:
    assign_splits(project, progress)
    with project.reading() as db:
        listed = classes.read(db)
        class_ids = tuple(each.id for each in listed)
        # A photo that an import has only just brought in has no group and no split yet.
        done = db.execute(
            select(photos).where(DONE, photos.c.group_id.is_not(None)).order_by(photos.c.id)
        ).all()
        compared, neighbours = relations.read(db)
        labels = boxes_by_photo(db, [row.id for row in done], class_ids)
    left_out = relations.left_out(compared, neighbours)
    joined = clusters(neighbours.groups, neighbours.links)
    cluster = {row.id: each for row, each in zip(compared, joined, strict=True)}
    members = tuple(
        Photo(
            id=row.id,
            path=project.photos / row.file,
            width=row.width,
            height=row.height,
            boxes=own,
            split=None if row.id in left_out else Split(row.split or Split.TRAIN),
            group=cluster[row.id],
            name=row.name,
        )
        for row, own in zip(done, labels, strict=True)
    )
    snapshot = Snapshot(tuple(each.name for each in listed), members)
    return ProjectSnapshot(snapshot, class_ids, tuple(each.role for each in listed))


def freeze(project: Project, labelled: ProjectSnapshot) -> int:
    """The id of a snapshot with this content, which is stored unless it is there already."""
    named = zip(labelled.class_ids, labelled.snapshot.classes, labelled.roles, strict=True)
    listed = [_StoredClass(*each) for each in named]
    digest = _digest(listed, labelled.snapshot.photos)
    rows = [
        {
            "photo_id": photo.id,
            "split": photo.split,
            "group_id": photo.group,
            "boxes": codec.pack(photo.boxes),
            "box_count": len(photo.boxes),
        }
        for photo in labelled.snapshot.photos
    ]
    with project.writing() as db:
        # Photos that train for lack of a split must never be assigned to val or test later.
        training = [photo.id for photo in labelled.snapshot.split(Split.TRAIN)]
        unassigned = among(photos.c.id, training) & photos.c.split.is_(None)
        db.execute(photos.update().where(unassigned).values(split=Split.TRAIN))
        known = db.scalar(select(snapshots.c.id).where(snapshots.c.digest == digest))
        if known is not None:
            return int(known)
        row = {"created_at": datetime.now(), "digest": digest, "classes": codec.to_plain(listed)}
        made: int = db.execute(snapshots.insert().returning(snapshots.c.id), row).scalar_one()
        db.execute(snapshot_photos.insert().values(snapshot_id=made), rows)
    return made


def _digest(listed: Sequence[_StoredClass], members: Sequence[Photo]) -> str:
    """Of the content, not of its stored form, so that unchanged labels find their snapshot in any
    version. For the same reason, roles and outlines take part only where there are some."""

    def of_class(each: _StoredClass) -> dict[str, object]:
        content = {"id": each.id, "name": each.name, "healthy": each.role.healthy}
        if each.role not in (ClassRole(), ClassRole(ClassKind.HEALTHY)):
            content["role"] = [each.role.kind, each.role.organ]
        return content

    def of_photo(photo: Photo) -> dict[str, object]:
        own = photo.boxes
        table = np.column_stack([own.xyxy, own.classes, own.scores, own.ignore])
        content: dict[str, object] = {
            "photo_id": photo.id,
            "split": photo.split,
            "group_id": photo.group,
            "boxes": table,
        }
        if own.outlines:
            content["outlines"] = [outline and outline.polygons for outline in own.outlines]
            content["proposed"] = [outline and outline.proposed for outline in own.outlines]
        return content

    content = [list(map(of_class, listed)), list(map(of_photo, members))]
    text = json.dumps(content, default=lambda array: array.astype("<f8").tobytes().hex())
    return hashlib.sha256(text.encode()).hexdigest()


def load(project: Project, snapshot: int) -> ProjectSnapshot:
    query = select(snapshot_photos, *photos.c["file", "name", "width", "height"]).join(photos)
    with project.reading() as db:
        stored = db.execute(
            select(snapshots.c.classes).where(snapshots.c.id == snapshot)
        ).scalar_one()
        rows = db.execute(query.where(snapshot_photos.c.snapshot_id == snapshot)).all()
    listed = codec.from_plain(stored, list[_StoredClass])
    members = tuple(
        Photo(
            id=row.photo_id,
            path=project.photos / row.file,
            width=row.width,
            height=row.height,
            boxes=codec.unpack(row.boxes, Boxes),
            split=row.split and Split(row.split),
            group=row.group_id,
            name=row.name,
        )
        for row in rows
    )
    return ProjectSnapshot(
        Snapshot(tuple(each.name for each in listed), members),
        class_ids=tuple(each.id for each in listed),
        roles=tuple(each.role for each in listed),
    )
