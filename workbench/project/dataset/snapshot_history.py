"""The list of snapshots, and what changed between two."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
from sqlalchemy import func, select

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
    """On each side."""
    boxes: int
    classes: int
    runs: tuple[int, ...]


@dataclass(frozen=True)
class Difference:
    photos: dict[str, list[int]]
    """By what happened to them."""
    classes: list[str]
    """A sentence for each change."""


def listed(project: Project) -> list[Summary]:
    members = tables.snapshot_photos
    counts = [func.count().filter(members.c.split == side) for side in Split]
    query = select(tables.snapshots, func.sum(members.c.box_count), *counts).join(members)
    with project.reading() as db:
        rows = db.execute(query.group_by(tables.snapshots.c.id)).all()
        runs = db.execute(select(tables.runs.c.id, tables.runs.c.snapshot_id)).all()
    return [
        Summary(
            row.id,
            row.created_at,
            tuple(row[-3:]),
            row[-4],
            len(row.classes),
            tuple(run for run, snapshot in runs if snapshot == row.id),
        )
        for row in rows
    ]


def difference(project: Project, earlier: int, later: int | None) -> Difference:
    """None stands for the labels as they are now."""
    old = snapshots.load(project, earlier)
    new = snapshots.split_and_read(project) if later is None else snapshots.load(project, later)
    before, after = ({photo.id: photo for photo in each.snapshot.photos} for each in (old, new))

    def labels(photo: Photo, whole: ProjectSnapshot) -> list[list[float]]:
        rows = photo.boxes.rows()
        rows[:, 4] = np.array(whole.class_ids)[photo.boxes.classes]
        return sorted(rows.tolist())

    both = [photo for photo in before if photo in after]
    changes = {
        "Added": [photo for photo in after if photo not in before],
        "Removed or reopened": [photo for photo in before if photo not in after],
        "With other boxes": [p for p in both if labels(before[p], old) != labels(after[p], new)],
        "On another side": [p for p in both if before[p].split != after[p].split],
    }
    was, now = (
        dict(zip(each.class_ids, each.snapshot.classes, strict=True)) for each in (old, new)
    )
    sentences = [f"The class “{now[key]}” was added." for key in now if key not in was]
    sentences += [f"The class “{was[key]}” was merged or deleted." for key in was if key not in now]
    sentences += [
        f"“{was[key]}” became “{now[key]}”." for key in was if now.get(key, was[key]) != was[key]
    ]
    return Difference({name: ids for name, ids in changes.items() if ids}, sentences)
