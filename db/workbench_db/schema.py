"""Which version a database has, and bringing it up to today's."""

import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, text

from workbench_db.engine import BUSY_SECONDS, connect

MIGRATIONS = Path(__file__).parent / "migrations"


def revisions() -> list[str]:
    """Oldest first. They are read from file names, as loading Alembic would slow every start."""
    return sorted(file.name[:4] for file in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def revision(connection: Connection) -> str:
    return str(connection.execute(text("SELECT version_num FROM alembic_version")).scalar_one())


def copy(file: Path, target: Path) -> None:
    """A whole copy, even while another process writes."""
    with closing(sqlite3.connect(file)) as source, closing(sqlite3.connect(target)) as backup:
        source.backup(backup)


def is_sound(file: Path) -> bool:
    """Whether SQLite finds all of it in order. A file that is only busy raises its error."""
    if not file.is_file():
        return False
    try:
        with closing(sqlite3.connect(file, timeout=BUSY_SECONDS)) as db:
            db.execute("SELECT version_num FROM alembic_version").fetchall()
            return bool(db.execute("PRAGMA quick_check(1)").fetchone()[0] == "ok")
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
            return False
        raise


def migrate(file: Path) -> None:
    """Run every outstanding migration in one transaction."""
    from alembic import command
    from alembic.config import Config

    # With foreign keys on, a migration that rebuilds a table would delete the rows that name it.
    engine = connect(file, foreign_keys=False)
    try:
        with engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(config, "head")
    finally:
        engine.dispose()
