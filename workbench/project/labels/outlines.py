"""Proposed outlines: storing them, and a person's accepting them."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import select

from workbench.domain.i18n import tr
from workbench.project.labels.boxes import Box, corner_columns, outline_columns, read
from workbench.project.store.folder import Project
from workbench.project.store.undo import History
from workbench_db.tables import boxes, photos

_IS_PROPOSED = boxes.c.outline.is_(None) & boxes.c.proposal.is_not(None)


def store_proposals(project: Project, outlined: Sequence[Box]) -> int:
    """Store these boxes' outlines as proposals, and give how many were stored.

    This is no edit: it has no author, and no step of undo. A box that has been moved, deleted or
    outlined since it was read stays as it is.
    """
    stored = 0
    with project.writing() as db:
        for box in outlined:
            unchanged = corner_columns(box.corners) | {"id": box.id} | outline_columns(None)
            proposal = box.outline and replace(box.outline, proposed=True)
            update = boxes.update().filter_by(**unchanged).values(outline_columns(proposal))
            stored += db.execute(update).rowcount
    return stored


def photos_with_proposals(project: Project) -> set[int]:
    query = select(boxes.c.photo_id).join(photos).where(_IS_PROPOSED, ~photos.c.removed)
    with project.reading() as db:
        return set(db.scalars(query.distinct()))


def accept(history: History, shown: Sequence[Box]) -> None:
    """The proposed outlines among these become hers, if they are still what she was shown."""
    with history.editing(tr("accept outlines"), shown[0].photo if shown else None) as editor:
        for box in shown:
            this = (boxes.c.id == box.id) & _IS_PROPOSED
            if box.outline and [each.outline for each in read(editor.db, this)] == [box.outline]:
                editor.update(boxes, this, **outline_columns(replace(box.outline, proposed=False)))
                editor.update(photos, photos.c.id == box.photo, edited=True)
