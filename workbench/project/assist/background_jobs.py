"""When the background model learns again, and with what recipe."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from workbench.api.detector import SCRATCH, Detector, Start
from workbench.domain.photo import Split
from workbench.domain.recipe import Recipe
from workbench.domain.snapshot import Snapshot
from workbench.jobs.job import WEIGHTS, TrainJob
from workbench.project.train import planning

FEWEST_PHOTOS = 3
"""Done ones with boxes."""
STEPS = 250
"""Of the shortest lesson."""
_WORK, _SUMMED_WORK = 1.0, 3.0
"""A lesson's start must suit a minute. Lessons add up, so their sizes suit a longer training."""


def count_changes(now: Snapshot, taught: Snapshot | None) -> int:
    """How many photos are not as they were taught. It is 0 until a lesson would be worth it."""
    if sum(bool(len(photo.boxes.objects)) for photo in now.photos) < FEWEST_PHOTOS:
        return 0
    if taught is None:
        return len(now.photos)
    before = {photo.id: photo.boxes.rows() for photo in taught.photos}
    changed = sum(not np.array_equal(before.pop(p.id, ()), p.boxes.rows()) for p in now.photos)
    changed += len(before)
    unknown = _boxed_classes(now) - _boxed_classes(taught)
    return changed if unknown or changed >= max(2, 0.2 * len(taught.photos)) else 0


def plan(detector: Detector, now: Snapshot, steps: int) -> tuple[Start, Recipe]:
    """For learning from all of the photos, whatever their side of the split."""
    photos = tuple(replace(photo, split=Split.TRAIN) for photo in now.photos)
    known = planning.dataset_statistics(replace(now, photos=photos), _WORK)
    start = detector.prefer(known) or SCRATCH
    recipe = planning.recipe(
        detector, start.switches, planning.Request(), replace(known, work=_SUMMED_WORK)
    )
    epochs = math.ceil(steps / math.ceil(len(photos) / recipe.batch))
    return start, replace(recipe, epochs=epochs, reuse=12, balance=len(now.classes) > 1)


def for_review(detector: Detector, now: Snapshot) -> tuple[Start, Recipe]:
    return plan(detector, now, min(450 + len(now.photos), 1500))


def next_job(
    detector: Detector, now: Snapshot, last: TrainJob | None, files: dict[str, Path], folder: Path
) -> TrainJob | None:
    """It goes on from the `last` one's weights, and is the longer the more there is to learn."""
    changed = count_changes(now, last.snapshot if last else None)
    if not changed:
        return None
    start, recipe = plan(detector, now, min(STEPS + 8 * changed, 1200))
    lesson = TrainJob(
        detector.module,
        replace(recipe, seed=len(now.photos)),
        now,
        folder,
        0.0,
        {each.source: files[each.source] for each in start.weights},
    )
    if last is None or last.start.keys() != lesson.start.keys():
        return lesson
    return replace(lesson, earlier=last.folder / WEIGHTS, earlier_classes=last.snapshot.classes)


def _boxed_classes(snapshot: Snapshot) -> set[str]:
    return {snapshot.classes[n] for photo in snapshot.photos for n in photo.boxes.objects.classes}
