"""Gives each done photo its side of the split. It keeps that side unless the user splits again."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Connection, Row, false, func, select

from workbench.dataset.split import DEFAULT_SHARES, FEWEST_PHOTOS, Shares, deal
from workbench.domain.photo import Split, Status
from workbench.domain.progress import Progress, unwatched
from workbench.project.changes import Edit, Editor, History, among
from workbench.project.folder import Project, setting
from workbench.project.relations import regroup
from workbench_db.tables import boxes, photos, settings

DONE = (photos.c.status == Status.DONE) & ~photos.c.removed

_held = photos.alias()
LEFT_OUT = (func.coalesce(photos.c.split, Split.TRAIN) == Split.TRAIN) & photos.c.group_id.in_(
    select(_held.c.group_id).where(_held.c.split.in_([Split.VAL, Split.TEST]), ~_held.c.removed)
)
"""Photos that would train, but are related to one that is scored."""


@dataclass(frozen=True)
class Scheme:
    shares: Shares = DEFAULT_SHARES
    seed: int = 0
    hold_out: tuple[str, str] | None = None
    """`site`, `block` or `day`, and the one whose photos are the whole test part."""

    @property
    def held(self) -> ColumnElement[bool]:
        if self.hold_out is None:
            return false()
        kind, value = self.hold_out
        return (func.date(photos.c.taken_at) if kind == "day" else photos.c[kind]) == value


def scheme(db: Connection) -> Scheme:
    stored = setting(db, "split")
    if stored is None:
        return Scheme()
    return Scheme(
        tuple(stored["shares"]), stored["seed"], stored["hold_out"] and tuple(stored["hold_out"])
    )


def settle(project: Project, progress: Progress = unwatched) -> bool:
    """Whether any photo got a side."""
    regroup(project, progress)
    with project.reading() as db:
        if not _owed(db):  # The usual case needs no lock, and so works on a read-only disk.
            return False
    with project.writing() as db:
        _deal_waiting(Editor(db, Edit("split")))
    return True


def split_again(history: History, wanted: Scheme) -> None:
    regroup(history.project, unwatched)
    with history.editing("split again") as editor:
        editor.delete(settings, settings.c.key == "split")
        editor.insert(settings, [{"key": "split", "value": json.loads(json.dumps(asdict(wanted)))}])
        editor.update(photos, photos.c.split.is_not(None), split=None, split_imported=False)
        if _owed(editor.db):
            _deal_waiting(editor)


def add_side(history: History, side: Split) -> None:
    """Move some training photos to a side that the split lacks."""
    regroup(history.project, unwatched)
    with history.editing(f"add a {side} part") as editor:
        rows = editor.db.execute(
            select(photos).where(DONE, photos.c.split == Split.TRAIN, ~LEFT_OUT)
        ).all()
        shares = (0.85, 0.15, 0.0) if side == Split.VAL else (0.85, 0.0, 0.15)
        _give(
            editor,
            rows,
            _dealt(editor.db, rows, [None] * len(rows), shares, scheme(editor.db).seed),
        )


def _owed(db: Connection) -> bool:
    done, waiting, astray = db.execute(
        select(
            func.count(),
            func.count().filter(photos.c.split.is_(None)),
            func.count().filter(scheme(db).held, photos.c.split != Split.TEST),
        ).where(DONE, photos.c.group_id.is_not(None))
    ).one()
    return bool(astray or (waiting and done >= FEWEST_PHOTOS))


def _deal_waiting(editor: Editor) -> None:
    db, wanted = editor.db, scheme(editor.db)
    editor.update(photos, wanted.held, split=Split.TEST)
    # A newcomer goes where its relatives are. If they are on two sides, it goes where none trains.
    of_group: dict[int, Split] = {}
    for side in Split:
        members = select(photos.c.group_id).where(
            photos.c.split == side, photos.c.group_id.is_not(None)
        )
        of_group |= dict.fromkeys(db.scalars(members), side)
    own = DONE & ~photos.c.split_imported & photos.c.group_id.is_not(None)
    rows = db.execute(select(*photos.c["id", "split", "group_id"]).where(own)).all()
    sides = [row.split or of_group.get(row.group_id) for row in rows]
    _, val, _ = shares = wanted.shares
    if wanted.hold_out:
        shares = (1 - val, val, 0.0)
    _give(editor, rows, _dealt(db, rows, sides, shares, wanted.seed))


def _dealt(
    db: Connection,
    rows: Sequence[Row[Any]],
    sides: Sequence[Split | None],
    shares: Shares,
    seed: int,
) -> list[Split]:
    place: Mapping[int, int] = {row.id: position for position, row in enumerate(rows)}
    pairs = db.execute(
        select(boxes.c.photo_id, boxes.c.class_id).where(~boxes.c.ignore).distinct()
    ).all()
    shown = np.zeros((len(rows), max((class_id for _, class_id in pairs), default=0) + 1), bool)
    for photo, class_id in pairs:
        if photo in place:
            shown[place[photo], class_id] = True
    return deal(shown, np.array([row.group_id for row in rows], np.int64), sides, shares, seed)


def _give(editor: Editor, rows: Sequence[Row[Any]], sides: Sequence[Split]) -> None:
    for side in Split:
        ids = [row.id for row, dealt in zip(rows, sides, strict=True) if dealt == side != row.split]
        editor.update(photos, among(photos.c.id, ids), split=side)
