"""Measures the runs' severities on the photos that have true outlines or visual scores."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress

import numpy as np

from workbench.agronomy.organs import learned_roles, lesion_classes, measured_classes
from workbench.agronomy.severity import (
    PhotoSeverity,
    is_outlined,
    measure_severity,
    severity_of_outlines,
)
from workbench.agronomy.severity_check import MeasuredRun, PhotoScore, SeverityCheck
from workbench.domain.boxes import Boxes
from workbench.domain.classes import ClassRole
from workbench.domain.i18n import tr
from workbench.domain.palette import run_colour
from workbench.domain.parallel import prefetch
from workbench.domain.photo import Photo
from workbench.domain.progress import Progress, no_progress
from workbench.imaging.decode import UnreadablePhoto
from workbench.imaging.letterbox import load
from workbench.jobs.supervisor import Supervisor
from workbench.project.dataset import snapshots
from workbench.project.dataset.snapshots import ProjectSnapshot
from workbench.project.exchange import visual_scores
from workbench.project.labels import photos
from workbench.project.labels.scale import read_scale
from workbench.project.store.folder import Project
from workbench.project.train import predictions, scoring
from workbench.project.train.scoring import Evaluation, RunScore


def check_severity(
    project: Project,
    evaluation: Evaluation,
    supervisor: Supervisor,
    progress: Progress = no_progress,
) -> SeverityCheck | None:
    """None in a project without an organ and its lesions. It may start a worker."""
    current = snapshots.split_and_read(project)
    if not measured_classes(current.roles):
        return None
    roles = current.roles
    measuring = [entry for entry in evaluation.entries if measured_classes(_roles(entry, roles))]
    held_out = evaluation.photos if measuring else ()
    scored = tuple(photo for photo in held_out if is_outlined(photo.boxes, roles))
    scores = tuple(_photo_scores(project, current))
    wanted = {photo.id: photo for photo in (*scored, *(score.photo for score in scores))}

    def true_severity(photo: Photo) -> tuple[int, PhotoSeverity]:
        return photo.id, severity_of_outlines(photo.boxes, roles, photo.width, photo.height)

    progress(0, tr("Measuring severity"))
    done = (photo for photo in current.snapshot.photos if photo.id in wanted)
    truth = dict(prefetch(true_severity, [each for each in done if is_outlined(each.boxes, roles)]))
    return SeverityCheck(
        classes=current.snapshot.classes,
        lesions=tuple(lesion_classes(roles)),
        scored=scored,
        not_outlined=len(held_out) - len(scored),
        truth=truth,
        runs=tuple(
            MeasuredRun(
                id=entry.run.id,
                name=entry.run.name,
                colour=run_colour(entry.run.id),
                by_photo=_measure(project, entry, roles, wanted, supervisor, progress),
            )
            for entry in measuring
        ),
        scores=scores,
        scale=read_scale(project),
    )


def _roles(entry: RunScore, roles: Sequence[ClassRole]) -> tuple[ClassRole, ...]:
    """Today's, as far as the run has learned those classes' pixels."""
    recipe, positions = entry.run.recipe, entry.positions
    organs, lesions = ([positions[n] for n in own] for own in (recipe.organs, recipe.lesions))
    return learned_roles(roles, organs, lesions)


def _photo_scores(project: Project, current: ProjectSnapshot) -> Iterator[PhotoScore]:
    """Also those of photos that have no labels."""
    listed = visual_scores.listed(project)
    details = photos.details(project, [score.photo_id for score in listed]).values()
    known = {
        each.id: Photo(
            each.id, each.path, each.width, each.height, Boxes.of(), group=-each.id, name=each.name
        )
        for each in details
    } | {photo.id: photo for photo in current.snapshot.photos}
    for score in listed:
        index = None if score.class_id is None else current.class_ids.index(score.class_id)
        yield PhotoScore(known[score.photo_id], index, score.rater, score.percent)


def _measure(
    project: Project,
    entry: RunScore,
    roles: Sequence[ClassRole],
    wanted: Mapping[int, Photo],
    supervisor: Supervisor,
    progress: Progress,
) -> dict[int, PhotoSeverity]:
    """As its model file would, but in today's classes."""
    recipe, learned, thresholds = entry.run.recipe, _roles(entry, roles), entry.thresholds
    stored = predictions.ensure_masks(project, entry.run, [*wanted.values()], supervisor, progress)

    def measure(photo_id: int) -> dict[int, PhotoSeverity]:
        boxes, packed = stored[photo_id]
        boxes = scoring.in_current_classes(boxes, entry.positions, recipe.nms_iou)
        own = packed.shares()
        masks = np.zeros((1 + len(roles), *own.shape[1:]), np.float32)
        masks[0] = own[0]
        for index in recipe.lesions:
            if entry.positions[index] >= 0:
                masks[1 + entry.positions[index]] += own[1 + index]
        with suppress(UnreadablePhoto):
            photo = load(wanted[photo_id].path, recipe.size)
            return {photo_id: measure_severity(masks, boxes, learned, photo, thresholds)}
        return {}

    by_photo: dict[int, PhotoSeverity] = {}
    with closing(prefetch(measure, list(stored))) as results:
        for number, result in enumerate(results):
            progress(number / len(stored), tr("Measuring severity"))
            by_photo |= result
    return by_photo
