"""Lets the user pick a backup to go back to."""

from concurrent.futures import ThreadPoolExecutor

from workbench.domain.errors import UserError, error_message
from workbench.domain.i18n import tr, tr_n
from workbench.project.store import backups
from workbench.project.store.folder import Project, database_errors
from workbench.ui import dialogs
from workbench.ui.table import Table
from workbench.ui.tasks import wait_for
from workbench.ui.widgets import label
from workbench.ui.workspace import Workspace

_MAX_ROWS = 10


def choose_backup(workspace: Workspace) -> str | None:
    """The name of the backup that the user picks; None if she cancels."""
    window = workspace.window
    with ThreadPoolExecutor(1) as thread:
        try:
            reading = thread.submit(_read, workspace.project)
            listed, (photos, done, boxes) = wait_for(window, reading, tr("Checking the backups…"))
        except (UserError, OSError) as error:
            dialogs.warn(window, error_message(error))
            return None
    if not listed:
        dialogs.warn(window, tr("This project has no backup yet."))
        return None

    table = Table()
    table.setAccessibleName(tr("Backups"))
    table.fill(
        (tr("When"), tr("Why"), tr("Photos"), tr("Done"), tr("Boxes")),
        [(b.made_at, b.why, f"{b.photos:,}", f"{b.done:,}", f"{b.boxes:,}") for b in listed],
        text_columns=2,
    )
    table.setMinimumHeight(table.height_for(min(len(listed), _MAX_ROWS)))
    about = label(
        tr(
            "Photos, boxes, classes and the split go back to how they were then. Trained runs "
            "stay. The present state becomes a backup first, so you can return to it."
        ),
        wrap=True,
    )
    now = label(
        tr(
            "Now: {photos}, {done} done, {boxes}.",
            photos=tr_n("{count} photo", "{count} photos", photos),
            done=f"{done:,}",
            boxes=tr_n("{count} box", "{count} boxes", boxes),
        ),
        "strong",
    )

    def check() -> str | None:
        return None if table.selectedItems() else tr("Choose a backup in the list.")

    chosen = dialogs.form(
        window,
        tr("Restore a backup"),
        tr("Restore"),
        about,
        now,
        (table, 1),
        width=620,
        check=check,
    )
    return listed[table.selectedItems()[0].row()].name if chosen else None


def _read(project: Project) -> tuple[list[backups.Backup], tuple[int, int, int]]:
    with database_errors(project.folder):
        return backups.listed(project.folder), backups.counts(project.database)
