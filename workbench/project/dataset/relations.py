"""Compares each new photo with the rest, once, and keeps the groups up to date."""

import threading
from collections.abc import Iterable, Sequence
from datetime import datetime, time
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row, bindparam, select

from workbench.dataset import related
from workbench.dataset.neighbours import MIN_OVERLAP, Link, Neighbours
from workbench.domain.i18n import tr
from workbench.domain.parallel import prefetch
from workbench.domain.photo import Split
from workbench.domain.progress import Progress
from workbench.project.store.folder import NotSaved, Project, setting
from workbench_db.tables import links, photos

_BATCH = 50
_COMPARING = threading.Lock()
_OVERLAP_KEY = "least overlap"
"""The setting that holds the overlap down to which the project's photos have been linked."""
_unwritable: set[Path] = set()
"""Projects whose links could not be brought up to date. Those that they have must do."""


def read(db: Connection) -> tuple[Sequence[Row[Any]], Neighbours]:
    """The photos that have been compared, and the relations between positions in that list."""
    columns = photos.c[
        "id", "status", "split", "split_imported", "group_id", "taken_at", "block", "removed"
    ]
    query = select(*columns).where(photos.c.group_id.is_not(None)).order_by(photos.c.id)
    rows = db.execute(query).all()
    groups, taken = [row.group_id for row in rows], _times(rows)
    return rows, Neighbours(groups, taken, _stored_links(db, rows))


def related_to(db: Connection, ids: Iterable[int]) -> set[int]:
    """These photos, and every photo that shows some of the same scene as one of them."""
    rows, neighbours = read(db)
    given = set(ids)
    positions = neighbours.related(n for n, row in enumerate(rows) if row.id in given)
    return given | {rows[n].id for n in positions}


def left_out(rows: Sequence[Row[Any]], neighbours: Neighbours) -> set[int]:
    """The ids of the photos that would train, but are related to one that is scored."""
    scored = (Split.VAL, Split.TEST)
    held = (n for n, row in enumerate(rows) if row.split in scored and not row.removed)
    return {rows[n].id for n in neighbours.related(held) if rows[n].split not in scored}


def update_groups(project: Project, progress: Progress) -> None:
    """Removed photos take part, as old runs may have trained on them."""
    while not _COMPARING.acquire(timeout=0.1):  # Another thread is at it, and its result will do.
        progress(0, tr("Looking for copies"))
    try:
        with project.reading() as db:
            waiting = db.scalar(select(photos.c.id).where(photos.c.group_id.is_(None)))
            empty = db.scalar(select(photos.c.id)) is None
            outdated = setting(db, _OVERLAP_KEY) != MIN_OVERLAP
        if waiting is not None:
            _link_and_group(project, progress, afresh=outdated)
        elif outdated and not empty and project.folder not in _unwritable:
            try:
                _link_and_group(project, progress, afresh=True)
            except NotSaved:
                _unwritable.add(project.folder)
    finally:
        _COMPARING.release()


def _times(rows: Sequence[Row[Any]]) -> list[datetime | None]:
    """Midnight is a date without a time, such as a folder gives, and makes no burst."""
    return [
        row.taken_at if row.taken_at and row.taken_at.time() != time.min else None for row in rows
    ]


def _stored_links(db: Connection, rows: Sequence[Row[Any]]) -> list[Link]:
    place = {row.id: position for position, row in enumerate(rows)}
    return [
        Link(place[first], place[second], overlap)
        for first, second, overlap in db.execute(select(links))
        if first in place and second in place
    ]


def _link_and_group(project: Project, progress: Progress, *, afresh: bool) -> None:
    """`afresh` also compares the photos that have been compared before."""
    from workbench.dataset import duplicates
    from workbench.imaging import fingerprints

    with project.reading() as db:
        columns = photos.c["id", "file", "name", "taken_at", "group_id"]
        rows = db.execute(select(*columns).order_by(photos.c.id)).all()
        earlier = _stored_links(db, rows)

    def load(start: int) -> list[fingerprints.Fingerprint]:
        files = (project.photos / row.file for row in rows[start : start + _BATCH])
        return [fingerprints.load_or_compute(project.cache, file) for file in files]

    loaded: list[fingerprints.Fingerprint] = []
    for batch in prefetch(load, range(0, len(rows), _BATCH)):
        loaded += batch
        progress(0, tr("Looking for copies"))
    new = np.array([afresh or row.group_id is None for row in rows])
    new_links = duplicates.links(loaded, new, progress)
    names, taken = [PurePosixPath(row.name) for row in rows], _times(rows)
    representatives = related.groups(names, taken, earlier + new_links)

    changed = [
        {"photo": row.id, "group_id": rows[representative].id}
        for row, representative in zip(rows, representatives, strict=True)
        if row.group_id != rows[representative].id
    ]
    pairs = [
        {
            "first_id": rows[link.first].id,
            "second_id": rows[link.second].id,
            "overlap": link.overlap,
        }
        for link in new_links
    ]
    with project.writing() as db:
        if pairs:
            db.execute(links.insert().prefix_with("OR IGNORE"), pairs)
        if changed:
            db.execute(photos.update().where(photos.c.id == bindparam("photo")), changed)
    if afresh:
        project.set_setting(_OVERLAP_KEY, MIN_OVERLAP)
