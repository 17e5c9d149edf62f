"""Severity: a run's masks, a survey's measurements, and people's estimates by eye."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("detections", sa.Column("masks", sa.LargeBinary()))
    op.add_column("survey_photos", sa.Column("severity", sa.LargeBinary()))
    op.create_table(
        "visual_scores",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("photo_id", sa.Integer(), nullable=False),
        sa.Column("class_id", sa.Integer()),
        sa.Column("rater", sa.Text(), nullable=False, server_default=""),
        sa.Column("percent", sa.Float(), nullable=False),
        sa.Column("midpoint", sa.Boolean(), nullable=False, server_default="0"),
        sa.PrimaryKeyConstraint("id", name="pk_visual_scores"),
        sa.ForeignKeyConstraint(["photo_id"], ["photos.id"], name="fk_visual_scores_photo_id"),
        sa.ForeignKeyConstraint(["class_id"], ["classes.id"], name="fk_visual_scores_class_id"),
        sqlite_autoincrement=True,
    )
