"""The way back to a backup, from a sound database or from a damaged one."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from workbench.domain.errors import UserError
from workbench.domain.files import DATABASE, rename, replacing
from workbench.domain.i18n import tr
from workbench.domain.photo import Status
from workbench.jobs.job import WEIGHTS
from workbench.project.store import backups
from workbench.project.store.folder import BACKUP_TIME, BACKUPS, Project, database_errors
from workbench.project.train import runs
from workbench_db import schema, tables
from workbench_db.engine import open_connection


@dataclass(frozen=True)
class Restored:
    backup: Path
    previous: Path | None
    """The backup of what was there until now, unless that was damaged."""


def restore(folder: Path, name: str | None = None) -> Restored:
    """Go back to the backup of this name, or to the newest."""
    backup = _find_backup(folder, name)
    with database_errors(folder), _upgraded_copy(backup) as copy:
        if not schema.is_sound(folder / DATABASE):
            _fit_to_run_folders(copy, folder, backup)
            _replace_damaged(folder, copy)
            return Restored(backup, None)
        with Project(folder) as project:
            if _descends_from(project, copy):
                previous = _restore_labels(project, copy)
            else:
                _fit_to_run_folders(copy, folder, backup)
                previous = _restore_everything(project, copy)
            project.repair_classes()
            # After later damage, the newest backup is of this state.
            backups.back_up_if_changed(project)
            backups.prune(project, backups.BEFORE_RESTORE)
    return Restored(backup, previous)


def _find_backup(folder: Path, name: str | None) -> Path:
    if name is None:
        if (newest := backups.newest(folder)) is None:
            raise UserError(
                tr(
                    "{folder} has no sound backup; put back a copy of {file} if you have one.",
                    folder=folder,
                    file=DATABASE,
                )
            )
        return newest
    named = next((f for f in backups.files(folder) if Path(name).name in (f.name, f.stem)), None)
    if named is None:
        raise UserError(
            tr(
                "{folder} has no backup {name}; `orchard restore --list` names them.",
                folder=folder,
                name=name,
            )
        )
    if not schema.is_sound(named):
        raise UserError(tr("The backup {name} is damaged; choose another.", name=named.name))
    return named


@contextmanager
def _upgraded_copy(backup: Path) -> Iterator[Path]:
    """A copy with today's tables."""
    with TemporaryDirectory() as scratch:
        copy = Path(scratch, DATABASE)
        schema.copy(backup, copy)
        with closing(open_connection(copy)) as db:
            (revision,) = db.execute("SELECT version_num FROM alembic_version").fetchone()
        if revision not in schema.revisions():
            raise UserError(
                tr(
                    "{name} was made by a newer Orchard Workbench; update this one to use it.",
                    name=backup.name,
                )
            )
        if revision != schema.revisions()[-1]:
            schema.migrate(copy)
        yield copy


@contextmanager
def _attached(project: Project, copy: Path) -> Iterator[sqlite3.Connection]:
    """The project's database as `main`, and the copy as `backup`."""
    with closing(open_connection(project.database, foreign_keys=False)) as db:
        db.execute("ATTACH ? AS backup", [str(copy)])
        yield db


def _descends_from(project: Project, copy: Path) -> bool:
    """Whether ids mean the same in both. They may not, once damage has forced a step back."""
    with _attached(project, copy) as db:
        return not any(
            db.execute(
                f"SELECT {key} FROM backup.{table} EXCEPT SELECT {key} FROM main.{table}"
            ).fetchone()
            for table, key in (("photos", "id, hash"), ("runs", "id"), ("classes", "id"))
        )


def _restore_labels(project: Project, copy: Path) -> Path:
    """Photos, boxes, classes, the split and settings go back, in one transaction.

    Runs, snapshots and surveys stay, since they tell of files that do not go back. Later photos
    and classes, which those may name, stay as removed ones. So another window can stay open,
    and a training can go on. Gives the backup of what was there.
    """
    with _attached(project, copy) as db, db:
        db.execute("BEGIN IMMEDIATE")
        previous = project.back_up(backups.BEFORE_RESTORE)
        db.execute(
            "UPDATE main.photos SET removed = 1, status = ?, edited = 0, disputed = 0, "
            "group_id = NULL",
            [str(Status.UNLABELLED)],
        )
        db.execute("UPDATE main.classes SET removed = 1")
        emptied = tables.boxes, tables.decisions, tables.links, tables.settings
        for table in emptied:
            db.execute(f"DELETE FROM main.{table.name}")
        for table in (tables.photos, tables.classes, *emptied):
            columns = ", ".join(f'"{column.name}"' for column in table.c)
            db.execute(
                f"REPLACE INTO main.{table.name} ({columns}) "
                f"SELECT {columns} FROM backup.{table.name}"
            )
    return previous


def _restore_everything(project: Project, copy: Path) -> Path:
    if runs.any_training(project):
        raise UserError(tr("A run is training, and that backup has other runs; wait, or stop it."))
    previous = project.back_up(backups.BEFORE_RESTORE)
    schema.copy(copy, project.database)
    return previous


def _fit_to_run_folders(copy: Path, folder: Path, backup: Path) -> None:
    """The runs' files are newer than the backup's record of them."""
    numbered = [each for each in folder.glob("runs/*") if each.name.isdigit()]
    with closing(sqlite3.connect(copy)) as db, db:
        # A new run must not take over the folder of one that the backup does not know.
        db.execute("DELETE FROM sqlite_sequence WHERE name = 'runs'")
        last = max((int(each.name) for each in numbered), default=0)
        db.execute("INSERT INTO sqlite_sequence VALUES ('runs', ?)", [last])
        for weights in filter(Path.exists, (each / WEIGHTS for each in numbered)):
            if weights.stat().st_mtime >= backup.stat().st_mtime:
                run = [int(weights.parent.name)]
                db.execute("DELETE FROM detections WHERE run_id = ?", run)
                db.execute("UPDATE runs SET test_map50 = NULL, test_map = NULL WHERE id = ?", run)


def _replace_damaged(folder: Path, copy: Path) -> None:
    """The damaged file is kept."""
    database, stamp = folder / DATABASE, datetime.now().strftime(BACKUP_TIME)
    with replacing(database) as scratch:
        schema.copy(copy, scratch)
        journal = folder / f"{DATABASE}-journal"  # It fits no other file.
        for file in filter(Path.exists, (database, journal)):
            rename(file, folder / BACKUPS / f"damaged {stamp} {file.name}")
