"""Runs the commands and the window on a project, and saves every text that a person would see.

In `tests/`: python -m support.text_tour PROJECT PHOTOS SCRATCH
"""

import html
import io
import json
import re
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from matplotlib.text import Text
from PySide6 import QtWidgets as widgets
from PySide6.QtCore import QSettings, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest

from workbench.cli import main
from workbench.ui.app import start
from workbench.ui.chart import Chart
from workbench.ui.tasks import TaskBar
from workbench.ui.widgets import Tabs
from workbench.ui.window import Window

TEXTS = set()
_GETTERS = "text toolTip accessibleName windowTitle placeholderText title specialValueText suffix"
_ROLES = Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole


def run_commands(project, photos, scratch):
    model, report = scratch / "1.onnx", scratch / "1.html"
    scores = (f"{t},{r},{d},{t * d + r * t % 2}" for t in (1, 2) for r in (1, 2, 3) for d in (7, 9))
    (scratch / "3.csv").write_text("\n".join(["treatment,replicate,date,value", *scores]))
    commands = [
        ["import", project, photos, "--replace-labels"],
        ["classes", project],
        ["check", project],
        ["export-labels", project, scratch / "1", "--format", "coco"],
        ["train", project, "--start-from", 1, "--size", 64, "--epochs", 1],
        ["runs", project],
        ["evaluate", project, 1],
        ["compare", project, 1, 2, "--report", report],
        ["export", project, 1, model],
        [
            "detect",
            model,
            photos,
            "--out",
            scratch / "2",
            "--report",
            "--project",
            project,
            "--keep-unfamiliar",
        ],
        ["spot-check", project, 1, "--photos", 2],
        ["season", project, "--threshold", "rot=10", "--spray", "2026-06-01", "1"],
        ["trial", scratch / "3.csv", "--control", "1", "--out", scratch / "4"],
        ["restore", project, "--list"],
    ]
    refused = [["resume", project, 1], ["evaluate", project, 9], ["unpack", project, scratch]]
    for words in commands + refused:
        with redirect_stdout(io.StringIO()) as printed, redirect_stderr(printed):
            status = main(list(map(str, words)))
        assert status == (2 if words in refused else 0), printed.getvalue()
        TEXTS.update(printed.getvalue().splitlines())
    for page in (report, scratch / "2" / "report.html", scratch / "4" / "report.html"):
        body = re.sub(r"(?s)<style.*?</style>", "", page.read_text(encoding="utf-8"))
        TEXTS.update(map(html.unescape, re.split(r"<[^>]*>", body)))


def read(root):
    for each in (root, *root.findChildren(widgets.QWidget), *root.findChildren(QAction)):
        TEXTS.update(getattr(each, name)() for name in _GETTERS.split() if _has(each, name))
        if isinstance(each, widgets.QAbstractItemView | widgets.QComboBox) and each.model():
            read_model(each.model(), table=isinstance(each, widgets.QTableView))


def _has(each, getter):
    """Qt translates its own buttons and file dialogs, and a line edit's text is the user's."""
    if isinstance(each.parent(), widgets.QDialogButtonBox):
        return getter == "text" and not each.parent().standardButton(each).value
    typed = isinstance(each, widgets.QLineEdit) and getter == "text"
    return callable(getattr(each, getter, None)) and not typed


def read_model(model, *, table):
    for column in range(model.columnCount() if table else 1):
        cells = [model.index(row, column) for row in range(min(model.rowCount(), 30))]
        values = [cell.data(role) for cell in cells for role in _ROLES]
        values += [model.headerData(column, Qt.Orientation.Horizontal, role) for role in _ROLES]
        TEXTS.update(value for value in values if isinstance(value, str))


def dismiss_dialog():
    if dialog := widgets.QApplication.activeModalWidget():
        if isinstance(dialog, widgets.QFileDialog):
            TEXTS.add(dialog.windowTitle())
        else:
            read(dialog)
        dialog.close()
    elif menu := widgets.QApplication.activePopupWidget():
        read(menu)
        menu.close()


def settle(window):
    deadline = time.monotonic() + 90
    while time.monotonic() < deadline:
        QTest.qWait(100)
        drawing = (c for c in window.findChildren(Chart) if c.isVisible() and c.image is None)
        if not any(bar.busy for bar in window.findChildren(TaskBar)) and not any(drawing):
            break
    read(window)


def visit_window(project, scratch):
    app = start([])
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(scratch))
    timer = QTimer(app, interval=20)
    timer.timeout.connect(dismiss_dialog)
    timer.start()
    window = Window()
    window.show()
    read(window)
    window.open_project(project)
    for number, tab in enumerate(window.bench.tabs.values()):
        tab.click()
        settle(window)
        for views in filter(Tabs.isVisible, window.findChildren(Tabs)):
            for button in views.buttons.values():
                button.click()
                settle(window)
        if number < 2:  # The buttons of Photos and Label open dialogs, and start no long work.
            for button in window.bench.findChildren(widgets.QPushButton):
                if button.isVisible() and not button.isCheckable():
                    button.click()
                    tab.click()
    for action in window.actions():
        if action.shortcut().toString() not in ("Ctrl+W", "Ctrl+Q"):
            action.trigger()
            settle(window)
    window.bench.shut_down()


if __name__ == "__main__":
    project, photos, scratch = map(Path, sys.argv[1:])
    set_text = Text.set_text
    Text.set_text = lambda self, text: (TEXTS.add(str(text or "")), set_text(self, text))[1]
    run_commands(project, photos, scratch)
    visit_window(project, scratch)
    (scratch / "texts.json").write_text(json.dumps(sorted(filter(None, TEXTS))))
