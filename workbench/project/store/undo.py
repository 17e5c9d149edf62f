"""Changes to rows that remember how to take themselves back."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, bindparam, func, select
from sqlalchemy.exc import IntegrityError

from workbench.domain.errors import UserError
from workbench.domain.i18n import tr
from workbench.project.store import merges
from workbench.project.store.folder import Project
from workbench_db import authorship
from workbench_db.tables import boxes

Rows = Mapping[int, Mapping[str, Any]]
"""Column values by row id."""


class UndoConflict(UserError):
    def __init__(self) -> None:
        super().__init__(
            tr("That was changed again by an import or in another window, so it stays.")
        )


class DeletedClass(UserError):
    def __init__(self) -> None:
        super().__init__(tr("That class has been deleted; choose another."))


def among(column: ColumnElement[int], ids: Sequence[int]) -> ColumnElement[bool]:
    """`IN` for any number of ids: they travel as one value, since SQLite limits parameters."""
    listed = func.json_each(json.dumps(list(ids))).table_valued("value")
    return column.in_(select(listed.c.value))


def _read(db: Connection, table: Table, where: ColumnElement[bool], columns: Sequence[str]) -> Rows:
    rows = db.execute(select(table.c.id, *(table.c[name] for name in columns)).where(where))
    return {row[0]: dict(zip(columns, row[1:], strict=True)) for row in rows}


@dataclass(frozen=True)
class Change:
    """Rows inserted (no `before`), deleted (no `after`) or updated in some columns."""

    table: Table
    before: Rows
    after: Rows

    def inverse(self) -> "Change":
        return Change(self.table, self.after, self.before)

    def apply(self, db: Connection) -> None:
        table = self.table
        if not self.before:
            db.execute(table.insert(), [{"id": key, **row} for key, row in self.after.items()])
        elif not self.after:
            db.execute(table.delete().where(among(table.c.id, list(self.before))))
        else:
            db.execute(
                table.update().where(table.c.id == bindparam("row")),
                [{"row": key, **row} for key, row in self.after.items()],
            )

    def rebased(self, db: Connection) -> "Change":
        """This change, from the rows as they are now. Raises `UndoConflict` if they differ.

        A row whose other columns were edited meanwhile is no conflict. It becomes a version that
        never existed, so it gets a new author and time in place of the earlier ones. Nor is an
        outline that was proposed meanwhile, which is nobody's edit.
        """
        rows = self.before or self.after
        columns = list(next(iter(rows.values())))
        current = _read(db, self.table, among(self.table.c.id, list(rows)), columns)
        if current == self.before:
            return self
        stamp = authorship.stamp(db, self.table)
        now, then = (
            _stamped(rows, {boxes.c.proposal.name: None}) for rows in (current, self.before)
        )
        if _stamped(now, stamp) != _stamped(then, stamp):
            raise UndoConflict
        edited = {key: row for key, row in self.after.items() if now[key] != then[key]}
        return Change(self.table, current, {**self.after, **_stamped(edited, stamp)})


def _stamped(rows: Rows, stamp: Mapping[str, Any]) -> Rows:
    return {key: {**row, **stamp} for key, row in rows.items()}


@dataclass
class Edit:
    """One step of undo: everything that one action of the user changed."""

    title: str
    """For people, and translated."""
    photo: int | None = None
    """The photo to show when the edit is undone."""
    changes: list[Change] = field(default_factory=list)


@dataclass(frozen=True)
class Editor:
    """Writes to the database, noting each change in an `Edit`.

    Each box and class that it changes gets the project's author and the time.
    """

    db: Connection
    edit: Edit

    def insert(self, table: Table, rows: Sequence[Mapping[str, Any]]) -> list[int]:
        ids = [
            self.db.execute(table.insert().returning(table.c.id), row).scalar_one() for row in rows
        ]
        if ids:
            self.edit.changes.append(
                Change(table, {}, self._read_all_columns(table, among(table.c.id, ids)))
            )
        return ids

    def update(self, table: Table, where: ColumnElement[bool], **values: Any) -> None:
        stamp = authorship.stamp(self.db, table)
        rows = _read(self.db, table, where, [*values, *stamp])
        before = {key: row for key, row in rows.items() if {**row, **values} != row}
        self._apply(Change(table, before, dict.fromkeys(before, values | stamp)))

    def delete(self, table: Table, where: ColumnElement[bool]) -> None:
        self._apply(Change(table, self._read_all_columns(table, where), {}))

    @contextmanager
    def watching(
        self, table: Table, where: ColumnElement[bool], columns: Sequence[str] = ()
    ) -> Iterator[None]:
        """Note what the block's own statements do to these rows, as three changes at most."""
        columns = columns or [c.name for c in table.c if c.name != "id"]
        before = _read(self.db, table, where, columns)
        yield
        after = _read(self.db, table, where, columns)
        updated = [key for key, row in before.items() if after.get(key, row) != row]
        for old, new in (
            (before.keys() - after.keys(), ()),
            (updated, updated),
            ((), after.keys() - before.keys()),
        ):
            if old or new:
                self.edit.changes.append(
                    Change(table, {k: before[k] for k in old}, {k: after[k] for k in new})
                )

    def follow_merges(self) -> None:
        """Another window may have merged or deleted a class that this edit gave to a box."""
        for class_id in merges.stale(self.db):
            if (successor := merges.successors(self.db)[class_id]) is None:
                raise DeletedClass
            self.update(boxes, boxes.c.class_id == class_id, class_id=successor)

    def _read_all_columns(self, table: Table, where: ColumnElement[bool]) -> Rows:
        return _read(self.db, table, where, [c.name for c in table.c if c.name != "id"])

    def _apply(self, change: Change) -> None:
        if change.before:
            change.apply(self.db)
            self.edit.changes.append(change)


