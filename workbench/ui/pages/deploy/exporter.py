"""The first step of Deploy: writing a run's model file."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from workbench.domain.i18n import tr, tr_n
from workbench.domain.words import format_score
from workbench.project.compare import ranking
from workbench.project.compare.ranking import Ranking
from workbench.project.deploy import exporting, field_model
from workbench.project.deploy.exporting import ExportResult, Precision
from workbench.project.train import learning, runs
from workbench.ui import dialogs
from workbench.ui.pages.deploy.trade_off import TradeOffPanel
from workbench.ui.tasks import Task, TaskBar
from workbench.ui.widgets import button, choice, column, label, row, set_options
from workbench.ui.workspace import Workspace

_PRECISIONS = {
    Precision.AUTOMATIC: tr("Small if as good"),
    Precision.FULL: tr("Full precision"),
    Precision.INT8: tr("Smaller (INT8)"),
}
_Written = tuple[str, ExportResult]
"""With what is to be said before the file's own report."""


class Exporter(QWidget):
    written = Signal(Path)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._project = workspace, workspace.project
        self.runs = choice(tr("Run"))
        self.runs.setMaximumWidth(380)
        self.precision = choice(
            tr("Size of the file"),
            options=[(text, each.value) for each, text in _PRECISIONS.items()],
        )
        self.precision.setToolTip(
            tr(
                "INT8 takes a quarter to half the room, and is often faster. “Small if as good” "
                "uses it where it loses under a point on the validation photos."
            )
        )
        self.trade_off = TradeOffPanel(self._project)
        self.trade_off.moved.connect(self._on_trade_off_moved)
        self.button = button(tr("Write a model file…"), self._export)
        self.field_button = button(tr("Make a field model…"), self._make_field_model)
        faster = tr(
            "For a slow laptop: {minutes:.0f} minutes of training give a model that is about three "
            "times as fast, but less exact. You are told by how much.",
            minutes=field_model.MINUTES,
        )
        self.status, self.bar = label(style="muted", wrap=True), TaskBar(ask_before_closing=True)
        self.bar.ended.connect(self.refresh)
        self._exported = self._picked = False
        self.runs.activated.connect(self._keep_pick)
        self.runs.activated.connect(self.refresh)
        self.runs.activated.connect(self._show_trade_off)
        self.ranking_bar = TaskBar()
        self.ranking_bar.ended.connect(self._show_trade_off)
        self._ranking: Ranking | None = None
        for signal in (workspace.changed, workspace.runs_changed):
            signal.connect(self._invalidate)
        self.setLayout(
            column(
                label(tr("1. Make the model file"), "heading"),
                row((self.runs, 100), self.precision, self.button, None),
                self.trade_off,
                row(self.field_button, (label(faster, "muted", wrap=True), 1)),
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
        self.trade_off.setVisible(bool(ranked))
        self.button.setEnabled(bool(ranked) and not self.bar.busy)
        is_field_model = bool(ranked) and ranked[self.runs.currentIndex()].start.field_model
        self.field_button.setEnabled(self.button.isEnabled() and not is_field_model)
        if not self._exported:
            warning = ranked and learning.warning(self._project, ranked[self.runs.currentIndex()])
            self.status.setText(warning or _advice(self._ranking))

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def _invalidate(self) -> None:
        self._ranking = None
        self.trade_off.show_run(None)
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

    def _show_trade_off(self) -> None:
        """Only after the ranking, which may pick another run and makes the same detections."""
        if self._ranking is not None and not self.ranking_bar.busy:
            self.trade_off.show_run(self.runs.currentData())

    def _on_trade_off_moved(self) -> None:
        if self._exported:
            self.status.setText(tr("Write the model file again, so that it follows the slider."))

    def _export(self) -> None:
        suffix = " int8" if self.precision.currentData() == Precision.INT8 else ""
        if write := self._ask_for_file(suffix):
            run = self.runs.currentData()
            self._start(lambda task: ("", write(run, task)))

    def _make_field_model(self) -> None:
        if runs.any_training(self._project):
            dialogs.warn(self.window(), tr("A run is training; wait for it, or stop it."))
        elif write := self._ask_for_file(" field"):
            teacher = self.runs.currentData()

            def work(task: Task) -> _Written:
                made = field_model.make(
                    self._project, teacher, field_model.MINUTES, task.supervisor, task.progress
                )
                return str(made), write(made.run.id, task)

            self._start(work)
            self.bar.ended.connect(
                self._workspace.runs_changed, Qt.ConnectionType.SingleShotConnection
            )

    def _ask_for_file(self, suffix: str) -> Callable[[int, Task], ExportResult] | None:
        """What writes a run there, with the choices as they are now."""
        folder = self._project.folder
        precision, trade_off = Precision(self.precision.currentData()), self.trade_off.trade_off
        suggested = folder / f"{folder.name} {self.runs.currentData()}{suffix}.onnx"
        target = dialogs.new_file(self, tr("Model file"), suggested, dialogs.MODEL_FILTER)
        if target is None:
            return None
        return lambda run, task: exporting.export(
            self._project,
            run,
            target,
            task.supervisor,
            task.progress,
            precision=precision,
            trade_off=trade_off,
        )

    def _start(self, work: Callable[[Task], _Written]) -> None:
        self._keep_pick()
        self.bar.start(tr("Writing the model file"), work, self._show_result)
        self.refresh()

    def _show_result(self, result: _Written) -> None:
        remark, written = result
        self._exported = True
        self.status.setText(f"{remark}\n{written}".strip())
        self.written.emit(written.file)


def _advice(ranked: Ranking) -> str:
    if not ranked.runs:
        return tr("Train a run first.")
    best, scores = ranked.recommended, ranked.validation
    if best and len(scores.by_run) > 1 and best.id in scores.by_run:
        return tr_n(
            "Run {run} scores best on the same {count} validation photo, with today's labels.",
            "Run {run} scores best on the same {count} validation photos, with today's labels.",
            scores.photos,
            run=best.id,
        )
    return tr("One file holds all that is needed in the field.")
