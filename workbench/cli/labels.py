"""Commands on photos and labels."""

from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from workbench.cli.terminal import Outcome, progress_line
from workbench.domain.errors import UserError
from workbench.domain.files import DATABASE
from workbench.domain.words import counted


def sample(arguments: Namespace) -> Outcome:
    from workbench.project.exchange.sample import make

    with progress_line() as progress:
        report = make(arguments.project, progress)
    text = f"Made {arguments.project} with {report.photos} vine leaves that were drawn by code."
    return text, asdict(report)


def restore(arguments: Namespace) -> Outcome:
    from workbench.project.checks import restoring
    from workbench.project.store import backups
    from workbench.project.store.folder import database_errors
    from workbench_db import schema

    folder = arguments.project
    with database_errors(folder):
        if arguments.list:
            return _list_backups(folder)
        if arguments.backup is None and schema.is_sound(folder / DATABASE):
            raise UserError(
                f"The database of {folder} is sound, so it stays; to go back all the same, name "
                f"a backup after the project.\n{_list_backups(folder)[0]}"
            )
    done = restoring.restore(folder, arguments.backup)
    text = f"Went back to the backup of {backups.made_at(done.backup)}."
    if done.previous is not None:
        text += f" To take that back, run: {_restore_command(folder, done.previous.name)}"
    return text, {"backup": str(done.backup), "previous": done.previous and str(done.previous)}


def _list_backups(folder: Path) -> Outcome:
    from workbench.project.store import backups

    if not folder.is_dir():
        raise UserError(f"{folder} is not a project; choose the folder that holds {DATABASE}.")
    found = backups.listed(folder)
    width = max((len(each.name) for each in found), default=0)
    lines = [
        f"{each.name:{width}}  {counted(each.photos, 'photo')}, {each.done:,} done, "
        f"{counted(each.boxes, 'box')}"
        for each in found
    ]
    return "\n".join(lines) or "It has no sound backup.", {"backups": list(map(asdict, found))}


def _restore_command(folder: Path, backup: str) -> str:
    return f'orchard restore "{folder}" {backup}'


def import_(arguments: Namespace) -> Outcome:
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
            f"Listed without any box, and so unlabelled: {counted(report.only_listed, 'photo')}. "
            "If they were looked at and are healthy, import again with --listed-healthy."
        )
    if report.backup:
        report.notes.append(
            "A backup holds the labels from before this import. To go back to it, run: "
            + _restore_command(arguments.project, report.backup)
        )
    return "\n".join([*report.problems, *report.notes, report.summary]), asdict(report)


def export_labels(arguments: Namespace) -> Outcome:
    from workbench.project.exchange import label_export
    from workbench.project.store.folder import Project

    with Project(arguments.project) as project, progress_line() as progress:
        report = label_export.export(project, arguments.out, arguments.format, progress)
    return "\n".join([*report.problems, report.summary]), asdict(report)


def check(arguments: Namespace) -> Outcome:
    from workbench.project.checks import health
    from workbench.project.labels import photos
    from workbench.project.store.folder import Project

    with Project(arguments.project) as project, progress_line() as progress:
        found = health.check(project, progress)
        about = photos.details(project, [photo for each in found for photo in each.photos])
    lines, listed = [], []
    for each in found:
        names = [about[photo].name for photo in each.photos]
        listed.append({"kind": each.kind, "photos": names, "message": each.text})
        lines += [each.text, *(f"  {name}" for name in names[:5]), *["  …"] * (len(names) > 5)]
    return "\n".join(lines) or "Nothing is amiss.", {"findings": listed}
