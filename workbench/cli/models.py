"""Commands that write and use model files."""

from argparse import Namespace
from dataclasses import asdict

from workbench.cli.terminal import Outcome, progress_line


def export(arguments: Namespace) -> Outcome:
    from workbench.jobs.supervisor import Supervisor
    from workbench.project import exporting
    from workbench.project.folder import Project

    with Project(arguments.project) as project, progress_line() as progress:
        written = exporting.export(
            project, arguments.run, arguments.file, Supervisor(), progress, int8=arguments.int8
        )
    fields = {"file": str(arguments.file), **asdict(written.check)}
    if written.weighing is not None:
        fields |= asdict(written.weighing) | {"recommended": written.weighing.recommended}
    return str(written), fields


def detect(arguments: Namespace) -> Outcome:
    from workbench.inference import batch

    options = batch.Options(arguments.confidence, arguments.marked)
    given = arguments.file, arguments.paths, arguments.out, options
    with progress_line() as progress:
        if arguments.project is None:
            summary = batch.detect(*given, progress)
        else:
            from workbench.project import surveys
            from workbench.project.folder import Project

            with Project(arguments.project) as project:
                _, summary = surveys.make(project, *given, progress)
    if arguments.report:
        from workbench.reports.survey_report import write_report

        write_report(summary, batch.title_of(arguments.paths), arguments.file.name)
    fields = {
        name: getattr(summary, name) for name in ("photos", "frames", "detections", "problems")
    }
    return "\n".join(
        [*summary.problems, str(summary), f"The results are in {summary.out}."]
    ), fields
