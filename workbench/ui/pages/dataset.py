"""What training will see: the classes, and the split."""

from functools import partial

import numpy as np

from workbench.domain.photo import Split
from workbench.domain.snapshot import Snapshot
from workbench.domain.words import SIDE_NAMES, counted
from workbench.project import snapshots
from workbench.ui.pages.page import Page
from workbench.ui.tasks import TaskBar
from workbench.ui.widgets import Table, button, card, column, empty_state, label, panel, row
from workbench.ui.workspace import Workspace


class DatasetPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, workspace.changed)
        self.summary = label(style="heading", wrap=True)
        self.table = Table()
        self.bar = TaskBar()
        go = button("Go on to Train", partial(workspace.page_wanted.emit, "Train"), "primary")
        self._content = panel(
            column(row((self.summary, 1), go), self.bar, (card(self.table), 1), margin=12)
        )
        self._empty = empty_state(
            "No photo is done yet",
            "Only photos that you have marked done are used for training.",
            button("Go to Label", partial(workspace.page_wanted.emit, "Label"), "primary"),
        )
        self.display(self._content)

    def refresh(self) -> None:
        self.bar.start("Counting", lambda _: snapshots.current(self.project).snapshot, self._show)

    def _show(self, snapshot: Snapshot) -> None:
        self.display(self._content if snapshot.photos else self._empty)
        sides = [snapshot.side(side) for side in Split]
        self.summary.setText(
            f"{counted(len(sides[0]), 'photo')} train, {len(sides[1])} choose the best weights, "
            f"and {len(sides[2])} are kept for the test."
        )
        count = len(snapshot.classes)
        totals = [
            sum(
                (np.bincount(p.boxes.objects.classes, minlength=count) for p in side),
                np.zeros(count, int),
            )
            for side in sides
        ]
        self.table.fill(
            ["Boxes", *SIDE_NAMES.values()],
            [
                [name, *(f"{side[n]:,}" for side in totals)]
                for n, name in enumerate(snapshot.classes)
            ],
            [each.colour for each in self.workspace.classes],
        )
