"""A report's table on a page. It can be saved, and a row opens the photos behind it."""

from pathlib import Path

from PySide6.QtCore import QModelIndex, Qt, Signal

from workbench.domain.errors import error_message
from workbench.domain.files import file_name
from workbench.domain.i18n import english, tr
from workbench.domain.spreadsheet import write_csv
from workbench.reports import table
from workbench.ui import dialogs
from workbench.ui.actions import Action, install
from workbench.ui.table import Table


class ReportTable(Table):
    picked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.content = table.Table((), ())
        self._title = ""
        self.activated.connect(self._pick)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        install(self, [Action(tr("Save the table…"), ("Ctrl+S",), self.save, id="table.save")])

    def present(self, title: str, content: table.Table) -> None:
        self.content, self._title = content, title
        self.setAccessibleName(title)
        self.fill(content.columns, content.texts, content.colours, content.text_columns)

    def save(self) -> None:
        suggested = Path(file_name(english(self._title)) + ".csv")
        if target := dialogs.new_file(self, tr("Save the table"), suggested, tr("CSV (*.csv)")):
            try:
                write_csv(target, self.content.header, self.content.rows)
            except OSError as error:
                dialogs.warn(self.window(), error_message(error))

    def _pick(self, index: QModelIndex) -> None:
        if self.content.photos and self.content.photos[index.row()]:
            self.picked.emit(self.content.photos[index.row()])
