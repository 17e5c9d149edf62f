"""The tables of `project.db` as they are today. Every change here needs a migration."""

from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    DateTime,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

from workbench_db import authorship

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)


def _autoincrementing(name: str, *columns: Any) -> Table:
    """A table that never gives out an id twice, so that undo can bring a row back under its own."""
    key = Column("id", Integer, primary_key=True)
    return Table(name, metadata, key, *columns, sqlite_autoincrement=True)


def _flag(name: str) -> Column[bool]:
    return Column(name, Boolean, nullable=False, server_default="0")


def _text(name: str) -> Column[str]:
    return Column(name, Text, nullable=False, server_default="")


settings = _autoincrementing(
    "settings",
    Column("key", Text, nullable=False, unique=True),
    Column("value", JSON, nullable=False),
)

photos = _autoincrementing(
    "photos",
    Column("hash", Text, nullable=False, unique=True),
    Column("file", Text, nullable=False),  # below photos/
    Column("name", Text, nullable=False),  # its path below the folder that was imported
    Column("sort_key", Text, nullable=False, index=True),
    Column("width", Integer, nullable=False),  # of the upright photo
    Column("height", Integer, nullable=False),
    Column("orientation", Integer, nullable=False),
    Column("status", Text, nullable=False),
    Column("split", Text),
    _flag("split_imported"),
    Column("group_id", Integer),  # shared by related photos; null until it has been compared
    Column("taken_at", DateTime),
    Column("latitude", Float),
    Column("longitude", Float),
    _text("site"),
    _text("block"),
    _text("stage"),
    _flag("edited"),  # a person changed its labels here
    _flag("disputed"),  # an import had two sets of labels for it
    _flag("removed"),  # the row and the file stay, for undo and for snapshots
)

links = Table(
    "links",  # two photos that show the same scene
    metadata,
    Column("first_id", ForeignKey("photos.id"), primary_key=True),
    Column("second_id", ForeignKey("photos.id"), primary_key=True),
    Column("overlap", Float, nullable=False),
)

classes = _autoincrementing(
    "classes",
    Column("name", Text, nullable=False),
    Column("colour", Text, nullable=False),
    _text("eppo"),
    Column("kind", Text, nullable=False, server_default="object"),  # a ClassKind
    _text("organ"),
    _flag("removed"),
    Column("merged_into", ForeignKey("classes.id")),
    *authorship.columns(),
)

boxes = _autoincrementing(
    "boxes",
    Column("photo_id", ForeignKey("photos.id"), nullable=False),
    Column("class_id", ForeignKey("classes.id"), nullable=False),
    *(Column(corner, Float, nullable=False) for corner in ("x1", "y1", "x2", "y2")),
    _flag("ignore"),
    Column("origin", Text, nullable=False),  # drawn, imported or accepted
    Column("run_id", ForeignKey("runs.id")),  # the run that suggested an accepted box
    _text("model"),  # the id of whatever suggested it, also where that was no run
    _flag("confirmed"),  # a person has dismissed a label issue about it
    Column("outline", LargeBinary),  # a person's Outline, packed by the codec
    Column("proposal", LargeBinary),  # in its absence, a model's; written outside any edit
    *authorship.columns(),
    Index(None, "photo_id", "class_id"),
    Index(None, "class_id", "photo_id", "ignore"),
)

decisions = _autoincrementing(
    "decisions",  # where a suggestion was accepted or rejected, and none is made again
    Column("photo_id", ForeignKey("photos.id"), nullable=False, index=True),
    *(Column(corner, Float, nullable=False) for corner in ("x1", "y1", "x2", "y2")),
)

snapshots = _autoincrementing(
    "snapshots",
    Column("created_at", DateTime, nullable=False),
    Column("digest", Text, nullable=False, unique=True),
    Column("classes", JSON, nullable=False),  # [{"id", "name", "role"}], in the model's order
)

snapshot_photos = Table(
    "snapshot_photos",
    metadata,
    Column("snapshot_id", ForeignKey("snapshots.id"), primary_key=True),
    Column("photo_id", ForeignKey("photos.id"), primary_key=True),
    Column("split", Text),
    Column("group_id", Integer, nullable=False),
    Column("boxes", LargeBinary, nullable=False),  # Boxes, packed by the codec
    Column("box_count", Integer, nullable=False, server_default="0"),
)

