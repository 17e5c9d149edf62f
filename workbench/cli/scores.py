"""Commands that score and compare runs."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING, Any

from workbench.cli import assessments, severity
from workbench.cli.terminal import CommandOutput, progress_line
from workbench.domain.errors import UserError
from workbench.domain.i18n import tr, tr_n
from workbench.domain.words import format_score

if TYPE_CHECKING:
    from workbench.project.train.scoring import Evaluation, RunScore


def evaluate(arguments: Namespace) -> CommandOutput:
    from workbench.jobs.supervisor import Supervisor
    from workbench.project.assist import assessing
    from workbench.project.compare.severity import check_severity
    from workbench.project.store.folder import Project
    from workbench.project.train import scoring

    with Project(arguments.project) as project, progress_line() as progress:
        evaluation = scoring.evaluate(project, arguments.run, Supervisor(), progress)
        (assessment,) = assessing.assess(project, evaluation, Supervisor(), progress)
        check = check_severity(project, evaluation, Supervisor(), progress)
    advice, assessed = assessments.describe(assessment, arguments.project)
    (entry,) = evaluation.entries
    lines = [evaluation.basis]
    if evaluation.split:
        lines.insert(0, scoring.describe_score(entry))
        for name, each in zip(evaluation.classes, entry.score.classes, strict=True):
            figure = tr_n(
                "AP50 {ap50} on {count} box",
                "AP50 {ap50} on {count} boxes",
                each.examples,
                ap50=format_score(each.ap50),
            )
            if not each.examples:
                figure = tr("no examples")
            lines.append(f"  {name}: {figure}")
    fields = _evaluation_fields(evaluation) | _entry_fields(evaluation, entry) | assessed
    text = "\n".join([*lines, *severity.describe(check), advice])
    return text, fields | severity.fields(check, arguments.run)


def check_report_name(arguments: Namespace) -> None:
    if arguments.report and arguments.report.suffix.lower() not in (".html", ".htm"):
        raise UserError(
            tr("{file} cannot be a report; give a name that ends in .html.", file=arguments.report)
        )


def compare(arguments: Namespace) -> CommandOutput:
    from workbench.jobs.supervisor import Supervisor
    from workbench.project.assist import assessing
    from workbench.project.compare import comparing
    from workbench.project.compare.severity import check_severity
    from workbench.project.store.folder import Project
    from workbench.project.train import scoring
    from workbench.reports import comparison_tables

    writing = arguments.report or arguments.out
    check_report_name(arguments)
    with Project(arguments.project) as project, progress_line() as progress:
        evaluation = scoring.score_runs(project, arguments.runs, Supervisor(), progress)
        if writing:
            evaluation = comparing.measure_speeds(project, evaluation, Supervisor(), progress)
        assessed = assessing.assess(project, evaluation, Supervisor(), progress)
        comparison = comparing.comparison(project, evaluation, assessed)
        check = check_severity(project, evaluation, Supervisor(), progress)
    fields = _evaluation_fields(evaluation) | {
        "runs": [
            _entry_fields(evaluation, entry)
            | assessments.describe(each, arguments.project)[1]
            | severity.fields(check, entry.run.id)
            for entry, each in zip(evaluation.entries, assessed, strict=True)
        ]
    }
    if comparison is None:
        if writing:
            raise UserError(evaluation.basis)
        return evaluation.basis, fields | {"verdict": evaluation.basis, "leads": []}
    if writing:
        from workbench.reports.comparison_report import write_files, write_report

        if arguments.report:
            write_report(comparison, project.folder.name, arguments.report, check)
        if arguments.out:
            write_files(comparison, arguments.out, check)
    leads = [
        {
            "better": comparison.runs[a].id,
            "worse": comparison.runs[b].id,
            "difference": float(comparison.resampled[a][0] - comparison.resampled[b][0]),
            "interval": lead and [lead.low, lead.high],
        }
        for (a, b), lead in comparison.leads.items()
    ]
    table = comparison_tables.overview(comparison, comparison.thresholds)
    text = "\n".join(
        [comparison.verdict, *comparison.remarks, str(table), *severity.describe(check)]
    )
    return text, fields | {
        "verdict": comparison.verdict,
        "leads": leads,
        "remarks": comparison.remarks,
    }


def rival(arguments: Namespace) -> CommandOutput:
    from workbench.project.compare import rivals
    from workbench.project.store.folder import Project

    with Project(arguments.project) as project, progress_line() as progress:
        run = rivals.add(project, arguments.name, arguments.paths, progress)
    added = tr("Added {run}.", run=run.name)
    return f"{added} {run.message}", {"run": run.id, "message": run.message}


def _evaluation_fields(evaluation: Evaluation) -> dict[str, Any]:
    return {"split": evaluation.split, "photos": len(evaluation.photos), "note": evaluation.basis}


def _entry_fields(evaluation: Evaluation, entry: RunScore) -> dict[str, Any]:
    precision, recall = entry.score.at(entry.thresholds) if evaluation.split else (None, None)
    return {
        "run": entry.run.id,
        "map50": entry.score.map50,
        "map": entry.score.map,
        "threshold": entry.threshold,
        "thresholds": dict(zip(evaluation.classes, entry.thresholds, strict=True)),
        "precision": precision,
        "recall": recall,
        "classes": {
            name: {"examples": each.examples, "ap50": each.ap50, "ap": each.ap}
            for name, each in zip(evaluation.classes, entry.score.classes, strict=True)
        },
    }
