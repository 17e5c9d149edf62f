"""What the window does with an error that nothing else has dealt with. It stays up."""

import sys
import threading
import traceback
from contextlib import suppress
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

from PySide6.QtCore import QObject, QStandardPaths, Qt, Signal
from PySide6.QtWidgets import QApplication, QDialog, QPlainTextEdit, QWidget

from workbench.domain.errors import UserError, error_message
from workbench.ui import dialogs
from workbench.ui.widgets import button, label, row

_LONGEST_LOG = 1_000_000


class CrashDialog(QObject):
    """One message at a time, as a fault in painting would come again with every frame."""

    _raised = Signal(object)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window, self._showing = window, False
        folder = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppDataLocation)
        self.log = Path(folder, "errors.log")
        self._raised.connect(self._show, Qt.ConnectionType.QueuedConnection)
        sys.excepthook = lambda _, error, __: self._raised.emit(error)
        threading.excepthook = lambda raised: self._raised.emit(raised.exc_value)

    def _show(self, error: BaseException) -> None:
        if isinstance(error, KeyboardInterrupt):
            self._window.close()
        if self._showing or not isinstance(error, Exception):
            return
        if isinstance(error, UserError | OSError):
            dialog: QDialog = dialogs.warn(self._window, error_message(error))
        else:
            dialog = self._report(error)
        self._showing = True
        dialog.finished.connect(lambda: setattr(self, "_showing", False))

    def _report(self, error: Exception) -> QDialog:
        about = (
            f"{datetime.now():%Y-%m-%d %H:%M:%S}, {version('orchard-workbench')}, {sys.platform}"
        )
        details = "".join([about, "\n", *traceback.format_exception(error)])
        with suppress(OSError):
            self.log.parent.mkdir(parents=True, exist_ok=True)
            full = self.log.exists() and self.log.stat().st_size > _LONGEST_LOG
            with self.log.open("w" if full else "a", encoding="utf-8", errors="replace") as file:
                print(details, file=file)
        text = QPlainTextEdit()
        text.setPlainText(details)
        text.setReadOnly(True)
        text.setTabChangesFocus(True)
        words = (
            "The program met a fault of its own. What you had finished is saved, and you can go "
            f"on. Please send these details to its makers; they are also in {self.log}."
        )
        copy = button("Copy the details", lambda: QApplication.clipboard().setText(details))
        return dialogs.show(
            self._window, "A fault", label(words, wrap=True), (text, 1), row(copy, None)
        )
