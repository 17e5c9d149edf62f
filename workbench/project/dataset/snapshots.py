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
from workbench.domain.boxes import Boxes
from workbench.domain.photo import Photo, Split
from workbench.domain.progress import Progress, no_progress
from workbench.domain.snapshot import Snapshot
from workbench.project.dataset import relations
from workbench.project.dataset.splitting import DONE, assign_splits
from workbench.project.labels import classes
from workbench.project.store.folder import Project
from workbench.project.store.undo import among
from workbench_db.tables import boxes, photos, snapshot_photos, snapshots

BOX_BYTES = 7 * 8


@dataclass(frozen=True)
class ProjectSnapshot:
    """A snapshot, with what the project knows of its classes."""

    snapshot: Snapshot
    class_ids: tuple[int, ...]
    healthy: tuple[bool, ...]


def by_class_id(labelled: ProjectSnapshot) -> Snapshot:
    """With ids for the names of its classes, which renaming a class does not change."""
    return Snapshot(tuple(map(str, labelled.class_ids)), labelled.snapshot.photos)


def packed(found: Boxes) -> bytes:
    return found.rows().astype("<f8").tobytes()


def unpacked(stored: bytes) -> Boxes:
    return Boxes.from_rows(np.frombuffer(stored, "<f8"))


def boxes_by_photo(db: Connection, ids: Sequence[int], class_ids: Sequence[int]) -> list[Boxes]:
    """Each photo's boxes, with classes as positions in `class_ids`."""
    columns = boxes.c["photo_id", "x1", "y1", "x2", "y2", "class_id", "ignore"]
    drawn = db.execute(select(*columns).order_by(boxes.c.photo_id, boxes.c.id))
    table = np.fromiter(chain.from_iterable(drawn), float).reshape(-1, 7)
    # In a read-only project, a box may still have a class that was merged or deleted.
    stored, of_box = np.unique(table[:, 5].astype(int), return_inverse=True)
    positions = np.array(classes.positions(db, stored.tolist(), class_ids), int)[of_box]
    table, positions = table[positions >= 0], positions[positions >= 0]
    every = Boxes.of(table[:, 1:5], positions, ignore=table[:, 6])
    starts, ends = np.searchsorted(table[:, 0], np.add.outer((0, 1), ids)).tolist()
    return [every[start:end] for start, end in zip(starts, ends, strict=True)]


def split_and_read(project: Project, progress: Progress = no_progress) -> ProjectSnapshot:
    assign_splits(project, progress)
    with project.reading() as db:
        listed = classes.read(db)
        class_ids = tuple(each.id for each in listed)
        # A photo that an import has only just brought in has no group and no side yet.
        done = db.execute(
            select(photos).where(DONE, photos.c.group_id.is_not(None)).order_by(photos.c.id)
        ).all()
        compared, neighbours = relations.read(db)
        drawn = boxes_by_photo(db, [row.id for row in done], class_ids)
    left_out = relations.left_out(compared, neighbours)
    joined = clusters(neighbours.groups, neighbours.links)
    cluster = {row.id: each for row, each in zip(compared, joined, strict=True)}
    members = tuple(
        Photo(
            row.id,
            project.photos / row.file,
            row.width,
            row.height,
            own,
            None if row.id in left_out else Split(row.split or Split.TRAIN),
            cluster[row.id],
            row.name,
        )
        for row, own in zip(done, drawn, strict=True)
    )
    snapshot = Snapshot(tuple(each.name for each in listed), members)
    return ProjectSnapshot(snapshot, class_ids, tuple(each.healthy for each in listed))


def freeze(project: Project, labelled: ProjectSnapshot) -> int:
    """The id of a snapshot with this content, which is stored unless it is there already."""
    named = zip(labelled.class_ids, labelled.snapshot.classes, labelled.healthy, strict=True)
    listed = [{"id": id_, "name": name, "healthy": healthy} for id_, name, healthy in named]
    rows = [
        {"photo_id": p.id, "split": p.split, "group_id": p.group, "boxes": packed(p.boxes)}
        for p in labelled.snapshot.photos
    ]
    digest = hashlib.sha256(json.dumps([listed, rows], default=bytes.hex).encode()).hexdigest()
    with project.writing() as db:
        # Photos that train for lack of a split must never be dealt to val or test later.
        training = [photo.id for photo in labelled.snapshot.split(Split.TRAIN)]
        undealt = among(photos.c.id, training) & photos.c.split.is_(None)
        db.execute(photos.update().where(undealt).values(split=Split.TRAIN))
        known = db.scalar(select(snapshots.c.id).where(snapshots.c.digest == digest))
        if known is not None:
            return int(known)
        row = {"created_at": datetime.now(), "digest": digest, "classes": listed}
        made: int = db.execute(snapshots.insert().returning(snapshots.c.id), row).scalar_one()
        db.execute(snapshot_photos.insert().values(snapshot_id=made), rows)
    return made


def load(project: Project, snapshot: int) -> ProjectSnapshot:
    query = select(snapshot_photos, *photos.c["file", "name", "width", "height"]).join(photos)
    with project.reading() as db:
        listed = db.execute(
            select(snapshots.c.classes).where(snapshots.c.id == snapshot)
        ).scalar_one()
        rows = db.execute(query.where(snapshot_photos.c.snapshot_id == snapshot)).all()
    members = tuple(
        Photo(
            row.photo_id,
            project.photos / row.file,
            row.width,
            row.height,
            unpacked(row.boxes),
            row.split and Split(row.split),
            row.group_id,
            row.name,
        )
        for row in rows
    )
    ids, names, healthy = (tuple(each[key] for each in listed) for key in ("id", "name", "healthy"))
    return ProjectSnapshot(Snapshot(names, members), ids, healthy)
