"""Commands on runs and model files."""

from argparse import Namespace
from typing import TYPE_CHECKING, Any

from workbench.cli.terminal import Outcome, progress_line, say, stopping_politely
from workbench.domain.errors import Cancelled
from workbench.domain.words import counted, duration, points

if TYPE_CHECKING:
    from workbench.project.runs import Run
    from workbench.project.scoring import Entry, Trial


def train(arguments: Namespace) -> Outcome:
    from workbench.api import discovery
    from workbench.jobs import events
    from workbench.jobs.supervisor import Supervisor
    from workbench.project import photos, runs, training
    from workbench.project.folder import Project

    request = training.Request(
        tuple(arguments.detector or ()),
        arguments.minutes,
        arguments.seed,
        arguments.size,
        arguments.epochs,
        arguments.as_published,
    )
    for problem in discovery.detectors().broken:
        say(problem)
    supervisor = Supervisor()
    with (
        Project(arguments.project) as project,
        progress_line() as progress,
        stopping_politely(supervisor.stop),
    ):

        def listen(run: int, event: events.Event) -> None:
            match event:
                case events.Started(device, precision):
                    say(f"{runs.get(project, run).name}, on {device} in {precision}.")
                    if waiting := len(photos.boxed_but_not_done(project)):
                        say(f"Boxed but not done, so left out: {counted(waiting, 'photo')}.")
                case events.Progressed(share, text):
                    progress(share, text)
                case events.Noted(text):
                    say(text)
                case events.EpochEnded(epoch, _, loss, map50) if map50 is not None:
                    say(f"Epoch {epoch}: loss {loss:.3f}, validation mAP50 {points(map50)}")

        made = training.train(project, request, supervisor, listen, arguments.started)
    best = runs.recommended(made)
    if best is None:
        raise Cancelled
    lines = [*map(_run_line, made), f"Run {best.id} is the one to use."]
    return "\n".join(lines), {"run": best.id, "runs": list(map(_run_fields, made))}


def list_runs(arguments: Namespace) -> Outcome:
    from workbench.project import runs
    from workbench.project.folder import Project

    with Project(arguments.project) as project:
        found = runs.listed(project)
    text = "\n".join(map(_run_line, found)) or "There are no runs yet."
    return text, {"runs": list(map(_run_fields, found))}


def evaluate(arguments: Namespace) -> Outcome:
    from workbench.jobs.supervisor import Supervisor
    from workbench.project import scoring
    from workbench.project.folder import Project

    with Project(arguments.project) as project, progress_line() as progress:
        trial = scoring.evaluate(project, arguments.run, Supervisor(), progress)
    (entry,) = trial.entries
    lines = [scoring.in_words(entry), trial.basis] if trial.side else [trial.basis]
    for name, each in zip(trial.classes, entry.score.classes, strict=True):
        figure = f"AP50 {points(each.ap50)} on {counted(each.examples, 'box')}"
        lines += [f"  {name}: {figure if each.examples else 'no examples'}"] if trial.side else []
    return "\n".join(lines), _trial_fields(trial) | _entry_fields(trial, entry)


def compare(arguments: Namespace) -> Outcome:
    from workbench.jobs.supervisor import Supervisor
    from workbench.project import scoring
    from workbench.project.folder import Project

    with Project(arguments.project) as project, progress_line() as progress:
        trial = scoring.trial(project, arguments.runs, Supervisor(), progress)
    fields = _trial_fields(trial) | {"runs": [_entry_fields(trial, e) for e in trial.entries]}
    return "\n".join([*map(scoring.in_words, trial.entries), trial.basis]), fields


def export(arguments: Namespace) -> Outcome:
    from dataclasses import asdict

    from workbench.jobs.supervisor import Supervisor
    from workbench.project import exporting
    from workbench.project.folder import Project

    with Project(arguments.project) as project, progress_line() as progress:
        exported = exporting.export(project, arguments.run, arguments.file, Supervisor(), progress)
    fields = {"file": str(arguments.file), **asdict(exported)}
    return exporting.in_words(arguments.file, exported), fields


def detect(arguments: Namespace) -> Outcome:
    from workbench.inference.batch import detect_photos
    from workbench.inference.model_file import ModelFile

    model = ModelFile(arguments.file)
    with progress_line() as progress:
        summary = detect_photos(
            model,
            arguments.paths,
            arguments.out,
            confidence=arguments.confidence,
            progress=progress,
        )
    found = f"{counted(summary.detections, 'detection')} in {counted(summary.photos, 'photo')}"
    fields = {"photos": summary.photos, "detections": summary.detections}
    text = "\n".join([*summary.problems, f"Wrote {found} to {summary.csv}."])
    return text, fields | {"problems": summary.problems}


def _run_line(run: "Run") -> str:
    return (
        f"{run.name}, {run.state} after {duration(run.seconds or 0)}; "
        f"validation mAP50 {points(run.val_map50)}."
    )


def _run_fields(run: "Run") -> dict[str, Any]:
    kept = (
        "title",
        "state",
        "seconds",
        "device",
        "parameters",
        "threshold",
        "val_map50",
        "val_map",
    )
    return {"run": run.id, "detector": run.recipe.detector} | {n: getattr(run, n) for n in kept}


def _trial_fields(trial: "Trial") -> dict[str, Any]:
    return {"split": trial.side, "photos": len(trial.photos), "note": trial.basis}


def _entry_fields(trial: "Trial", entry: "Entry") -> dict[str, Any]:
    precision, recall = entry.score.at(entry.threshold) if trial.side else (None, None)
    return {
        "run": entry.run.id,
        "map50": entry.score.map50,
        "map": entry.score.map,
        "threshold": entry.threshold,
        "precision": precision,
        "recall": recall,
        "classes": {
            name: {"examples": each.examples, "ap50": each.ap50, "ap": each.ap}
            for name, each in zip(trial.classes, entry.score.classes, strict=True)
        },
    }
