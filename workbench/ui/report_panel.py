"""One exhibit at a time: its chart or its table, with the choice of which to see."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from workbench.ui.chart import Chart
from workbench.ui.figures import Figures
from workbench.ui.tasks import TaskBar
from workbench.ui.widgets import button, choice, column, label, offer, row

if TYPE_CHECKING:
    from workbench.reports.report_item import ReportItem


class ReportPanel(QWidget):
    picked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.exhibit: ReportItem | None = None
        self._makers: Mapping[str, Callable[[], ReportItem]] = {}
        self.which = choice("Which chart", self._make)
        self.which.setMaximumWidth(320)
        self.about = label(style="muted", wrap=True)
        self.chart, self.table, self.bar = Chart("Chart", 180), Figures(), TaskBar()
        self.chart.picked.connect(self.picked)
        self.table.picked.connect(self.picked)
        self._views = QStackedWidget()
        self._views.addWidget(self.chart)
        self._views.addWidget(self.table)
        self.as_table = button("Table", self._display)
        self.as_table.setCheckable(True)
        self.save_button = button("Save…", self._save)
        top = row(self.which, (self.about, 1), self.as_table, self.save_button)
        self.setLayout(column(top, (self._views, 1), self.bar))

    def offer(
        self, makers: Mapping[str, Callable[[], "ReportItem"]], first: int | None = None
    ) -> None:
        self._makers = makers
        offer(self.which, [(title, title) for title in makers])
        if first is not None:
            self.which.setCurrentIndex(first)
        self.which.setVisible(len(makers) > 1)
        self._make()

    def _make(self) -> None:
        make = self._makers[self.which.currentData()]
        self.bar.renew("Working it out", lambda _: make(), self._take)

    def _take(self, exhibit: "ReportItem") -> None:
        self.exhibit = exhibit
        self.about.setText(exhibit.about)
        self.chart.setAccessibleName(exhibit.title)
        self.as_table.setVisible(exhibit.draw is not None)
        if exhibit.draw is not None:
            self.chart.plot(exhibit.draw)
        self._display()

    def _display(self) -> None:
        if self.exhibit is not None:
            charted = self.exhibit.draw is not None and not self.as_table.isChecked()
            self._views.setCurrentWidget(self.chart if charted else self.table)
            if not charted:
                self.table.present(self.exhibit.title, self.exhibit.table)

    def _save(self) -> None:
        (self.chart if self.chart.isVisible() else self.table).save()
