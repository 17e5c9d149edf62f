"""Scores runs on today's labels, and only on photos that none of them has learned from."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from sqlalchemy import select

from workbench.domain.boxes import Boxes
from workbench.domain.i18n import tr, tr_n
from workbench.domain.photo import Photo, Split
from workbench.domain.progress import Progress, no_progress
from workbench.domain.trade_off import TradeOff
from workbench.domain.words import format_score
from workbench.evaluation.score import MIN_CONFIDENCE, Score, score
from workbench.evaluation.thresholds import Thresholds, choose_thresholds
from workbench.inference.nms import nms
from workbench.jobs.supervisor import Supervisor
from workbench.project.dataset import relations, snapshots
from workbench.project.dataset.snapshots import ProjectSnapshot
from workbench.project.labels import classes
from workbench.project.store.folder import NotSaved, Project
from workbench.project.store.undo import among
from workbench.project.train import runs, teaching
from workbench.project.train.predictions import (
    ensure_detections,
    is_current,
    stored_detections,
    weights_digest,
)
from workbench.project.train.runs import Run
from workbench_db import tables

NOT_MEASURED = tr(
    "The score is not measured, as no validation or test photo with boxes was kept from training; "
    "label more photos, or add a test part on the Dataset page."
)


@dataclass(frozen=True, eq=False)
class RunScore:
    run: Run
    detections: Sequence[Boxes]
    """For each of the evaluation's photos, in its classes."""
    score: Score
    positions: Sequence[int]
    """Where each class that the run learned is among the evaluation's, or -1."""
    validation: Score | None = None
    """On its validation photos, if they were scored too."""

    def thresholds_for(self, trade_off: TradeOff) -> Thresholds:
        if self.validation is None:
            return Thresholds(self.threshold, (self.threshold,) * len(self.score.classes))
        recipe = self.run.recipe
        return choose_thresholds(
            self.validation.matches,
            trade_off,
            pooled=self.threshold,
            by_class=recipe.class_thresholds,
            competitors={self.positions[index] for pair in recipe.competing for index in pair},
        )

    @cached_property
    def thresholds(self) -> tuple[float, ...]:
        """One for each of the evaluation's classes."""
        return self.thresholds_for(TradeOff.BALANCED).by_class

    @property
    def threshold(self) -> float:
        """The pooled one."""
        return self.run.confidence


@dataclass(frozen=True, eq=False)
class Evaluation:
    split: Split | None
    """Test; val where there are no test photos, which is optimistic; None without either."""
    classes: tuple[str, ...]
    photos: tuple[Photo, ...]
    entries: tuple[RunScore, ...]
    healthy: tuple[bool, ...]

    @property
    def basis(self) -> str:
        if self.split is None:
            return NOT_MEASURED
        if self.split == Split.TEST:
            return tr_n(
                "Scored on {count} test photo.", "Scored on {count} test photos.", len(self.photos)
            )
        return tr_n(
            "Scored on {count} validation photo, as there are no test photos. The figure is "
            "optimistic, since these photos also chose the weights.",
            "Scored on {count} validation photos, as there are no test photos. The figure is "
            "optimistic, since these photos also chose the weights.",
            len(self.photos),
        )


def describe_score(entry: RunScore) -> str:
    if entry.score.map50 is None:
        return tr("{run} is not measured.", run=entry.run.name)
    precision, recall = entry.score.at(entry.thresholds)
    return tr(
        "{run} finds {recall} of 100 objects, and {precision} of 100 finds are right "
        "(mAP50 {map50}, mAP50:95 {map}).",
        run=entry.run.name,
        recall=round(100 * recall),
        precision=round(100 * precision),
        map50=format_score(entry.score.map50),
        map=format_score(entry.score.map),
    )


def score_runs(
    project: Project, ids: Sequence[int], supervisor: Supervisor, progress: Progress = no_progress
) -> Evaluation:
    chosen = [runs.get(project, run) for run in dict.fromkeys(ids)]
    current = snapshots.split_and_read(project)
    candidates = current.snapshot.photos
    for rival in (run for run in chosen if run.state == runs.State.RIVAL):
        seen = stored_detections(project, rival, candidates)
        candidates = tuple(photo for photo in candidates if photo.id in seen)
    split, photos = _photos_to_score(project, chosen, candidates)
    entries = []
    for run in chosen:
        val = _validation_photos(project, run, current) if run.recipe.class_thresholds else ()
        needed = list({photo.id: photo for photo in (*photos, *val)}.values())
        by_photo = ensure_detections(project, run, needed, supervisor, progress)
        entry = score_detections(project, run, current, photos, by_photo)
        validation = score_detections(project, run, current, val, by_photo).score
        entries.append(replace(entry, validation=validation))
    return Evaluation(split, current.snapshot.classes, photos, tuple(entries), current.healthy)


