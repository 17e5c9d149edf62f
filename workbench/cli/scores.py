"""Commands that score and compare runs."""

from argparse import Namespace
from typing import TYPE_CHECKING, Any

from workbench.cli.terminal import Outcome, progress_line
from workbench.domain.errors import UserError
from workbench.domain.words import counted, points

if TYPE_CHECKING:
    from workbench.project.train.scoring import Evaluation, RunScore


def evaluate(arguments: Namespace) -> Outcome:
    from workbench.jobs.supervisor import Supervisor
    from workbench.project.store.folder import Project
    from workbench.project.train import scoring

    with Project(arguments.project) as project, progress_line() as progress:
        trial = scoring.evaluate(project, arguments.run, Supervisor(), progress)
    (entry,) = trial.entries
    lines = [scoring.describe_score(entry), trial.basis] if trial.split else [trial.basis]
    for name, each in zip(trial.classes, entry.score.classes, strict=True):
        figure = f"AP50 {points(each.ap50)} on {counted(each.examples, 'box')}"
        lines += [f"  {name}: {figure if each.examples else 'no examples'}"] if trial.split else []
    return "\n".join(lines), _trial_fields(trial) | _entry_fields(trial, entry)


def compare(arguments: Namespace) -> Outcome:
    from workbench.jobs.supervisor import Supervisor
    from workbench.project.compare import comparing
    from workbench.project.store.folder import Project
    from workbench.project.train import scoring
    from workbench.reports import comparison_tables

    writing = arguments.report or arguments.out
    if arguments.report and arguments.report.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"{arguments.report} cannot be a report; give a name that ends in .html.")
    with Project(arguments.project) as project, progress_line() as progress:
        trial = scoring.score_runs(project, arguments.runs, Supervisor(), progress)
        if writing:
            trial = comparing.measure_speeds(project, trial, Supervisor(), progress)
        comparison = comparing.comparison(project, trial)
    fields = _trial_fields(trial) | {"runs": [_entry_fields(trial, e) for e in trial.entries]}
    if comparison is None:
        if writing:
            raise UserError(trial.basis)
        return trial.basis, fields | {"verdict": trial.basis, "leads": []}
    if writing:
        from workbench.reports.comparison_report import write_files, write_report

        if arguments.report:
            write_report(comparison, project.folder.name, arguments.report)
        if arguments.out:
            write_files(comparison, arguments.out)
    leads = [
        {
            "better": comparison.runs[a].id,
            "worse": comparison.runs[b].id,
            "difference": float(comparison.resampled[a][0] - comparison.resampled[b][0]),
            "interval": lead and [lead.low, lead.high],
        }
        for (a, b), lead in comparison.leads.items()
    ]
    table = comparison_tables.overview(comparison, [run.threshold for run in comparison.runs])
    text = "\n".join([comparison.verdict, *comparison.remarks, str(table)])
    return text, fields | {
        "verdict": comparison.verdict,
        "leads": leads,
        "remarks": comparison.remarks,
    }


def rival(arguments: Namespace) -> Outcome:
    from workbench.project.compare import rivals
    from workbench.project.store.folder import Project

    with Project(arguments.project) as project, progress_line() as progress:
        run = rivals.add(project, arguments.name, arguments.paths, progress)
    return f"Added {run.name}. {run.message}", {"run": run.id, "message": run.message}


def _trial_fields(trial: "Evaluation") -> dict[str, Any]:
    return {"split": trial.split, "photos": len(trial.photos), "note": trial.basis}


def _entry_fields(trial: "Evaluation", entry: "RunScore") -> dict[str, Any]:
    precision, recall = entry.score.at(entry.threshold) if trial.split else (None, None)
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
