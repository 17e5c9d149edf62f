"""Commands that make runs."""

from argparse import Namespace
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from workbench.cli.terminal import Outcome, progress_line, say, stopping_politely
from workbench.domain.errors import Cancelled, UserError
from workbench.domain.progress import Progress
from workbench.domain.words import counted, duration, points

if TYPE_CHECKING:
    from workbench.jobs.supervisor import Supervisor
    from workbench.project.store.folder import Project
    from workbench.project.train.planning import Request
    from workbench.project.train.runs import Run
    from workbench.project.train.training import Listener


def train(arguments: Namespace) -> Outcome:
    from workbench.domain.clock import working_seconds

    started = working_seconds()
    from workbench.project.train import training

    request = _request(arguments)
    return watched(
        arguments,
        lambda project, supervisor, listen, progress: training.train(
            project, request, supervisor, listen, started, progress
        ),
    )


def resume(arguments: Namespace) -> Outcome:
    from workbench.project.train import training

    return watched(
        arguments,
        lambda project, supervisor, listen, _: [
            training.resume(project, arguments.run, supervisor, listen)
        ],
    )


def study(arguments: Namespace) -> Outcome:
    from workbench.domain.spreadsheet import write_csv
    from workbench.jobs.supervisor import Supervisor
    from workbench.project.compare import studies
    from workbench.project.store.folder import Project
    from workbench.reports import comparison_tables

    if sum(map(bool, (arguments.runs, arguments.ablation, arguments.show))) != 1:
        names = ", ".join(studies.ablations())
        raise UserError(f"Give either runs, or --show, or --ablation with one of {names}.")
    request, number = _request(arguments), arguments.show
    with Project(arguments.project) as project:
        if not number:
            wanted = (
                studies.ablation(arguments.ablation, request, arguments.seeds)
                if arguments.ablation
                else studies.of_recipes(project, arguments.runs, arguments.seeds)
            )
            watched(arguments, lambda opened, *rest: studies.train_study(opened, wanted, *rest))
            number = max(studies.listed(project))
        with progress_line() as progress:
            scores, basis = studies.score_study(project, number, Supervisor(), progress)
    table = comparison_tables.study(scores)
    if arguments.csv:
        write_csv(arguments.csv, table.header, table.rows)
    fields = {"study": number, "variants": table.records, "note": basis}
    return f"Study {number}. {basis}\n{table}", fields


def pack(arguments: Namespace) -> Outcome:
    from workbench.project.store.folder import Project
    from workbench.project.train import packing

    request = _request(arguments)
    with Project(arguments.project) as project, progress_line() as progress:
        run = packing.pack(project, request, arguments.out, progress)
    return f"Packed {run.name}. In {arguments.out}, run: {packing.COMMAND}", _fields(run)


def unpack(arguments: Namespace) -> Outcome:
    from workbench.project.store.folder import Project
    from workbench.project.train import unpacking

    with Project(arguments.project) as project:
        run = unpacking.unpack(project, arguments.folder)
    return _line(run), _fields(run)


def list_runs(arguments: Namespace) -> Outcome:
    from workbench.project.store.folder import Project
    from workbench.project.train import runs

    with Project(arguments.project) as project:
        found = runs.listed(project)
    text = "\n".join(map(_line, found)) or "There are no runs yet."
    return text, {"runs": list(map(_fields, found))}


def watched(
    arguments: Namespace,
    work: Callable[["Project", "Supervisor", "Listener", Progress], list["Run"]],
) -> Outcome:
    from workbench.jobs import events
    from workbench.jobs.supervisor import Supervisor
    from workbench.project.compare import ranking
    from workbench.project.labels import photos
    from workbench.project.store import backups
    from workbench.project.store.folder import Project
    from workbench.project.train import planning, runs, training

    supervisor = Supervisor()
    with (
        Project(arguments.project) as project,
        progress_line() as progress,
        stopping_politely(supervisor.stop),
    ):

        def listen(run: int, event: events.Event) -> None:
            match event:
                case events.Started(device, precision, note=note):
                    begun, waiting = runs.get(project, run), len(photos.boxed_but_not_done(project))
                    left_out = f"Boxed but not done, so left out: {counted(waiting, 'photo')}."
                    advice = planning.Machine(device, precision, note=note).advice
                    omitted = left_out if waiting else "", training.in_doubt_note(project)
                    for line in filter(None, (begun.message, advice, *omitted)):
                        say(line)
                    say(f"Run {run}: {begun.plan}")
                case events.Progressed(share, text):
                    progress(share, text)
                case events.Noted():
                    say(event.text)
                case events.EpochEnded(epoch, _, loss, map50) if map50 is not None:
                    say(f"Epoch {epoch}: loss {loss:.3f}, validation mAP50 {points(map50)}")

        made = work(project, supervisor, listen, progress)
        backups.back_up_if_changed(project)
        ranked = ranking.presumed(project, made)
        if len(ranked) > 1:
            ranked = list(ranking.rank(project, made).runs)
    if not ranked:
        raise Cancelled
    best = ranked[0]
    verdict = (
        f"Of these, run {best.id} is the one to use." if made[1:] else f"Run {best.id} is ready."
    )
    lines = [*map(_line, made), verdict]
    return "\n".join(lines), _fields(best) | {"runs": list(map(_fields, made))}


def _request(arguments: Namespace) -> "Request":
    from workbench.api import discovery
    from workbench.project.train import pretrained
    from workbench.project.train.planning import Request

    for problem in discovery.detectors().broken:
        say(problem)
    if arguments.weights is not None:
        pretrained.adopt(arguments.weights)
    switches = _switches(arguments.switch or ())
    given = {name: getattr(arguments, name) for name in ("seed", "size", "epochs", "balance")}
    settings = {name: value for name, value in given.items() if value is not None}
    return Request(
        detectors=tuple(arguments.detector or ()),
        minutes=arguments.minutes,
        as_published=arguments.as_published,
        settings=settings,
        switches=switches.pop("", {}),
        own_switches=switches,
        earlier=arguments.start_from,
    )


def _switches(given: Iterable[str]) -> dict[str, dict[str, bool | int | str]]:
    """Each `[DETECTOR:]NAME=VALUE`, by its detector. Those that name none are under ""."""
    switches: dict[str, dict[str, bool | int | str]] = {}
    for written in given:
        key, equals, text = written.partition("=")
        if not equals:
            raise UserError(f"The switch “{written}” has no value; write NAME=VALUE.")
        detector, _, name = key.rpartition(":")
        truth = {"true": True, "false": False}.get(text.lower(), text)
        value = int(text) if text.isdecimal() else truth
        if switches.setdefault(detector, {}).setdefault(name, value) != value:
            raise UserError(
                f"The switch “{name}” has two values; give each to its own detector, "
                f"as in --switch DETECTOR:{name}={text}."
            )
    return switches


def _line(run: "Run") -> str:
    if run.state in ("rival", "packed"):
        return f"{run.name}, from {run.start['title']}; {run.state}."
    text = (
        f"{run.name}, from {run.start['title']}; {run.state} after {duration(run.seconds or 0)}; "
        f"validation mAP50 {points(run.val_map50)}."
    )
    return f"{text} {run.message}" if run.state == "failed" else text


def _fields(run: "Run") -> dict[str, Any]:
    kept = ("title", "state", "plan", "message", "seconds", "device", "parameters", "threshold")
    about = {name: getattr(run, name) for name in (*kept, "val_map50", "val_map")}
    return {"run": run.id, "detector": run.recipe.detector, "start": run.start["title"], **about}
