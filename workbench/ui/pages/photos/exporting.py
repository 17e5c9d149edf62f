"""Asks for a format and a place, and writes the photos and labels there."""

from workbench.domain.i18n import tr
from workbench.project.exchange import label_export
from workbench.ui import dialogs
from workbench.ui.tasks import TaskBar
from workbench.ui.widgets import choice, label
from workbench.ui.workspace import Workspace


def export_labels(workspace: Workspace, bar: TaskBar) -> None:
    formats = label_export.formats().loaded
    picker = choice(tr("Format"), options=[(each.title, name) for name, each in formats.items()])
    advice = label(
        tr("All photos are written to a new folder, with their boxes and split."), wrap=True
    )
    if not dialogs.form(workspace.window, tr("Export labels"), tr("Choose where…"), advice, picker):
        return
    name, project = picker.currentData(), workspace.project
    parent = dialogs.folder(workspace.window, tr("Where to put the new folder"))
    if parent is None:
        return
    out = label_export.prepare_folder(parent / f"{project.folder.name} {name}")

    def done(report: label_export.Report) -> None:
        workspace.status_message.emit(report.summary)
        if report.problems:
            dialogs.show_lines(
                workspace.window, tr("Export report"), report.summary, report.problems
            )

    bar.start(
        tr("Exporting"), lambda task: label_export.export(project, out, name, task.progress), done
    )
