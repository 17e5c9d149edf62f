"""The one click: from the done photos to finished runs."""

import math
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace

from workbench.api import discovery
from workbench.api.detector import DatasetStatistics, Detector
from workbench.domain.boxes import Boxes
from workbench.domain.clock import staying_awake, working_seconds
from workbench.domain.errors import UserError, error_message
from workbench.domain.i18n import english, tr, tr_n
from workbench.domain.photo import Photo, Split
from workbench.domain.progress import Progress, no_progress
from workbench.domain.recipe import Recipe
from workbench.domain.snapshot import Snapshot
from workbench.jobs import events
from workbench.jobs.job import TrainJob, without_outlines
from workbench.jobs.notes import Note, NoteId
from workbench.jobs.supervisor import Supervisor
from workbench.project.dataset import snapshots
from workbench.project.labels import photos
from workbench.project.store.folder import Project
from workbench.project.train import (
    augmentation_settings,
    competition,
    gpus,
    outlining,
    planning,
    predictions,
    pretrained,
    runs,
    starts,
    teaching,
    turns,
)
from workbench.project.train.planning import Machine, Request
from workbench.project.train.runs import Run, State
from workbench.project.train.starts import ChosenStart

_WORKER_EXIT_SECONDS = 3
"""The most that passes between a worker's last epoch and the next detector's turn."""

Listener = Callable[[int, events.Event], None]
"""Takes a run's id and one of its events, which is already recorded."""


def why_not_trainable(project: Project, snapshot: Snapshot) -> str | None:
    """Why training cannot start, with the remedy."""
    needed = (*snapshot.split(Split.TRAIN), *snapshot.split(Split.VAL))
    if lost := [photo.name for photo in needed if not photo.path.is_file()]:
        return _lost_files_message(lost)
    if any(len(photo.boxes.objects) for photo in snapshot.split(Split.TRAIN)):
        return None
    if not photos.statuses(project):
        return tr("The project has no photos; import some first.")
    if waiting := len(photos.boxed_but_not_done(project)):
        return tr_n(
            "The boxes are on {count} photo in progress, and only done photos train; "
            "mark them done.",
            "The boxes are on {count} photos in progress, and only done photos train; "
            "mark them done.",
            waiting,
        )
    if to_recheck := len(photos.boxed_and_needing_recheck(project)):
        return tr_n(
            "The boxes are on {count} photo whose labels are disputed, partly read or reopened; "
            "look at each on the Label page, and mark it done.",
            "The boxes are on {count} photos whose labels are disputed, partly read or reopened; "
            "look at each on the Label page, and mark it done.",
            to_recheck,
        )
    if any(len(photo.boxes.objects) for photo in snapshot.photos if photo.split is None):
        return tr(
            "All training photos with boxes overlap validation or test photos, so they are left "
            "out. Choose Split differently on the Dataset page."
        )
    if any(len(photo.boxes.objects) for photo in snapshot.photos):
        return tr(
            "All boxes are on validation or test photos; label more, or split again on Dataset."
        )
    return tr("No photo has boxes yet; draw some on the Label page, and mark those photos done.")


def _lost_files_message(names: list[str]) -> str:
    if len(names) == 1:
        return tr(
            "The project has lost the file of {photo}; import your photos again, which keeps the "
            "labels, or remove the lost ones under Dataset, Health.",
            photo=names[0],
        )
    return tr_n(
        "The project has lost the file of {photo} and {count} more; import your photos again, "
        "which keeps the labels, or remove the lost ones under Dataset, Health.",
        "The project has lost the file of {photo} and {count} more; import your photos again, "
        "which keeps the labels, or remove the lost ones under Dataset, Health.",
        len(names) - 1,
        photo=names[0],
    )


def recheck_note(project: Project) -> str:
    """Empty unless there are such photos."""
    count = len(photos.boxed_and_needing_recheck(project))
    if not count:
        return ""
    return tr_n(
        "Left out until you have looked at them, as their labels are disputed, partly read or "
        "reopened: {count} photo.",
        "Left out until you have looked at them, as their labels are disputed, partly read or "
        "reopened: {count} photos.",
        count,
    )


