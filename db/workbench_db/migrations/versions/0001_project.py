"""The first tables of a project."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "classes",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("colour", sa.Text(), nullable=False),
        sa.Column("eppo", sa.Text(), server_default="", nullable=False),
        sa.Column("healthy", sa.Boolean(), server_default="0", nullable=False),
        sa.Column("removed", sa.Boolean(), server_default="0", nullable=False),
        sa.Column("merged_into", sa.Integer()),
        sa.ForeignKeyConstraint(["merged_into"], ["classes.id"], name="fk_classes_merged_into"),
        sa.PrimaryKeyConstraint("id", name="pk_classes"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "photos",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("file", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("sort_key", sa.Text(), nullable=False),
        sa.Column("width", sa.Integer(), nullable=False),
        sa.Column("height", sa.Integer(), nullable=False),
        sa.Column("orientation", sa.Integer(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("split", sa.Text()),
        sa.Column("split_imported", sa.Boolean(), server_default="0", nullable=False),
        sa.Column("group_id", sa.Integer()),
        sa.Column("taken_at", sa.DateTime()),
        sa.Column("latitude", sa.Float()),
        sa.Column("longitude", sa.Float()),
        sa.Column("site", sa.Text(), server_default="", nullable=False),
        sa.Column("block", sa.Text(), server_default="", nullable=False),
        sa.Column("stage", sa.Text(), server_default="", nullable=False),
        sa.Column("edited", sa.Boolean(), server_default="0", nullable=False),
        sa.Column("disputed", sa.Boolean(), server_default="0", nullable=False),
        sa.Column("removed", sa.Boolean(), server_default="0", nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_photos"),
        sa.UniqueConstraint("hash", name="uq_photos_hash"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_photos_sort_key", "photos", ["sort_key"])
    op.create_table(
        "settings",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("value", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_settings"),
        sa.UniqueConstraint("key", name="uq_settings_key"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "snapshots",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("classes", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_snapshots"),
        sa.UniqueConstraint("digest", name="uq_snapshots_digest"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "links",
        sa.Column("first_id", sa.Integer(), nullable=False),
        sa.Column("second_id", sa.Integer(), nullable=False),
        sa.Column("overlap", sa.Float(), nullable=False),
        sa.ForeignKeyConstraint(["first_id"], ["photos.id"], name="fk_links_first_id"),
        sa.ForeignKeyConstraint(["second_id"], ["photos.id"], name="fk_links_second_id"),
        sa.PrimaryKeyConstraint("first_id", "second_id", name="pk_links"),
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("snapshot_id", sa.Integer(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("recipe", sa.JSON(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("start", sa.JSON(), nullable=False),
        sa.Column("plan", sa.Text(), server_default="", nullable=False),
        sa.Column("message", sa.Text(), server_default="", nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("seconds", sa.Float()),
        sa.Column("device", sa.Text(), server_default="", nullable=False),
        sa.Column("parameters", sa.Integer()),
        sa.Column("best_epoch", sa.Integer()),
        sa.Column("threshold", sa.Float()),
        sa.Column("val_map50", sa.Float()),
        sa.Column("val_map", sa.Float()),
        sa.Column("test_map50", sa.Float()),
        sa.Column("test_map", sa.Float()),
        sa.ForeignKeyConstraint(["snapshot_id"], ["snapshots.id"], name="fk_runs_snapshot_id"),
        sa.PrimaryKeyConstraint("id", name="pk_runs"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "snapshot_photos",
        sa.Column("snapshot_id", sa.Integer(), nullable=False),
        sa.Column("photo_id", sa.Integer(), nullable=False),
        sa.Column("split", sa.Text()),
        sa.Column("group_id", sa.Integer(), nullable=False),
        sa.Column("boxes", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["photo_id"], ["photos.id"], name="fk_snapshot_photos_photo_id"),
        sa.ForeignKeyConstraint(
            ["snapshot_id"], ["snapshots.id"], name="fk_snapshot_photos_snapshot_id"
        ),
        sa.PrimaryKeyConstraint("snapshot_id", "photo_id", name="pk_snapshot_photos"),
    )
    op.create_table(
        "boxes",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("photo_id", sa.Integer(), nullable=False),
        sa.Column("class_id", sa.Integer(), nullable=False),
        sa.Column("x1", sa.Float(), nullable=False),
        sa.Column("y1", sa.Float(), nullable=False),
        sa.Column("x2", sa.Float(), nullable=False),
        sa.Column("y2", sa.Float(), nullable=False),
        sa.Column("ignore", sa.Boolean(), server_default="0", nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("run_id", sa.Integer()),
        sa.ForeignKeyConstraint(["class_id"], ["classes.id"], name="fk_boxes_class_id"),
        sa.ForeignKeyConstraint(["photo_id"], ["photos.id"], name="fk_boxes_photo_id"),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_boxes_run_id"),
        sa.PrimaryKeyConstraint("id", name="pk_boxes"),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "ix_boxes_class_id_photo_id_ignore", "boxes", ["class_id", "photo_id", "ignore"]
    )
    op.create_index("ix_boxes_photo_id_class_id", "boxes", ["photo_id", "class_id"])
    op.create_table(
        "detections",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("photo_id", sa.Integer(), nullable=False),
        sa.Column("boxes", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["photo_id"], ["photos.id"], name="fk_detections_photo_id"),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_detections_run_id"),
        sa.PrimaryKeyConstraint("run_id", "photo_id", name="pk_detections"),
    )
    op.create_table(
        "epochs",
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("epoch", sa.Integer(), nullable=False),
        sa.Column("seconds", sa.Float(), nullable=False),
        sa.Column("loss", sa.Float()),
        sa.Column("map50", sa.Float()),
        sa.Column("map", sa.Float()),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_epochs_run_id"),
        sa.PrimaryKeyConstraint("run_id", "epoch", name="pk_epochs"),
    )
    op.create_table(
        "exports",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("box_difference", sa.Float(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_exports_run_id"),
        sa.PrimaryKeyConstraint("id", name="pk_exports"),
        sqlite_autoincrement=True,
    )
