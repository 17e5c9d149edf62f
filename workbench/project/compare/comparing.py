"""Gathers all that the project knows of some runs into a comparison."""

import platform
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import asdict, replace

from sqlalchemy import ColumnElement, func, select

from workbench.api import discovery
from workbench.api.detector import Role
from workbench.domain.i18n import tr, tr_as, tr_n
from workbench.domain.palette import run_colour
from workbench.domain.photo import Split
from workbench.domain.progress import Progress, no_progress
from workbench.evaluation.assessment import Assessment
from workbench.evaluation.comparison import ComparedRun, Comparison
from workbench.jobs import events
from workbench.jobs.job import MeasureJob
from workbench.jobs.supervisor import Supervisor
from workbench.project.dataset import snapshots
from workbench.project.labels import box_sources, photos
from workbench.project.store.folder import NotSaved, Project
from workbench.project.store.undo import among
from workbench.project.train import learning, predictions, runs
from workbench.project.train.run import Run, Speed, State
from workbench.project.train.scoring import Evaluation, RunScore
from workbench_db.tables import boxes

_RECIPE_TITLES = {
    "detector": tr_as("setting", "detector"),
    "switches": tr_as("setting", "switches"),
    "size": tr_as("setting", "size"),
    "tile": tr_as("setting", "tile"),
    "window": tr_as("setting", "window"),
    "reuse": tr_as("setting", "reuse"),
    "overview_share": tr_as("setting", "overview share"),
    "epochs": tr_as("setting", "epochs"),
    "minutes": tr_as("setting", "minutes"),
    "batch": tr_as("setting", "batch"),
    "optimizer": tr_as("setting", "optimizer"),
    "learning_rate": tr_as("setting", "learning rate"),
    "warmup": tr_as("setting", "warmup"),
    "frozen": tr_as("setting", "frozen"),
    "pretrained_rate": tr_as("setting", "pretrained rate"),
    "final_rate": tr_as("setting", "final rate"),
    "momentum": tr_as("setting", "momentum"),
    "weight_decay": tr_as("setting", "weight decay"),
    "ema": tr_as("setting", "ema"),
    "nms_iou": tr_as("setting", "nms iou"),
    "competing": tr_as("setting", "competing pairs of classes"),
    "class_thresholds": tr_as("setting", "a threshold for each class"),
    "augmentation": tr_as("setting", "augmentation"),
    "mixing_ends": tr_as("setting", "mixing ends"),
    "balance": tr_as("setting", "balance"),
    "organs": tr_as("setting", "organ classes"),
    "lesions": tr_as("setting", "lesion classes"),
    "paste": tr_as("setting", "copy-paste"),
    "muon_rank": tr("Muon's highest rank"),
    "seed": tr_as("setting", "seed"),
}


def comparison(
    project: Project, evaluation: Evaluation, assessments: Sequence[Assessment] = ()
) -> Comparison | None:
    """None if there are no runs, or no photos to score them on."""
    if evaluation.split is None or not evaluation.entries:
        return None
    details = photos.details(project, [photo.id for photo in evaluation.photos])
    in_order = [details[photo.id] for photo in evaluation.photos]
    places = {
        "site": [each.site for each in in_order],
        "block": [each.block for each in in_order],
        "date": [f"{each.taken_at:%Y-%m-%d}" if each.taken_at else "" for each in in_order],
    }
    assessed = {each.run: each for each in assessments}
    return Comparison(
        evaluation.classes,
        evaluation.healthy,
        evaluation.photos,
        places,
        tuple(
            _compared_run(project, entry, assessed.get(entry.run.id))
            for entry in evaluation.entries
        ),
        [evaluation.basis, *_remarks(project, evaluation)],
    )


def runs_without_speed(project: Project, evaluation: Evaluation) -> list[Run]:
    """Without its weights, a run is still compared by its detections."""
    return [
        run
        for run in (entry.run for entry in evaluation.entries if evaluation.photos)
        if run.usable and not _speed(run) and runs.weights_file(project, run).is_file()
    ]


def measure_speeds(
    project: Project,
    evaluation: Evaluation,
    supervisor: Supervisor,
    progress: Progress = no_progress,
) -> Evaluation:
    """With each run's speed on this computer, unless a training would spoil the measurement."""
    waiting = runs_without_speed(project, evaluation)
    if not waiting or runs.any_training(project):
        return evaluation
    progress(0, tr("Measuring speed"))
    job = MeasureJob(
        tuple(predictions.predict_job(project, run, evaluation.photos[:1]) for run in waiting)
    )
    timed = {}
    with closing(supervisor.run_job(job)) as stream:
        speeds = (event for event in stream if isinstance(event, events.Measured))
        for run, speed in zip(waiting, speeds, strict=False):
            timed[run.id] = replace(run, speed=Speed(speed.gflops, speed.fps, platform.node()))
            with suppress(NotSaved):
                runs.update(project, run.id, speed=timed[run.id].speed)
    entries = (
        replace(entry, run=timed.get(entry.run.id, entry.run)) for entry in evaluation.entries
    )
    return replace(evaluation, entries=tuple(entries))