@staying_awake()
def train(
    project: Project,
    request: Request,
    supervisor: Supervisor,
    listen: Listener,
    started: float,
    progress: Progress = no_progress,
) -> list[Run]:
    """Train each detector in turn. The minutes count from `started`, in `working_seconds`."""
    run_ids, failures = [], []
    for run, began in create_runs(project, request, started, progress, supervisor=supervisor):
        run_ids.append(run)
        try:
            run_training(project, run, supervisor, listen, began=began)
        except UserError as error:  # The other detectors may well succeed.
            failures.append(error)
        if supervisor.stopping:
            break
    if len(failures) == len(run_ids):
        raise failures[0]
    return [runs.get(project, run) for run in run_ids]


def require_snapshot(
    project: Project, request: Request, progress: Progress
) -> snapshots.ProjectSnapshot:
    """What the request would train on, unless there is an obstacle."""
    if request.snapshot is None:
        labelled = snapshots.split_and_read(project, progress)
    else:
        labelled = snapshots.load(project, request.snapshot)
    if reason := why_not_trainable(project, labelled.snapshot):
        raise UserError(reason)
    return labelled


def create_runs(
    project: Project,
    request: Request,
    started: float,
    progress: Progress = no_progress,
    machine: Machine | None = None,
    state: State = State.INTERRUPTED,
    supervisor: Supervisor | None = None,
) -> Iterator[tuple[int, float]]:
    """Makes each run when its turn comes, with its share of the time that is left by then.

    Gives its id, and the `working_seconds` from which its minutes count. Downloads do not count,
    nor does proposing outlines, which is done only with a `supervisor`.
    """
    outlining_began, notes = working_seconds(), tuple[Note, ...]()
    if supervisor is not None:
        notes = outlining.outline_for_training(project, request, supervisor, progress)
    started += working_seconds() - outlining_began
    labelled = require_snapshot(project, request, progress)
    if request.teacher is not None:
        teaching.require_fit(project, runs.get(project, request.teacher), labelled)
    machine = machine or planning.probe_machine()
    downloads_began = working_seconds()
    choices, reserves = starts.choose_and_fetch(project, labelled, request, machine, progress)
    began = started + working_seconds() - downloads_began
    snapshot = request.snapshot or snapshots.freeze(project, labelled)

    spent, failed = 0.0, False
    teacher = request.teacher or (request.earlier if request.field_model else None)
    in_order: list[ChosenStart | Detector] = [*choices, *reserves]
    for position, turn in enumerate(in_order):
        minutes = request.budget
        if minutes is not None:
            minutes = max(60 * minutes - spent, 1) / 60 / max(len(choices) - position, 1)
        if isinstance(turn, Detector) and (failed or not turns.is_enough(minutes, turn, machine)):
            continue
        statistics = planning.dataset_statistics(
            labelled.snapshot, machine.speed * (minutes or planning.DEFAULT_MINUTES), labelled.roles
        )
        if isinstance(turn, ChosenStart):
            choice = turn
        else:
            fetched = starts.fetch_for_reserve(turn, request, statistics, progress)
            began = working_seconds()
            if fetched is None:
                continue
            choice = fetched
        taught: tuple[Photo, ...] = ()
        if teacher is not None:
            teaching_began = working_seconds()
            try:
                taught = teaching.pseudo_label(
                    project,
                    runs.get(project, teacher),
                    labelled,
                    work=statistics.work,
                    supervisor=supervisor or Supervisor(),
                    progress=progress,
                )
            except UserError:
                if request.teacher is not None:  # A field model can do without.
                    raise
            if supervisor is None:  # In a study, later runs would find these detections stored.
                began += working_seconds() - teaching_began
        if teacher is not None and taught:
            choice = replace(choice, start=replace(choice.start, teacher=teacher))
            notes = (*notes, Note(NoteId.TAUGHT, {"run": teacher, "photos": len(taught)}))
            statistics = replace(statistics, photos=statistics.photos + len(taught))
        recipe = _recipe(project, labelled.snapshot, choice, request, statistics)
        recipe = replace(recipe, minutes=minutes, **request.settings)
        run = runs.create(
            project,
            competition.with_class_rules(recipe, labelled),
            snapshot_id=snapshot,
            state=state,
            model_name=english(choice.detector.title),
            as_published=request.as_published,
            start=choice.start,
            machine=replace(machine, note=""),
            notes=(*notes, *choice.notes),
        )
        notes = ()
        if taught:
            teaching.save(project, run, taught)
        yield run, began
        ended = runs.get(project, run)
        failed = ended.state == State.FAILED  # A reserve would only hide that from her.
        # A worker that alone was suspended has worked for less than this process has.
        reported = ended.seconds or math.inf
        spent += min(working_seconds() - began, reported + _WORKER_EXIT_SECONDS)
        began = working_seconds()


