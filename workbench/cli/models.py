"""Commands that write and use model files."""

from argparse import Namespace
from dataclasses import asdict

from workbench.cli.terminal import CommandOutput, progress_line
from workbench.domain.errors import UserError
from workbench.domain.i18n import tr
from workbench.domain.trade_off import TradeOff


def export(arguments: Namespace) -> CommandOutput:
    from workbench.jobs.supervisor import Supervisor
    from workbench.project.deploy import exporting, field_model
    from workbench.project.store.folder import Project
    from workbench.reports.trade_off_table import trade_off_table

    if arguments.int8 and arguments.full_precision:
        raise UserError(tr("A file is either INT8 or in full precision; give one of the options."))
    precision, trade_off = exporting.Precision.AUTOMATIC, TradeOff(arguments.prefer)
    if arguments.int8:
        precision = exporting.Precision.INT8
    elif arguments.full_precision:
        precision = exporting.Precision.FULL
    if arguments.minutes is not None and not arguments.field:
        raise UserError(tr("The minutes are for training a field model; add --field."))
    with Project(arguments.project) as project, progress_line() as progress:
        made = None
        if arguments.field:
            exporting.prepare_target(arguments.file)
            minutes = field_model.MINUTES if arguments.minutes is None else arguments.minutes
            made = field_model.make(project, arguments.run, minutes, Supervisor(), progress)
        written = exporting.export(
            project,
            made.run.id if made else arguments.run,
            arguments.file,
            Supervisor(),
            progress,
            precision=precision,
            trade_off=trade_off,
        )
    card, lines = written.card, [str(written)]
    fields = {
        "file": str(arguments.file),
        **asdict(written.check),
        "precision": card.precision,
        "severity": bool(card.segmented),
        "int8_loss": written.int8.loss,
        "threshold": card.threshold,
        "thresholds": dict(zip(card.classes, card.thresholds, strict=True)),
    }
    if made:
        lines.insert(0, str(made))
        fields |= {"run": made.run.id, "speed_up": made.speed_up}
        fields |= {"field_map50": made.map50, "teacher_map50": made.teacher_map50}
    if comparison := written.int8.comparison:
        fields |= asdict(comparison) | {"recommended": comparison.recommended}
    if (score := written.entry.validation) and score.examples:
        thresholds = written.entry.thresholds_for(trade_off).by_class
        lines.append(tr("{choice}, on validation photos:", choice=trade_off.label))
        lines.append(str(trade_off_table(written.classes, score, thresholds)))
    return "\n".join(lines), fields


def detect(arguments: Namespace) -> CommandOutput:
    from workbench.inference import batch
    from workbench.reports.survey_words import left_out

    report = None
    if arguments.report:
        from workbench.reports.survey_report import write_report

        report = write_report
    options = batch.Options(
        confidence=arguments.confidence,
        marked=arguments.marked,
        report=report,
        keep_unfamiliar=arguments.keep_unfamiliar,
        day=arguments.date,
    )
    given = arguments.file, arguments.paths, arguments.out, options
    with progress_line() as progress:
        if arguments.project is None:
            number, summary = None, batch.detect(*given, progress)
        else:
            from workbench.project.store.folder import Project
            from workbench.project.survey import surveys

            with Project(arguments.project) as project:
                number, summary = surveys.run_survey(project, *given, progress)
    problems = [str(problem) for problem in summary.problems]
    fields = {
        "photos": summary.photos,
        "frames": summary.frames,
        "detections": summary.detections,
        "problems": problems,
        "survey": number,
        "counted": len(summary.survey.counted),
    }
    season = summary.results().season
    lines = [*problems, left_out(season, season.places), str(summary)]
    if number is not None:
        lines.append(tr("It is the project's survey {number}.", number=number))
    where = tr("The results are in {folder}.", folder=summary.out)
    return "\n".join(filter(None, [*lines, where])), fields
