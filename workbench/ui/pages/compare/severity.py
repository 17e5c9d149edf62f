"""Measured severity against the truth and against visual scores. A dot opens its leaf."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from workbench.domain.i18n import tr
from workbench.project.exchange import visual_scores
from workbench.project.exchange.visual_scores import ImportReport, UnclearUnit, Unit
from workbench.project.store.undo import History
from workbench.project.train.scoring import Evaluation
from workbench.ui import dialogs
from workbench.ui.chart import Chart
from workbench.ui.contact_sheet import ContactSheet
from workbench.ui.image_cache import to_qt
from workbench.ui.report_table import ReportTable
from workbench.ui.scale_dialog import edit_scale
from workbench.ui.tasks import Task, TaskBar
from workbench.ui.widgets import button, choice, column, label, row, set_options
from workbench.ui.workspace import Workspace

if TYPE_CHECKING:
    from workbench.agronomy.severity_check import SeverityCheck
    from workbench.reports.severity_items import AgreementPlot


class SeverityView(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._evaluation: Evaluation | None = None
        self.check: SeverityCheck | None = None
        self._plots: dict[str, AgreementPlot] = {}
        self.plot_choice = choice(tr("Which chart"), self._show_plot)
        self.plot_choice.setMaximumWidth(320)
        self.about = label(style="muted", wrap=True)
        self.chart, self.table = Chart(tr("Severity"), 180), ReportTable()
        self.chart.picked.connect(self._open_pair)
        self.bar, self._photo_bar = TaskBar(), TaskBar()
        self._remove_button = button(
            tr("Remove the scores"), lambda: workspace.edit(visual_scores.remove_all)
        )
        top = row(
            self.plot_choice,
            None,
            self._remove_button,
            button(tr("Import visual scores…"), self._import_scores),
            button(tr("Scale…"), lambda: edit_scale(workspace)),
        )
        figures = column(self.table, self.about, None)
        self.setLayout(
            column(top, self.bar, self._photo_bar, (row((self.chart, 2), (figures, 5)), 1))
        )
        self._show((None, []))

    def present(self, evaluation: Evaluation) -> None:
        def work(task: Task) -> tuple[SeverityCheck | None, list[AgreementPlot]]:
            from workbench.project.compare.severity import check_severity
            from workbench.reports import severity_chart, severity_items  # noqa: F401

            project = self._workspace.project
            check = check_severity(project, evaluation, task.supervisor, task.progress)
            return check, severity_items.plots(check) if check else []

        if evaluation is not self._evaluation or (self.check is None and not self.bar.busy):
            self._evaluation = evaluation
            self.bar.restart(tr("Measuring severity"), work, self._show)

    def _show(self, result: tuple[SeverityCheck | None, list[AgreementPlot]]) -> None:
        self.check, plots = result
        self._plots = {each.id: each for each in plots}
        set_options(self.plot_choice, [(each.title, each.id) for each in plots])
        for each in (self.plot_choice, self.chart, self.table):
            each.setVisible(bool(plots))
        self._remove_button.setVisible(bool(self.check and self.check.scores))
        if plots:
            self._show_plot()
        elif self.check:
            from workbench.reports.severity_items import why_empty

            self.about.setText(why_empty(self.check))

    def _show_plot(self) -> None:
        item = self._plots[self.plot_choice.currentData()].item
        assert item.draw is not None
        self.chart.set_title(item.title)
        self.chart.plot(item.draw)
        self.table.present(item.title, item.table)
        self.table.setFixedHeight(self.table.height_for(min(len(item.table.cells), 5)) + 14)
        self.about.setText(" ".join([item.about, tr("A click on a dot opens its photo.")]))

    def _open_pair(self, positions: Sequence[int]) -> None:
        from workbench.reports.severity_pictures import pictures_of

        pair, check = self._plots[self.plot_choice.currentData()].pairs[positions[0]], self.check

        def open_in_label() -> None:
            self._workspace.show_photos([pair.photo.id], "label")

        def show(pictures: list[tuple[str, QImage]]) -> None:
            panels = []
            for title, image in pictures:
                sheet = ContactSheet(title)
                sheet.show_images([image])
                panels.append((column(label(title, "strong"), (sheet, 1)), 1))
            go = button(tr("Open in Label"), open_in_label)
            is_wide = pictures[0][1].width() > 1.5 * pictures[0][1].height()
            parts = ((column if is_wide else row)(*panels), 1), row(go, None)
            go.clicked.connect(dialogs.show(self, pair.photo.name, *parts, size=(1000, 660)).close)

        if check is not None:
            self._photo_bar.start(
                tr("Opening"),
                lambda _: [(title, to_qt(image)) for title, image in pictures_of(check, pair)],
                show,
            )

    def _import_scores(self) -> None:
        path = dialogs.file(self, tr("Choose a table of scores"), tr("Tables (*.csv *.tsv *.txt)"))
        if path is None:
            return
        report = self._workspace.edit(_import_if_clear, path)
        if isinstance(report, UnclearUnit):
            question = tr("Are these scores percentages, or classes of your scale?")
            answer = dialogs.ask(self, question, tr("Percentages"), tr("Classes"), default=False)
            if answer is None:
                return
            unit = (Unit.PERCENT, Unit.CLASSES)[answer]
            report = self._workspace.edit(visual_scores.import_table, path, unit)
        if report and report.problems:
            dialogs.show_lines(self.window(), tr("Import report"), report.summary, report.problems)
        elif report:
            self._workspace.status_message.emit(report.summary)


def _import_if_clear(history: History, path: Path) -> ImportReport | UnclearUnit:
    try:
        return visual_scores.import_table(history, path)
    except UnclearUnit as question:
        return question
