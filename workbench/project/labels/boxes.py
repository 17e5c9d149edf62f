"""A person's boxes: reading them, and every edit that can be made to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, exists, func, select

from workbench.domain import codec
from workbench.domain.boxes import Boxes
from workbench.domain.i18n import tr
from workbench.domain.outline import Corners as Corners
from workbench.domain.outline import Outline
from workbench.domain.photo import Status
from workbench.project.store.folder import Project
from workbench.project.store.undo import Editor, History, among
from workbench_db.tables import boxes, photos

OUTLINE = func.coalesce(boxes.c.outline, boxes.c.proposal).label("any_outline")
"""A box's packed outline, whoever drew it."""


@dataclass(frozen=True)
class Box:
    corners: Corners
    class_id: int
    ignore: bool = False
    id: int = 0
    photo: int = 0
    model: str = ""
    """The id of the model that suggested it, if any did."""
    run: int | None = None
    confidence: float | None = None
    """Only a suggestion has one."""
    outline: Outline | None = None
    uid: str = ""
    """The same in every copy of the project. Each box that is added gets a new one."""
    author: str = ""
    """Of its last edit. Empty where that is unknown."""
    edited_at: datetime | None = None
    """In UTC."""

    @property
    def suggested(self) -> bool:
        return self.confidence is not None

    def moved_to(self, corners: Corners) -> "Box":
        """Its outline moves and stretches with it. A proposed one goes, to be proposed anew."""
        if corners == self.corners:
            return self
        outline = None
        if self.outline and not self.outline.proposed:
            outline = self.outline.following(self.corners, corners)
        return replace(self, corners=corners, outline=outline)


def as_arrays(listed: Sequence[Box]) -> Boxes:
    """With ids for classes."""
    return Boxes.of(
        [box.corners for box in listed],
        [box.class_id for box in listed],
        ignore=[box.ignore for box in listed],
        outlines=[box.outline for box in listed],
    )


def on_photo(project: Project, photo: int) -> list[Box]:
    with project.reading() as db:
        return read(db, boxes.c.photo_id == photo)


def with_ids(project: Project, ids: Sequence[int]) -> list[Box]:
    with project.reading() as db:
        return read(db, among(boxes.c.id, ids))


def ids_of_class(project: Project, class_id: int) -> list[int]:
    query = select(boxes.c.id).join(photos).where(boxes.c.class_id == class_id, ~photos.c.removed)
    with project.reading() as db:
        return list(db.scalars(query.order_by(boxes.c.photo_id)))


def read(db: Connection, condition: ColumnElement[bool]) -> list[Box]:
    """In the order in which they were added."""
    return [
        Box(
            corners=(row.x1, row.y1, row.x2, row.y2),
            class_id=row.class_id,
            ignore=row.ignore,
            id=row.id,
            photo=row.photo_id,
            model=row.model,
            run=row.run_id,
            outline=row.any_outline and codec.unpack(row.any_outline, Outline),
            uid=row.uid,
            author=row.author,
            edited_at=row.edited_at,
        )
        for row in db.execute(select(boxes, OUTLINE).where(condition).order_by(boxes.c.id))
    ]


def corner_columns(corners: Corners) -> dict[str, float]:
    return dict(zip(("x1", "y1", "x2", "y2"), map(float, corners), strict=True))


def box_columns(box: Box) -> dict[str, Any]:
    """For a new row, which also needs `photo_id` and `origin`. The table adds its authorship."""
    return _shape_columns(box) | {
        "class_id": box.class_id,
        "ignore": box.ignore,
        "model": box.model,
        "run_id": box.run,
    }


def _shape_columns(box: Box) -> dict[str, Any]:
    return {**corner_columns(box.corners), **outline_columns(box.outline)}


def outline_columns(outline: Outline | None) -> dict[str, bytes | None]:
    if outline is not None and outline.proposed:
        return {"outline": None, "proposal": codec.pack(outline)}
    return {"outline": codec.pack(outline) if outline else None, "proposal": None}


def add(history: History, photo: int, new: Sequence[Box]) -> list[int]:
    with history.editing(tr("add a box") if len(new) == 1 else tr("add boxes"), photo) as editor:
        rows = [
            box_columns(box) | {"photo_id": photo, "origin": "accepted" if box.model else "drawn"}
            for box in new
        ]
        ids = editor.insert(boxes, rows)
        mark_edited(editor, [photo])
    return ids


def move(history: History, photo: int, corners: Mapping[int, Corners]) -> None:
    with history.editing(tr("move or resize"), photo) as editor:
        for box in read(editor.db, among(boxes.c.id, list(corners))):
            moved = box.moved_to(corners[box.id])
            editor.update(boxes, boxes.c.id == box.id, **_shape_columns(moved))
        mark_edited(editor, [photo])


def reshape(history: History, box: Box) -> None:
    """Give the box of this id these corners and this outline."""
    with history.editing(tr("move or resize"), box.photo) as editor:
        editor.update(boxes, boxes.c.id == box.id, **_shape_columns(box))
        mark_edited(editor, [box.photo])


def reclassify(history: History, ids: Sequence[int], class_id: int) -> None:
    _change(history, tr("change class"), ids, class_id=class_id)


def mark_unsure(history: History, ids: Sequence[int], unsure: bool) -> None:
    _change(history, tr("mark unsure") if unsure else tr("mark sure"), ids, ignore=unsure)


def delete(history: History, ids: Sequence[int]) -> None:
    with history.editing(tr("delete a box") if len(ids) == 1 else tr("delete boxes")) as editor:
        affected = _photos_of(editor, among(boxes.c.id, ids))
        editor.delete(boxes, among(boxes.c.id, ids))
        mark_edited(editor, affected)


def _change(history: History, title: str, ids: Sequence[int], **values: object) -> None:
    with history.editing(title) as editor:
        editor.update(boxes, among(boxes.c.id, ids), **values)
        mark_edited(editor, _photos_of(editor, among(boxes.c.id, ids)))


def _photos_of(editor: Editor, condition: ColumnElement[bool]) -> list[int]:
    return list(editor.db.scalars(select(boxes.c.photo_id).where(condition).distinct()))


def mark_edited(editor: Editor, affected: Sequence[int]) -> None:
    """Note that a person changed these photos' boxes.

    A done photo stays done, unless its last box went: it must not become a healthy example
    as a side effect.
    """
    if not editor.edit.changes:
        return
    if len(affected) == 1:
        editor.edit.photo = affected[0]
    these = among(photos.c.id, affected)
    empty = ~exists().where(boxes.c.photo_id == photos.c.id)
    editor.update(photos, these, edited=True)
    editor.update(
        photos, these & (empty | (photos.c.status == Status.UNLABELLED)), status=Status.IN_PROGRESS
    )
