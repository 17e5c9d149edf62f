"""Finding the project's photos, and edits to whole photos."""

import re
import uuid
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from sqlalchemy import ColumnElement, exists, func, select, true

from workbench.domain.i18n import tr
from workbench.domain.photo import Split, Status
from workbench.project.store.folder import Project
from workbench.project.store.undo import Editor, History, among
from workbench_db.tables import boxes, photos, settings

Place = Literal["site", "block", "stage"]
ORDERS = {
    "name": tr("By name"),
    "date": tr("By date"),
    "status": tr("By status"),
    "class": tr("By class"),
    "split": tr("By split"),
    "block": tr("By block"),
    "import": tr("By import order"),
}
"""Titles by the id that `Filter.order` takes."""

_DAY = func.date(photos.c.taken_at)
_HAS_BOXES = exists().where(boxes.c.photo_id == photos.c.id)

_RECHECK_KEY = "photos in doubt"  # not translated
"""The prefix of the settings that each list the ids of photos whose labels need another look."""
_listed_ids = func.json_each(settings.c.value).table_valued("value")
_NEEDS_RECHECK = (photos.c.status == Status.IN_PROGRESS) & (
    photos.c.disputed
    | ~photos.c.edited  # An import left it so.
    | photos.c.id.in_(
        select(_listed_ids.c.value)
        .select_from(settings.join(_listed_ids, true()))
        .where(settings.c.key.startswith(_RECHECK_KEY))
    )
)


@dataclass(frozen=True)
class Details:
    """What the window shows of a photo."""

    id: int
    path: Path
    name: str
    width: int
    height: int
    status: Status
    split: Split | None
    boxes: int
    taken_at: datetime | None
    latitude: float | None
    longitude: float | None
    site: str
    block: str
    stage: str

    @property
    def file_name(self) -> str:
        return PurePosixPath(self.name).name


@dataclass(frozen=True)
class Filter:
    """Which photos are shown, and in what order. None lets every photo through."""

    status: Status | None = None
    healthy: bool = False
    class_id: int | None = None
    split: Split | None = None
    block: str | None = None
    day: str | None = None
    name: str = ""
    ids: tuple[int, ...] | None = None
    order: str = "name"


def sort_key(name: str) -> str:
    """Sorts IMG_2 before IMG_10, whatever the letter case."""
    return re.sub(r"\d+", lambda number: number[0].zfill(12), name.casefold())


def matching(project: Project, wanted: Filter = Filter()) -> list[int]:
    conditions: list[ColumnElement[bool]] = [~photos.c.removed]
    for column, value in (
        (photos.c.status, wanted.status),
        (photos.c.split, wanted.split),
        (photos.c.block, wanted.block),
        (_DAY, wanted.day),
    ):
        if value is not None:
            conditions.append(column == value)
    if wanted.healthy:
        conditions += [photos.c.status == Status.DONE, ~_HAS_BOXES]
    if wanted.class_id is not None:
        showing = select(boxes.c.photo_id).where(boxes.c.class_id == wanted.class_id)
        conditions.append(photos.c.id.in_(showing))
    if wanted.name:  # SQLite folds the case of ASCII only; the sort key has it folded in full.
        conditions.append(
            photos.c.name.icontains(wanted.name, autoescape=True)
            | photos.c.sort_key.contains(sort_key(wanted.name), autoescape=True)
        )
    if wanted.ids is not None:
        conditions.append(among(photos.c.id, wanted.ids))
    first_class = select(func.min(boxes.c.class_id)).where(boxes.c.photo_id == photos.c.id)
    orders: dict[str, list[Any]] = {
        "name": [],
        "date": [photos.c.taken_at.nulls_last()],
        "status": [photos.c.status.desc()],
        "class": [first_class.scalar_subquery().nulls_last()],
        "split": [photos.c.split.nulls_last()],
        "block": [photos.c.site, photos.c.block],
        "import": [photos.c.id],
    }
    query = select(photos.c.id).where(*conditions)
    with project.reading() as db:
        return list(db.scalars(query.order_by(*orders[wanted.order], photos.c.sort_key)).all())


