"""Surveys that are made in a project, and kept in its database."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path
from typing import Any

import numpy as np
from sqlalchemy import Row, func, select

from workbench.agronomy.seen_organs import seen_organs
from workbench.agronomy.severity import PhotoSeverity
from workbench.agronomy.survey import UNKNOWN, SurveyedPhoto
from workbench.domain import codec
from workbench.domain.boxes import Boxes
from workbench.domain.errors import UserError
from workbench.domain.files import STAGING, file_name, unused_path
from workbench.domain.progress import Progress, no_progress
from workbench.domain.staging import recover
from workbench.imaging.problems import FileProblem
from workbench.inference import batch, outputs
from workbench.inference.batch import Options, ReportWriter, Summary
from workbench.inference.card import ModelCard
from workbench.inference.predictor import PhotoDetections
from workbench.inference.sources import TITLE_NAMES, source_names, title_of_names
from workbench.project.exchange.importing import plan
from workbench.project.exchange.importing.sources import ImportSource
from workbench.project.exchange.importing.store import store
from workbench.project.labels.scale import read_scale
from workbench.project.store.folder import Project
from workbench_db.tables import photos, survey_photos, surveys


@dataclass(frozen=True)
class StoredSurvey:
    number: int
    title: str
    model: str
    """The model file's name."""
    summary: Summary
    detections: Sequence[PhotoDetections]


@dataclass(frozen=True)
class _Totals:
    """A survey's `totals` column."""

    photos: int
    frames: int
    detections: int
    problems: list[FileProblem | str]
    """An older survey has sentences."""
    sources: tuple[str, ...] = ()
    """The names of the folders and files that were surveyed. An older survey has only its title."""
    by_class: bool = False


def prepare_folder(project: Project, sources: Sequence[Path]) -> Path:
    """A free place for a survey's files in the project. Clears away those of killed surveys."""
    parent = project.folder / "surveys"
    for staging in list(parent.glob(f"*/{STAGING}")):
        with suppress(UserError, OSError):  # Another window is at work in it, or it holds results.
            recover(staging.parent)
            staging.parent.rmdir()
    names = ", ".join(source_names(sources[:TITLE_NAMES]))
    return unused_path(parent / file_name(f"{date.today()} {names[:60]}"))


def run_survey(
    project: Project,
    model: Path,
    sources: Sequence[Path],
    out: Path,
    options: Options,
    progress: Progress = no_progress,
    on_photo: Callable[[PhotoDetections], None] = lambda _: None,
) -> tuple[int, Summary]:
    """Photos that the project has take their block and date from it."""
    place_query = select(photos.c.hash, photos.c.site, photos.c.block, func.date(photos.c.taken_at))
    with project.reading() as db:
        places = {
            digest: ("/".join(filter(None, (site, block))), day or "")
            for digest, site, block, day in db.execute(place_query)
        }
    rows = []

    def add_row(detections: PhotoDetections) -> None:
        photo = detections.photo
        latitude, longitude = photo.position or (None, None)
        rows.append(
            {
                "name": _storable(photo.name),
                "block": _storable(photo.block),
                "day": photo.day,
                "path": _storable(str(detections.path)),
                "hash": detections.digest,
                "latitude": latitude,
                "longitude": longitude,
                "trained": photo.trained,
                "width": detections.width,
                "boxes": codec.pack(detections.boxes),
                "severity": detections.severity and codec.pack(detections.severity),
            }
        )
        on_photo(detections)

    options = replace(options, places=places, scale=read_scale(project))
    summary = batch.detect(model, sources, out, options, progress=progress, on_photo=add_row)
    inside = out.resolve().is_relative_to(project.folder)
    names = tuple(map(_storable, source_names(sources)))
    totals = _Totals(
        photos=summary.photos,
        frames=summary.frames,
        detections=summary.detections,
        problems=summary.problems,
        sources=names,
        by_class=summary.by_class,
    )
    row = {
        "created_at": datetime.now(),
        "title": ", ".join(names[:TITLE_NAMES]),
        "model": _storable(model.name),
        "card": replace(summary.card, trained_on=()).to_metadata(),
        "confidence": summary.confidence,
        "folder": _storable(
            str(out.resolve().relative_to(project.folder) if inside else out.resolve())
        ),
        "totals": codec.to_plain(totals),
    }
    with project.writing() as db:
        number: int = db.execute(surveys.insert().returning(surveys.c.id), row).scalar_one()
        if rows:
            db.execute(survey_photos.insert().values(survey_id=number), rows)
    return number, summary


