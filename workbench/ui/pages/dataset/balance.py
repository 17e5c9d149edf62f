"""What an epoch holds of each class, without balancing and with it."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QCheckBox, QWidget

from workbench.dataset import balance
from workbench.domain.i18n import tr
from workbench.domain.photo import Split
from workbench.domain.snapshot import Snapshot
from workbench.project.train import augmentation_settings
from workbench.ui.chart import Chart
from workbench.ui.widgets import card, column, empty_state, label, panel
from workbench.ui.workspace import Workspace

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from workbench.reports.style import ChartStyle


class BalanceView(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._project = workspace.project
        self.switch = QCheckBox(tr("Show the model its rare classes more often"))
        self.switch.clicked.connect(lambda on: workspace.save_setting("balance", on))
        self.chart = Chart(tr("Boxes in an epoch"))
        about = label(
            tr(
                "Photos of rare classes are drawn more often, and varied afresh each time. This "
                "starts on where one class has {ratio} times the boxes of another. "
                "Validation and test photos are never touched.",
                ratio=balance.IMBALANCE_RATIO,
            ),
            "muted",
            wrap=True,
        )
        self._content = panel(column(card(self.switch, about), (card(self.chart), 1)))
        self._empty = empty_state(
            tr("Nothing to balance"), tr("With one class, every photo is shown equally often.")
        )
        self._empty.hide()
        self.setLayout(column(self._content, self._empty))

    def fill(self, snapshot: Snapshot) -> None:
        self._content.setVisible(len(snapshot.classes) > 1)
        self._empty.setVisible(len(snapshot.classes) <= 1)
        self.switch.setChecked(augmentation_settings.should_balance(self._project, snapshot))
        self.chart.plot(partial(_draw, snapshot))


def _draw(snapshot: Snapshot, figure: Figure, style: ChartStyle) -> None:
    from workbench.reports.dataset_charts import draw_counts

    counts = balance.box_counts(snapshot.split(Split.TRAIN), len(snapshot.classes))
    series = {
        tr("As labelled"): counts.sum(axis=0),
        tr("Balanced"): balance.sampling_weights(counts) @ counts,
    }
    draw_counts(
        snapshot.classes,
        {tr("Boxes in one pass over the training photos"): series},
        figure,
        style,
        stacked=False,
    )
