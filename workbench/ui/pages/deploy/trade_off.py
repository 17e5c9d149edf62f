"""The slider that trades misses for false alarms, and what it means for each class."""

from contextlib import suppress
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSlider, QWidget

from workbench.domain.errors import UserError
from workbench.domain.i18n import tr, tr_n
from workbench.domain.trade_off import TradeOff
from workbench.project.store.folder import Project
from workbench.project.train import runs, scoring
from workbench.project.train.scoring import Evaluation
from workbench.reports.trade_off_table import trade_off_table
from workbench.ui.report_table import ReportTable
from workbench.ui.tasks import Task, TaskBar
from workbench.ui.widgets import column, label, row, slider

_STEPS = list(TradeOff)
_VISIBLE_CLASSES = 10

_Figures = tuple[Evaluation, dict[TradeOff, tuple[float, ...]]]
"""A run on its validation photos, and its thresholds at each step."""


class TradeOffPanel(QWidget):
    moved = Signal()

    def __init__(self, project: Project) -> None:
        super().__init__()
        self._project = project
        self._run: int | None = None
        self._figures: _Figures | None = None
        self.summary, self.table, self.bar = label(wrap=True), ReportTable(), TaskBar()
        self.slider = slider(tr("False alarms or misses"), 0, len(_STEPS) - 1, self._on_moved)
        self.slider.setTickPosition(QSlider.TickPosition.TicksBelow)
        self.slider.setValue(_STEPS.index(TradeOff.BALANCED))
        ends = row(label(tr("Fewer false alarms")), (self.slider, 1), label(tr("Fewer misses")))
        self.setLayout(column(ends, self.summary, self.table, self.bar, spacing=4))

    @property
    def trade_off(self) -> TradeOff:
        return _STEPS[self.slider.value()] if self.slider.isEnabled() else TradeOff.BALANCED

    def show_run(self, run: int | None) -> None:
        """None clears the figures, so that the next run's are made anew."""
        if run == self._run:
            return
        self._run, self._figures = run, None
        self._show()
        if run is not None:
            self.bar.restart(
                tr("Scoring run {run}", run=run), partial(self._score, run), self._take_figures
            )

    def _score(self, run_id: int, task: Task) -> _Figures:
        run, validation = runs.get(self._project, run_id), None
        if not runs.any_training(self._project):
            with suppress(UserError):  # Writing the model file will name the cause.
                validation = scoring.score_validation(
                    self._project, run, task.supervisor, task.progress
                )
        validation = validation or scoring.score_validation(self._project, run, None)
        (entry,) = validation.entries
        return validation, {step: entry.thresholds_for(step).by_class for step in _STEPS}

    def _take_figures(self, figures: _Figures) -> None:
        if figures[0].entries[0].run.id == self._run:
            self._figures = figures
            self._show()

    def _on_moved(self) -> None:
        self._show()
        self.moved.emit()

    def _show(self) -> None:
        measured = self._figures is not None and self._figures[0].split is not None
        self.slider.setEnabled(measured or self._figures is None)
        self.table.setVisible(measured)
        if self._figures is None:
            self.summary.setText("")
        elif not measured:
            self.summary.setText(tr("To choose here, label some validation photos."))
        else:
            self._present(self._figures[0], self._figures[1][self.trade_off])

    def _present(self, validation: Evaluation, thresholds: tuple[float, ...]) -> None:
        score = validation.entries[0].score
        precision, recall = score.at(thresholds)
        self.summary.setText(
            tr_n(
                "{choice}: on {count} validation photo it finds {recall} of 100, "
                "and {precision} of 100 finds are right.",
                "{choice}: on {count} validation photos it finds {recall} of 100, "
                "and {precision} of 100 finds are right.",
                len(validation.photos),
                choice=self.trade_off.label,
                recall=round(100 * recall),
                precision=round(100 * precision),
            )
        )
        table = trade_off_table(validation.classes, score, thresholds)
        self.table.present(tr("Misses and false alarms"), table)
        self.table.setFixedHeight(self.table.height_for(min(len(table.cells), _VISIBLE_CLASSES)))
