"""Dated copies of a project's database, and the way back from a damaged one."""

import sqlite3
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

from workbench.domain.errors import UserError
from workbench.domain.files import DATABASE, replacing
from workbench.project.folder import (
    BACKUPS,
    DamagedProject,
    NotSaved,
    Project,
    in_plain_words,
)
from workbench_db import schema

DAYS_KEPT = 5
_ROUTINE = "routine"


def keep(project: Project) -> None:
    """Copy the database if it has changed, and keep the last copy of each of a few days.

    Raises `DamagedProject` sooner than let a damaged copy push out a sound one. A full or
    read-only disk goes without; the next edit reports that.
    """
    with suppress(OSError, NotSaved, sqlite3.OperationalError):
        copies = sorted(project.backups.glob(f"*-{_ROUTINE}.db"))
        if copies and copies[-1].stat().st_mtime > project.database.stat().st_mtime:
            return
        if not schema.is_sound(project.database):
            raise DamagedProject(project.folder)
        copies.append(project.back_up(_ROUTINE))
        last_of_day = {copy.name[:10]: copy for copy in copies}
        for copy in set(copies) - set(list(last_of_day.values())[-DAYS_KEPT:]):
            copy.unlink()


def newest(folder: Path) -> Path | None:
    """The newest sound one."""
    copies = sorted((folder / BACKUPS).glob("[0-9]*.db"), reverse=True)
    return next(filter(schema.is_sound, copies), None)


def made_at(backup: Path) -> str:
    return f"{datetime.strptime(backup.name[:17], '%Y-%m-%d-%H%M%S'):%Y-%m-%d %H:%M}"


def restore(folder: Path) -> Path:
    """Put the newest backup in the place of a damaged database, which is kept. Gives the backup."""
    database, backup = folder / DATABASE, newest(folder)
    if schema.is_sound(database):
        raise UserError(
            f"The database of {folder} is sound, so it stays; open the project as it is."
        )
    if backup is None:
        raise UserError(
            f"{folder} has no sound backup; put back a copy of {DATABASE} if you have one."
        )
    with in_plain_words(folder), replacing(database) as scratch:
        schema.copy(backup, scratch)
        # The folders of later runs are still there, and a new run must not take one over.
        taken = [int(each.name) for each in folder.glob("runs/*") if each.name.isdigit()]
        with closing(sqlite3.connect(scratch)) as db, db:
            db.execute("DELETE FROM sqlite_sequence WHERE name = 'runs'")
            db.execute("INSERT INTO sqlite_sequence VALUES ('runs', ?)", [max(taken, default=0)])
        journal = folder / f"{DATABASE}-journal"  # It fits no other file.
        for part in filter(Path.exists, (database, journal)):
            part.rename(folder / BACKUPS / f"damaged {datetime.now():%Y-%m-%d-%H%M%S} {part.name}")
    return backup
