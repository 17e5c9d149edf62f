"""Commands that make runs."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workbench.cli import assessments
from workbench.cli.scores import check_report_name, compare
from workbench.cli.terminal import (
    CommandOutput,
    print_to_stderr,
    progress_line,
    stop_on_first_interrupt,
)
from workbench.domain.errors import Cancelled, UserError
from workbench.domain.i18n import tr, tr_n
from workbench.domain.progress import Progress
from workbench.domain.words import format_duration, format_score

if TYPE_CHECKING:
    from workbench.jobs.supervisor import Supervisor
    from workbench.project.store.folder import Project
    from workbench.project.train.planning import Request
    from workbench.project.train.runs import Run
    from workbench.project.train.training import Listener


def train(arguments: Namespace) -> CommandOutput:
    from workbench.domain.clock import working_seconds

    started = working_seconds()
    from workbench.project.compare.recommending import with_winner
    from workbench.project.train import training

    request = _request(arguments)
    return _train_and_report(
        arguments,
        lambda project, supervisor, listen, progress: training.train(
            project, with_winner(project, request), supervisor, listen, started, progress
        ),
    )


def resume(arguments: Namespace) -> CommandOutput:
    from workbench.project.train import training

    return _train_and_report(
        arguments,
        lambda project, supervisor, listen, _: [
            training.resume(project, arguments.run, supervisor, listen)
        ],
    )


def study(arguments: Namespace) -> CommandOutput:
    from workbench.domain.spreadsheet import write_csv
    from workbench.jobs.supervisor import Supervisor
    from workbench.project.compare import studies
    from workbench.project.store.folder import Project
    from workbench.reports import comparison_tables

    if sum(map(bool, (arguments.runs, arguments.ablation, arguments.papers, arguments.show))) != 1:
        names = ", ".join(studies.ablations())
        raise UserError(
            tr("Give runs, or --papers, or --show, or --ablation with one of {names}.", names=names)
        )
    check_report_name(arguments)
    request, number = _request(arguments), arguments.show
    with Project(arguments.project) as project:
        if not number:
            if arguments.papers:
                wanted = studies.of_papers(request, arguments.seeds)
            elif arguments.ablation:
                wanted = studies.ablation(arguments.ablation, request, arguments.seeds)
            else:
                wanted = studies.of_recipes(project, arguments.runs, arguments.seeds)
            _train_and_report(
                arguments, lambda opened, *rest: studies.train_study(opened, wanted, *rest)
            )
            number = max(studies.listed(project))
        with progress_line() as progress:
            scores, basis = studies.score_study(project, number, Supervisor(), progress)
        compared = studies.first_runs(project, number)
    table = comparison_tables.study(scores)
    if arguments.csv:
        write_csv(arguments.csv, table.header, table.rows)
    fields = {"study": number, "variants": table.records, "note": basis}
    heading = tr("Study {study}.", study=number)
    lines = [f"{heading} {basis}", str(table)]
    if arguments.report or arguments.out:
        lines.append(compare(Namespace(**vars(arguments) | {"runs": compared}))[0])
    return "\n".join(lines), fields | {"runs": compared}


def pack(arguments: Namespace) -> CommandOutput:
    from workbench.project.store.folder import Project
    from workbench.project.train import packing

    request = _request(arguments)
    with Project(arguments.project) as project, progress_line() as progress:
        run = packing.pack(project, request, arguments.out, progress)
        fields = _fields(project, run)
    text = tr(
        "Packed {run}. In {folder}, run: {command}",
        run=run.name,
        folder=arguments.out,
        command=packing.COMMAND,
    )
    return text, fields


def unpack(arguments: Namespace) -> CommandOutput:
    from workbench.project.store.folder import Project
    from workbench.project.train import unpacking

    with Project(arguments.project) as project:
        run = unpacking.unpack(project, arguments.folder)
        return _describe_run(project, run), _fields(project, run)


def list_runs(arguments: Namespace) -> CommandOutput:
    from workbench.project.store.folder import Project
    from workbench.project.train import runs

    with Project(arguments.project) as project:
        listed = runs.listed(project)
        text = "\n".join(_describe_run(project, run) for run in listed)
        fields = [_fields(project, run) for run in listed]
    return text or tr("There are no runs yet."), {"runs": fields}


def _train_and_report(
    arguments: Namespace,
    work: Callable[[Project, Supervisor, Listener, Progress], list[Run]],
) -> CommandOutput:
    from workbench.jobs import events
    from workbench.jobs.supervisor import Supervisor
    from workbench.project.labels import photos
    from workbench.project.store import backups
    from workbench.project.store.folder import Project
    from workbench.project.train import planning, runs, training

    supervisor = Supervisor()
    with (
        Project(arguments.project) as project,
        progress_line() as progress,
        stop_on_first_interrupt(supervisor.stop),
    ):

        def listen(run: int, event: events.Event) -> None:
            match event:
                case events.Started(device, precision, note=note):
                    begun, waiting = runs.get(project, run), len(photos.boxed_but_not_done(project))
                    left_out = tr_n(
                        "Boxed but not done, so left out: {count} photo.",
                        "Boxed but not done, so left out: {count} photos.",
                        waiting,
                    )
                    advice = planning.Machine(device, precision, note=note).advice
                    omitted = left_out if waiting else "", training.recheck_note(project)
                    for line in filter(None, (begun.message, advice, *omitted)):
                        print_to_stderr(line)
                    print_to_stderr(tr("Run {run}: {message}", run=run, message=begun.plan))
                case events.Progressed(share, text):
                    progress(share, text)
                case events.Noted():
                    print_to_stderr(event.text)
                case events.EpochEnded(epoch, _, loss, map50) if map50 is not None:
                    print_to_stderr(
                        tr(
                            "Epoch {epoch}: loss {loss:.3f}, validation mAP50 {map50}",
                            epoch=epoch,
                            loss=loss,
                            map50=format_score(map50),
                        )
                    )

        trained = work(project, supervisor, listen, progress)
        backups.back_up_if_changed(project)
        return _report(project, trained, arguments.project)


def _report(project: Project, trained: list[Run], path: Path) -> CommandOutput:
    from workbench.project.assist import assessing
    from workbench.project.compare import recommending

    if (result := recommending.recommend(project, trained)) is None:
        raise Cancelled
    best = result.made[0]
    advice, assessed = assessments.describe(assessing.assess_run(project, best), path)
    lines = [*(_describe_run(project, run) for run in trained), advice, result.text]
    return "\n".join(lines), {
        **_fields(project, best),
        **assessed,
        "recommended": result.run and result.run.id,
        "runs": [_fields(project, run) for run in trained],
    }


def _request(arguments: Namespace) -> Request:
    from workbench.api import discovery
    from workbench.project.train import pretrained
    from workbench.project.train.planning import Request

    for problem in discovery.detectors().broken:
        print_to_stderr(problem)
    if arguments.weights is not None:
        pretrained.import_folder(arguments.weights)
    switches = _switches(arguments.switch or ())
    given = {
        name: getattr(arguments, name) for name in ("seed", "size", "epochs", "batch", "balance")
    }
    settings = {name: value for name, value in given.items() if value is not None}
    return Request(
        detectors=tuple(arguments.detector or ()),
        minutes=arguments.minutes,
        as_published=arguments.as_published,
        settings=settings,
        switches=switches.pop("", {}),
        own_switches=switches,
        earlier=arguments.start_from,
        teacher=arguments.teacher,
    )


def _switches(given: Iterable[str]) -> dict[str, dict[str, bool | int | str]]:
    """Each `[DETECTOR:]NAME=VALUE`, by its detector. Those that name none are under ""."""
    switches: dict[str, dict[str, bool | int | str]] = {}
    for written in given:
        key, equals, text = written.partition("=")
        if not equals:
            raise UserError(tr("The switch “{name}” has no value; write NAME=VALUE.", name=written))
        detector, _, name = key.rpartition(":")
        flag_or_text = {"true": True, "false": False}.get(text.lower(), text)
        value = int(text) if text.isdecimal() else flag_or_text
        if switches.setdefault(detector, {}).setdefault(name, value) != value:
            raise UserError(
                tr(
                    "The switch “{name}” has two values; give each to its own detector, "
                    "as in --switch DETECTOR:{name}={value}.",
                    name=name,
                    value=text,
                )
            )
    return switches


def _describe_run(project: Project, run: Run) -> str:
    from workbench.project.train import learning

    values = {"run": run.name, "start": run.start_title, "state": run.state.label}
    if run.state in ("rival", "packed"):
        return tr("{run}, from {start}; {state}.", **values)
    values |= {"duration": format_duration(run.seconds or 0), "map50": format_score(run.val_map50)}
    if judged := learning.judge(project, run):
        text = tr(
            "{run}, from {start}; {state} after {duration}; validation mAP50 {map50}; {trend}.",
            trend=judged.trend.label,
            **values,
        )
    else:
        text = tr(
            "{run}, from {start}; {state} after {duration}; validation mAP50 {map50}.", **values
        )
    return f"{text} {run.message}" if run.state == "failed" else text


def _fields(project: Project, run: Run) -> dict[str, Any]:
    from workbench.project.train import learning

    kept = ("title", "state", "plan", "message", "seconds", "device", "parameters", "threshold")
    judged = learning.judge(project, run)
    return {
        "run": run.id,
        "detector": run.recipe.detector,
        "start": run.start_title,
        **{name: getattr(run, name) for name in (*kept, "val_map50", "val_map")},
        "learning": judged and judged.trend,
    }
