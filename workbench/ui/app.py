"""Starts Qt and the window."""

import sys
from pathlib import Path

from PySide6.QtWidgets import QApplication

from workbench.ui import theme
from workbench.ui.crash_dialog import CrashDialog, log_path, start_log
from workbench.ui.window import Window


def start(arguments: list[str]) -> QApplication:
    # Background threads hand the interpreter back sooner, so the window answers within a frame.
    sys.setswitchinterval(0.0005)
    app = QApplication(arguments)
    app.setApplicationName("orchard-workbench")
    theme.follow_system(app)
    return app


def run(project: Path | None) -> None:
    app = start(sys.argv[:1])
    start_log(log_path())
    window = Window()
    CrashDialog(window, log_path())
    if project is not None:
        window.open_project(project)
    window.appear()
    app.exec()
