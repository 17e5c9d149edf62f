"""Reads a project's surveys as one season. Boxes stay in the database until a photo is shown."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from sqlalchemy import Column, Row, select

from workbench.agronomy.class_groups import Tallies
from workbench.agronomy.measures import Measure, Tally
from workbench.agronomy.season import At, Season
from workbench.agronomy.season_notes import ActionThreshold, SeasonNotes
from workbench.agronomy.severity import PhotoSeverity
from workbench.agronomy.survey import Answer, Flag, Survey, SurveyedPhoto
from workbench.api.label_files import BadLabels
from workbench.domain import codec
from workbench.domain.boxes import Boxes
from workbench.domain.errors import UserError
from workbench.domain.i18n import tr
from workbench.domain.scale import Scale
from workbench.inference.batch import survey_of
from workbench.inference.card import ModelCard
from workbench.inference.predictor import PhotoDetections
from workbench.inference.results import Origin, Results
from workbench.inference.screening import draw_weight, missing_organ
from workbench.project.exchange import sheets
from workbench.project.labels import classes
from workbench.project.labels.scale import read_scale
from workbench.project.store.folder import NotSaved, Project
from workbench.project.store.undo import among
from workbench.project.survey.surveys import Totals, photos_of, require, store_tallies, title_of
from workbench_db.tables import photos, survey_answers, survey_photos, survey_tallies, surveys

_NOTES = "season"


@dataclass(frozen=True, kw_only=True)
class StoredSurvey(Origin):
    number: int
    folder: Path
    """Of its files."""
    ids: Sequence[int]
    """Each photo's row."""
    waiting: Sequence[int] = ()
    """The positions of the photos that are drawn and not yet judged, in the order of the draw."""
    judged: Sequence[int] = ()
    """Likewise those that are answered or skipped."""


@dataclass(frozen=True, eq=False)
class StoredSeason:
    project: Project
    season: Season
    surveys: Sequence[StoredSurvey]
    notes: SeasonNotes
    scale: Scale | None
    colours: Mapping[str, str]

    @cached_property
    def results(self) -> Results:
        return Results(
            season=self.season,
            origins=self.surveys,
            detections=self.detections,
            notes=self.notes,
            scale=self.scale,
            colours=self.colours,
        )

    def detections(self, at: At, *, answered: bool = True) -> PhotoDetections:
        """With `answered`, a person's boxes stand in place of the model's."""
        stored = self.surveys[at[0]]
        query = (
            select(survey_photos, survey_answers.c.boxes.label("answer"), photos.c.file)
            .outerjoin(survey_answers)
            .outerjoin(photos, photos.c.hash == survey_photos.c.hash)
            .where(survey_photos.c.id == stored.ids[at[1]])
        )
        with self.project.reading() as db:
            row = db.execute(query).one_or_none()
        if row is None:
            raise UserError(tr("The project was changed elsewhere; look again and retry."))
        boxes, severity = _model_output(row)
        if answered and row.answer is not None:
            boxes, severity = codec.unpack(row.answer, Boxes), None
        copy = self.project.photos / (row.file or "")
        path = copy if copy.is_file() else Path(row.path)
        return PhotoDetections(self.season.photo(at), path, row.width, boxes, stored.card, severity)

    def with_current_answers(self, position: int) -> "StoredSeason":
        """Reads that survey's spot check again."""
        stored, survey = _with_answers(
            self.project, self.surveys[position], self.season.surveys[position]
        )
        listed = [*self.surveys[:position], stored, *self.surveys[position + 1 :]]
        return replace(self, season=self.season.with_survey(position, survey), surveys=listed)


def load(project: Project, numbers: Sequence[int] = ()) -> StoredSeason:
    """Those surveys, or all."""
    require(project, numbers)
    chosen = select(surveys).where(among(surveys.c.id, numbers) if numbers else ~surveys.c.removed)
    columns = "id", "survey_id", "name", "block", "day", "latitude", "longitude", "hash"
    with project.reading() as db:
        survey_rows = db.execute(chosen.order_by(surveys.c.id)).all()
        query = (
            select(*survey_photos.c[columns], *survey_tallies.c["tallies", "flags", "weight"])
            .outerjoin(survey_tallies)
            .where(among(survey_photos.c.survey_id, [row.id for row in survey_rows]))
            .order_by(*survey_photos.c["survey_id", "id"])
        )
        rows = {key: list(own) for key, own in groupby(db.execute(query), lambda row: row[1])}
        colours = {classes.key(each.name): each.colour for each in classes.read(db)}
    pairs = [_survey(project, row, rows.get(row.id, [])) for row in survey_rows]
    names = {name for stored, _ in pairs for name in stored.card.classes}
    return StoredSeason(
        project=project,
        season=Season.of([survey for _, survey in pairs]),
        surveys=[stored for stored, _ in pairs],
        notes=read_notes(project),
        scale=read_scale(project),
        colours={name: colours[key] for name in names if (key := classes.key(name)) in colours},
    )


