"""Commands that write and use model files."""

from argparse import Namespace
from dataclasses import asdict
from functools import partial

from workbench.cli.terminal import CommandOutput, progress_line
from workbench.domain.i18n import tr


def export(arguments: Namespace) -> CommandOutput:
    from workbench.jobs.supervisor import Supervisor
    from workbench.project.deploy import exporting
    from workbench.project.store.folder import Project

    with Project(arguments.project) as project, progress_line() as progress:
        written = exporting.export(
            project, arguments.run, arguments.file, Supervisor(), progress, int8=arguments.int8
        )
    fields = {"file": str(arguments.file), **asdict(written.check)}
    if written.int8_comparison is not None:
        fields |= asdict(written.int8_comparison) | {
            "recommended": written.int8_comparison.recommended
        }
    return str(written), fields


def detect(arguments: Namespace) -> CommandOutput:
    from workbench.inference import batch
    from workbench.inference.sources import title_of

    report = None
    if arguments.report:
        from workbench.reports.survey_report import write_report

        report = partial(write_report, title=title_of(arguments.paths), model=arguments.file.name)
    options = batch.Options(confidence=arguments.confidence, marked=arguments.marked, report=report)
    given = arguments.file, arguments.paths, arguments.out, options
    with progress_line() as progress:
        if arguments.project is None:
            summary = batch.detect(*given, progress)
        else:
            from workbench.project.store.folder import Project
            from workbench.project.survey import surveys

            with Project(arguments.project) as project:
                _, summary = surveys.run_survey(project, *given, progress)
    problems = [str(problem) for problem in summary.problems]
    fields = {
        "photos": summary.photos,
        "frames": summary.frames,
        "detections": summary.detections,
        "problems": problems,
    }
    where = tr("The results are in {folder}.", folder=summary.out)
    return "\n".join([*problems, str(summary), where]), fields
