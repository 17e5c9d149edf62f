"""Compares each new photo with the rest, once, and keeps the groups up to date."""

import threading
from pathlib import PurePosixPath

import numpy as np
from sqlalchemy import bindparam, select

from workbench.domain.parallel import ahead
from workbench.domain.progress import Progress
from workbench.project.folder import Project
from workbench_db.tables import links, photos

_COMPARING = threading.Lock()


def regroup(project: Project, progress: Progress) -> None:
    """Removed photos take part, as old runs may have trained on them."""
    while not _COMPARING.acquire(timeout=0.1):  # Another thread is at it, and its result will do.
        progress(0, "Looking for copies")
    try:
        with project.reading() as db:
            waiting = db.scalar(select(photos.c.id).where(photos.c.group_id.is_(None)))
        if waiting is not None:
            _compare(project, progress)
    finally:
        _COMPARING.release()


def _compare(project: Project, progress: Progress) -> None:
    from workbench.dataset import copies, related
    from workbench.imaging import fingerprints

    with project.reading() as db:
        columns = photos.c["id", "file", "name", "taken_at", "group_id"]
        rows = db.execute(select(*columns).order_by(photos.c.id)).all()
        known = db.execute(select(links)).all()

    def read(start: int) -> list[fingerprints.Fingerprint]:
        files = (project.photos / row.file for row in rows[start : start + 50])
        return [fingerprints.cached(project.cache, file) for file in files]

    prints: list[fingerprints.Fingerprint] = []
    for part in ahead(read, range(0, len(rows), 50)):
        prints += part
        progress(0, "Looking for copies")
    found = copies.links(prints, np.array([row.group_id is None for row in rows]), progress)
    place = {row.id: position for position, row in enumerate(rows)}
    earlier = [copies.Link(place[first], place[second], share) for first, second, share in known]
    names, taken = [PurePosixPath(row.name) for row in rows], [row.taken_at for row in rows]
    leaders = related.groups(names, taken, earlier + found)

    changed = [
        {"photo": row.id, "group_id": rows[leader].id}
        for row, leader in zip(rows, leaders, strict=True)
        if row.group_id != rows[leader].id
    ]
    pairs = [
        {
            "first_id": rows[link.first].id,
            "second_id": rows[link.second].id,
            "overlap": link.overlap,
        }
        for link in found
    ]
    with project.writing() as db:
        if pairs:
            db.execute(links.insert().prefix_with("OR IGNORE"), pairs)
        if changed:
            db.execute(photos.update().where(photos.c.id == bindparam("photo")), changed)
