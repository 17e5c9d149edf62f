"""Dated copies of a project's database: making them, and listing them."""

import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from workbench.domain.files import remove
from workbench.domain.i18n import tr
from workbench.domain.photo import Status
from workbench.project.store.folder import BACKUP_TIME, BACKUPS, DamagedProject, NotSaved, Project
from workbench_db import schema

DAYS_KEPT = 5
MAX_KEPT = 10
"""Of those from before an import, and again of those from before a restore."""
BEFORE_IMPORT = "before-import"
BEFORE_RESTORE = "before-restore"
_ROUTINE = "routine"
_REASON_TITLES = {
    _ROUTINE: tr("Routine"),
    BEFORE_IMPORT: tr("Before an import"),
    BEFORE_RESTORE: tr("Before a restore"),
    "before-upgrade": tr("Before an upgrade"),
}
_DATED = "[0-9]" * 4 + "-??-??-" + "[0-9]" * 6


@dataclass(frozen=True)
class Backup:
    name: str
    made_at: str
    reason: str
    photos: int
    done: int
    boxes: int

    @property
    def why(self) -> str:
        """The title of its reason."""
        known = (
            title for reason, title in _REASON_TITLES.items() if self.reason.startswith(reason)
        )
        return next(known, self.reason)


def back_up_if_changed(project: Project) -> None:
    """Copy the database if it has changed, and keep the last copy of each of a few days.

    Raises `DamagedProject` sooner than let a damaged copy push out a sound one. A full or
    read-only disk goes without; the next edit reports that.
    """
    with suppress(OSError, NotSaved, sqlite3.OperationalError):
        copies = files(project.folder, _ROUTINE)[::-1]
        if copies and copies[-1].stat().st_mtime > project.database.stat().st_mtime:
            return
        if not schema.is_sound(project.database):
            raise DamagedProject(project.folder)
        copies.append(project.back_up(_ROUTINE))
        last_of_day = {copy.name[:10]: copy for copy in copies}
        for copy in set(copies) - set(list(last_of_day.values())[-DAYS_KEPT:]):
            remove(copy)


def prune(project: Project, reason: str) -> None:
    with suppress(OSError):
        for copy in files(project.folder, reason)[MAX_KEPT:]:
            remove(copy)


def files(folder: Path, reason: str = "*") -> list[Path]:
    """The newest first."""
    return sorted((folder / BACKUPS).glob(f"{_DATED}-{reason}.db"), reverse=True)


def newest(folder: Path) -> Path | None:
    """The newest sound one."""
    return next(filter(schema.is_sound, files(folder)), None)


def made_at(backup: Path) -> str:
    return f"{datetime.strptime(backup.name[:17], BACKUP_TIME):%Y-%m-%d %H:%M:%S}"


def listed(folder: Path) -> list[Backup]:
    """The sound ones, the newest first."""
    return [
        Backup(file.name, made_at(file), file.stem[18:], *counts(file))
        for file in filter(schema.is_sound, files(folder))
    ]


def counts(database: Path) -> tuple[int, int, int]:
    """Its photos, done photos and boxes. Every version of the tables has these columns."""
    query = (  # not translated
        """
        SELECT count(*), count(*) FILTER (WHERE status = ?),
            coalesce(sum((SELECT count(*) FROM boxes WHERE photo_id = photos.id)), 0)
        FROM photos WHERE NOT removed
    """
    )
    with closing(sqlite3.connect(database)) as db:
        photos, done, boxes = db.execute(query, [str(Status.DONE)]).fetchone()
    return photos, done, boxes