def list_surveys(project: Project) -> dict[int, str]:
    """The newest first."""
    with project.reading() as db:
        rows = db.execute(
            select(*surveys.c["id", "title", "totals", "created_at"]).order_by(surveys.c.id.desc())
        )
        return {row.id: f"{_title(row)}, {row.created_at:%Y-%m-%d %H:%M}" for row in rows}


def load(project: Project, number: int) -> StoredSurvey:
    photo_query = (
        select(survey_photos)
        .where(survey_photos.c.survey_id == number)
        .order_by(survey_photos.c.id)
    )
    with project.reading() as db:
        survey = db.execute(select(surveys).where(surveys.c.id == number)).one()
        rows = db.execute(photo_query).all()
    card, detections = ModelCard.from_metadata(survey.card, survey.model), []
    for row in rows:
        boxes = codec.unpack(row.boxes, Boxes)
        severity = row.severity and codec.unpack(row.severity, PhotoSeverity)
        position = None if row.latitude is None else (row.latitude, row.longitude)
        counts = tuple(np.bincount(boxes.classes, minlength=len(card.classes)).tolist())
        photo = SurveyedPhoto(
            name=row.name,
            block=row.block,
            day=row.day,
            position=position,
            trained=row.trained,
            counts=counts,
            organs=seen_organs(boxes, card.survey_roles, severity, card.segmented),
        )
        detections.append(
            PhotoDetections(
                photo=photo,
                path=Path(row.path),
                digest=row.hash,
                width=row.width,
                boxes=boxes,
                card=card,
                severity=severity,
            )
        )
    totals = codec.from_plain(survey.totals, _Totals)
    summary = Summary(
        card=card,
        confidence=survey.confidence,
        out=project.folder / survey.folder,
        examined=[each.photo for each in detections],
        photos=totals.photos,
        frames=totals.frames,
        detections=totals.detections,
        problems=totals.problems,
        by_class=totals.by_class,
        scale=read_scale(project),
    )
    return StoredSurvey(
        number=number,
        title=_title(survey),
        model=survey.model,
        summary=summary,
        detections=detections,
    )


def add_report(project: Project, stored: StoredSurvey, write: ReportWriter) -> Path:
    """Beside the survey's tables, or in the project if those have gone or been replaced."""
    out = stored.summary.out
    if not outputs.holds_survey(out, stored.summary.survey):
        out = project.folder / "surveys" / f"Report {stored.number}"
    return batch.add_report(stored.summary, out, write)


def import_photos(
    project: Project, chosen: Sequence[PhotoDetections], progress: Progress
) -> tuple[list[int], list[str]]:
    """Import these photos, with their blocks, to be labelled. Gives their ids, and any problems."""
    source = ImportSource()
    for each in chosen:
        source.add(each.photo.name, each.path.read_bytes)
    report = store(project, plan.make(project, source, progress), progress=progress)
    ids = list[int]()
    with project.writing() as db:
        for each in chosen:
            same = photos.c.hash == each.digest
            if each.photo.block != UNKNOWN:
                unplaced = (photos.c.block == "") & (photos.c.site == "")
                db.execute(photos.update().where(same, unplaced).values(block=each.photo.block))
            ids += db.scalars(select(photos.c.id).where(same)).all()
    return ids, report.problems


def _title(row: Row[Any]) -> str:
    return title_of_names(codec.from_plain(row.totals, _Totals).sources) or str(row.title)


def _storable(text: str) -> str:
    """A file's name on Linux may hold bytes that are no text."""
    return text.encode(errors="replace").decode()