class History:
    """Unlimited undo and redo for one open project. Every step is on disk when it returns.

    One thread at a time may use it.
    """

    def __init__(self, project: Project) -> None:
        self.project = project
        self.done: list[Edit] = []
        self.undone: list[Edit] = []
        self._open: Editor | None = None

    @contextmanager
    def editing(self, title: str, photo: int | None = None) -> Iterator[Editor]:
        """An edit inside another is part of it, and names it if it has no title."""
        if self._open is not None:
            self._open.edit.title = self._open.edit.title or title
            self._open.edit.photo = self._open.edit.photo or photo
            yield self._open
            return
        edit = Edit(title, photo)
        with self.project.writing() as db:
            self._open = Editor(db, edit)
            try:
                yield self._open
                self._open.follow_merges()
            finally:
                self._open = None
        if edit.changes:
            self.done.append(edit)
            self.undone.clear()

    def insert(self, position: int, edit: Edit) -> None:
        """Take in an edit that was saved elsewhere, and that began after `position` others."""
        if edit.changes:
            self.done.insert(position, edit)
            self.undone.clear()

    def undo(self) -> Edit | None:
        return self._reverse(self.done, self.undone)

    def redo(self) -> Edit | None:
        return self._reverse(self.undone, self.done)

    def _reverse(self, source: list[Edit], target: list[Edit]) -> Edit | None:
        if not source:
            return None
        edit = source[-1]
        inverse = Edit(edit.title, edit.photo)
        with self.project.writing() as db:
            try:
                for change in reversed(edit.changes):
                    inverse.changes.append(change.inverse().rebased(db))
                    inverse.changes[-1].apply(db)
                Editor(db, inverse).follow_merges()
            except (UndoConflict, DeletedClass, IntegrityError):
                source.pop()  # It can never be reversed now, and would block the steps before it.
                raise UndoConflict from None
        source.pop()
        target.append(inverse)
        return inverse