def _recipe(
    project: Project,
    snapshot: Snapshot,
    choice: ChosenStart,
    request: Request,
    statistics: DatasetStatistics,
) -> Recipe:
    if request.earlier is None:
        recipe = planning.recipe(choice.detector, choice.switches, request, statistics)
    else:
        earlier = runs.get(project, request.earlier).recipe
        recipe = planning.recipe_after(earlier, choice.detector, request, statistics)
    if request.as_published:
        return recipe
    return augmentation_settings.apply_to_recipe(project, snapshot, recipe)


def prepare_job(project: Project, run: Run, progress: Progress = no_progress) -> TrainJob:
    snapshot = snapshots.load(project, run.snapshot_id).snapshot
    snapshot = replace(snapshot, photos=(*snapshot.photos, *teaching.load(project, run.id)))
    job = TrainJob(
        module=discovery.detectors().named(run.recipe.detector).module,
        recipe=run.recipe,
        snapshot=snapshot if run.recipe.lesions else without_outlines(snapshot),
        folder=project.run_folder(run.id),
        cache=project.cache / "decoded",
    )
    weights = run.start.weights
    if run.start.run is not None:
        earlier = runs.get(project, run.start.run)
        return replace(
            job,
            earlier=runs.require_weights(project, earlier),
            earlier_classes=snapshots.load(project, earlier.snapshot_id).snapshot.classes,
            earlier_sources=tuple(each.source for each in weights),
        )
    return replace(job, start={each.source: pretrained.fetch(each, progress) for each in weights})


def resume(project: Project, run: int, supervisor: Supervisor, listen: Listener) -> Run:
    if not runs.resumable(project, runs.get(project, run)):
        raise UserError(
            tr("Run {run} has nothing to go on from; train a new run, starting from it.", run=run)
        )
    run_training(project, run, supervisor, listen, began=working_seconds())
    return runs.get(project, run)


def run_training(
    project: Project, run: int, supervisor: Supervisor, listen: Listener, began: float
) -> None:
    validated: dict[int, Boxes] = {}
    machine = runs.get(project, run).machine
    with runs.marked_as_training(project, run), gpus.claim(machine.gpus if machine else ()) as gpu:
        try:
            job = prepare_job(project, runs.get(project, run))
            job = replace(job, spent=working_seconds() - began, gpu=gpu)
            with closing(supervisor.run_job(job, job.folder / "train.json")) as stream:
                for event in stream:
                    if isinstance(event, events.Validated):
                        validated[event.photo] = event.boxes
                        continue
                    _record_event(project, run, event)
                    listen(run, event)
        except (UserError, OSError) as error:
            if not supervisor.stopping:
                _record_event(project, run, events.Failed(error_message(error)))
                raise
            runs.update(project, run, state=State.STOPPED)  # The window was closed on it.
        digest = predictions.weights_digest(project, run)
    predictions.store_if_current(project, run, validated, digest)


def _record_event(project: Project, run: int, event: events.Event) -> None:
    if not isinstance(event, events.Progressed | events.Detected):
        with project.writing() as db:
            runs.record_event(project, db, run, event)
