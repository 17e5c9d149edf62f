"""Which box or class a row is on any computer, and who last edited it when.

A new row gets all three from its columns' defaults, however it is inserted. The author is the
connection's execution option of that name.
"""

import uuid
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Column, Connection, DateTime, Dialect, Table, Text, TypeDecorator


class UtcTime(TypeDecorator[datetime]):
    """SQLite keeps no time zone, so the time is stored in UTC, and is given that zone when read."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def columns() -> list[Column[Any]]:
    """A row from before authors were kept has an empty author and no time."""
    text: dict[str, Any] = {"nullable": False, "server_default": ""}
    return [
        Column("uid", Text, default=lambda: uuid.uuid4().hex, index=True, unique=True, **text),
        Column("author", Text, default=lambda context: _author(context.root_connection), **text),
        Column("edited_at", UtcTime, default=_now),
    ]


def stamp(db: Connection, table: Table) -> dict[str, Any]:
    """The values that mark a row as edited now. Empty for a table that keeps no authors."""
    return {"author": _author(db), "edited_at": _now()} if "author" in table.c else {}


def _author(db: Connection) -> str:
    return str(db.get_execution_options()["author"])


def _now() -> datetime:
    return datetime.now(UTC)
