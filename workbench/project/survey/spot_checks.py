"""Draws a survey's photos for a person to judge, and keeps her answers."""

import secrets
from collections.abc import Mapping
from typing import Any

import numpy as np
from sqlalchemy import Connection, func, select
from sqlalchemy.dialects.sqlite import insert

from workbench.agronomy.season import At
from workbench.agronomy.two_phase import draw_order
from workbench.domain import codec
from workbench.domain.boxes import Boxes
from workbench.domain.errors import UserError
from workbench.domain.i18n import tr
from workbench.project.survey.seasons import StoredSeason, draw_column
from workbench.project.survey.surveys import photos_of
from workbench_db.tables import survey_answers, surveys


def draw(stored: StoredSeason, position: int, count: int) -> StoredSeason:
    """So many more photos of the survey at this position come to wait, or all that are left.

    The order is fixed at the first draw. A photo that she has already mended is taken as answered.
    """
    if count < 1:
        raise UserError(tr("A spot check needs at least one photo."))
    source, survey = stored.surveys[position], stored.season.surveys[position]
    own, column = surveys.c.id == source.number, draw_column(survey).name
    with stored.project.writing() as db:
        seed = func.coalesce(surveys.c.seed, secrets.randbits(62))
        fixed = db.execute(surveys.update().where(own).values(seed=seed).returning(surveys.c.seed))
        order = draw_order(
            survey.photos.weights[survey.counted],
            survey.photos.places[survey.counted],
            fixed.scalar_one(),
        )
        query = select(survey_answers).where(photos_of(survey_answers.c.photo_id, source.number))
        known = db.execute(query).all()
        drawn = {row.photo_id for row in known if getattr(row, column) is not None}
        judged = {row.photo_id for row in known if row.skipped or row.boxes is not None}
        for photo in np.take(source.ids, survey.counted[order]).tolist():
            if not count:
                break
            if photo not in drawn:
                _upsert(db, photo, **{column: len(drawn)})
                drawn.add(photo)
                count -= photo not in judged
    return stored.with_current_answers(position)


def save_answers(
    stored: StoredSeason, position: int, answers: Mapping[int, Boxes | None]
) -> StoredSeason:
    """Each photo's true boxes, by its position. None is a photo that she cannot judge."""
    source, rows = stored.surveys[position], dict[int, dict[str, Any]]()
    for photo, boxes in answers.items():
        values: dict[str, Any] = {"skipped": boxes is None, "boxes": None, "tallies": None}
        if boxes is not None:
            seen = stored.detections((position, photo), answered=False)
            tallies = source.card.groups.tally_answer(boxes, seen.severity, seen.width)
            certain = Boxes.of(boxes.xyxy, boxes.classes)
            values |= {"boxes": codec.pack(certain), "tallies": tallies.tobytes()}
        rows[source.ids[photo]] = values
    with stored.project.writing() as db:
        for key, values in rows.items():
            _upsert(db, key, **values)
    return stored.with_current_answers(position)


def forget_answer(stored: StoredSeason, at: At) -> StoredSeason:
    """The model's boxes hold again. A drawn photo waits again."""
    with stored.project.writing() as db:
        _upsert(db, stored.surveys[at[0]].ids[at[1]], skipped=False, boxes=None, tallies=None)
    return stored.with_current_answers(at[0])


def _upsert(db: Connection, photo: int, **values: Any) -> None:
    row = insert(survey_answers).values(photo_id=photo, **values)
    db.execute(row.on_conflict_do_update(index_elements=["photo_id"], set_=values))