def read_notes(project: Project) -> SeasonNotes:
    return codec.from_plain(project.setting(_NOTES, {}), SeasonNotes)


def parse_threshold(text: str, measure: Measure) -> ActionThreshold:
    with suppress(BadLabels):
        value = sheets.number(text.strip().removesuffix("%").strip())
        if 0 < value < 100 * measure.top:
            return ActionThreshold(measure.id, value)
    raise UserError(tr("A threshold is a number above 0, and a percentage is under 100."))


def change_notes(project: Project, **changes: Any) -> SeasonNotes:
    notes = replace(read_notes(project), **changes)
    project.set_setting(_NOTES, notes)
    return notes


def _survey(project: Project, row: Row[Any], rows: list[Any]) -> tuple[StoredSurvey, Survey]:
    card, totals = (
        ModelCard.from_metadata(row.card, row.model),
        codec.from_plain(row.totals, Totals),
    )
    stored = StoredSurvey(
        number=row.id,
        title=title_of(row),
        model=row.model,
        card=card,
        confidence=None if totals.by_class else row.confidence,
        frames=totals.frames,
        problems=totals.problems,
        folder=project.folder / row.folder,
        ids=[each[0] for each in rows],
    )
    if rows and rows[0].tallies is None:
        listed = _tallied_anew(project, stored)
    else:
        tallies = _tallies(b"".join(each[8] for each in rows), card)
        listed = [
            SurveyedPhoto(
                name, block, day, None if north is None else (north, east), own, flags, weight, hash
            )
            for (_, _, name, block, day, north, east, hash, _, flags, weight), own in zip(
                rows, tallies, strict=True
            )
        ]
    survey = survey_of(
        card, listed, confidence=stored.confidence, keeps_unfamiliar=row.keeps_unfamiliar
    )
    return _with_answers(project, stored, survey)


def _tallied_anew(project: Project, stored: StoredSurvey) -> list[SurveyedPhoto]:
    """An older survey has only its boxes."""
    query = select(survey_photos).where(survey_photos.c.survey_id == stored.number).order_by("id")
    with project.reading() as db:
        rows = db.execute(query).all()
    groups, by_id = stored.card.groups, {}
    for row in rows:
        boxes, severity = _model_output(row)
        tallies, top_scores = groups.tally(boxes, severity), np.zeros(len(groups.classes))
        np.maximum.at(top_scores, boxes.classes, boxes.scores)
        by_id[row.id] = SurveyedPhoto(
            name=row.name,
            block=row.block,
            day=row.day,
            position=None if row.latitude is None else (row.latitude, row.longitude),
            tallies=tallies,
            flags=int(Flag.TRAINED_ON if row.trained else missing_organ(groups, tallies)),
            weight=draw_weight(groups, tallies, top_scores, stored.thresholds),
            digest=row.hash,
        )
    with suppress(NotSaved), project.writing() as db:
        store_tallies(db, by_id)
    return list(by_id.values())


def draw_column(survey: Survey) -> Column[int]:
    """With the unfamiliar photos, there are others to draw from."""
    return survey_answers.c["draw_of_all" if survey.keeps_unfamiliar else "draw"]


def _with_answers(
    project: Project, stored: StoredSurvey, survey: Survey
) -> tuple[StoredSurvey, Survey]:
    """Only the answers before the first gap in the draw are a random sample.

    Otherwise she could leave out the photos that show nothing, or those that are hard.
    """
    query = select(
        survey_answers.c.photo_id, draw_column(survey), *survey_answers.c["skipped", "tallies"]
    )
    with project.reading() as db:
        own = photos_of(survey_answers.c.photo_id, stored.number)
        rows = db.execute(query.where(own).order_by(draw_column(survey))).all()
    positions = np.searchsorted(stored.ids, [row.photo_id for row in rows]).tolist() if rows else []
    answers, waiting, judged = {}, list[int](), list[int]()
    for position, (_, draw, skipped, tallies) in zip(positions, rows, strict=True):
        if tallies is not None:
            drawn = draw is not None and not waiting
            answers[position] = Answer(_tallies(tallies, stored.card)[0], drawn)
        if draw is not None:
            (judged if skipped or tallies is not None else waiting).append(position)
    return replace(stored, waiting=waiting, judged=judged), replace(
        survey, answers=answers, skipped=sum(each not in answers for each in judged)
    )


def _model_output(row: Row[Any]) -> tuple[Boxes, PhotoSeverity | None]:
    return codec.unpack(row.boxes, Boxes), row.severity and codec.unpack(
        row.severity, PhotoSeverity
    )


def _tallies(content: bytes, card: ModelCard) -> Tallies:
    return np.frombuffer(content, "<f4").reshape(-1, len(card.groups.listed), len(Tally))
