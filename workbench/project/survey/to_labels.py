"""Brings surveyed photos into the project, with a spot check's answers as their labels."""

from collections.abc import Sequence

from sqlalchemy import select

from workbench.agronomy.survey import UNKNOWN
from workbench.domain.i18n import tr
from workbench.domain.photo import Status
from workbench.domain.progress import Progress, no_progress
from workbench.inference.predictor import PhotoDetections
from workbench.project.exchange.importing import plan
from workbench.project.exchange.importing.sources import ImportSource
from workbench.project.exchange.importing.store import store
from workbench.project.labels import classes
from workbench.project.labels.boxes import Box, box_columns
from workbench.project.store.folder import Project
from workbench.project.store.undo import History
from workbench.project.survey.seasons import StoredSeason
from workbench_db.tables import boxes, photos


def import_photos(
    project: Project, chosen: Sequence[PhotoDetections], progress: Progress = no_progress
) -> tuple[list[int], list[str]]:
    """Import these photos, with their blocks, to be labelled. Gives their ids, and any problems."""
    source = ImportSource()
    for each in chosen:
        source.add(each.photo.name, each.path.read_bytes)
    report = store(project, plan.make(project, source, progress), progress=progress)
    ids = list[int]()
    with project.writing() as db:
        for each in chosen:
            same = photos.c.hash == each.photo.digest
            if each.photo.block != UNKNOWN:
                unplaced = (photos.c.block == "") & (photos.c.site == "")
                db.execute(photos.update().where(same, unplaced).values(block=each.photo.block))
            ids += db.scalars(select(photos.c.id).where(same)).all()
    return ids, report.problems


def answered_photos(stored: StoredSeason, position: int) -> list[PhotoDetections]:
    return [stored.detections((position, each)) for each in stored.season.surveys[position].answers]


def label_with_answers(history: History, answered: Sequence[PhotoDetections]) -> list[int]:
    """For imported photos. Gives the ids of those that had no labels, and so got these.

    A photo is done only if the model, and so the answer, knows every class of the project.
    """
    labelled = []
    with history.editing(tr("add the spot check's answers")) as editor:
        for each in answered:
            query = select(photos).where(photos.c.hash == each.photo.digest, ~photos.c.removed)
            photo = editor.db.execute(query).one_or_none()
            if photo is None or photo.status != Status.UNLABELLED:
                continue
            ids = classes.ensure(editor, each.card.classes, roles=each.card.survey_roles)
            inside = each.boxes.clipped(photo.width, photo.height)
            inside = inside[inside.areas > 0]
            rows = [
                box_columns(Box(tuple(corners), ids[index]))
                | {"photo_id": photo.id, "origin": "accepted"}
                for corners, index in zip(
                    inside.xyxy.tolist(), inside.classes.tolist(), strict=True
                )
            ]
            editor.insert(boxes, rows)
            complete = {known.id for known in classes.read(editor.db)} <= set(ids)
            status = Status.DONE if complete else Status.IN_PROGRESS
            editor.update(photos, photos.c.id == photo.id, status=status, edited=True)
            labelled.append(photo.id)
    return labelled
