"""The record of each run, kept up to date while it trains."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from sqlalchemy import select

from workbench.domain.errors import UserError
from workbench.domain.recipe import Recipe
from workbench.evaluation.score import DEFAULT_THRESHOLD
from workbench.jobs.events import EpochEnded
from workbench.jobs.job import CHECKPOINT, WEIGHTS
from workbench.project.folder import Project
from workbench_db import tables


class State(StrEnum):
    TRAINING = "training"
    FINISHED = "finished"
    STOPPED = "stopped"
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


def listed(project: Project) -> list[Run]:
    with project.reading() as db:
        rows = db.execute(select(tables.runs).order_by(tables.runs.c.id)).mappings().all()
    found = []
    for row in rows:
        state = State(row["state"])
        if state == State.TRAINING and not _is_held(project, row["id"]):
            state = State.INTERRUPTED
        found.append(Run(**{**row, "recipe": Recipe.from_dict(row["recipe"]), "state": state}))
    return found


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


def recommended(runs: Sequence[Run]) -> Run | None:
    """The best on validation photos among those of the latest labels; else simply the newest."""
    usable = sorted((run for run in runs if run.usable), key=lambda run: run.id)
    usable = [run for run in usable if run.snapshot_id == usable[-1].snapshot_id]
    return max(
        usable, key=lambda run: ((run.val_map50 or 0) + (run.val_map or 0), run.id), default=None
    )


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


def add_epoch(project: Project, run: int, epoch: EpochEnded) -> None:
    with project.writing() as db:
        db.execute(
            tables.epochs.insert().prefix_with("OR REPLACE").values(run_id=run, **asdict(epoch))
        )
        db.execute(
            tables.runs.update().where(tables.runs.c.id == run).values(seconds=epoch.seconds)
        )


def update(project: Project, run: int, **values: Any) -> None:
    with project.writing() as db:
        db.execute(tables.runs.update().where(tables.runs.c.id == run).values(**values))


def create(project: Project, recipe: Recipe, **columns: Any) -> int:
    row = {"recipe": asdict(recipe), "state": State.INTERRUPTED, "started_at": datetime.now()}
    with project.writing() as db:
        run: int = db.execute(
            tables.runs.insert().returning(tables.runs.c.id), row | columns
        ).scalar_one()
        project.run_folder(run).mkdir(parents=True, exist_ok=True)
    return run


def forget(project: Project, run: int) -> None:
    """Only for a run that never began."""
    with project.writing() as db:
        db.execute(tables.runs.delete().where(tables.runs.c.id == run))
    shutil.rmtree(project.run_folder(run), ignore_errors=True)


@contextmanager
def training(project: Project, run: int) -> Iterator[None]:
    """The run counts as training until the block ends or this process dies."""
    try:
        held = _lock(project, run).acquire(timeout=1)
    except Timeout:
        raise UserError(f"Run {run} is training in another window; wait for it.") from None
    with held:
        with project.writing() as db:  # Its weights are about to change.
            db.execute(tables.detections.delete().where(tables.detections.c.run_id == run))
        update(project, run, state=State.TRAINING, test_map50=None, test_map=None)
        yield


def _lock(project: Project, run: int) -> FileLock:
    return FileLock(project.run_folder(run) / "training.lock")


def _is_held(project: Project, run: int) -> bool:
    try:
        with _lock(project, run).acquire(blocking=False):
            return False
    except OSError as error:  # Anything but Timeout is a read-only folder, where nothing trains.
        return isinstance(error, Timeout)
