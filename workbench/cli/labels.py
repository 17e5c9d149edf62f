"""Commands on photos and labels."""

from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from workbench.cli.terminal import CommandOutput, progress_line
from workbench.domain.errors import UserError
from workbench.domain.files import DATABASE
from workbench.domain.i18n import tr, tr_n

_MAX_NAMES = 5


def sample(arguments: Namespace) -> CommandOutput:
    from workbench.project.exchange.sample import create_project

    with progress_line() as progress:
        report = create_project(arguments.project, progress)
    text = tr_n(
        "Made {project} with {count} vine leaf that was drawn by code.",
        "Made {project} with {count} vine leaves that were drawn by code.",
        report.photos,
        project=arguments.project,
    )
    return text, asdict(report)


def restore(arguments: Namespace) -> CommandOutput:
    from workbench.project.checks import restoring
    from workbench.project.store import backups
    from workbench.project.store.folder import database_errors
    from workbench_db import schema

    folder = arguments.project
    with database_errors(folder):
        if arguments.list:
            return _list_backups(folder)
        if arguments.backup is None and schema.is_sound(folder / DATABASE):
            refusal = tr(
                "The database of {folder} is sound, so it stays; to go back all the same, name "
                "a backup after the project.",
                folder=folder,
            )
            raise UserError(f"{refusal}\n{_list_backups(folder)[0]}")
    done = restoring.restore(folder, arguments.backup)
    text = tr("Went back to the backup of {time}.", time=backups.made_at(done.backup))
    if done.previous is not None:
        command = _restore_command(folder, done.previous.name)
        text += " " + tr("To take that back, run: {command}", command=command)
    return text, {"backup": str(done.backup), "previous": done.previous and str(done.previous)}


def _list_backups(folder: Path) -> CommandOutput:
    from workbench.project.store import backups

    if not folder.is_dir():
        raise UserError(
            tr(
                "{folder} is not a project; choose the folder that holds {file}.",
                folder=folder,
                file=DATABASE,
            )
        )
    sound = backups.listed(folder)
    width = max((len(each.name) for each in sound), default=0)
    lines = [
        f"{each.name:{width}}  "
        + ", ".join(
            (
                tr_n("{count} photo", "{count} photos", each.photos),
                tr_n("{count} done", "{count} done", each.done),
                tr_n("{count} box", "{count} boxes", each.boxes),
            )
        )
        for each in sound
    ]
    text = "\n".join(lines) or tr("It has no sound backup.")
    return text, {"backups": list(map(asdict, sound))}


def _restore_command(folder: Path, backup: str) -> str:
    return f'orchard restore "{folder}" {backup}'  # not translated


def import_(arguments: Namespace) -> CommandOutput:
    from workbench.project.exchange.importing import plan, store
    from workbench.project.exchange.importing.sources import open_sources
    from workbench.project.store import backups
    from workbench.project.store.folder import Project

    choices = store.Choices(
        listed_are_healthy=arguments.listed_healthy,
        replace=arguments.replace_labels,
        look_again=arguments.look_again,
    )
    with (
        open_sources(arguments.paths) as source,
        Project.open_or_create(arguments.project) as project,
        progress_line() as progress,
    ):
        report = store.store(project, plan.make(project, source, progress), choices, progress)
        backups.back_up_if_changed(project)
    if report.only_listed:
        report.notes.append(
            tr_n(
                "Listed without any box, and so unlabelled: {count} photo. "
                "If it was looked at and is healthy, import again with --listed-healthy.",
                "Listed without any box, and so unlabelled: {count} photos. "
                "If they were looked at and are healthy, import again with --listed-healthy.",
                report.only_listed,
            )
        )
    if report.backup:
        report.notes.append(
            tr(
                "A backup holds the labels from before this import. To go back to it, run: "
                "{command}",
                command=_restore_command(arguments.project, report.backup),
            )
        )
    return "\n".join([*report.problems, *report.notes, report.summary]), asdict(report)


def export_labels(arguments: Namespace) -> CommandOutput:
    from workbench.project.exchange import label_export
    from workbench.project.store.folder import Project

    with Project(arguments.project) as project, progress_line() as progress:
        report = label_export.export(project, arguments.out, arguments.format, progress)
    return "\n".join([*report.problems, report.summary]), asdict(report)


def check(arguments: Namespace) -> CommandOutput:
    from workbench.project.checks import health
    from workbench.project.labels import photos
    from workbench.project.store.folder import Project

    with Project(arguments.project) as project, progress_line() as progress:
        findings = health.check(project, progress)
        details = photos.details(project, [photo for each in findings for photo in each.photos])
    lines, listed = [], []
    for each in findings:
        names = [details[photo].name for photo in each.photos]
        listed.append({"kind": each.kind, "photos": names, "message": each.text})
        lines += [each.text, *(f"  {name}" for name in names[:_MAX_NAMES])]
        if len(names) > _MAX_NAMES:
            lines.append("  …")
    return "\n".join(lines) or tr("Nothing is amiss."), {"findings": listed}
