"""Reads and writes runs, and keeps each up to date while it trains."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from sqlalchemy import Connection, func, select

from workbench.domain import codec
from workbench.domain.errors import UserError
from workbench.domain.i18n import tr
from workbench.domain.photo import Split
from workbench.domain.recipe import Recipe
from workbench.jobs import events
from workbench.jobs.events import EpochEnded
from workbench.jobs.job import CHECKPOINT, WEIGHTS
from workbench.jobs.notes import Note
from workbench.project.store.folder import Project
from workbench.project.train.run import Run as Run
from workbench.project.train.run import RunStart
from workbench.project.train.run import State as State
from workbench_db import tables

_FAILURE = "failure.txt"
_RECORD_COLUMNS = ("recipe", "start", "machine", "notes", "speed", "study")


def stored_runs(project: Project) -> list[Run]:
    """As they are stored: also those of unfinished packs, and an interrupted one as training."""
    with project.reading() as db:
        rows = db.execute(select(tables.runs).order_by(tables.runs.c.id)).mappings().all()
    # SQLAlchemy's column names are a subclass of str, which the codec does not take.
    plain = [{str(name): value for name, value in row.items()} for row in rows]
    return [_with_failure(project, run) for run in codec.from_plain(plain, list[Run])]


def _with_failure(project: Project, run: Run) -> Run:
    if run.state == State.FAILED:
        with suppress(OSError):
            file = project.run_folder(run.id) / _FAILURE
            return replace(run, failure=file.read_text(encoding="utf-8", errors="replace"))
    return run


def listed(project: Project) -> list[Run]:
    return [
        replace(run, state=State.INTERRUPTED)
        if run.state == State.TRAINING and not is_locked(project, run.id)
        else run
        for run in stored_runs(project)
        if run.state != State.PACKING
    ]


def get(project: Project, run: int) -> Run:
    known = {each.id: each for each in listed(project)}
    if not known:
        raise UserError(tr("The project has no run {run}; train one first.", run=run))
    if run not in known:
        raise UserError(
            tr(
                "The project has no run {run}; choose one of {runs}.",
                run=run,
                runs=", ".join(map(str, known)),
            )
        )
    return known[run]


def any_training(project: Project) -> bool:
    return any(run.state == State.TRAINING for run in listed(project))


def weights_file(project: Project, run: Run) -> Path:
    return project.run_folder(run.id) / WEIGHTS


def require_weights(project: Project, run: Run) -> Path:
    """The file, if it is there to be used."""
    path = weights_file(project, run)
    if run.state == State.TRAINING:
        raise UserError(tr("Run {run} is still training; wait for it, or stop it.", run=run.id))
    if run.state == State.RIVAL:
        raise UserError(
            tr("Run {run} is a rival's detections, and has no weights; choose another.", run=run.id)
        )
    if not run.usable:
        raise UserError(tr("Run {run} ended before it had any weights; train again.", run=run.id))
    if not path.is_file():
        raise UserError(
            tr(
                "The weights of run {run} are missing; put {path} back, or train again.",
                run=run.id,
                path=path,
            )
        )
    return path


def ancestors(project: Project, run: Run) -> Iterator[Run]:
    """The runs that it started from. It knows all that they learned."""
    while run.start.run is not None:
        run = get(project, run.start.run)
        yield run


def with_sources(project: Project, run: Run) -> list[Run]:
    """The run, and all that it has learned from: those it started from, and their teachers."""
    found = [run]
    for each in found:
        numbers = {each.start.run, each.start.teacher} - {known.id for known in found}
        found += [get(project, number) for number in numbers if number is not None]
    return found


def resumable(project: Project, run: Run) -> bool:
    halted = run.state in (State.STOPPED, State.INTERRUPTED, State.FAILED)
    return halted and (project.run_folder(run.id) / CHECKPOINT).is_file()


def class_colours(project: Project, run: Run) -> list[str]:
    """Today's colours of the run's classes, deleted ones too."""
    with project.reading() as db:
        listed = db.execute(
            select(tables.snapshots.c.classes).where(tables.snapshots.c.id == run.snapshot_id)
        ).scalar_one()
        colours = dict(db.execute(select(tables.classes.c.id, tables.classes.c.colour)).all())
    return [colours[each["id"]] for each in listed]


def count_training_photos(project: Project) -> dict[int, int]:
    """By snapshot."""
    table = tables.snapshot_photos
    counting = select(table.c.snapshot_id, func.count()).where(table.c.split == Split.TRAIN)
    with project.reading() as db:
        return dict(db.execute(counting.group_by(table.c.snapshot_id)).all())


def epochs(project: Project, run: int) -> list[EpochEnded]:
    table = tables.epochs
    query = select(*table.c["epoch", "seconds", "loss", "map50", "map"]).where(
        table.c.run_id == run
    )
    with project.reading() as db:
        return [EpochEnded(*row) for row in db.execute(query.order_by(table.c.epoch))]


def learning_curve(project: Project, run: int) -> list[tuple[int, float, float | None]]:
    return [(each.epoch, each.loss, each.map50) for each in epochs(project, run)]


def record_event(project: Project, db: Connection, run: int, event: events.Event) -> None:
    """Write what an event of its training says about the run."""
    match event:
        case events.Started(device, precision, parameters):
            _set(db, run, device=f"{device}, {precision}", parameters=parameters)
        case events.Noted(note):
            _add_note(db, run, note)
        case events.Failed(message):
            with suppress(OSError):  # A full disk may be the very cause.
                file = project.run_folder(run) / _FAILURE
                file.write_text(message, encoding="utf-8", errors="replace")
            _set(db, run, state=State.FAILED)
        case EpochEnded():
            row = {"run_id": run, **asdict(event)}
            db.execute(tables.epochs.insert().prefix_with("OR REPLACE").values(row))
            _set(db, run, seconds=event.seconds)
        case events.WeightsSaved(epoch, threshold, map50, map_):
            _set(db, run, best_epoch=epoch, threshold=threshold, val_map50=map50, val_map=map_)
        case events.Finished(stopped):
            _set(db, run, state=State.STOPPED if stopped else State.FINISHED)


def replay_events(
    project: Project, db: Connection, run: int, history: Sequence[events.Event]
) -> None:
    """Write a training that took place elsewhere, in place of what was known of the run."""
    _forget_scores(db, run)
    db.execute(tables.epochs.delete().where(tables.epochs.c.run_id == run))
    for event in history:
        record_event(project, db, run, event)
    if not isinstance(history[-1], events.Finished | events.Failed):
        _set(db, run, state=State.INTERRUPTED)


def update(project: Project, run: int, **values: Any) -> None:
    with project.writing() as db:
        _set(db, run, **values)


def create(project: Project, recipe: Recipe, **columns: Any) -> int:
    """`columns` are fields of `Run`."""
    defaults = {"start": RunStart(), "state": State.INTERRUPTED, "started_at": datetime.now()}
    row = _to_row({"recipe": recipe, **defaults, **columns})
    with project.writing() as db:
        run: int = db.execute(tables.runs.insert().returning(tables.runs.c.id), row).scalar_one()
        project.run_folder(run).mkdir(parents=True, exist_ok=True)
    return run


def delete(project: Project, run: int) -> None:
    """Only for a run that never began."""
    with project.writing() as db:
        db.execute(tables.runs.delete().where(tables.runs.c.id == run))
    shutil.rmtree(project.run_folder(run), ignore_errors=True)


@contextmanager
def locked(project: Project, run: int) -> Iterator[None]:
    """Nothing else changes the run's files until the block ends or this process dies."""
    try:
        held = _lock(project, run).acquire(timeout=1)
    except Timeout:
        raise UserError(
            tr("Run {run} is training in another window; wait for it.", run=run)
        ) from None
    with held:
        yield


