"""The one click: from the done photos to finished runs."""

import math
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace

from workbench.api import discovery
from workbench.api.detector import Detector
from workbench.domain.errors import UserError
from workbench.domain.photo import Split
from workbench.domain.recipe import Recipe
from workbench.domain.snapshot import Snapshot
from workbench.domain.words import counted
from workbench.imaging.letterbox import STRIDE
from workbench.jobs import events
from workbench.jobs.job import TrainJob
from workbench.jobs.supervisor import Supervisor
from workbench.project import photos, runs, snapshots, variety
from workbench.project.folder import Project
from workbench.project.runs import Run, State

DEFAULT_MINUTES = 10.0
SIZES = range(64, 2048 + 1, STRIDE)

Listener = Callable[[int, events.Event], None]
"""Takes a run's id and one of its events, which is already recorded."""


@dataclass(frozen=True)
class Request:
    """What the user asked for. Whatever is None or empty is chosen for her."""

    detectors: tuple[str, ...] = ()
    minutes: float | None = None
    seed: int = 0
    size: int | None = None
    epochs: int | None = None
    as_published: bool = False

    def __post_init__(self) -> None:
        if self.minutes is not None and not 0 < self.minutes < math.inf:
            raise UserError("The minutes must be a number above 0; try 10.")
        if self.size is not None and self.size not in SIZES:
            raise UserError(f"The size must be a multiple of {STRIDE} from 64 to 2048; try 416.")
        if self.epochs is not None and self.epochs < 1:
            raise UserError("The epochs must be 1 or more; try 50.")
        if not 0 <= self.seed < 2**32:
            raise UserError("The seed must be from 0 to 4,294,967,295; try 1.")


def obstacle(project: Project, snapshot: Snapshot) -> str | None:
    """Why training cannot start, with the remedy."""
    if any(len(photo.boxes.objects) for photo in snapshot.side(Split.TRAIN)):
        return None
    if not photos.statuses(project):
        return "The project has no photos; import some first."
    if waiting := len(photos.boxed_but_not_done(project)):
        return (
            f"No training photo with boxes is done, though {counted(waiting, 'photo')} in progress "
            "have some; mark them done to train on them."
        )
    if any(len(photo.boxes.objects) for photo in snapshot.photos):
        return "All boxes are on validation or test photos; label more, or split again on Dataset."
    return "No photo has boxes yet; draw some on the Label page, and mark those photos done."


def train(
    project: Project, request: Request, supervisor: Supervisor, listen: Listener, started: float
) -> list[Run]:
    """Train each detector in turn, sharing out the minutes that have run since `started`."""
    known = discovery.detectors()
    chosen = [known.named(name) for name in request.detectors or known.loaded]
    labelled = snapshots.current(project)
    recipes = [_recipe(detector, request) for detector in chosen]
    if not request.as_published:
        recipes = [variety.applied(project, labelled.snapshot, recipe) for recipe in recipes]
    if reason := obstacle(project, labelled.snapshot):
        raise UserError(reason)
    snapshot = snapshots.freeze(project, labelled)
    by_epochs = request.as_published or request.epochs
    minutes = request.minutes or (None if by_epochs else DEFAULT_MINUTES)
    end = None if minutes is None else started + 60 * minutes

    made: list[int] = []
    for detector, recipe in zip(chosen, recipes, strict=True):
        if supervisor.stopping:
            break
        began = time.time() if made else started
        share = None if end is None else max(end - began, 1) / (len(chosen) - len(made)) / 60
        recipe = replace(recipe, minutes=share)
        title = detector.title + (" (as published)" if request.as_published else "")
        with runs.begun(project, snapshot, title, recipe) as run:
            made.append(run)
            job = TrainJob(
                detector.module, recipe, labelled.snapshot, project.run_folder(run), began
            )
            _follow(project, run, job, supervisor, listen)
    return [runs.get(project, run) for run in made]


def _recipe(detector: Detector, request: Request) -> Recipe:
    recipe = detector.published if request.as_published else detector.recipe
    if recipe is None:
        raise UserError(f"{detector.title} has no published recipe; train it without that option.")
    return replace(
        recipe,
        seed=request.seed,
        size=request.size or recipe.size,
        epochs=request.epochs or recipe.epochs,
    )


def _follow(
    project: Project, run: int, job: TrainJob, supervisor: Supervisor, listen: Listener
) -> None:
    try:
        with closing(supervisor.events(job, job.folder / "train.json")) as stream:
            for event in stream:
                _record(project, run, job, event)
                listen(run, event)
    except UserError as error:
        runs.update(project, run, state=State.FAILED, message=str(error))
        raise


def _record(project: Project, run: int, job: TrainJob, event: events.Event) -> None:
    match event:
        case events.Started(device, precision, parameters):
            runs.update(project, run, device=f"{device}, {precision}", parameters=parameters)
        case events.Noted(text):
            runs.update(project, run, message=f"{runs.get(project, run).message} {text}".strip())
        case events.EpochEnded():
            runs.add_epoch(project, run, event)
        case events.WeightsSaved(epoch, threshold, map50, map_):
            scores = {"val_map50": map50, "val_map": map_}
            runs.update(project, run, best_epoch=epoch, threshold=threshold, **scores)
        case events.Finished(stopped):
            state = State.STOPPED if stopped else State.FINISHED
            runs.update(project, run, state=state, seconds=time.time() - job.started)
