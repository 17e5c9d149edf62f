"""What each surveyed photo adds to the figures, and what a person has said of it."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("surveys", sa.Column("seed", sa.Integer()))
    for flag in ("keeps_unfamiliar", "removed"):
        op.add_column("surveys", sa.Column(flag, sa.Boolean(), nullable=False, server_default="0"))
    _create_for_photos(
        "survey_tallies",
        sa.Column("tallies", sa.LargeBinary(), nullable=False),
        sa.Column("flags", sa.Integer(), nullable=False),
        sa.Column("weight", sa.Float(), nullable=False),
    )
    _create_for_photos(
        "survey_answers",
        sa.Column("draw", sa.Integer()),
        sa.Column("draw_of_all", sa.Integer()),
        sa.Column("skipped", sa.Boolean(), nullable=False, server_default="0"),
        sa.Column("boxes", sa.LargeBinary()),
        sa.Column("tallies", sa.LargeBinary()),
    )


def _create_for_photos(table: str, *columns: sa.schema.SchemaItem) -> None:
    op.create_table(
        table,
        sa.Column("photo_id", sa.Integer(), nullable=False),
        *columns,
        sa.PrimaryKeyConstraint("photo_id", name=f"pk_{table}"),
        sa.ForeignKeyConstraint(["photo_id"], ["survey_photos.id"], name=f"fk_{table}_photo_id"),
    )
