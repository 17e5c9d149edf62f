"""When the background model learns again, and with what recipe."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from workbench.api.detector import Detector, Start, Weights
from workbench.domain.photo import Split
from workbench.domain.recipe import Recipe
from workbench.domain.snapshot import Snapshot
from workbench.jobs.job import WEIGHTS, TrainJob, without_outlines
from workbench.project.train import planning

MIN_PHOTOS = 3
"""Done ones with boxes."""
STEPS = 250
"""Of the shortest job."""
_WORK_FOR_START, _WORK_FOR_SIZE = 1.0, 3.0
"""The start is chosen for one short job. The image size is for longer, as jobs add up."""
_WORK_FOR_FOLD = 0.1
_USUAL_BATCH_PIXELS = 8 * 256**2


def count_changes(current: Snapshot, trained_on: Snapshot | None) -> int:
    """How many photos have changed since the last job. It is 0 until a new one is worth it."""
    if sum(bool(len(photo.boxes.objects)) for photo in current.photos) < MIN_PHOTOS:
        return 0
    if trained_on is None:
        return len(current.photos)
    before = {photo.id: photo.boxes for photo in trained_on.photos}
    changed = sum(before.pop(photo.id, None) != photo.boxes for photo in current.photos)
    changed += len(before)
    new_classes = _boxed_classes(current) - _boxed_classes(trained_on)
    return changed if new_classes or changed >= max(2, 0.2 * len(trained_on.photos)) else 0


def plan(detector: Detector, current: Snapshot, steps: int) -> tuple[Start, Recipe]:
    """For a background job. A recipe with small batches of small crops gets more `steps`."""
    start, recipe = _plan(detector, current, _WORK_FOR_START, _WORK_FOR_SIZE)
    pixels = recipe.batch * (recipe.window or recipe.size) ** 2
    return start, _with_steps(recipe, current, steps * min(max(_USUAL_BATCH_PIXELS / pixels, 1), 3))


def plan_cross_validation(detector: Detector, current: Snapshot) -> tuple[Start, Recipe]:
    """The user waits for this, so the sizes are the smallest and the steps grow only slowly."""
    start, recipe = _plan(detector, current, _WORK_FOR_FOLD, _WORK_FOR_FOLD)
    return start, _with_steps(recipe, current, min(20 + 16 * math.sqrt(len(current.photos)), 800))


def _plan(
    detector: Detector, current: Snapshot, start_work: float, size_work: float
) -> tuple[Start, Recipe]:
    """For learning from all of the photos, whatever their split."""
    photos = tuple(replace(photo, split=Split.TRAIN) for photo in current.photos)
    statistics = planning.dataset_statistics(replace(current, photos=photos), start_work)
    start = planning.preferred_start(detector, statistics)
    recipe = planning.recipe(
        detector, start.switches, planning.Request(), replace(statistics, work=size_work)
    )
    return start, replace(recipe, reuse=12, balance=len(current.classes) > 1)


def _with_steps(recipe: Recipe, current: Snapshot, steps: float) -> Recipe:
    return replace(recipe, epochs=math.ceil(steps / math.ceil(len(current.photos) / recipe.batch)))


def next_job(
    detector: Detector,
    current: Snapshot,
    last: TrainJob | None,
    *,
    fetch: Callable[[Weights], Path],
    folder: Path,
) -> TrainJob | None:
    """It goes on from the `last` one's weights, and is the longer the more there is to learn."""
    current = without_outlines(current)
    changed = count_changes(current, last.snapshot if last else None)
    if not changed:
        return None
    start, recipe = plan(detector, current, min(STEPS + 8 * changed, 1200))
    job = TrainJob(
        detector.module,
        replace(recipe, seed=len(current.photos)),
        current,
        folder,
        start={each.source: fetch(each) for each in start.weights},
    )
    if last is None or last.start.keys() != job.start.keys():
        return job
    return replace(job, earlier=last.folder / WEIGHTS, earlier_classes=last.snapshot.classes)


def _boxed_classes(snapshot: Snapshot) -> set[str]:
    return {snapshot.classes[n] for photo in snapshot.photos for n in photo.boxes.objects.classes}
