"""What the window does with an error that nothing else has dealt with. It stays up."""

import logging
import sys
import threading
import traceback
from contextlib import suppress
from importlib.metadata import version
from logging.handlers import RotatingFileHandler
from pathlib import Path

from PySide6.QtCore import QObject, QStandardPaths, Qt, Signal
from PySide6.QtWidgets import QApplication, QDialog, QPlainTextEdit, QWidget

from workbench.domain.errors import UserError, error_message
from workbench.domain.i18n import tr
from workbench.ui import dialogs
from workbench.ui.widgets import button, label, row

_MAX_LOG_BYTES = 1_000_000

logger = logging.getLogger(__name__)


def log_path() -> Path:
    folder = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppDataLocation)
    return Path(folder, "errors.log")


def start_log(path: Path) -> logging.Handler:
    """Write every logger's warnings and errors to this file."""
    with suppress(OSError):  # The window also opens where no log can be written.
        path.parent.mkdir(parents=True, exist_ok=True)
    handler = RotatingFileHandler(
        path, maxBytes=_MAX_LOG_BYTES, backupCount=1, encoding="utf-8", errors="replace", delay=True
    )
    handler.setLevel(logging.WARNING)
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.getLogger().addHandler(handler)
    return handler


class CrashDialog(QObject):
    """One message at a time, as a fault in painting would come again with every frame."""

    _raised = Signal(object)

    def __init__(self, window: QWidget, log: Path) -> None:
        super().__init__(window)
        self._window, self.log, self._showing = window, log, False
        self._last_details = ""
        self._raised.connect(self._show, Qt.ConnectionType.QueuedConnection)
        sys.excepthook = lambda _, error, __: self._raised.emit(error)
        threading.excepthook = lambda raised: self._raised.emit(raised.exc_value)

    def _show(self, error: BaseException) -> None:
        if isinstance(error, KeyboardInterrupt):
            self._window.close()
        if not isinstance(error, Exception):
            return
        if not isinstance(error, UserError | OSError):
            self._write_log(error)
        if self._showing:
            return
        if isinstance(error, UserError | OSError):
            dialog = dialogs.warn(self._window, error_message(error))
        else:
            dialog = self._show_details(_details(error))
        self._showing = True
        dialog.finished.connect(lambda: setattr(self, "_showing", False))

    def _write_log(self, error: Exception) -> None:
        """A fault that repeats behind the open message is written once."""
        details = _details(error)
        if not self._showing or details != self._last_details:
            logger.error("%s", details)
        self._last_details = details

    def _show_details(self, details: str) -> QDialog:
        text = QPlainTextEdit()
        text.setPlainText(details)
        text.setReadOnly(True)
        text.setTabChangesFocus(True)
        advice = tr(
            "The program met a fault of its own. What you had finished is saved, and you can go "
            "on. Please send these details to its makers; they are also in {file}.",
            file=self.log,
        )
        copy = button(tr("Copy the details"), lambda: QApplication.clipboard().setText(details))
        return dialogs.show(
            self._window, tr("A fault"), label(advice, wrap=True), (text, 1), row(copy, None)
        )


def _details(error: Exception) -> str:
    heading = f"{version('orchard-workbench')}, {sys.platform}\n"
    return heading + "".join(traceback.format_exception(error))
