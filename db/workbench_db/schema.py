"""Which version a database has, and bringing it up to today's."""

import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, text

from workbench_db.engine import connect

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
