"""The command that proposes outlines."""

from argparse import Namespace

from workbench.cli.terminal import CommandOutput, progress_line
from workbench.domain.classes import ClassKind
from workbench.domain.errors import UserError
from workbench.domain.i18n import tr, tr_n


def outline(arguments: Namespace) -> CommandOutput:
    from workbench.jobs.supervisor import Supervisor
    from workbench.project.labels import classes, outlines, photos
    from workbench.project.store.folder import Project
    from workbench.project.train import outlining

    limit = arguments.photos
    if limit is not None and limit < 1:
        raise UserError(tr("--photos must be 1 or more; leave it out to outline all photos."))
    with Project(arguments.project) as project, progress_line() as progress:
        if all(each.kind == ClassKind.OBJECT for each in classes.listed(project)):
            raise UserError(
                tr(
                    "Only lesions and organs are outlined, and no class is one; say which are "
                    "with `orchard classes PROJECT --set NAME=KIND:ORGAN`."
                )
            )
        first = outlining.choose_training_photos(project, limit, progress) if limit else []
        wanted = list(dict.fromkeys([*first, *outlines.count_missing(project)]))[:limit]
        report = outlining.outline_photos(project, wanted, Supervisor(), progress)
        remaining = sum(outlines.count_missing(project).values())
        problems = [
            tr("{photo} cannot be read; import it again.", photo=each.name)
            for each in photos.details(project, sorted(report.unreadable)).values()
        ]
    lines = [
        *problems,
        tr(
            "Proposed {outlines} on {photos}.",
            outlines=tr_n("{count} outline", "{count} outlines", report.outlines),
            photos=tr_n("{count} photo", "{count} photos", len(report.photos)),
        ),
    ]
    if remaining:
        lines.append(
            tr_n("{count} box still has none.", "{count} boxes still have none.", remaining)
        )
    return "\n".join(lines), {
        "outlines": report.outlines,
        "photos": len(report.photos),
        "remaining": remaining,
        "problems": problems,
    }