def details(project: Project, ids: Sequence[int]) -> dict[int, Details]:
    count = select(func.count()).where(boxes.c.photo_id == photos.c.id).scalar_subquery()
    with project.reading() as db:
        rows = db.execute(select(photos, count.label("boxes")).where(among(photos.c.id, ids))).all()
    return {
        row.id: Details(
            id=row.id,
            path=project.photos / row.file,
            name=row.name,
            width=row.width,
            height=row.height,
            status=Status(row.status),
            split=row.split and Split(row.split),
            boxes=row.boxes,
            taken_at=row.taken_at,
            latitude=row.latitude,
            longitude=row.longitude,
            site=row.site,
            block=row.block,
            stage=row.stage,
        )
        for row in rows
    }


def statuses(project: Project) -> Counter[Status]:
    query = select(photos.c.status, func.count()).where(~photos.c.removed).group_by(photos.c.status)
    with project.reading() as db:
        return Counter({Status(status): count for status, count in db.execute(query)})


def distinct_values(project: Project, kind: Place | Literal["day"]) -> list[str]:
    """The sites, blocks, growth stages or days that occur."""
    column = _DAY if kind == "day" else photos.c[kind]
    with project.reading() as db:
        occurring = db.scalars(select(column).where(~photos.c.removed).distinct()).all()
    return sorted(filter(None, occurring), key=sort_key)


def boxed_but_not_done(project: Project) -> list[int]:
    """Those that may be marked done unseen: a person boxed them, and none needs a recheck."""
    return not_done(project, _HAS_BOXES, ~_NEEDS_RECHECK)


def boxed_and_needing_recheck(project: Project) -> list[int]:
    return not_done(project, _HAS_BOXES, _NEEDS_RECHECK)


def needing_recheck(project: Project) -> list[int]:
    """Their labels are disputed, were partly read, or were reopened for another look."""
    return not_done(project, _NEEDS_RECHECK)


def unboxed_and_not_done(project: Project) -> list[int]:
    return not_done(project, ~_HAS_BOXES)


def not_done(project: Project, *conditions: ColumnElement[bool]) -> list[int]:
    waiting = ~photos.c.removed & (photos.c.status != Status.DONE)
    with project.reading() as db:
        return list(db.scalars(select(photos.c.id).where(waiting, *conditions)))


def set_status(history: History, ids: Sequence[int], status: Status) -> None:
    """Mark photos done, or reopen those that are done."""
    done = status == Status.DONE
    title = tr("mark done") if done else tr("reopen")
    with history.editing(title, ids[0] if len(ids) == 1 else None) as editor:
        others = photos.c.status != Status.DONE if done else photos.c.status == Status.DONE
        editor.update(photos, among(photos.c.id, ids) & others, status=status, edited=True)


def reopen_for_recheck(history: History, ids: Sequence[int]) -> None:
    with history.editing(tr("reopen"), ids[0] if len(ids) == 1 else None) as editor:
        reopen_where(editor, among(photos.c.id, ids))


def reopen_where(editor: Editor, condition: ColumnElement[bool]) -> None:
    """Reopen the done photos among these, as their labels need another look."""
    done = condition & (photos.c.status == Status.DONE)
    flag_for_recheck(editor, editor.db.scalars(select(photos.c.id).where(done)).all())
    editor.update(photos, done, status=Status.IN_PROGRESS, edited=True)


def flag_for_recheck(editor: Editor, ids: Sequence[int]) -> None:
    """Whenever these photos are in progress, they need a recheck."""
    if ids:
        editor.insert(settings, [{"key": f"{_RECHECK_KEY} {uuid.uuid4().hex}", "value": list(ids)}])


def remove(history: History, ids: Sequence[int]) -> int:
    with history.editing(tr("remove photos")) as editor:
        editor.update(photos, among(photos.c.id, ids), removed=True)
    return len(ids)


def set_places(history: History, ids: Sequence[int], places: dict[Place, str | int]) -> None:
    """Set site, block or growth stage: to a text, or to the name of the nth folder of each path."""
    with history.editing(tr("set site, block or stage")) as editor:
        these = among(photos.c.id, ids)
        names = editor.db.execute(select(photos.c.id, photos.c.name).where(these)).all()
        for place, source in places.items():
            by_value: dict[str, list[int]] = {}
            for photo, name in names:
                folders = PurePosixPath(name).parent.parts
                if isinstance(source, str):
                    by_value.setdefault(source.strip(), []).append(photo)
                elif source < len(folders):
                    by_value.setdefault(folders[source], []).append(photo)
            for value, chosen in by_value.items():
                editor.update(photos, among(photos.c.id, chosen), **{place: value})
