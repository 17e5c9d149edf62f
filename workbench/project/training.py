"""The one click: from the done photos to finished runs."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, replace

from workbench.api import discovery
from workbench.api.detector import SCRATCH, Detector, Start, Weights
from workbench.domain.errors import UserError, explained
from workbench.domain.photo import Split
from workbench.domain.progress import Progress, unwatched
from workbench.domain.snapshot import Snapshot
from workbench.domain.words import and_more, counted
from workbench.jobs import events
from workbench.jobs.job import TrainJob
from workbench.jobs.supervisor import Supervisor
from workbench.project import photos, planning, pretrained, runs, snapshots, variety
from workbench.project.folder import Project
from workbench.project.planning import Machine, Request
from workbench.project.runs import Run, State

Listener = Callable[[int, events.Event], None]
"""Takes a run's id and one of its events, which is already recorded."""


@dataclass(frozen=True)
class _Entry:
    detector: Detector
    start: Start
    notes: str
    earlier: Run | None = None


def obstacle(project: Project, snapshot: Snapshot) -> str | None:
    """Why training cannot start, with the remedy."""
    needed = (*snapshot.side(Split.TRAIN), *snapshot.side(Split.VAL))
    if lost := [photo.name for photo in needed if not photo.path.is_file()]:
        return (
            f"The project has lost the file of {lost[0]}{and_more(len(lost))}; import your photos "
            "again, which keeps the labels, or remove the lost ones under Dataset, Health."
        )
    if any(len(photo.boxes.objects) for photo in snapshot.side(Split.TRAIN)):
        return None
    if not photos.statuses(project):
        return "The project has no photos; import some first."
    if waiting := len(photos.boxed_but_not_done(project)):
        return (
            f"The boxes are on {counted(waiting, 'photo')} in progress, and only done photos "
            "train; mark them done."
        )
    if any(len(photo.boxes.objects) for photo in snapshot.photos):
        return "All boxes are on validation or test photos; label more, or split again on Dataset."
    return "No photo has boxes yet; draw some on the Label page, and mark those photos done."


def train(
    project: Project,
    request: Request,
    supervisor: Supervisor,
    listen: Listener,
    started: float,
    progress: Progress = unwatched,
) -> list[Run]:
    """Train each detector in turn. The minutes count from `started`, but for downloads."""
    made, failures = [], []
    for run, began in planned(project, request, started, progress):
        made.append(run)
        try:
            carry_on(project, run, supervisor, listen, began)
        except UserError as error:  # The other detectors may well succeed.
            failures.append(error)
        if supervisor.stopping:
            break
    if len(failures) == len(made):
        raise failures[0]
    return [runs.get(project, run) for run in made]


def planned(
    project: Project,
    request: Request,
    started: float,
    progress: Progress = unwatched,
    machine: Machine | None = None,
) -> Iterator[tuple[int, float]]:
    """Makes each run when its turn comes, with its share of the time that is left by then."""
    if request.snapshot is None:
        labelled = snapshots.current(project, progress)
    else:
        labelled = snapshots.load(project, request.snapshot)
    if reason := obstacle(project, labelled.snapshot):
        raise UserError(reason)
    machine = machine or planning.machine()
    fetching = time.time()
    entries = _entries(project, labelled.snapshot, request, machine, progress)
    started += time.time() - fetching
    snapshot = request.snapshot or snapshots.freeze(project, labelled)

    for position, entry in enumerate(entries):
        began, minutes = time.time() if position else started, request.budget
        if minutes is not None:
            minutes = max(started + 60 * minutes - began, 1) / 60 / (len(entries) - position)
        known = planning.facts(
            labelled.snapshot, machine.speed * (minutes or planning.DEFAULT_MINUTES)
        )
        recipe = planning.recipe(entry.detector, entry.start.switches, request, known)
        if entry.earlier is not None:
            recipe = replace(recipe, switches=entry.earlier.recipe.switches)
        if not request.as_published:
            recipe = variety.applied(project, labelled.snapshot, recipe)
        recipe = replace(recipe, minutes=minutes, **request.settings)
        marks = [entry.start.suffix, "as published" if request.as_published else ""]
        marked = ", ".join(filter(None, marks))
        title = f"{entry.detector.title} ({marked})" if marked else entry.detector.title
        start = {
            "title": entry.start.title,
            "suffix": entry.start.suffix,
            "weights": [asdict(each) for each in entry.start.weights],
            "run": entry.earlier and entry.earlier.id,
        }
        plan = planning.in_words(entry.detector.title, entry.start.title, recipe, machine)
        about = {"title": title, "start": start, "plan": plan, "message": entry.notes}
        yield runs.create(project, recipe, snapshot_id=snapshot, **about), began


