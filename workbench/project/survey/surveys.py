"""Makes a survey, and keeps it in the project's database."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path, PurePosixPath
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, func, select

from workbench.agronomy.survey import UNKNOWN, Flag, SurveyedPhoto
from workbench.domain import codec
from workbench.domain.errors import UserError
from workbench.domain.files import STAGING, file_name, unused_path
from workbench.domain.i18n import tr
from workbench.domain.progress import Progress, no_progress
from workbench.domain.staging import recover
from workbench.imaging.files import walk
from workbench.imaging.problems import FileProblem
from workbench.inference import batch
from workbench.inference.batch import Options, Summary
from workbench.inference.predictor import PhotoDetections
from workbench.inference.sources import TITLE_NAMES, source_names, title_of_names
from workbench.project.labels.scale import read_scale
from workbench.project.store.folder import Project
from workbench.project.store.undo import History
from workbench_db.tables import photos, survey_photos, survey_tallies, surveys


@dataclass(frozen=True)
class Totals:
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
    options = replace(options, places=places, scale=read_scale(project))
    summary = batch.detect(model, sources, out, options, progress=progress, on_photo=on_photo)
    return store(project, summary), summary


def store(project: Project, summary: Summary) -> int:
    out, names = summary.out.resolve(), tuple(map(_storable, summary.sources))
    totals = Totals(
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
        "model": _storable(summary.model),
        "card": replace(summary.card, trained_on=(), familiar=None).to_metadata(),
        "confidence": summary.confidence,
        "folder": _storable(
            str(out.relative_to(project.folder) if out.is_relative_to(project.folder) else out)
        ),
        "totals": codec.to_plain(totals),
        "keeps_unfamiliar": summary.keeps_unfamiliar,
    }
    rows = list(map(_photo_row, summary.examined))
    with project.writing() as db:
        number: int = db.execute(surveys.insert().returning(surveys.c.id), row).scalar_one()
        if rows:
            db.execute(survey_photos.insert().values(survey_id=number), rows)
            ids = db.scalars(select(survey_photos.c.id).where(_of(number)).order_by("id")).all()
            store_tallies(db, dict(zip(ids, summary.survey.photos.listed, strict=True)))
    return number


def store_tallies(db: Connection, by_id: dict[int, SurveyedPhoto]) -> None:
    rows = [
        {"photo_id": key, "tallies": p.tallies.tobytes(), "flags": p.flags, "weight": p.weight}
        for key, p in by_id.items()
    ]
    db.execute(survey_tallies.insert().prefix_with("OR REPLACE"), rows)


def list_surveys(project: Project) -> dict[int, str]:
    """The newest first."""
    with project.reading() as db:
        query = select(*surveys.c["id", "title", "totals", "created_at"]).where(~surveys.c.removed)
        rows = db.execute(query.order_by(surveys.c.id.desc()))
        return {row.id: f"{title_of(row)}, {row.created_at:%Y-%m-%d %H:%M}" for row in rows}


def title_of(row: Row[Any]) -> str:
    return title_of_names(codec.from_plain(row.totals, Totals).sources) or str(row.title)


def require(project: Project, numbers: Sequence[int]) -> None:
    if unknown := sorted(set(numbers) - set(list_surveys(project))):
        raise _no_survey(unknown[0])


def set_removed(history: History, number: int, removed: bool = True) -> None:
    """A removed survey is out of the season. Its answers and its files stay, so it can return."""
    with history.editing(tr("remove a survey")) as editor:
        if editor.db.scalar(select(surveys.c.id).where(surveys.c.id == number)) is None:
            raise _no_survey(number)
        editor.update(surveys, surveys.c.id == number, removed=removed)


def _no_survey(number: int) -> UserError:
    return UserError(tr("There is no survey {number}; `orchard season` lists them.", number=number))


def set_date(project: Project, number: int, day: date) -> None:
    """For those of its photos that have none."""
    undated = survey_photos.update().where(_of(number), survey_photos.c.day == UNKNOWN)
    with project.writing() as db:
        db.execute(undated.values(day=day.isoformat()))


def keep_unfamiliar(project: Project, number: int, keep: bool) -> None:
    """Each choice has a draw of its own, and her answers serve both."""
    with project.writing() as db:
        db.execute(surveys.update().where(surveys.c.id == number).values(keeps_unfamiliar=keep))


def find_photos(
    project: Project, folder: Path, progress: Progress = no_progress
) -> tuple[int, int]:
    """Looks there for the photos that have moved. Gives how many were found, and how many not.

    Cameras reuse their names, so a file counts only if its content is the same.
    """
    if not folder.is_dir():
        raise UserError(tr("There is no folder at {path}; check the path.", path=folder))
    with project.reading() as db:
        rows = db.execute(select(*survey_photos.c["id", "name", "path", "hash"])).all()
    lost = defaultdict[str, list[int]](list)
    names = set[str]()
    for row in (row for row in rows if not Path(row.path).is_file()):
        lost[row.hash].append(row.id)
        names.add(PurePosixPath(row.name).name.casefold())
    candidates = [path for path in walk(folder.resolve()) if path.name.casefold() in names]
    found: list[dict[str, object]] = []
    for done, path in enumerate(candidates):
        progress(done / len(candidates), tr("Looking for the photos"))
        with suppress(OSError), path.open("rb") as file:
            ids = lost.pop(hashlib.file_digest(file, "sha256").hexdigest(), [])
            found += [{"photo": each, "path": _storable(str(path))} for each in ids]
    if found:
        with project.writing() as db:
            db.execute(
                survey_photos.update().where(survey_photos.c.id == bindparam("photo")), found
            )
    return len(found), sum(map(len, lost.values()))


def describe_search(found: int, lost: int) -> str:
    return tr("Photos found again: {found:,}. Still missing: {lost:,}.", found=found, lost=lost)


def photos_of(column: ColumnElement[int], number: int) -> ColumnElement[bool]:
    return column.in_(select(survey_photos.c.id).where(_of(number)))


def _of(number: int) -> ColumnElement[bool]:
    return survey_photos.c.survey_id == number


def _photo_row(detections: PhotoDetections) -> dict[str, object]:
    photo = detections.photo
    latitude, longitude = photo.position or (None, None)
    return {
        "name": _storable(photo.name),
        "block": _storable(photo.block),
        "day": photo.day,
        "path": _storable(str(detections.path)),
        "hash": photo.digest,
        "latitude": latitude,
        "longitude": longitude,
        "trained": Flag.TRAINED_ON in Flag(photo.flags),
        "width": detections.width,
        "boxes": codec.pack(detections.boxes),
        "severity": detections.severity and codec.pack(detections.severity),
    }


def _storable(text: str) -> str:
    """A file's name on Linux may hold bytes that are no text."""
    return text.encode(errors="replace").decode()
