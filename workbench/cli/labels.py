"""Commands on photos and labels."""

from argparse import Namespace
from dataclasses import asdict

from workbench.cli.terminal import Outcome, progress_line


def sample(arguments: Namespace) -> Outcome:
    from workbench.project.sample import make

    with progress_line() as progress:
        report = make(arguments.project, progress)
    text = f"Made {arguments.project} with {report.photos} vine leaves that were drawn by code."
    return text, asdict(report)


def restore(arguments: Namespace) -> Outcome:
    from workbench.project import backups

    backup = backups.restore(arguments.project)
    return f"Went back to the backup of {backups.made_at(backup)}.", {"backup": str(backup)}


def import_(arguments: Namespace) -> Outcome:
    from workbench.project import backups
    from workbench.project.folder import Project
    from workbench.project.importing import plan, store
    from workbench.project.importing.sources import gathered

    choices = store.Choices(
        listed_are_healthy=not arguments.listed_unlabelled,
        replace=arguments.replace_labels,
        look_again=arguments.look_again,
    )
    with (
        gathered(arguments.paths) as source,
        Project.open_or_create(arguments.project) as project,
        progress_line() as progress,
    ):
        report = store.store(project, plan.make(project, source, progress), choices, progress)
        backups.keep(project)
    return "\n".join([*report.problems, *report.notes, report.summary]), asdict(report)


def export_labels(arguments: Namespace) -> Outcome:
    from workbench.project import label_export
    from workbench.project.folder import Project

    with Project(arguments.project) as project, progress_line() as progress:
        report = label_export.export(project, arguments.out, arguments.format, progress)
    return "\n".join([*report.problems, report.summary]), asdict(report)


def check(arguments: Namespace) -> Outcome:
    from workbench.project import health, photos
    from workbench.project.folder import Project

    with Project(arguments.project) as project, progress_line() as progress:
        found = health.check(project, progress)
        about = photos.details(project, [photo for each in found for photo in each.photos])
    lines, listed = [], []
    for each in found:
        names = [about[photo].name for photo in each.photos]
        listed.append({"kind": each.kind, "photos": names, "message": each.text})
        lines += [each.text, *(f"  {name}" for name in names[:5]), *["  …"] * (len(names) > 5)]
    return "\n".join(lines) or "Nothing is amiss.", {"findings": listed}
