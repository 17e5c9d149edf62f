"""What training will see, and whether it can be trusted."""

from functools import partial

from workbench.domain.snapshot import Snapshot
from workbench.project.dataset import snapshots
from workbench.ui.pages.dataset.augmentation import AugmentationView
from workbench.ui.pages.dataset.balance import BalanceView
from workbench.ui.pages.dataset.health import HealthView
from workbench.ui.pages.dataset.mistakes import MistakesView
from workbench.ui.pages.dataset.snapshots import SnapshotsView
from workbench.ui.pages.dataset.split import SplitView
from workbench.ui.pages.page import Page
from workbench.ui.tasks import TaskBar
from workbench.ui.widgets import Tabs, button, column, empty_state, panel, row
from workbench.ui.workspace import Workspace


class DatasetPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, workspace.changed, workspace.runs_changed)
        self._snapshot: Snapshot | None = None
        self.split, self.health = SplitView(workspace), HealthView(workspace)
        self.balance, self.augmentation = BalanceView(workspace), AugmentationView(workspace)
        self.mistakes = MistakesView(workspace)
        self.snapshots = SnapshotsView(workspace)
        self._parts = (
            self.split,
            self.health,
            self.mistakes,
            self.balance,
            self.augmentation,
            self.snapshots,
        )
        names = "Split", "Health", "Mistakes", "Balancing", "Augmentation", "Snapshots"
        self.tabs = Tabs(dict(zip(names, self._parts, strict=True)))
        self.tabs.currentChanged.connect(self._fill)
        self.bar = TaskBar()
        go = button("Go on to Train", partial(workspace.page_wanted.emit, "Train"), "primary")
        top = row(self.tabs.switches, None, (self.bar, 1), go)
        self._content = panel(column(top, (self.tabs, 1), margin=12, spacing=10))
        self._empty = empty_state(
            "No photo is done yet",
            "Only photos that you have marked done are used for training.",
            button("Go to Label", partial(workspace.page_wanted.emit, "Label"), "primary"),
        )
        self.display(self._content)

    def refresh(self) -> None:
        self.bar.renew(
            "Counting",
            lambda task: snapshots.split_and_read(self.project, task.progress).snapshot,
            self._take,
        )

    def _take(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.display(self._content if snapshot.photos else self._empty)
        self._fill()

    def _fill(self) -> None:
        if self._snapshot is not None and self._snapshot.photos:
            self._parts[self.tabs.currentIndex()].fill(self._snapshot)
