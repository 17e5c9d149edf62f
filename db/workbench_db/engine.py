"""Connections to a project's database, with the settings that keep it whole."""

import sqlite3
from functools import partial
from pathlib import Path

from sqlalchemy import Engine, QueuePool, create_engine

BUSY_SECONDS = 30


def connect(file: Path, *, foreign_keys: bool = True) -> Engine:
    """An engine on an existing file. Callers begin their own transactions."""
    creator = partial(opened, file, foreign_keys=foreign_keys)
    return create_engine("sqlite://", creator=creator, poolclass=QueuePool, max_overflow=-1)


def opened(file: Path, *, foreign_keys: bool = True) -> sqlite3.Connection:
    # mode=rw: a project that was moved away must not be replaced by an empty one.
    address = file.resolve().as_uri().removeprefix("file:")
    connection = sqlite3.connect(
        f"file:{address if address.startswith('///') else '//' + address}?mode=rw",
        uri=True,
        timeout=BUSY_SECONDS,
        isolation_level=None,
        check_same_thread=False,
    )
    # The rollback journal stays on, because WAL fails on network drives.
    connection.execute("PRAGMA synchronous = EXTRA")
    connection.execute(f"PRAGMA foreign_keys = {int(foreign_keys)}")
    return connection
