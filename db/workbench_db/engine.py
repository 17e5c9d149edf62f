"""Connections to a project's database, with the settings that keep it whole."""

import sqlite3
from functools import partial
from pathlib import Path

from sqlalchemy import Engine, QueuePool, create_engine

BUSY_SECONDS = 30


def connect(file: Path, *, foreign_keys: bool = True, read_only: bool = False) -> Engine:
    """An engine on an existing file. Callers begin their own transactions."""
    creator = partial(open_connection, file, foreign_keys=foreign_keys, read_only=read_only)
    return create_engine("sqlite://", creator=creator, poolclass=QueuePool, max_overflow=-1)


def open_connection(
    file: Path, *, foreign_keys: bool = True, read_only: bool = False
) -> sqlite3.Connection:
    # Never mode=rwc: a project that was moved away must not be replaced by an empty one.
    mode = "ro" if read_only else "rw"
    address = file.resolve().as_uri().removeprefix("file:")
    connection = sqlite3.connect(
        f"file:{address if address.startswith('///') else '//' + address}?mode={mode}",
        uri=True,
        timeout=BUSY_SECONDS,
        isolation_level=None,
        check_same_thread=False,
    )
    # The rollback journal stays on, because WAL fails on network drives.
    connection.execute("PRAGMA synchronous = EXTRA")
    connection.execute(f"PRAGMA foreign_keys = {int(foreign_keys)}")
    return connection
