"""The first step of Deploy: writing a run's model file."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QWidget

from workbench.domain.words import counted, points
from workbench.project.compare import ranking
from workbench.project.compare.ranking import Ranking
from workbench.project.deploy import exporting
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
        self.runs.setMaximumWidth(380)
        self.int8 = QCheckBox("Smaller (INT8)")
        self.int8.setToolTip(
            "A quarter to half the size, and often faster. You are told what it loses."
        )
        self.button = button("Write a model file…", self._export)
        self.news, self.bar = label(style="muted", wrap=True), TaskBar(precious=True)
        self.bar.ended.connect(self.refresh)
        self._told = self._picked = False
        self.runs.activated.connect(self._keep_pick)
        self.ranking_bar = TaskBar()
        self._ranking: Ranking | None = None
        for signal in (workspace.changed, workspace.runs_changed):
            signal.connect(self._outdate)
        controls = row((self.runs, 100), self.int8, self.button, None)
        self.setLayout(
            column(
                label("1. Make the model file", "heading"),
                controls,
                self.news,
                self.ranking_bar,
                self.bar,
                None,
            )
        )

    def refresh(self) -> None:
        if self._ranking is None:
            self._ranking = Ranking(ranking.presumed(self._project))
            if self._ranking.runs:
                self.ranking_bar.renew("Comparing the runs", self._rank, self._take_ranking)
        ranked, scores = self._ranking.runs, self._ranking.validation
        options = [
            (
                f"{run.name}, score {points(scores.by_run[run.id].map50)}"
                if run.id in scores.by_run
                else run.name,
                run.id,
            )
            for run in ranked
        ]
        if len(options) != self.runs.count():
            self._picked = False
        offer(self.runs, options)
        if not self._picked:
            self.runs.setCurrentIndex(0)
        self.runs.setEnabled(bool(ranked))
        self.button.setEnabled(bool(ranked) and not self.bar.busy)
        if not self._told:
            self.news.setText(_advice(self._ranking))

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def _outdate(self) -> None:
        self._ranking = None
        if self.isVisible():
            self.refresh()

    def _rank(self, task: Task) -> Ranking:
        return ranking.rank(self._project, supervisor=task.supervisor, progress=task.progress)

    def _take_ranking(self, found: Ranking) -> None:
        if self._ranking is not None:  # Else it went out of date while the page was hidden.
            self._ranking = found
            self.refresh()

    def _keep_pick(self) -> None:
        self._picked = True

    def _export(self) -> None:
        run, int8, folder = self.runs.currentData(), self.int8.isChecked(), self._project.folder
        suggested = folder / f"{folder.name} {run}{' int8' if int8 else ''}.onnx"
        if (target := dialogs.new_file(self, "Model file", suggested, KINDS)) is None:
            return

        self._keep_pick()

        def work(task: Task) -> exporting.ExportResult:
            return exporting.export(
                self._project, run, target, task.supervisor, task.progress, int8=int8
            )

        self.bar.start("Writing the model file", work, self._done)
        self.refresh()

    def _done(self, written: exporting.ExportResult) -> None:
        self._told = True
        self.news.setText(str(written))
        self.written.emit(written.file)


def _advice(found: Ranking) -> str:
    if not found.runs:
        return "Train a run first."
    best, scores = found.runs[0], found.validation
    if len(scores.by_run) > 1 and best.id in scores.by_run:
        photos = counted(scores.photos, "validation photo")
        return f"Run {best.id} scores best on the same {photos}, with today's labels."
    return "One file holds all that is needed in the field."
