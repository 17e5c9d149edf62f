"""Outlines that a model has proposed, apart from those of people."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("boxes", sa.Column("proposal", sa.LargeBinary()))
