"""The frozen inputs of the runs, and what changed between two."""

from functools import partial

from PySide6.QtWidgets import QWidget

from workbench.domain.i18n import tr, tr_n
from workbench.domain.photo import Split
from workbench.domain.snapshot import Snapshot
from workbench.project.dataset import snapshot_history
from workbench.project.dataset.snapshot_history import Difference
from workbench.ui.table import Table
from workbench.ui.tasks import TaskBar
from workbench.ui.widgets import (
    LayoutItem,
    Scroller,
    button,
    card,
    choice,
    column,
    label,
    panel,
    row,
    set_options,
)
from workbench.ui.workspace import Workspace


class SnapshotsView(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.table = Table()
        self.earlier, self.later = (
            choice(tr("From"), self._compare),
            choice(tr("To"), self._compare),
        )
        self.bar = TaskBar()
        self._changes = Scroller()
        about = label(
            tr("Training freezes the labels into a snapshot, which no later edit changes."), "muted"
        )
        between = row(
            label(tr("What changed"), "strong"),
            label(tr("From")),
            self.earlier,
            label(tr("To")),
            self.later,
            None,
        )
        self._difference = card(between, self.bar, (self._changes, 1))
        self.setLayout(column((card(about, self.table), 1), (self._difference, 1)))

    def fill(self, snapshot: Snapshot) -> None:
        listed = snapshot_history.listed(self._workspace.project)[::-1]
        self.table.fill(
            [
                tr("Snapshot"),
                *(split.title for split in Split),
                tr("Boxes"),
                tr("Classes"),
                tr("Used by runs"),
            ],
            [
                [
                    tr(
                        "{number}, of {time}",
                        number=each.id,
                        time=f"{each.created_at:%Y-%m-%d %H:%M}",
                    ),
                    *(f"{count:,}" for count in (*each.photos, each.boxes, each.classes)),
                    ", ".join(map(str, each.runs)),
                ]
                for each in listed
            ],
        )
        options = [(tr("snapshot {number}", number=each.id), each.id) for each in listed]
        set_options(self.earlier, options)
        set_options(self.later, [(tr("now"), None), *options])
        self._difference.setVisible(bool(listed))
        if listed:
            self._compare()

    def _compare(self) -> None:
        between = self._workspace.project, self.earlier.currentData(), self.later.currentData()
        self.bar.restart(
            tr("Comparing"), lambda _: snapshot_history.difference(*between), self._show
        )

    def _show(self, difference: Difference) -> None:
        lines: list[LayoutItem] = [
            button(
                tr_n(
                    "{change}: {count} photo",
                    "{change}: {count} photos",
                    len(ids),
                    change=change.title,
                ),
                partial(self._workspace.show_photos, ids),
                "link",
            )
            for change, ids in difference.photos.items()
        ]
        lines += map(label, difference.classes)
        content = panel(column(*(lines or [label(tr("Nothing."))]), None, spacing=2))
        self._changes.set_content(content)
