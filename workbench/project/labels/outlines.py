"""Proposed outlines: which boxes lack one, storing them, and accepting or mending them."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import func, select

from workbench.domain.classes import ClassKind
from workbench.domain.i18n import tr
from workbench.domain.outline import Outline
from workbench.domain.photo import Status
from workbench.project.labels.boxes import (
    Box,
    corner_columns,
    delete,
    outline_columns,
    read,
    reshape,
)
from workbench.project.labels.photos import set_status
from workbench.project.store.folder import Project
from workbench.project.store.undo import History
from workbench_db.tables import boxes, classes, photos

_IS_PROPOSED = boxes.c.outline.is_(None) & boxes.c.proposal.is_not(None)
_LACKS_OUTLINE = (
    boxes.c.class_id.in_(select(classes.c.id).where(classes.c.kind != ClassKind.OBJECT))
    & ~boxes.c.ignore
    & boxes.c.outline.is_(None)
    & boxes.c.proposal.is_(None)
)
"""Things to count need none, and neither do ignore regions."""


def count_missing(project: Project) -> dict[int, int]:
    """How many boxes lack an outline on each photo where any does, in the order of the names."""
    query = select(photos.c.id, func.count()).join(boxes).where(_LACKS_OUTLINE, ~photos.c.removed)
    with project.reading() as db:
        return dict(db.execute(query.group_by(photos.c.id).order_by(photos.c.sort_key)).all())


def boxes_without_outline(project: Project, photo: int) -> list[Box]:
    with project.reading() as db:
        return read(db, (boxes.c.photo_id == photo) & _LACKS_OUTLINE)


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


def mend(history: History, box: Box, outline: Outline | None, seen: Sequence[Box] = ()) -> None:
    """The box follows its new outline, and goes with the last of it. `seen` are accepted."""
    with history.editing(tr("mend an outline"), box.photo):
        accept(history, seen)
        if outline is None:
            delete(history, [box.id])
        else:
            own = replace(outline, proposed=False)
            reshape(history, replace(box, corners=own.bounds, outline=own))


def mark_done(history: History, photo: int, seen: Sequence[Box]) -> None:
    """With the proposed outlines that she has `seen`, as one step."""
    with history.editing(tr("mark done"), photo):
        set_status(history, [photo], Status.DONE)
        accept(history, seen)
