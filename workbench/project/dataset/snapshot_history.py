"""The list of snapshots, and what changed between two."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto

from sqlalchemy import func, select

from workbench.domain.i18n import tr, tr_as
from workbench.domain.photo import Photo, Split
from workbench.project.dataset import snapshots
from workbench.project.dataset.snapshots import ProjectSnapshot
from workbench.project.store.folder import Project
from workbench_db import tables


@dataclass(frozen=True)
class Summary:
    id: int
    created_at: datetime
    photos: tuple[int, ...]
    """In each split."""
    boxes: int
    classes: int
    runs: tuple[int, ...]


class PhotoChange(Enum):
    ADDED = auto()
    REMOVED = auto()
    RELABELLED = auto()
    OTHER_SPLIT = auto()

    @property
    def title(self) -> str:
        return {
            PhotoChange.ADDED: tr_as("photos", "Added"),
            PhotoChange.REMOVED: tr("Removed or reopened"),
            PhotoChange.RELABELLED: tr("With other boxes"),
            PhotoChange.OTHER_SPLIT: tr("In another part"),
        }[self]


@dataclass(frozen=True)
class Difference:
    photos: dict[PhotoChange, list[int]]
    """By what happened to them."""
    classes: list[str]
    """A sentence for each change."""


def listed(project: Project) -> list[Summary]:
    members = tables.snapshot_photos
    counts = [func.count().filter(members.c.split == split) for split in Split]
    box_count = func.sum(members.c.box_count).label("box_count")
    query = select(tables.snapshots, box_count, *counts).join(members)
    with project.reading() as db:
        rows = db.execute(query.group_by(tables.snapshots.c.id)).all()
        runs = db.execute(select(tables.runs.c.id, tables.runs.c.snapshot_id)).all()
    return [
        Summary(
            id=row.id,
            created_at=row.created_at,
            photos=tuple(row[-len(Split) :]),
            boxes=row.box_count,
            classes=len(row.classes),
            runs=tuple(run for run, snapshot in runs if snapshot == row.id),
        )
        for row in rows
    ]


def difference(project: Project, earlier: int, later: int | None) -> Difference:
    """None stands for the labels as they are now."""
    old = snapshots.load(project, earlier)
    new = snapshots.split_and_read(project) if later is None else snapshots.load(project, later)
    before, after = ({photo.id: photo for photo in each.snapshot.photos} for each in (old, new))
    both = [photo for photo in before if photo in after]
    changes = {
        PhotoChange.ADDED: [photo for photo in after if photo not in before],
        PhotoChange.REMOVED: [photo for photo in before if photo not in after],
        PhotoChange.RELABELLED: [
            photo for photo in both if _labels(before[photo], old) != _labels(after[photo], new)
        ],
        PhotoChange.OTHER_SPLIT: [
            photo for photo in both if before[photo].split != after[photo].split
        ],
    }
    photos = {change: ids for change, ids in changes.items() if ids}
    return Difference(photos, list(_class_changes(old, new)))


def _labels(photo: Photo, whole: ProjectSnapshot) -> Counter[object]:
    """Its boxes in no order, with ids for classes."""
    boxes = photo.boxes.renumbered(whole.class_ids)
    corners = map(tuple, boxes.xyxy.tolist())
    return Counter(
        zip(corners, boxes.classes.tolist(), boxes.ignore.tolist(), boxes.each_outline, strict=True)
    )


def _class_changes(old: ProjectSnapshot, new: ProjectSnapshot) -> Iterator[str]:
    before, after = (
        dict(zip(each.class_ids, zip(each.snapshot.classes, each.roles, strict=True), strict=True))
        for each in (old, new)
    )
    for class_id, (name, _) in after.items():
        if class_id not in before:
            yield tr("The class “{name}” was added.", name=name)
    for class_id, (name, role) in before.items():
        if class_id not in after:
            yield tr("The class “{name}” was merged or deleted.", name=name)
            continue
        new_name, new_role = after[class_id]
        if new_name != name:
            yield tr("“{old}” became “{new}”.", old=name, new=new_name)
        if new_role != role:
            yield tr("“{name}” got another kind or organ.", name=new_name)
