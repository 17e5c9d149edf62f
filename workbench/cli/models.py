"""Commands that score runs, and write and use model files."""

from argparse import Namespace
from typing import TYPE_CHECKING, Any

from workbench.cli.terminal import Outcome, progress_line
from workbench.domain.words import counted, points

if TYPE_CHECKING:
    from workbench.project.scoring import Entry, Trial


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
