"""The first step of Deploy: writing a run's model file."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from workbench.domain.words import points
from workbench.project import exporting, runs
from workbench.ui import dialogs
from workbench.ui.tasks import Task, TaskBar
from workbench.ui.widgets import button, choice, column, label, offer, row
from workbench.ui.workspace import Workspace

KINDS = "Model files (*.onnx)"


class Exporter(QWidget):
    written = Signal(Path)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._project = workspace.project
        self.runs = choice("Run")
        self.runs.setMaximumWidth(340)
        self.int8 = QCheckBox("Smaller (INT8)")
        self.int8.setToolTip(
            "A quarter to half the size, and often faster. You are told what it loses."
        )
        self.button = button("Write a model file…", self._export)
        self.news, self.bar = label(style="muted", wrap=True), TaskBar(precious=True)
        self.bar.ended.connect(self.refresh)
        self._told = False
        controls = row((self.runs, 1), self.int8, self.button, None)
        self.setLayout(
            column(label("1. Make the model file", "heading"), controls, self.news, self.bar, None)
        )

    def refresh(self) -> None:
        usable = [run for run in runs.listed(self._project) if run.usable][::-1]
        best, count = runs.recommended(usable), self.runs.count()
        usable.sort(key=lambda run: run != best)
        offer(
            self.runs,
            [(f"{run.name}, validation score {points(run.val_map50)}", run.id) for run in usable],
        )
        if count != len(usable):
            self.runs.setCurrentIndex(0)
        self.runs.setEnabled(bool(usable))
        self.button.setEnabled(bool(usable) and not self.bar.busy)
        if not self._told:
            self.news.setText(
                "One file holds all that is needed in the field."
                if usable
                else "Train a run first."
            )

    def _export(self) -> None:
        run, int8, folder = self.runs.currentData(), self.int8.isChecked(), self._project.folder
        suggested = folder / f"{folder.name} {run}{' int8' if int8 else ''}.onnx"
        if (target := dialogs.new_file(self, "Model file", suggested, KINDS)) is None:
            return

        def work(task: Task) -> exporting.Written:
            return exporting.export(
                self._project, run, target, task.supervisor, task.progress, int8=int8
            )

        self.bar.start("Writing the model file", work, self._done)
        self.refresh()

    def _done(self, written: exporting.Written) -> None:
        self._told = True
        self.news.setText(str(written))
        self.written.emit(written.file)
