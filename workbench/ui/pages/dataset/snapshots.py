"""The frozen inputs of the runs, and what changed between two."""

from functools import partial

from PySide6.QtWidgets import QWidget

from workbench.domain.snapshot import Snapshot
from workbench.domain.words import SPLIT_NAMES, counted
from workbench.project.dataset import snapshot_history
from workbench.project.dataset.snapshot_history import Difference
from workbench.ui.table import Table
from workbench.ui.tasks import TaskBar
from workbench.ui.widgets import (
    Part,
    Scroller,
    button,
    card,
    choice,
    column,
    label,
    offer,
    panel,
    row,
)
from workbench.ui.workspace import Workspace


class SnapshotsView(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.table = Table()
        self.earlier, self.later = choice("From", self._compare), choice("To", self._compare)
        self.bar = TaskBar()
        self._changes = Scroller()
        about = label(
            "Training freezes the labels into a snapshot, which no later edit changes.", "muted"
        )
        between = row(label("What changed from"), self.earlier, label("to"), self.later, None)
        self._difference = card(between, self.bar, (self._changes, 1))
        self.setLayout(column((card(about, self.table), 1), (self._difference, 1)))

    def fill(self, snapshot: Snapshot) -> None:
        listed = snapshot_history.listed(self._workspace.project)[::-1]
        self.table.fill(
            ["Snapshot", *SPLIT_NAMES.values(), "Boxes", "Classes", "Used by runs"],
            [
                [
                    f"{each.id}, of {each.created_at:%Y-%m-%d %H:%M}",
                    *(f"{count:,}" for count in (*each.photos, each.boxes, each.classes)),
                    ", ".join(map(str, each.runs)),
                ]
                for each in listed
            ],
        )
        options = [(f"snapshot {each.id}", each.id) for each in listed]
        offer(self.earlier, options)
        offer(self.later, [("now", None), *options])
        self._difference.setVisible(bool(listed))
        if listed:
            self._compare()

    def _compare(self) -> None:
        between = self._workspace.project, self.earlier.currentData(), self.later.currentData()
        self.bar.renew("Comparing", lambda _: snapshot_history.difference(*between), self._show)

    def _show(self, difference: Difference) -> None:
        lines: list[Part] = [
            button(
                f"{name}: {counted(len(ids), 'photo')}",
                partial(self._workspace.show_photos, ids),
                "link",
            )
            for name, ids in difference.photos.items()
        ]
        lines += map(label, difference.classes)
        content = panel(column(*(lines or [label("Nothing.")]), None, spacing=2))
        self._changes.hold(content)
