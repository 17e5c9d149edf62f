"""Surveys that are made in a project, and kept in its database."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path

import numpy as np
from sqlalchemy import func, select

from workbench.agronomy.survey import UNKNOWN, SurveyedPhoto
from workbench.domain.errors import UserError
from workbench.domain.files import STAGING, file_name, unused
from workbench.domain.progress import Progress, no_progress
from workbench.domain.staging import recover
from workbench.inference import batch, outputs
from workbench.inference.batch import Options, ReportWriter, Summary
from workbench.inference.card import ModelCard
from workbench.inference.predictor import PhotoDetections
from workbench.inference.sources import title_of
from workbench.project.dataset.snapshots import packed, unpacked
from workbench.project.exchange.importing import plan
from workbench.project.exchange.importing.sources import ImportSource
from workbench.project.exchange.importing.store import store
from workbench.project.store.folder import Project
from workbench_db.tables import photos, survey_photos, surveys


@dataclass(frozen=True)
class StoredSurvey:
    number: int
    title: str
    model: str
    """The model file's name."""
    summary: Summary
    found: Sequence[PhotoDetections]


def prepare_folder(project: Project, sources: Sequence[Path]) -> Path:
    """A free place for a survey's files in the project. Clears away those of killed surveys."""
    parent = project.folder / "surveys"
    for staging in list(parent.glob(f"*/{STAGING}")):
        with suppress(UserError, OSError):  # Another window is at work in it, or it holds results.
            recover(staging.parent)
            staging.parent.rmdir()
    return unused(parent / file_name(f"{date.today()} {title_of(sources)[:60]}"))


def make(
    project: Project,
    model: Path,
    sources: Sequence[Path],
    out: Path,
    options: Options,
    progress: Progress = no_progress,
    tell: Callable[[PhotoDetections], None] = lambda _: None,
) -> tuple[int, Summary]:
    """Photos that the project has take their block and date from it."""
    known = select(photos.c.hash, photos.c.site, photos.c.block, func.date(photos.c.taken_at))
    with project.reading() as db:
        places = {
            digest: ("/".join(filter(None, (site, block))), day or "")
            for digest, site, block, day in db.execute(known)
        }
    rows = []

    def keep(found: PhotoDetections) -> None:
        one = found.examined
        latitude, longitude = one.position or (None, None)
        about = {"name": _storable(one.name), "block": _storable(one.block), "day": one.day}
        about |= {"path": _storable(str(found.path)), "hash": found.digest}
        more = {"latitude": latitude, "longitude": longitude, "trained": one.trained}
        rows.append({**about, **more, "width": found.width, "boxes": packed(found.boxes)})
        tell(found)

    summary = batch.detect(model, sources, out, replace(options, places=places), progress, keep)
    inside = out.resolve().is_relative_to(project.folder)
    row = {
        "created_at": datetime.now(),
        "title": _storable(title_of(sources)),
        "model": _storable(model.name),
        "card": replace(summary.card, trained_on=()).to_metadata(),
        "confidence": summary.confidence,
        "folder": _storable(
            str(out.resolve().relative_to(project.folder) if inside else out.resolve())
        ),
        "totals": {
            name: getattr(summary, name) for name in ("photos", "frames", "detections", "problems")
        },
    }
    with project.writing() as db:
        number: int = db.execute(surveys.insert().returning(surveys.c.id), row).scalar_one()
        if rows:
            db.execute(survey_photos.insert().values(survey_id=number), rows)
    return number, summary


def listed(project: Project) -> dict[int, str]:
    """The newest first."""
    with project.reading() as db:
        rows = db.execute(
            select(*surveys.c["id", "title", "created_at"]).order_by(surveys.c.id.desc())
        )
        return {number: f"{title}, {made:%Y-%m-%d %H:%M}" for number, title, made in rows}


def load(project: Project, number: int) -> StoredSurvey:
    own = (
        select(survey_photos)
        .where(survey_photos.c.survey_id == number)
        .order_by(survey_photos.c.id)
    )
    with project.reading() as db:
        head = db.execute(select(surveys).where(surveys.c.id == number)).one()
        rows = db.execute(own).all()
    card, found = ModelCard.from_metadata(head.card, head.model), []
    for row in rows:
        boxes = unpacked(row.boxes)
        position = None if row.latitude is None else (row.latitude, row.longitude)
        counts = tuple(np.bincount(boxes.classes, minlength=len(card.classes)).tolist())
        examined = SurveyedPhoto(row.name, row.block, row.day, position, row.trained, counts)
        found.append(
            PhotoDetections(examined, Path(row.path), row.hash, row.width, boxes, card.classes)
        )
    examined_all = [each.examined for each in found]
    summary = Summary(
        card, head.confidence, project.folder / head.folder, examined_all, **head.totals
    )
    return StoredSurvey(number, head.title, head.model, summary, found)


def add_report(project: Project, kept: StoredSurvey, write: ReportWriter) -> Path:
    """Beside the survey's tables, or in the project if those have gone or been replaced."""
    out = kept.summary.out
    if not outputs.holds_survey(out, kept.summary.survey):
        out = project.folder / "surveys" / f"Report {kept.number}"
    return batch.add_report(kept.summary, out, write)


def import_photos(
    project: Project, chosen: Sequence[PhotoDetections], progress: Progress
) -> tuple[list[int], list[str]]:
    """Import these photos, with their blocks, to be labelled. Gives their ids, and any problems."""
    source = ImportSource()
    for each in chosen:
        source.add(each.examined.name, each.path.read_bytes)
    report = store(project, plan.make(project, source, progress), progress=progress)
    ids = list[int]()
    with project.writing() as db:
        for each in chosen:
            same = photos.c.hash == each.digest
            if each.examined.block != UNKNOWN:
                unplaced = (photos.c.block == "") & (photos.c.site == "")
                db.execute(photos.update().where(same, unplaced).values(block=each.examined.block))
            ids += db.scalars(select(photos.c.id).where(same)).all()
    return ids, report.problems


def _storable(text: str) -> str:
    """A file's name on Linux may hold bytes that are no text."""
    return text.encode(errors="replace").decode()
