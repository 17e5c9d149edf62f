"""The project's classes. A snapshot keeps its own copy, so no change here reaches an old run."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, func, select

from workbench.domain.classes import ClassKind, ClassRole
from workbench.domain.errors import UserError
from workbench.domain.i18n import tr
from workbench.domain.palette import CLASS_COLOURS
from workbench.domain.photo import Status
from workbench.project.labels.boxes import mark_edited
from workbench.project.labels.photos import reopen_where
from workbench.project.store.folder import Project
from workbench.project.store.merges import successors as successors
from workbench.project.store.undo import DeletedClass, Editor, History, among
from workbench_db.tables import boxes, classes, photos

PRESETS = {  # not translated
    tr("Four grape diseases (FTR-YOLO)"): (
        "anthracnose",
        "white rot",
        "gray mold",
        "powdery mildew",
    ),
    tr("Fifteen grape classes (GFCD-YOLOXS)"): (
        *("healthy grapes", "healthy leaves", "powdery mildew", "black rot", "Esca", "brown spot"),
        *("black spot", "downy mildew", "sour rot", "deficiency", "anthracnose", "botrytis"),
        *("felt disease", "leaf roll virus", "phylloxera"),
    ),
}
"""Class names by the title of a paper's set."""
PRESET_ROLES = {
    "healthy grapes": ClassRole(ClassKind.HEALTHY, "bunch"),
    "healthy leaves": ClassRole(ClassKind.HEALTHY, "vine leaf"),
}
"""Whether a disease is boxed by the spot or by the organ is the user's to say."""
Roles = Mapping[str, ClassRole] | Sequence[ClassRole]
"""By name, or one for each name."""


@dataclass(frozen=True)
class Class:
    id: int
    name: str
    colour: str
    eppo: str = ""
    kind: ClassKind = ClassKind.OBJECT
    organ: str = ""
    uid: str = ""
    """The same in every copy of the project."""
    author: str = ""
    """Of its last edit. Empty where that is unknown."""
    edited_at: datetime | None = None
    """In UTC."""

    @property
    def role(self) -> ClassRole:
        return ClassRole(self.kind, self.organ)

    @property
    def healthy(self) -> bool:
        return self.role.healthy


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
    return [
        Class(
            id=row.id,
            name=row.name,
            colour=row.colour,
            eppo=row.eppo,
            kind=ClassKind(row.kind),
            organ=row.organ,
            uid=row.uid,
            author=row.author,
            edited_at=row.edited_at,
        )
        for row in db.execute(select(classes).where(~classes.c.removed).order_by(classes.c.id))
    ]


def positions(db: Connection, then: Sequence[int], now: Sequence[int]) -> list[int]:
    """Where each class of `then` is among those of `now`; -1 for one that was deleted."""
    today = successors(db)
    places: dict[int | None, int] = {class_id: n for n, class_id in enumerate(now)}
    return [places.get(today.get(class_id), -1) for class_id in then]


def ensure(editor: Editor, names: Sequence[str], *, roles: Roles | None = None) -> list[int]:
    """The id of each name, adding those that are new at the end of the list.

    A class that is there keeps its role. A new one without a role is an object.
    """
    present = read(editor.db)
    ids = {key(each.name): each.id for each in present}
    colours = [each.colour for each in present]
    role_of = {key(name): role for name, role in _by_name(names, roles).items()}
    for name in names:
        _require_name(name)
        if key(name) not in ids:
            colours.append(min(CLASS_COLOURS, key=colours.count))
            row = {"name": tidy(name), "colour": colours[-1], "removed": True}
            row |= _role_columns(editor.db, role_of.get(key(name), ClassRole()))
            # Undo leaves the row as a deleted class, since a run may have trained with it.
            new = editor.db.execute(classes.insert().returning(classes.c.id), row).scalar_one()
            editor.update(classes, classes.c.id == new, removed=False)
            ids[key(name)] = new
    return [ids[key(name)] for name in names]


def _by_name(names: Sequence[str], roles: Roles | None) -> Mapping[str, ClassRole]:
    if isinstance(roles, Sequence):
        return dict(zip(names, roles, strict=True))
    return roles or {}


def add(
    history: History, names: Sequence[str], *, look_again: bool, roles: Roles | None = None
) -> list[int]:
    """With `look_again`, done photos are reopened, as they may show the new class unboxed."""
    with history.editing(tr("add a class")) as editor:
        ids = ensure(editor, names, roles=roles)
        if look_again and editor.edit.changes:
            reopen_where(editor, photos.c.status == Status.DONE)
    return ids


def change(history: History, changed: Class) -> None:
    with history.editing(tr("change a class")) as editor:
        _require_name(changed.name)
        name = tidy(changed.name)
        if any(key(each.name) == key(name) and each.id != changed.id for each in read(editor.db)):
            raise UserError(tr("There is already a class “{name}”; merge them instead.", name=name))
        editor.update(
            classes,
            classes.c.id == changed.id,
            name=name,
            colour=changed.colour,
            eppo=changed.eppo.strip().upper(),
            **_role_columns(editor.db, changed.role, changing=[changed.id]),
        )


def set_roles(history: History, roles: Mapping[int, ClassRole]) -> None:
    """By class id, all or none. Boxes and runs stay as they are."""
    with history.editing(tr("set kinds of classes")) as editor:
        if not set(roles) <= {each.id for each in read(editor.db)}:
            raise DeletedClass
        waiting = list(roles)
        for class_id, role in roles.items():
            columns = _role_columns(editor.db, role, changing=waiting)
            editor.update(classes, classes.c.id == class_id, **columns)
            waiting.remove(class_id)


def _role_columns(db: Connection, role: ClassRole, changing: Sequence[int] = ()) -> dict[str, str]:
    """The organ is spelled as the other classes spell it, so that “Leaf” and “leaf” are one."""
    others = ~classes.c.removed & ~among(classes.c.id, changing)
    spellings = {key(organ): organ for organ in db.scalars(select(classes.c.organ).where(others))}
    return {"kind": role.kind, "organ": spellings.get(key(role.organ), tidy(role.organ))}


def _require_name(name: str) -> None:
    if not key(name):
        raise UserError(tr("A class needs a name; type one."))


def merge(history: History, source: int, target: int) -> None:
    with history.editing(tr("merge classes")) as editor:
        today = successors(editor.db)
        if today[source] is None or (successor := today[target]) is None:
            raise DeletedClass
        if today[source] == successor:
            return
        if today[source] != source:
            raise UserError(
                tr("That class was merged into another meanwhile; look again and retry.")
            )
        editor.update(boxes, boxes.c.class_id == source, class_id=successor)
        editor.update(classes, classes.c.id == source, removed=True, merged_into=successor)


def delete(history: History, class_id: int, *, emptied_are_healthy: bool = False) -> None:
    """Delete a class with its boxes. Photos left without any are reopened, unless told not to."""
    with history.editing(tr("delete a class")) as editor:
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
