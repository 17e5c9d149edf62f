"""The first step of Deploy: writing a run's model file."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QWidget

from workbench.domain.i18n import tr, tr_n
from workbench.domain.words import format_score
from workbench.project.compare import ranking
from workbench.project.compare.ranking import Ranking
from workbench.project.deploy import exporting
from workbench.ui import dialogs
from workbench.ui.tasks import Task, TaskBar
from workbench.ui.widgets import button, choice, column, label, row, set_options
from workbench.ui.workspace import Workspace

MODEL_FILTER = tr("Model files (*.onnx)")


class Exporter(QWidget):
    written = Signal(Path)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._project = workspace.project
        self.runs = choice(tr("Run"))
        self.runs.setMaximumWidth(380)
        self.int8 = QCheckBox(tr("Smaller (INT8)"))
        self.int8.setToolTip(
            tr("A quarter to half the size, and often faster. You are told what it loses.")
        )
        self.button = button(tr("Write a model file…"), self._export)
        self.status, self.bar = label(style="muted", wrap=True), TaskBar(ask_before_closing=True)
        self.bar.ended.connect(self.refresh)
        self._exported = self._picked = False
        self.runs.activated.connect(self._keep_pick)
        self.ranking_bar = TaskBar()
        self._ranking: Ranking | None = None
        for signal in (workspace.changed, workspace.runs_changed):
            signal.connect(self._invalidate)
        controls = row((self.runs, 100), self.int8, self.button, None)
        self.setLayout(
            column(
                label(tr("1. Make the model file"), "heading"),
                controls,
                self.status,
                self.ranking_bar,
                self.bar,
                None,
            )
        )

    def refresh(self) -> None:
        if self._ranking is None:
            self._ranking = Ranking(ranking.order_by_records(self._project))
            if self._ranking.runs:
                self.ranking_bar.restart(tr("Comparing the runs"), self._rank, self._show_ranking)
        ranked, scores = self._ranking.runs, self._ranking.validation
        options = [
            (
                tr(
                    "{run}, score {score}",
                    run=run.name,
                    score=format_score(scores.by_run[run.id].map50),
                )
                if run.id in scores.by_run
                else run.name,
                run.id,
            )
            for run in ranked
        ]
        if len(options) != self.runs.count():
            self._picked = False
        set_options(self.runs, options)
        if not self._picked:
            self.runs.setCurrentIndex(0)
        self.runs.setEnabled(bool(ranked))
        self.button.setEnabled(bool(ranked) and not self.bar.busy)
        if not self._exported:
            self.status.setText(_advice(self._ranking))

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def _invalidate(self) -> None:
        self._ranking = None
        if self.isVisible():
            self.refresh()

    def _rank(self, task: Task) -> Ranking:
        return ranking.rank(self._project, supervisor=task.supervisor, progress=task.progress)

    def _show_ranking(self, ranked: Ranking) -> None:
        if self._ranking is not None:  # Else it went out of date while the page was hidden.
            self._ranking = ranked
            self.refresh()

    def _keep_pick(self) -> None:
        self._picked = True

    def _export(self) -> None:
        run, int8, folder = self.runs.currentData(), self.int8.isChecked(), self._project.folder
        suggested = folder / f"{folder.name} {run}{' int8' if int8 else ''}.onnx"
        if (target := dialogs.new_file(self, tr("Model file"), suggested, MODEL_FILTER)) is None:
            return

        self._keep_pick()

        def work(task: Task) -> exporting.ExportResult:
            return exporting.export(
                self._project, run, target, task.supervisor, task.progress, int8=int8
            )

        self.bar.start(tr("Writing the model file"), work, self._show_result)
        self.refresh()

    def _show_result(self, written: exporting.ExportResult) -> None:
        self._exported = True
        self.status.setText(str(written))
        self.written.emit(written.file)


def _advice(ranked: Ranking) -> str:
    if not ranked.runs:
        return tr("Train a run first.")
    best, scores = ranked.runs[0], ranked.validation
    if len(scores.by_run) > 1 and best.id in scores.by_run:
        return tr_n(
            "Run {run} scores best on the same {count} validation photo, with today's labels.",
            "Run {run} scores best on the same {count} validation photos, with today's labels.",
            scores.photos,
            run=best.id,
        )
    return tr("One file holds all that is needed in the field.")
