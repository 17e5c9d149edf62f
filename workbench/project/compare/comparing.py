"""Gathers all that the project knows of some runs into a comparison."""

import platform
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import asdict, replace
from typing import Any

from sqlalchemy import ColumnElement, func, select

from workbench.domain.palette import run_colour
from workbench.domain.photo import Split
from workbench.domain.progress import Progress, no_progress
from workbench.domain.words import SPLIT_NAMES, counted
from workbench.evaluation.comparison import ComparedRun, Comparison
from workbench.jobs import events
from workbench.jobs.job import MeasureJob
from workbench.jobs.supervisor import Supervisor
from workbench.project.assist.suggestions import BACKGROUND
from workbench.project.dataset import snapshots
from workbench.project.labels import photos
from workbench.project.store.folder import NotSaved, Project
from workbench.project.store.undo import among
from workbench.project.train import planning, runs, scoring
from workbench.project.train.runs import Run, State
from workbench.project.train.scoring import Evaluation, RunScore
from workbench_db.tables import boxes


def comparison(project: Project, trial: Evaluation) -> Comparison | None:
    """None if there are no runs, or no photos to score them on."""
    if trial.split is None or not trial.entries:
        return None
    found = photos.details(project, [photo.id for photo in trial.photos])
    about = [found[photo.id] for photo in trial.photos]
    places = {
        "site": [each.site for each in about],
        "block": [each.block for each in about],
        "date": [f"{each.taken_at:%Y-%m-%d}" if each.taken_at else "" for each in about],
    }
    return Comparison(
        trial.classes,
        trial.healthy,
        trial.photos,
        places,
        tuple(_contender(project, entry) for entry in trial.entries),
        [trial.basis, *_remarks(project, trial)],
    )


def unmeasured(project: Project, trial: Evaluation) -> list[Run]:
    """Without its weights, a run is still compared by its detections."""
    return [
        run
        for run in (entry.run for entry in trial.entries if trial.photos)
        if run.usable and not _speed(run) and runs.weights_file(project, run).is_file()
    ]


def measure_speeds(
    project: Project, trial: Evaluation, supervisor: Supervisor, progress: Progress = no_progress
) -> Evaluation:
    """With each run's speed on this computer, unless a training would spoil the measurement."""
    waiting = unmeasured(project, trial)
    if not waiting or runs.any_training(project):
        return trial
    progress(0, "Measuring speed")
    job = MeasureJob(tuple(scoring.predict_job(project, run, trial.photos[:1]) for run in waiting))
    timed = {}
    with closing(supervisor.events(job)) as stream:
        speeds = (event for event in stream if isinstance(event, events.Measured))
        for run, speed in zip(waiting, speeds, strict=False):
            timed[run.id] = replace(run, speed=asdict(speed) | {"computer": platform.node()})
            with suppress(NotSaved):
                runs.update(project, run.id, speed=timed[run.id].speed)
    entries = (replace(entry, run=timed.get(entry.run.id, entry.run)) for entry in trial.entries)
    return replace(trial, entries=tuple(entries))


def _speed(run: Run) -> Mapping[str, Any]:
    """Another computer's figures would not compare."""
    return run.speed if run.speed and run.speed["computer"] == platform.node() else {}


def _contender(project: Project, entry: RunScore) -> ComparedRun:
    run = entry.run
    weights, speed = runs.weights_file(project, run), _speed(run)
    return ComparedRun(
        run.id,
        run.name,
        run_colour(run.id),
        entry.detections,
        entry.score,
        entry.threshold,
        run.parameters,
        weights.stat().st_size if weights.is_file() else None,
        run.seconds,
        speed.get("gflops"),
        speed.get("fps"),
        runs.curve(project, run.id),
        _settings(project, run),
    )


def _settings(project: Project, run: Run) -> dict[str, str]:
    threshold = {"threshold": f"{run.confidence:.2f}"}
    if run.state == State.RIVAL:
        return {"started from": run.start["title"], **threshold}
    snapshot = snapshots.load(project, run.snapshot_id).snapshot
    sides = (f"{len(snapshot.split(side)):,} {SPLIT_NAMES[side].lower()}" for side in Split)
    settings = {
        "snapshot": f"{run.snapshot_id}: {', '.join(sides)} photos",
        "started from": run.start["title"],
        "trained on": run.device,
        "best epoch": str(run.best_epoch),
        **threshold,
    }
    for name, value in asdict(run.recipe).items():
        if isinstance(value, dict):
            shown = (f"{key} {each}" for key, each in value.items() if each or name == "switches")
            value = ", ".join(shown)
        text = (
            "none" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)
        )
        settings[name] = text
    return {name.replace("_", " "): text for name, text in settings.items()}


def _remarks(project: Project, trial: Evaluation) -> Iterator[str]:
    scored = among(boxes.c.photo_id, [photo.id for photo in trial.photos])

    def count(*conditions: ColumnElement[bool]) -> int:
        with project.reading() as db:
            return db.scalar(select(func.count()).where(scored, *conditions)) or 0

    for run in (entry.run for entry in trial.entries):
        family = [run.id, *(each.id for each in runs.ancestors(project, run))]
        if own := count(among(boxes.c.run_id, family)):
            yield (
                f"Run {run.id} is flattered: it, or a run that it started from, suggested "
                f"{counted(own, 'box')} that it is scored on."
            )
        if run.state == State.RIVAL and run.message:
            yield f"Run {run.id}: {run.message}"
    quick = any(entry.run.recipe.detector == planning.QUICK for entry in trial.entries)
    if quick and (helped := count(boxes.c.model.startswith(BACKGROUND))):
        yield (
            f"Quick may be flattered: the background model, which is of its kind, suggested "
            f"{counted(helped, 'box')} on these photos."
        )
