"""Gives each done photo its side of the split, once."""

import numpy as np
from sqlalchemy import select

from workbench.dataset.split import DEFAULT_SHARES, FEWEST_PHOTOS, deal
from workbench.domain.photo import Split, Status
from workbench.project.changes import among
from workbench.project.folder import Project
from workbench_db.tables import boxes, photos

DONE = (photos.c.status == Status.DONE) & ~photos.c.removed


def settle(project: Project) -> bool:
    """Whether any photo was dealt."""
    with project.reading() as db:
        if db.scalar(select(photos.c.id).where(DONE, photos.c.split.is_(None))) is None:
            return False
        done = db.execute(select(*photos.c["id", "split", "split_imported"]).where(DONE)).all()
        pairs = db.execute(
            select(*boxes.c["photo_id", "class_id"]).where(~boxes.c.ignore).distinct()
        ).all()
    if len(done) < FEWEST_PHOTOS:
        return False
    own = [row for row in done if not row.split_imported]
    rows = {row.id: position for position, row in enumerate(own)}
    shown = np.zeros((len(own), max((class_id for _, class_id in pairs), default=0) + 1), bool)
    for photo, class_id in pairs:
        if photo in rows:
            shown[rows[photo], class_id] = True
    sides = deal(shown, np.arange(len(own)), [row.split for row in own], DEFAULT_SHARES, seed=0)
    with project.writing() as db:
        for side in Split:
            ids = [row.id for row, dealt in zip(own, sides, strict=True) if dealt == side]
            waiting = among(photos.c.id, ids) & photos.c.split.is_(None)
            db.execute(photos.update().where(waiting).values(split=side))
    return True