def _speed(run: Run) -> Speed | None:
    """Another computer's figures would not compare."""
    return run.speed if run.speed and run.speed.computer == platform.node() else None


def _compared_run(project: Project, entry: RunScore, assessment: Assessment | None) -> ComparedRun:
    run = entry.run
    weights, speed = runs.weights_file(project, run), _speed(run)
    return ComparedRun(
        id=run.id,
        name=run.name,
        colour=run_colour(run.id),
        detections=entry.detections,
        score=entry.score,
        threshold=entry.threshold,
        class_thresholds=entry.thresholds,
        parameters=run.parameters,
        file_bytes=weights.stat().st_size if weights.is_file() else None,
        seconds=run.seconds,
        gflops=speed.gflops if speed else None,
        fps=speed.fps if speed else None,
        epochs=runs.learning_curve(project, run.id),
        learning=learning.judge(project, run),
        assessment=assessment,
        settings=_settings(project, entry),
    )


def _settings(project: Project, entry: RunScore) -> dict[str, str]:
    run = entry.run
    start = {tr("started from"): run.start_title}
    if run.start.teacher is not None:
        start[tr("taught by")] = tr("run {run}", run=run.start.teacher)
    threshold = {tr("threshold"): _span(entry.thresholds or (entry.threshold,))}
    if run.state == State.RIVAL:
        return start | threshold
    snapshot = snapshots.load(project, run.snapshot_id).snapshot
    sizes = tr(
        "{snapshot}: {train:,} training, {val:,} validation, {test:,} test photos",
        snapshot=run.snapshot_id,
        train=len(snapshot.split(Split.TRAIN)),
        val=len(snapshot.split(Split.VAL)),
        test=len(snapshot.split(Split.TEST)),
    )
    return {
        tr("snapshot"): sizes,
        **start,
        tr("trained on"): run.device,
        tr("best epoch"): str(run.best_epoch),
        **threshold,
        **{
            _RECIPE_TITLES.get(name, name): _setting_text(name, value)
            for name, value in asdict(run.recipe).items()
        },
    }


def _span(thresholds: Sequence[float]) -> str:
    return "–".join(dict.fromkeys(f"{each:.2f}" for each in (min(thresholds), max(thresholds))))


def _setting_text(name: str, value: object) -> str:
    match value:
        case None:
            return tr_as("setting", "none")
        case bool():
            return tr_as("setting", "yes") if value else tr_as("setting", "no")
        case float():
            return f"{value:.4g}"
        case tuple():
            return str(len(value))
        case dict():  # Switches that are off are listed, and augmentations that are off are not.
            listed = (f"{key} {each}" for key, each in value.items() if each or name == "switches")
            return ", ".join(listed)
    return str(value)


def _remarks(project: Project, evaluation: Evaluation) -> Iterator[str]:
    scored = among(boxes.c.photo_id, [photo.id for photo in evaluation.photos])

    def count(*conditions: ColumnElement[bool]) -> int:
        with project.reading() as db:
            return db.scalar(select(func.count()).where(scored, *conditions)) or 0

    for run in (entry.run for entry in evaluation.entries):
        lineage = [each.id for each in runs.with_sources(project, run)]
        if own := count(among(boxes.c.run_id, lineage)):
            yield tr_n(
                "Run {run} is flattered: it, or a run that it started from, suggested "
                "{count} box that it is scored on.",
                "Run {run} is flattered: it, or a run that it started from, suggested "
                "{count} boxes that it is scored on.",
                own,
                run=run.id,
            )
        if run.state == State.RIVAL and run.message:
            yield tr("Run {run}: {message}", run=run.id, message=run.message)
    if not discovery.detectors().loaded:
        return
    suggester = discovery.detector_for(Role.SUGGESTS)
    by_suggester = boxes.c.model.startswith(box_sources.BACKGROUND_PREFIX) | (
        boxes.c.model == box_sources.CROSS_VALIDATION
    )
    is_compared = any(entry.run.recipe.detector == suggester.name for entry in evaluation.entries)
    if is_compared and (suggested := count(by_suggester)):
        yield tr_n(
            "{detector} may be flattered: the background model, which is of its kind, suggested "
            "{count} box on these photos.",
            "{detector} may be flattered: the background model, which is of its kind, suggested "
            "{count} boxes on these photos.",
            suggested,
            detector=suggester.title,
        )
