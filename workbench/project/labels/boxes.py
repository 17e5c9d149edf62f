"""A person's boxes: reading them, and every edit that can be made to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, exists, select

from workbench.domain.boxes import Boxes
from workbench.domain.photo import Status
from workbench.project.store.folder import Project
from workbench.project.store.undo import Editor, History, among
from workbench_db.tables import boxes, photos

Corners = tuple[float, float, float, float]


@dataclass(frozen=True)
class Box:
    corners: Corners
    class_id: int
    ignore: bool = False
    id: int = 0
    photo: int = 0
    model: str = ""
    """The one that suggested it, if any did."""
    run: int | None = None
    confidence: float | None = None
    """Only a suggestion has one."""

    @property
    def suggested(self) -> bool:
        return self.confidence is not None


def as_arrays(listed: Sequence[Box]) -> Boxes:
    """With ids for classes."""
    return Boxes.from_rows([(*box.corners, box.class_id, 1, box.ignore) for box in listed])


def on_photo(project: Project, photo: int) -> list[Box]:
    return _where(project, boxes.c.photo_id == photo)


def numbered(project: Project, ids: Sequence[int]) -> list[Box]:
    return _where(project, among(boxes.c.id, ids))


def ids_of_class(project: Project, class_id: int) -> list[int]:
    query = select(boxes.c.id).join(photos).where(boxes.c.class_id == class_id, ~photos.c.removed)
    with project.reading() as db:
        return list(db.scalars(query.order_by(boxes.c.photo_id)))


def _where(project: Project, condition: ColumnElement[bool]) -> list[Box]:
    columns = boxes.c[
        "x1", "y1", "x2", "y2", "class_id", "ignore", "id", "photo_id", "model", "run_id"
    ]
    with project.reading() as db:
        rows = db.execute(select(*columns).where(condition).order_by(boxes.c.id)).all()
    return [Box(row[:4], *row[4:]) for row in rows]


def corner_columns(corners: Corners) -> dict[str, float]:
    return dict(zip(("x1", "y1", "x2", "y2"), map(float, corners), strict=True))


def add(history: History, photo: int, new: Sequence[Box]) -> list[int]:
    with history.editing("add a box" if len(new) == 1 else "add boxes", photo) as editor:
        rows = [
            corner_columns(box.corners)
            | {"photo_id": photo, "class_id": box.class_id, "ignore": box.ignore}
            | {
                "origin": "accepted" if box.model else "drawn",
                "model": box.model,
                "run_id": box.run,
            }
            for box in new
        ]
        ids = editor.insert(boxes, rows)
        mark_edited(editor, [photo])
    return ids


def move(history: History, photo: int, corners: Mapping[int, Corners]) -> None:
    with history.editing("move or resize", photo) as editor:
        for box, moved in corners.items():
            editor.update(boxes, boxes.c.id == box, **corner_columns(moved))
        mark_edited(editor, [photo])


def reclassify(history: History, ids: Sequence[int], class_id: int) -> None:
    _change(history, "change class", ids, class_id=class_id)


def mark_unsure(history: History, ids: Sequence[int], unsure: bool) -> None:
    _change(history, "mark unsure" if unsure else "mark sure", ids, ignore=unsure)


def delete(history: History, ids: Sequence[int]) -> None:
    with history.editing("delete a box" if len(ids) == 1 else "delete boxes") as editor:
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