@contextmanager
def marked_as_training(project: Project, run: int) -> Iterator[None]:
    """The run counts as training for as long as it is locked."""
    with locked(project, run):
        with project.writing() as db:
            _forget_scores(db, run)
            _set(db, run, state=State.TRAINING)
        yield


def _forget_scores(db: Connection, run: int) -> None:
    """Its weights are about to change."""
    db.execute(tables.detections.delete().where(tables.detections.c.run_id == run))
    _set(db, run, test_map50=None, test_map=None)


def _set(db: Connection, run: int, **values: Any) -> None:
    db.execute(tables.runs.update().where(tables.runs.c.id == run).values(_to_row(values)))


def _to_row(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: codec.to_plain(value) if name in _RECORD_COLUMNS else value
        for name, value in fields.items()
    }


def _add_note(db: Connection, run: int, note: Note) -> None:
    stored = db.scalar(select(tables.runs.c.notes).where(tables.runs.c.id == run))
    notes = codec.from_plain(stored, tuple[Note, ...])
    if note not in notes:
        _set(db, run, notes=(*notes, note))


def _lock(project: Project, run: int) -> FileLock:
    return FileLock(project.run_folder(run) / "training.lock")


def is_locked(project: Project, run: int) -> bool:
    try:
        with _lock(project, run).acquire(blocking=False):
            return False
    except OSError as error:  # Anything but Timeout is a read-only folder, where nothing trains.
        return isinstance(error, Timeout)
