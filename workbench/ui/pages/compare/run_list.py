"""The runs to tick, and the way in for a rival."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QWidget

from workbench.domain.i18n import tr
from workbench.domain.palette import run_colour
from workbench.project.compare import rivals
from workbench.project.train.runs import Run
from workbench.ui import dialogs
from workbench.ui.tasks import TaskBar
from workbench.ui.widgets import button, column, label, swatch, tooltip
from workbench.ui.workspace import Workspace

_ID = Qt.ItemDataRole.UserRole
_TICKED_AT_FIRST = 3
_RIVAL_HELP = tr(
    "Run the other model on the test and validation photos, down to a confidence of 0.001. Then "
    "choose its YOLO text files, its CSV, or its COCO results together with the COCO label file."
)


class RunList(QWidget):
    ticks_changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.list, self.bar = QListWidget(), TaskBar()
        self.list.setAccessibleName(tr("Runs"))
        self.list.setWordWrap(True)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.itemChanged.connect(self.ticks_changed)
        rival = button(tr("Add a rival…"), self._add_rival)
        self.setLayout(column(label(tr("Runs"), "strong"), (self.list, 1), self.bar, rival))

    def ticked(self) -> list[int]:
        return sorted(run for run, ticked in self._ticks().items() if ticked)

    def offer(self, listed: Sequence[Run]) -> None:
        """The newest first. A study's many runs start without a tick."""
        ticks, ordinary = self._ticks(), [run for run in listed if not run.study] or listed
        self.list.clear()
        for run in listed:
            item = QListWidgetItem(swatch(run_colour(run.id)), run.name)
            item.setData(_ID, run.id)
            item.setToolTip(tooltip(run.plan or run.message))
            ticked = ticks.get(run.id, run in ordinary[:_TICKED_AT_FIRST])
            item.setCheckState(Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)
            self.list.addItem(item)

    def tick_only(self, runs: Sequence[int]) -> None:
        with QSignalBlocker(self.list):
            for item in map(self.list.item, range(self.list.count())):
                wanted = item.data(_ID) in runs
                item.setCheckState(Qt.CheckState.Checked if wanted else Qt.CheckState.Unchecked)
        self.list.viewport().update()
        self.ticks_changed.emit()

    def _ticks(self) -> dict[int, bool]:
        items = map(self.list.item, range(self.list.count()))
        return {item.data(_ID): item.checkState() == Qt.CheckState.Checked for item in items}

    def _add_rival(self) -> None:
        name = QLineEdit(placeholderText=tr("Its name, such as YOLOv8s"))
        if not dialogs.form(
            self,
            tr("Add a rival"),
            tr("Choose its files…"),
            label(_RIVAL_HELP, wrap=True),
            name,
            check=lambda: None if name.text().strip() else tr("Give it a name."),
        ):
            return
        title, file_filter = name.text(), tr("Detections (*.json *.txt *.csv *.tsv *.zip *.yaml)")
        if paths := dialogs.files(self, tr("Choose the rival's detections"), file_filter):
            self.bar.start(
                tr("Reading"),
                lambda task: rivals.add(self._workspace.project, title, paths, task.progress),
                lambda _: self._workspace.runs_changed.emit(),
            )
