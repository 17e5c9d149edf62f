"""A project's folder: making it, opening it, and transactions on its database."""

import getpass
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from sqlalchemy import Connection, select, text
from sqlalchemy.dialects.sqlite import insert
from sqlalchemy.exc import DatabaseError, IntegrityError

from workbench.domain import codec
from workbench.domain.errors import UserError
from workbench.domain.files import DATABASE, remove_stale_scratch, replacing
from workbench.domain.i18n import tr
from workbench.imaging.files import is_clutter
from workbench.project.store import merges
from workbench_db import schema, tables
from workbench_db.engine import connect

BACKUPS = "backups"
BACKUP_TIME = "%Y-%m-%d-%H%M%S"
"""How a backup's name begins. Its reason follows."""


class NotSaved(UserError):
    """The project is whole, but cannot be written to now."""


class ReadOnlyProject(NotSaved):
    """Its folder or its database refuses every write."""


class DamagedProject(UserError):
    def __init__(self, folder: Path) -> None:
        super().__init__(
            tr(
                "The database of {folder} is damaged or missing; open the project in the window, "
                "or run `orchard restore` on it, to go back to the newest backup.",
                folder=folder,
            )
        )
        self.folder = folder


_WRITE_ERRORS = {
    "SQLITE_FULL": tr("The disk is full, so this was not saved; free some space and try again."),
    "SQLITE_IOERR": tr(
        "The disk failed or is full, so this was not saved; check it and try again."
    ),
    "SQLITE_BUSY": tr("Another program is holding the project; close that program and try again."),
}
_READ_ONLY_ERRORS = {
    "SQLITE_READONLY": tr(
        "The project is read-only or was moved, so this was not saved; "
        "open it from a folder that you can write to."
    ),
    "SQLITE_CANTOPEN": tr(
        "The project's folder is read-only or was moved; "
        "open it from a folder that you can write to."
    ),
}


@contextmanager
def database_errors(folder: Path) -> Iterator[None]:
    """Turns the database's errors that a user can put right into sentences."""
    try:
        yield
    except IntegrityError as error:
        raise UserError(tr("The project was changed elsewhere; look again and retry.")) from error
    except (DatabaseError, sqlite3.DatabaseError) as error:
        cause = getattr(error, "orig", error)
        code = "_".join(getattr(cause, "sqlite_errorname", "").split("_")[:2])
        if code in _WRITE_ERRORS:
            raise NotSaved(_WRITE_ERRORS[code]) from error
        if code in _READ_ONLY_ERRORS:
            raise ReadOnlyProject(_READ_ONLY_ERRORS[code]) from error
        lacks_tables = "no such table" in str(cause)  # not translated
        if code in ("SQLITE_CORRUPT", "SQLITE_NOTADB") or lacks_tables:
            raise DamagedProject(folder) from error
        raise


def setting(db: Connection, key: str, default: Any = None) -> Any:
    value = db.scalar(select(tables.settings.c.value).where(tables.settings.c.key == key))
    return default if value is None else value


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError, ImportError):  # A container's user may have no name.
        return ""


