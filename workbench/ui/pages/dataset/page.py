"""What training will see, and whether it can be trusted."""

from functools import partial
from typing import Protocol, cast

from workbench.domain.i18n import tr, tr_as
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
from workbench.ui.widgets import Tab, Tabs, button, column, empty_state, panel, row
from workbench.ui.workspace import Workspace


class _View(Protocol):
    """What each tab holds. It is filled only while it is in front."""

    def fill(self, snapshot: Snapshot) -> None: ...


class DatasetPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, workspace.changed, workspace.runs_changed)
        self._snapshot: Snapshot | None = None
        self.split, self.health = SplitView(workspace), HealthView(workspace)
        self.balance, self.augmentation = BalanceView(workspace), AugmentationView(workspace)
        self.mistakes = MistakesView(workspace)
        self.snapshots = SnapshotsView(workspace)
        self.tabs = Tabs(
            [
                Tab("split", tr_as("noun", "Split"), self.split),
                Tab("health", tr("Health"), self.health),
                Tab("mistakes", tr("Mistakes"), self.mistakes),
                Tab("balance", tr("Balancing"), self.balance),
                Tab("augmentation", tr("Augmentation"), self.augmentation),
                Tab("snapshots", tr("Snapshots"), self.snapshots),
            ]
        )
        self.tabs.currentChanged.connect(self._fill)
        self.bar = TaskBar()
        go = button(tr("Go on to Train"), partial(workspace.page_wanted.emit, "train"), "primary")
        top = row(self.tabs.button_row, None, (self.bar, 1), go)
        self._content = panel(column(top, (self.tabs, 1), margin=12, spacing=10))
        self._empty = empty_state(
            tr("No photo is done yet"),
            tr("Only photos that you have marked done are used for training."),
            button(tr("Go to Label"), partial(workspace.page_wanted.emit, "label"), "primary"),
        )
        self.display(self._content)

    def refresh(self) -> None:
        self.bar.restart(
            tr("Counting"),
            lambda task: snapshots.split_and_read(self.project, task.progress).snapshot,
            self._show,
        )

    def _show(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.display(self._content if snapshot.photos else self._empty)
        self._fill()

    def _fill(self) -> None:
        if self._snapshot is not None and self._snapshot.photos:
            cast(_View, self.tabs.currentWidget()).fill(self._snapshot)
