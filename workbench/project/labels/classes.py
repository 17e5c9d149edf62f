"""The project's classes. A snapshot keeps its own copy, so no change here reaches an old run."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, func, select

from workbench.domain.errors import UserError
from workbench.domain.palette import CLASS_COLOURS
from workbench.domain.photo import Status
from workbench.project.labels.boxes import mark_edited
from workbench.project.labels.photos import reopen_where
from workbench.project.store.folder import Project
from workbench.project.store.merges import successors as successors
from workbench.project.store.undo import DeletedClass, Editor, History, among
from workbench_db.tables import boxes, classes, photos

PRESETS = {
    "Four grape diseases (FTR-YOLO)": ("anthracnose", "white rot", "gray mold", "powdery mildew"),
    "Fifteen grape classes (GFCD-YOLOXS)": (
        *("healthy grapes", "healthy leaves", "powdery mildew", "black rot", "Esca", "brown spot"),
        *("black spot", "downy mildew", "sour rot", "deficiency", "anthracnose", "botrytis"),
        *("felt disease", "leaf roll virus", "phylloxera"),
    ),
}


@dataclass(frozen=True)
class Class:
    id: int
    name: str
    colour: str
    eppo: str
    healthy: bool
    """Healthy tissue, as opposed to a finding."""


def tidy(name: str) -> str:
    plain = re.sub(r"[\x00-\x1f\x7f]", " ", name)  # XML cannot hold these.
    return " ".join(unicodedata.normalize("NFC", plain).split())


def key(name: str) -> str:
    """Two names with one key are one class."""
    return tidy(name).casefold()


def listed(project: Project) -> list[Class]:
    with project.reading() as db:
        return read(db)


def read(db: Connection) -> list[Class]:
    columns = classes.c["id", "name", "colour", "eppo", "healthy"]
    found = db.execute(select(*columns).where(~classes.c.removed).order_by(classes.c.id))
    return [Class(*row) for row in found]


def positions(db: Connection, then: Sequence[int], now: Sequence[int]) -> list[int]:
    """Where each class of `then` is among those of `now`; -1 for one that was deleted."""
    today = successors(db)
    places: dict[int | None, int] = {class_id: n for n, class_id in enumerate(now)}
    return [places.get(today.get(class_id), -1) for class_id in then]


def ensure(editor: Editor, names: Sequence[str]) -> list[int]:
    """The id of each name, adding those that are new at the end of the list."""
    present = read(editor.db)
    ids = {key(each.name): each.id for each in present}
    colours = [each.colour for each in present]
    for name in names:
        if not key(name):
            raise UserError("A class needs a name; type one.")
        if key(name) not in ids:
            colours.append(min(CLASS_COLOURS, key=colours.count))
            row = {
                "name": tidy(name),
                "colour": colours[-1],
                "healthy": "healthy" in key(name).split(),
                "removed": True,
            }
            # Undo leaves the row as a deleted class, since a run may have trained with it.
            new = editor.db.execute(classes.insert().returning(classes.c.id), row).scalar_one()
            editor.update(classes, classes.c.id == new, removed=False)
            ids[key(name)] = new
    return [ids[key(name)] for name in names]


def add(history: History, names: Sequence[str], *, look_again: bool) -> list[int]:
    """With `look_again`, done photos are reopened, as they may show the new class unboxed."""
    with history.editing("add a class") as editor:
        ids = ensure(editor, names)
        if look_again and editor.edit.changes:
            reopen_where(editor, photos.c.status == Status.DONE)
    return ids


def change(history: History, changed: Class) -> None:
    with history.editing("change a class") as editor:
        if not key(changed.name):
            raise UserError("A class needs a name; type one.")
        if any(key(c.name) == key(changed.name) and c.id != changed.id for c in read(editor.db)):
            raise UserError(f"There is already a class “{tidy(changed.name)}”; merge them instead.")
        editor.update(
            classes,
            classes.c.id == changed.id,
            name=tidy(changed.name),
            colour=changed.colour,
            eppo=changed.eppo.strip().upper(),
            healthy=changed.healthy,
        )


def merge(history: History, source: int, target: int) -> None:
    with history.editing("merge classes") as editor:
        today = successors(editor.db)
        if today[source] is None or (successor := today[target]) is None:
            raise DeletedClass
        if today[source] == successor:
            return
        if today[source] != source:
            raise UserError("That class was merged into another meanwhile; look again and retry.")
        editor.update(boxes, boxes.c.class_id == source, class_id=successor)
        editor.update(classes, classes.c.id == source, removed=True, merged_into=successor)


def delete(history: History, class_id: int, *, emptied_are_healthy: bool = False) -> None:
    """Delete a class with its boxes. Photos left without any are reopened, unless told not to."""
    with history.editing("delete a class") as editor:
        stay_done = _only_showing(editor.db, class_id) if emptied_are_healthy else []
        affected = editor.db.scalars(select(boxes.c.photo_id).where(boxes.c.class_id == class_id))
        changed = sorted(set(affected))
        editor.delete(boxes, boxes.c.class_id == class_id)
        editor.update(classes, classes.c.id == class_id, removed=True)
        mark_edited(editor, changed)
        editor.update(photos, among(photos.c.id, stay_done), status=Status.DONE)


def cost_of_deleting(project: Project, class_id: int) -> tuple[int, int]:
    """How many boxes would go, and how many done photos would be left without any."""
    with project.reading() as db:
        count = db.scalar(select(func.count()).where(boxes.c.class_id == class_id))
        return count or 0, len(_only_showing(db, class_id))


def _only_showing(db: Connection, class_id: int) -> list[int]:
    query = select(photos.c.id).join(boxes).where(photos.c.status == Status.DONE)
    only = func.min(boxes.c.class_id == class_id) == 1
    return list(db.scalars(query.group_by(photos.c.id).having(only)))
