"""Lets the user pick a backup to go back to."""

from concurrent.futures import ThreadPoolExecutor

from workbench.domain.errors import UserError, error_message
from workbench.domain.words import counted
from workbench.project.store import backups
from workbench.project.store.folder import Project, database_errors
from workbench.ui import dialogs
from workbench.ui.table import Table
from workbench.ui.tasks import awaited
from workbench.ui.widgets import label
from workbench.ui.workspace import Workspace

_MOST_ROWS = 10


def choose_backup(workspace: Workspace) -> str | None:
    """Its name."""
    window = workspace.window
    with ThreadPoolExecutor(1) as thread:
        try:
            reading = thread.submit(_read, workspace.project)
            found, (photos, done, boxes) = awaited(window, reading, "Checking the backups…")
        except (UserError, OSError) as error:
            dialogs.warn(window, error_message(error))
            return None
    if not found:
        dialogs.warn(window, "This project has no backup yet.")
        return None

    table = Table()
    table.setAccessibleName("Backups")
    table.fill(
        ("When", "Why", "Photos", "Done", "Boxes"),
        [(b.made_at, b.why, f"{b.photos:,}", f"{b.done:,}", f"{b.boxes:,}") for b in found],
        words=2,
    )
    table.setMinimumHeight(table.height_for(min(len(found), _MOST_ROWS)))
    about = label(
        "Photos, boxes, classes and the split go back to how they were then. Trained runs stay. "
        "The present state becomes a backup first, so you can return to it.",
        wrap=True,
    )
    now = label(
        f"Now: {counted(photos, 'photo')}, {done:,} done, {counted(boxes, 'box')}.", "strong"
    )

    def check() -> str | None:
        return None if table.selectedItems() else "Choose a backup in the list."

    chosen = dialogs.form(
        window, "Restore a backup", "Restore", about, now, (table, 1), width=620, check=check
    )
    return found[table.selectedItems()[0].row()].name if chosen else None


def _read(project: Project) -> tuple[list[backups.Backup], tuple[int, int, int]]:
    with database_errors(project.folder):
        return backups.listed(project.folder), backups.counts(project.database)
