"""The record of each run, kept up to date while it trains."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from sqlalchemy import Connection, select

from workbench.domain.errors import UserError
from workbench.domain.recipe import Recipe
from workbench.evaluation.score import DEFAULT_THRESHOLD
from workbench.jobs import events
from workbench.jobs.events import EpochEnded
from workbench.jobs.job import CHECKPOINT, WEIGHTS
from workbench.project.store.folder import Project
from workbench_db import tables


class State(StrEnum):
    TRAINING = "training"
    FINISHED = "finished"
    STOPPED = "stopped"
    PACKING = "packing"
    """Its pack is not whole yet, so it is not listed."""
    PACKED = "packed"
    FAILED = "failed"
    INTERRUPTED = "interrupted"
    RIVAL = "rival"
    """Another program's model, known only by its detections."""


@dataclass(frozen=True)
class Run:
    id: int
    snapshot_id: int
    title: str
    recipe: Recipe
    state: State
    start: Mapping[str, Any]
    """Its `title`, its `weights` as dictionaries, and the earlier `run` if there was one."""
    plan: str
    message: str
    started_at: datetime
    seconds: float | None
    device: str
    parameters: int | None
    best_epoch: int | None
    threshold: float | None
    val_map50: float | None
    val_map: float | None
    test_map50: float | None
    test_map: float | None
    speed: Mapping[str, Any] | None
    study: Mapping[str, Any] | None

    @property
    def name(self) -> str:
        return f"Run {self.id}: {self.title}"

    @property
    def confidence(self) -> float:
        """The threshold to work at, also where none was chosen."""
        return DEFAULT_THRESHOLD if self.threshold is None else self.threshold

    @property
    def usable(self) -> bool:
        """Whether it has weights, and they will not change any more."""
        return self.best_epoch is not None and self.state != State.TRAINING

    @property
    def comparable(self) -> bool:
        return self.usable or self.state == State.RIVAL


def records(project: Project) -> list[Run]:
    """As they are stored: also those of unfinished packs, and an interrupted one as training."""
    with project.reading() as db:
        rows = db.execute(select(tables.runs).order_by(tables.runs.c.id)).mappings().all()
    return [
        Run(**{**row, "recipe": Recipe.from_dict(row["recipe"]), "state": State(row["state"])})
        for row in rows
    ]


def listed(project: Project) -> list[Run]:
    return [
        replace(run, state=State.INTERRUPTED)
        if run.state == State.TRAINING and not is_locked(project, run.id)
        else run
        for run in records(project)
        if run.state != State.PACKING
    ]


def get(project: Project, run: int) -> Run:
    known = {each.id: each for each in listed(project)}
    if run not in known:
        choices = f"choose one of {', '.join(map(str, known))}" if known else "train one first"
        raise UserError(f"The project has no run {run}; {choices}.")
    return known[run]


def any_training(project: Project) -> bool:
    return any(run.state == State.TRAINING for run in listed(project))


def weights_file(project: Project, run: Run) -> Path:
    return project.run_folder(run.id) / WEIGHTS


def weights(project: Project, run: Run) -> Path:
    """The file, if it is there to be used."""
    path = weights_file(project, run)
    if run.state == State.TRAINING:
        raise UserError(f"Run {run.id} is still training; wait for it, or stop it.")
    if run.state == State.RIVAL:
        raise UserError(
            f"Run {run.id} is a rival's detections, and has no weights; choose another."
        )
    if not run.usable:
        raise UserError(f"Run {run.id} ended before it had any weights; train again.")
    if not path.is_file():
        raise UserError(
            f"The weights of run {run.id} are missing; put {path} back, or train again."
        )
    return path


def ancestors(project: Project, run: Run) -> Iterator[Run]:
    """The runs that it started from. It knows all that they learned."""
    while run.start["run"] is not None:
        run = get(project, run.start["run"])
        yield run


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


def epochs(project: Project, run: int) -> list[EpochEnded]:
    table = tables.epochs
    query = select(*table.c["epoch", "seconds", "loss", "map50", "map"]).where(
        table.c.run_id == run
    )
    with project.reading() as db:
        return [EpochEnded(*row) for row in db.execute(query.order_by(table.c.epoch))]


def curve(project: Project, run: int) -> list[tuple[int, float, float | None]]:
    return [(each.epoch, each.loss, each.map50) for each in epochs(project, run)]


def record(db: Connection, run: int, event: events.Event) -> None:
    """Write what an event of its training says about the run."""
    match event:
        case events.Started(device, precision, parameters):
            _set(db, run, device=f"{device}, {precision}", parameters=parameters)
        case events.Noted(note):
            _add_note(db, run, note.text)
        case events.Failed(text):
            _add_note(db, run, text)
            _set(db, run, state=State.FAILED)
        case EpochEnded():
            row = {"run_id": run, **asdict(event)}
            db.execute(tables.epochs.insert().prefix_with("OR REPLACE").values(row))
            _set(db, run, seconds=event.seconds)
        case events.WeightsSaved(epoch, threshold, map50, map_):
            _set(db, run, best_epoch=epoch, threshold=threshold, val_map50=map50, val_map=map_)
        case events.Finished(stopped):
            _set(db, run, state=State.STOPPED if stopped else State.FINISHED)


def replay(db: Connection, run: int, history: Sequence[events.Event]) -> None:
    """Write a training that took place elsewhere, in place of what was known of the run."""
    _forget_scores(db, run)
    db.execute(tables.epochs.delete().where(tables.epochs.c.run_id == run))
    for event in history:
        record(db, run, event)
    if not isinstance(history[-1], events.Finished | events.Failed):
        _set(db, run, state=State.INTERRUPTED)


def update(project: Project, run: int, **values: Any) -> None:
    with project.writing() as db:
        _set(db, run, **values)


def create(project: Project, recipe: Recipe, **columns: Any) -> int:
    row = {"recipe": asdict(recipe), "state": State.INTERRUPTED, "started_at": datetime.now()}
    with project.writing() as db:
        run: int = db.execute(
            tables.runs.insert().returning(tables.runs.c.id), row | columns
        ).scalar_one()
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
        raise UserError(f"Run {run} is training in another window; wait for it.") from None
    with held:
        yield


@contextmanager
def training(project: Project, run: int) -> Iterator[None]:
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
    db.execute(tables.runs.update().where(tables.runs.c.id == run).values(**values))


def _add_note(db: Connection, run: int, text: str) -> None:
    before = db.execute(select(tables.runs.c.message).where(tables.runs.c.id == run)).scalar_one()
    if text not in before:
        _set(db, run, message=f"{before} {text}".strip())


def _lock(project: Project, run: int) -> FileLock:
    return FileLock(project.run_folder(run) / "training.lock")


def is_locked(project: Project, run: int) -> bool:
    try:
        with _lock(project, run).acquire(blocking=False):
            return False
    except OSError as error:  # Anything but Timeout is a read-only folder, where nothing trains.
        return isinstance(error, Timeout)