def _entries(
    project: Project, snapshot: Snapshot, request: Request, machine: Machine, progress: Progress
) -> list[_Entry]:
    if request.earlier is not None:
        earlier = runs.get(project, request.earlier)
        runs.weights(project, earlier)
        if set(request.detectors) - {earlier.recipe.detector}:
            raise UserError(f"Run {earlier.id} is of another detector; choose no detector with it.")
        inherited = tuple(Weights(**each) for each in earlier.start["weights"])
        start = Start(
            f"run {earlier.id}", inherited, earlier.recipe.switches, earlier.start["suffix"]
        )
        return [_Entry(discovery.detectors().named(earlier.recipe.detector), start, "", earlier)]
    wanted = planning.detectors(request, machine)
    if unknown := request.switches.keys() - {s.name for each in wanted for s in each.switches}:
        wanted[0].chosen({name: request.switches[name] for name in unknown})
    minutes = (request.budget or planning.DEFAULT_MINUTES) / len(wanted)
    known = planning.facts(snapshot, machine.speed * minutes)
    notes: list[str] = []
    starts = planning.Starts(progress, notes.append)
    entries: list[_Entry] = []
    for detector in wanted:
        if found := starts.best(detector, request, known):
            entries.append(_Entry(detector, found, " ".join(notes)))
            notes.clear()
    if not entries:  # It is nothing without its weights, and gives way to one that can do without.
        spare = discovery.detectors().named(planning.PAPERS[0])
        entries.append(
            _Entry(spare, starts.best(spare, request, known) or SCRATCH, " ".join(notes))
        )
    return entries


def job_of(project: Project, run: Run, began: float, progress: Progress = unwatched) -> TrainJob:
    module = discovery.detectors().named(run.recipe.detector).module
    snapshot = snapshots.load(project, run.snapshot_id).snapshot
    job = TrainJob(
        module,
        run.recipe,
        snapshot,
        project.run_folder(run.id),
        began,
        cache=project.cache / "decoded",
    )
    if run.start["run"] is not None:
        earlier = runs.get(project, run.start["run"])
        classes = snapshots.load(project, earlier.snapshot_id).snapshot.classes
        return replace(job, earlier=runs.weights(project, earlier), earlier_classes=classes)
    weights = [Weights(**each) for each in run.start["weights"]]
    return replace(job, start={each.source: pretrained.fetch(each, progress) for each in weights})


def resume(project: Project, run: int, supervisor: Supervisor, listen: Listener) -> Run:
    if not runs.resumable(project, runs.get(project, run)):
        raise UserError(f"Run {run} has nothing to go on from; train a new run, starting from it.")
    carry_on(project, run, supervisor, listen, time.time())
    return runs.get(project, run)


def carry_on(
    project: Project, run: int, supervisor: Supervisor, listen: Listener, began: float
) -> None:
    with runs.training(project, run):
        try:
            job = job_of(project, runs.get(project, run), began)
            with closing(supervisor.events(job, job.folder / "train.json")) as stream:
                for event in stream:
                    record(project, run, event)
                    listen(run, event)
        except (UserError, OSError) as error:
            if not supervisor.stopping:
                _note(project, run, explained(error), state=State.FAILED)
                raise
            runs.update(project, run, state=State.STOPPED)  # The window was closed on it.


def record(project: Project, run: int, event: events.Event) -> None:
    match event:
        case events.Started(device, precision, parameters):
            runs.update(project, run, device=f"{device}, {precision}", parameters=parameters)
        case events.Noted(text):
            _note(project, run, text)
        case events.Failed(text):
            _note(project, run, text, state=State.FAILED)
        case events.EpochEnded():
            runs.add_epoch(project, run, event)
        case events.WeightsSaved(epoch, threshold, map50, map_):
            scores = {"val_map50": map50, "val_map": map_}
            runs.update(project, run, best_epoch=epoch, threshold=threshold, **scores)
        case events.Finished(stopped):
            runs.update(project, run, state=State.STOPPED if stopped else State.FINISHED)


def _note(project: Project, run: int, text: str, **values: object) -> None:
    before = runs.get(project, run).message
    runs.update(
        project, run, message=before if text in before else f"{before} {text}".strip(), **values
    )
