"""Runs and boxes hold facts and ids, where they held English titles and sentences."""

import re
from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op

from workbench_db.legacy_notes import parse_notes

revision = "0004"
down_revision = "0003"

_JSON = sa.JSON(none_as_null=True)
_runs = sa.table(
    "runs",
    *map(sa.column, ("id", "title", "plan", "message", "model_name", "as_published")),
    sa.column("scored_weights"),
    *(sa.column(name, _JSON) for name in ("recipe", "start", "study", "machine", "notes")),
)
_settings = sa.table("settings", sa.column("key", sa.Text), sa.column("value", _JSON))
_boxes = sa.table("boxes", sa.column("model", sa.Text), sa.column("run_id"))

_DIGEST_KEY = "scored weights of run "
_MACHINE_IN_PLAN = (
    r" at a time.*? on (?P<device>.+) \((?P<precision>[^()]+)\)\.$",
    r" at a time.*? on (?P<device>.+) in (?P<precision>\w+|mixed precision) for ",
)


def upgrade() -> None:
    op.add_column("runs", sa.Column("model_name", sa.Text(), server_default="", nullable=False))
    op.add_column(
        "runs", sa.Column("as_published", sa.Boolean(), server_default="0", nullable=False)
    )
    op.add_column("runs", sa.Column("machine", sa.JSON()))
    op.add_column("runs", sa.Column("notes", sa.JSON(), server_default="[]", nullable=False))
    op.add_column("runs", sa.Column("scored_weights", sa.Text()))
    db = op.get_bind()
    _convert_runs(db)
    _move_digests(db)
    _convert_boxes(db)
    for column in ("title", "plan", "message"):
        op.drop_column("runs", column)


def _convert_runs(db: sa.Connection) -> None:
    variants: dict[int, list[str]] = defaultdict(list)
    for run in db.execute(sa.select(_runs).order_by(_runs.c.id)).all():
        start = {
            "weights": run.start.get("weights", []),
            "suffix": run.start.get("suffix", ""),
            "run": run.start.get("run"),
        }
        name, as_published = run.title, False
        if run.recipe["detector"] != "rival":  # A rival's title is the user's own text.
            name, as_published = _detector_title(run, start["suffix"])
        facts = {
            "model_name": name,
            "as_published": as_published,
            "start": start,
            "machine": _machine(run.plan),
            "notes": parse_notes(run.message),
            "study": _study_place(run.study, name, variants) if run.study else None,
        }
        db.execute(_runs.update().where(_runs.c.id == run.id).values(facts))


def _detector_title(run: sa.Row[Any], suffix: str) -> tuple[str, bool]:
    """From `DETECTOR (SUFFIX, as published), VARIANT, seed N`; and whether it is as published."""
    title = run.title
    if run.study:
        title = re.sub(r", seed \d+$", "", title).removesuffix(f", {run.study['variant']}")
    published = f" ({suffix}, as published)" if suffix else " (as published)"
    if title.endswith(published):
        return title.removesuffix(published), True
    return title.removesuffix(f" ({suffix})"), False


def _machine(plan: str) -> dict[str, str] | None:
    for pattern in _MACHINE_IN_PLAN:
        if match := re.search(pattern, plan):
            if match["device"] == "a GPU":
                return {"device": "GPU", "precision": "mixed"}
            return {
                "device": match["device"].removeprefix("the "),
                "precision": match["precision"],
            }
    return None


def _study_place(
    study: dict[str, Any], detector_title: str, variants: dict[int, list[str]]
) -> dict[str, Any]:
    """A study trains its variants in order, so a variant's position is that of its first run."""
    seen = variants[study["number"]]
    if study["variant"] not in seen:
        seen.append(study["variant"])
    place = {"number": study["number"], "variant": seen.index(study["variant"])}
    if seeds := re.fullmatch(r"Seeds of run (\d+(?:, \d+)*)", study["title"]):
        return place | {"runs": list(dict.fromkeys(map(int, seeds[1].split(", "))))}
    ablation = study["title"].removeprefix(f"{detector_title}'s ")
    return place | {"ablation": ablation, "row_name": study["variant"]}


def _move_digests(db: sa.Connection) -> None:
    is_digest = _settings.c.key.startswith(_DIGEST_KEY)
    for key, digest in db.execute(sa.select(_settings).where(is_digest)).all():
        run = int(key.removeprefix(_DIGEST_KEY))
        db.execute(_runs.update().where(_runs.c.id == run).values(scored_weights=digest))
    db.execute(_settings.delete().where(is_digest))


def _convert_boxes(db: sa.Connection) -> None:
    db.execute(_boxes.update().where(_boxes.c.run_id.is_not(None)).values(model="run"))
    for title in db.scalars(sa.select(_boxes.c.model).distinct()).all():
        if (source := _source_id(title)) != title:
            db.execute(_boxes.update().where(_boxes.c.model == title).values(model=source))


def _source_id(title: str) -> str:
    if match := re.fullmatch(r"Background model of ([\d,]+) photos?", title):
        return f"background:{match[1].replace(',', '')}"
    known = {"Background model for mistakes": "cross-validation", "SAM 2.1 (tiny)": "sam"}
    return known.get(title, title)
