"""One report item at a time: its chart or its table, with the choice of which to see."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from workbench.domain.i18n import tr
from workbench.reports.report_item import LazyItem, ReportItem
from workbench.ui.chart import Chart
from workbench.ui.report_table import ReportTable
from workbench.ui.tasks import TaskBar
from workbench.ui.widgets import button, choice, column, label, row, set_options


class ReportPanel(QWidget):
    picked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.item: ReportItem | None = None
        self._offered: dict[str, LazyItem] = {}
        self.item_choice = choice(tr("Which chart"), self._make)
        self.item_choice.setMaximumWidth(320)
        self.about = label(style="muted", wrap=True)
        self.chart, self.table, self.bar = Chart(tr("Chart"), 180), ReportTable(), TaskBar()
        self.chart.picked.connect(self.picked)
        self.table.picked.connect(self.picked)
        self._views = QStackedWidget()
        self._views.addWidget(self.chart)
        self._views.addWidget(self.table)
        self.as_table = button(tr("Table"), self._display)
        self.as_table.setCheckable(True)
        self.save_button = button(tr("Save…"), self._save)
        top = row(self.item_choice, (self.about, 1), self.as_table, self.save_button)
        self.setLayout(column(top, (self._views, 1), self.bar))

    def offer(self, offered: Sequence[LazyItem]) -> None:
        """The one with the id that was picked before stays picked."""
        self._offered = {each.id: each for each in offered}
        set_options(self.item_choice, [(each.title, each.id) for each in offered])
        self.item_choice.setVisible(len(offered) > 1)
        self._make()

    def _make(self) -> None:
        picked = self._offered[self.item_choice.currentData()]
        self.bar.restart(tr("Working it out"), lambda _: picked.make(), self._show)

    def _show(self, item: ReportItem) -> None:
        self.item = item
        self.about.setText(item.about)
        self.chart.set_title(item.title)
        self.as_table.setVisible(item.draw is not None)
        if item.draw is not None:
            self.chart.plot(item.draw)
        self._display()

    def _display(self) -> None:
        if self.item is not None:
            charted = self.item.draw is not None and not self.as_table.isChecked()
            self._views.setCurrentWidget(self.chart if charted else self.table)
            if not charted:
                self.table.present(self.item.title, self.item.table)

    def _save(self) -> None:
        (self.chart if self.chart.isVisible() else self.table).save()