runs = _autoincrementing(
    "runs",
    Column("snapshot_id", ForeignKey("snapshots.id"), nullable=False),
    _text("model_name"),  # the user's name for a rival; else the detector's
    Column("recipe", JSON, nullable=False),
    _flag("as_published"),
    Column("state", Text, nullable=False),
    Column("start", JSON, nullable=False),  # a RunStart
    Column("machine", JSON),  # the Machine that the recipe was chosen for
    Column("notes", JSON, nullable=False, server_default="[]"),  # a list of Note
    Column("started_at", DateTime, nullable=False),
    Column("seconds", Float),
    _text("device"),
    Column("parameters", Integer),
    Column("best_epoch", Integer),  # null until weights are on disk
    Column("threshold", Float),
    *(Column(score, Float) for score in ("val_map50", "val_map", "test_map50", "test_map")),
    Column("speed", JSON),  # a Speed
    Column("study", JSON),  # a StudyPlace
    Column("scored_weights", Text),  # the digest of those that made its stored detections
)

epochs = Table(
    "epochs",
    metadata,
    Column("run_id", ForeignKey("runs.id"), primary_key=True),
    Column("epoch", Integer, primary_key=True),
    Column("seconds", Float, nullable=False),
    Column("loss", Float),
    Column("map50", Float),
    Column("map", Float),
)

detections = Table(
    "detections",
    metadata,
    Column("run_id", ForeignKey("runs.id"), primary_key=True),
    Column("photo_id", ForeignKey("photos.id"), primary_key=True),
    Column("boxes", LargeBinary, nullable=False),  # as in snapshot_photos
    Column("masks", LargeBinary),  # PackedMasks, from a run that measures severity
)

visual_scores = _autoincrementing(
    "visual_scores",  # severity as a person has estimated it by eye
    Column("photo_id", ForeignKey("photos.id"), nullable=False),
    Column("class_id", ForeignKey("classes.id")),  # null for all lesions together
    _text("rater"),
    Column("percent", Float, nullable=False),
    _flag("midpoint"),  # it was given as a class of the scale
)

exports = _autoincrementing(
    "exports",
    Column("run_id", ForeignKey("runs.id"), nullable=False),
    Column("path", Text, nullable=False),
    Column("created_at", DateTime, nullable=False),
    Column("box_difference", Float, nullable=False),  # pixels between the file's boxes and torch's
)

surveys = _autoincrementing(
    "surveys",
    Column("created_at", DateTime, nullable=False),
    Column("title", Text, nullable=False),
    Column("model", Text, nullable=False),  # the model file's name
    Column("card", JSON, nullable=False),  # its metadata
    Column("confidence", Float, nullable=False),
    Column("folder", Text, nullable=False),  # of its files; relative where that is in the project
    Column("totals", JSON, nullable=False),  # {"photos", "frames", "detections", "problems"}
    Column("seed", Integer),  # of its spot check; null before the first draw
    _flag("keeps_unfamiliar"),
    _flag("removed"),
)

survey_photos = _autoincrementing(
    "survey_photos",
    Column("survey_id", ForeignKey("surveys.id"), nullable=False, index=True),
    *(Column(name, Text, nullable=False) for name in ("name", "path", "hash", "block", "day")),
    Column("width", Integer, nullable=False),
    Column("latitude", Float),
    Column("longitude", Float),
    _flag("trained"),
    Column("boxes", LargeBinary, nullable=False),  # as in snapshot_photos
    Column("severity", LargeBinary),  # a PhotoSeverity, from a model that measures it
)

survey_tallies = Table(
    "survey_tallies",  # apart from the boxes and masks, so that a season is read quickly
    metadata,
    Column("photo_id", ForeignKey("survey_photos.id"), primary_key=True),
    Column("tallies", LargeBinary, nullable=False),  # float32: groups of classes × Tally
    Column("flags", Integer, nullable=False),  # why it is left out
    Column("weight", Float, nullable=False),  # for the spot check's draw
)

survey_answers = Table(
    "survey_answers",
    metadata,
    Column("photo_id", ForeignKey("survey_photos.id"), primary_key=True),
    Column("draw", Integer),  # its place in the spot check; null for a photo of her own choosing
    Column("draw_of_all", Integer),  # likewise, while unfamiliar photos count
    _flag("skipped"),
    Column("boxes", LargeBinary),  # a person's; null until she answers
    Column("tallies", LargeBinary),
)