class Project:
    """An open project. Any thread may use it."""

    def __init__(self, folder: Path, *, author: str | None = None) -> None:
        self.folder = folder.resolve()
        self.author = _login_name() if author is None else author
        """Who edits through this object. Each box and class keeps the author of its last edit."""
        self.database = self.folder / DATABASE
        self.photos = self.folder / "photos"
        self.cache = self.folder / "cache"
        self.backups = self.folder / BACKUPS
        if not self.database.is_file() and any(self.backups.glob("[0-9]*.db")):
            raise DamagedProject(self.folder)
        if not self.database.is_file():
            raise UserError(
                tr(
                    "{folder} is not a project; choose the folder that holds {file}, "
                    "or import photos to make one.",
                    folder=folder,
                    file=DATABASE,
                )
            )
        self._engine = connect(self.database)
        self._temporary = ExitStack()
        try:
            self._upgrade()
            self.repair_classes()
        except BaseException:
            self.close()
            raise

    @classmethod
    def create(cls, folder: Path) -> Self:
        if folder.is_file() or (
            folder.exists() and not all(is_clutter(entry.name) for entry in folder.iterdir())
        ):
            raise UserError(
                tr("{folder} is already in use; name a new or empty folder.", folder=folder)
            )
        folder.mkdir(parents=True, exist_ok=True)
        with database_errors(folder), replacing(folder / DATABASE) as scratch:
            scratch.touch()
            schema.migrate(scratch)
        for name in ("photos", "runs", "cache"):
            (folder / name).mkdir()
        return cls(folder)

    @classmethod
    def open_or_create(cls, folder: Path) -> Self:
        known = (folder / DATABASE).exists() or (folder / BACKUPS).exists()
        return cls(folder) if known else cls.create(folder)

    def close(self) -> None:
        self._engine.dispose()
        self._temporary.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def run_folder(self, run: int) -> Path:
        return self.folder / "runs" / str(run)

    def remove_stale_scratch(self) -> None:
        """Free the space of the files that a kill cut short."""
        for folder in (self.backups, *self.folder.glob("runs/*"), *self.folder.glob("surveys/*")):
            remove_stale_scratch(folder)

    def reading(self) -> AbstractContextManager[Connection]:
        """One consistent view. Writers wait for it, so slow work belongs after the block."""
        return self._transaction("BEGIN")

    def writing(self) -> AbstractContextManager[Connection]:
        """All or nothing, and on disk when the block ends."""
        # Taking the lock first lets a second writer wait; taken late, SQLite would refuse it.
        return self._transaction("BEGIN IMMEDIATE")

    def setting(self, key: str, default: Any = None) -> Any:
        with self.reading() as db:
            return setting(db, key, default)

    def set_setting(self, key: str, value: Any) -> None:
        """A record is read back with `codec.from_plain`."""
        row = insert(tables.settings).values(key=key, value=codec.to_plain(value))
        with self.writing() as db:
            db.execute(
                row.on_conflict_do_update(
                    index_elements=["key"], set_={"value": row.excluded.value}
                )
            )

    def back_up(self, reason: str) -> Path:
        self.backups.mkdir(exist_ok=True)
        # Each has a second of its own, so that names differ and sort in the order of making.
        now = datetime.now()
        stamps = [(now + timedelta(seconds=n)).strftime(BACKUP_TIME) for n in range(60)]
        taken = {each.name[:17] for each in self.backups.iterdir()}
        free = max((n + 1 for n, stamp in enumerate(stamps) if stamp in taken), default=0)
        made_at = now + timedelta(seconds=free)
        target = self.backups / f"{made_at.strftime(BACKUP_TIME)}-{reason}.db"
        with database_errors(self.folder), replacing(target) as scratch:
            schema.copy(self.database, scratch)
        return target

    def repair_classes(self) -> None:
        """A stored project may hold boxes of a merged or deleted class."""
        with self.reading() as db:
            stale = merges.stale(db)
        if stale:
            with suppress(NotSaved), self.writing() as db:
                merges.repair_boxes(db)

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        with database_errors(self.folder), self._engine.begin() as connection:
            connection.execution_options(author=self.author)
            connection.exec_driver_sql(begin)
            yield connection

    def _upgrade(self) -> None:
        with self.reading() as db:
            revision = schema.revision(db)
        known = schema.revisions()
        if revision not in known:
            raise UserError(
                tr(
                    "{folder} was made by a newer Orchard Workbench; update this one to open it.",
                    folder=self.folder,
                )
            )
        if revision == known[-1]:
            return
        try:
            with self.writing() as db:  # Only a write shows whether writing is allowed.
                db.execute(text("UPDATE alembic_version SET version_num = version_num"))
        except ReadOnlyProject:
            self._open_upgraded_copy()
            return
        self.back_up(f"before-upgrade-from-{revision}")
        with database_errors(self.folder):
            schema.migrate(self.database)

    def _open_upgraded_copy(self) -> None:
        """An older project on a read-only disk is read from a copy, which refuses writes too."""
        copy = Path(self._temporary.enter_context(TemporaryDirectory()), DATABASE)
        with database_errors(self.folder):
            schema.copy(self.database, copy)
            schema.migrate(copy)
        self._engine.dispose()
        self._engine = connect(copy, read_only=True)