def score_validation(
    project: Project, run: Run, supervisor: Supervisor | None, progress: Progress = no_progress
) -> Evaluation:
    """One run on its validation photos. Without a `supervisor`, on those already detected."""
    current = snapshots.split_and_read(project)
    photos = _validation_photos(project, run, current, stored_only=supervisor is None)
    if supervisor is None:
        by_photo = stored_detections(project, run, photos)
    else:
        by_photo = ensure_detections(project, run, photos, supervisor, progress)
    entry = score_detections(project, run, current, photos, by_photo)
    split = Split.VAL if entry.score.examples else None
    entries = (replace(entry, validation=entry.score),)
    return Evaluation(split, current.snapshot.classes, photos, entries, current.healthy)


def _validation_photos(
    project: Project, run: Run, current: ProjectSnapshot, *, stored_only: bool = False
) -> tuple[Photo, ...]:
    """Those that the run may be scored on, and whose detections are stored or can be made."""
    photos = held_out_photos(project, [run], current.snapshot.photos, Split.VAL)
    stored = stored_detections(project, run, photos)
    can_detect = not stored_only and run.detector and runs.weights_file(project, run).is_file()
    return tuple(
        each for each in photos if each.id in stored or (can_detect and each.path.is_file())
    )


def score_detections(
    project: Project,
    run: Run,
    current: ProjectSnapshot,
    photos: Sequence[Photo],
    by_photo: Mapping[int, Boxes],
) -> RunScore:
    """Scores a run's detections, which are by photo and in the classes that it learned."""
    trained_on = snapshots.load(project, run.snapshot_id)
    with project.reading() as db:
        mapping = classes.positions(db, trained_on.class_ids, current.class_ids)
    renumbered = [
        in_current_classes(by_photo[photo.id], mapping, run.recipe.nms_iou) for photo in photos
    ]
    return RunScore(
        run,
        renumbered,
        score([photo.boxes for photo in photos], renumbered, len(current.class_ids)),
        mapping,
    )


def evaluate(
    project: Project, run: int, supervisor: Supervisor, progress: Progress = no_progress
) -> Evaluation:
    """Score one run, and keep its test figures with it."""
    digest = weights_digest(project, run)
    result = score_runs(project, [run], supervisor, progress)
    if result.split == Split.TEST:
        scored = result.entries[0].score
        figures = tables.runs.update().values(test_map50=scored.map50, test_map=scored.map)
        with suppress(NotSaved), project.writing() as db:
            if is_current(project, run, digest):
                db.execute(figures.where(tables.runs.c.id == run))
    return result


def held_out_photos(
    project: Project, chosen: Sequence[Run], candidates: Sequence[Photo], split: Split
) -> tuple[Photo, ...]:
    """Those of one split on which these runs may be scored.

    No run trained on them or on a relative, and none was tuned on a test photo or a relative.
    """
    used = [Split.TRAIN, Split.VAL] if split == Split.TEST else [Split.TRAIN]
    excluded = photos_used_by(project, chosen, used)
    return tuple(photo for photo in candidates if photo.split == split and photo.id not in excluded)


def photos_used_by(project: Project, chosen: Sequence[Run], splits: Sequence[Split]) -> set[int]:
    """The ids of those that these runs or their sources had in `splits`, and of relatives."""
    lineage = [each for run in chosen for each in runs.with_sources(project, run)]
    table = tables.snapshot_photos
    used = select(table.c.photo_id).where(
        among(table.c.snapshot_id, [run.snapshot_id for run in lineage]), table.c.split.in_(splits)
    )
    students = lineage if Split.TRAIN in splits else ()
    taught = [photo.id for run in students for photo in teaching.load(project, run.id)]
    with project.reading() as db:
        return relations.related_to(db, [*db.scalars(used.distinct()), *taught])


def _photos_to_score(
    project: Project, chosen: Sequence[Run], candidates: Sequence[Photo]
) -> tuple[Split | None, tuple[Photo, ...]]:
    """The test photos, or where those have no boxes the validation photos."""
    for split in (Split.TEST, Split.VAL):
        photos = held_out_photos(project, chosen, candidates, split)
        if any(len(photo.boxes.objects) for photo in photos):
            return split, photos
    return None, ()


def in_current_classes(boxes: Boxes, mapping: Sequence[int], nms_iou: float) -> Boxes:
    renumbered = boxes.renumbered(mapping)
    kept = [position for position in mapping if position >= 0]
    if len(set(kept)) == len(kept):
        return renumbered
    # Two merged classes would each report the same object.
    scores = np.eye(max(kept) + 1)[renumbered.classes] * renumbered.scores[:, None]
    return nms(renumbered.xyxy, scores, confidence=MIN_CONFIDENCE, iou=nms_iou)
