"""Outlines of boxes, uids and authors of boxes and classes, and kinds of classes."""

import json
import uuid

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_NAMESPACE = uuid.UUID("0c5b3f0e-6a57-4d0b-9a3c-7e1d52f8b6a4")
_BYTES_PER_BOX = 7 * 8
_CONTENT = {
    "classes": "SELECT id, name FROM classes",
    "boxes": "SELECT id, (SELECT hash FROM photos WHERE id = photo_id), class_id, x1, y1, x2, y2 "
    "FROM boxes",
}


def upgrade() -> None:
    op.add_column("boxes", sa.Column("outline", sa.LargeBinary()))
    for table in _CONTENT:
        _add_authorship(table)

    op.add_column("classes", sa.Column("kind", sa.Text(), server_default="object", nullable=False))
    op.add_column("classes", sa.Column("organ", sa.Text(), server_default="", nullable=False))
    op.execute("UPDATE classes SET kind = 'healthy' WHERE healthy")
    op.drop_column("classes", "healthy")
    _give_kinds_to_snapshots()

    op.add_column(
        "snapshot_photos", sa.Column("box_count", sa.Integer(), server_default="0", nullable=False)
    )
    op.execute(f"UPDATE snapshot_photos SET box_count = length(boxes) / {_BYTES_PER_BOX}")


def _add_authorship(table: str) -> None:
    """A uid is derived from its row's id and content, so two copies of a project agree on it."""
    op.add_column(table, sa.Column("uid", sa.Text(), server_default="", nullable=False))
    op.add_column(table, sa.Column("author", sa.Text(), server_default="", nullable=False))
    op.add_column(table, sa.Column("edited_at", sa.DateTime()))
    db = op.get_bind()
    uids = [
        (uuid.uuid5(_NAMESPACE, json.dumps([table, *row])).hex, row.id)
        for row in db.exec_driver_sql(_CONTENT[table])
    ]
    if uids:
        db.exec_driver_sql(f"UPDATE {table} SET uid = ? WHERE id = ?", uids)
    op.create_index(f"ix_{table}_uid", table, ["uid"], unique=True)


def _give_kinds_to_snapshots() -> None:
    db = op.get_bind()
    for snapshot, stored in db.exec_driver_sql("SELECT id, classes FROM snapshots").all():
        classes = [
            {
                "id": each["id"],
                "name": each["name"],
                "role": {"kind": "healthy" if each["healthy"] else "object", "organ": ""},
            }
            for each in json.loads(stored)
        ]
        db.exec_driver_sql(
            "UPDATE snapshots SET classes = ? WHERE id = ?", (json.dumps(classes), snapshot)
        )
