"""The one table widget, with plain names above its technical headings."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QTableWidget, QTableWidgetItem

from workbench.reports.columns import Column
from workbench.ui.glossary import MEANINGS
from workbench.ui.widgets import swatch


class Table(QTableWidget):
    """Text to read, with names in the first column and numbers in the others."""

    def __init__(self) -> None:
        super().__init__()
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.setShowGrid(False)
        self.horizontalHeader().setResizeContentsPrecision(100)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(28)
        self.horizontalHeader().setHighlightSections(False)

    def fill(
        self,
        header: Sequence[Column | str],
        rows: Sequence[Sequence[str]],
        colours: Sequence[str] = (),
        text_columns: int = 1,
    ) -> None:
        """A heading that needs no entry in the glossary may be given as its title alone."""
        self.setColumnCount(len(header))
        self.setRowCount(len(rows))
        for x, heading in enumerate(header):
            self.setHorizontalHeaderItem(x, _heading(heading, x >= text_columns))
        for y, cells in enumerate(rows):
            for x, text in enumerate(cells):
                cell = _cell(text, x >= text_columns)
                if x == 0 and y < len(colours):
                    cell.setIcon(swatch(colours[y]))
                self.setItem(y, x, cell)
        self._fit_columns()

    def height_for(self, rows: int) -> int:
        header = self.horizontalHeader().sizeHint().height()
        return header + rows * self.verticalHeader().defaultSectionSize() + 2

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_columns()

    def _fit_columns(self) -> None:
        """Spare width is shared out. Where there is none, long names give way."""
        count, header = self.columnCount(), self.horizontalHeader()
        widths = [max(self.sizeHintForColumn(x), header.sectionSizeHint(x)) for x in range(count)]
        spare = self.viewport().width() - sum(widths)
        for x, width in enumerate(widths):
            narrowed = max(width + spare, min(width, 200)) if x == 0 else width
            self.setColumnWidth(x, width + spare // count if spare > 0 else narrowed)


def _cell(text: str, numeric: bool) -> QTableWidgetItem:
    cell = QTableWidgetItem(text)
    alignment = Qt.AlignmentFlag.AlignRight if numeric else Qt.AlignmentFlag.AlignLeft
    cell.setTextAlignment(alignment | Qt.AlignmentFlag.AlignVCenter)
    return cell


def _heading(heading: Column | str, numeric: bool) -> QTableWidgetItem:
    """A technical term stands below its plain name."""
    if isinstance(heading, str):
        return _cell(heading, numeric)
    meaning = MEANINGS.get(heading.id)
    cell = _cell(f"{meaning.name}\n{heading.title}" if meaning else heading.title, numeric)
    cell.setToolTip(meaning.sentence if meaning else "")
    return cell
