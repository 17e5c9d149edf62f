"""Whatever goes wrong ends in a clear message, with no work lost and no process left."""

import logging
import sys
import threading
import time

import psutil
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QDialog
from support.factories import contents, orchard, write, yolo_set
from support.user import User

from workbench.project.labels import boxes
from workbench.ui.crash_dialog import CrashDialog, start_log
from workbench.ui.window import Window

OPENED = """
import pathlib, sys
from workbench.ui.app import start
from workbench.ui.window import Window
from PySide6.QtCore import QSettings
app = start([])
QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, sys.argv[1] + " settings")
window = Window()
window.open_project(pathlib.Path(sys.argv[1]))
window.show()
label = window.bench.page("label")
label.suggesting.switch.click()
label.click_tool.switch.click()
window.bench.page("train").train_button.click()
window.bench.page("dataset").mistakes.start_button.click()
app.exec()
"""


@pytest.fixture
def folder(tmp_path):
    orchard("import", tmp_path / "p", yolo_set(tmp_path / "in", 14))
    return tmp_path / "p"


@pytest.fixture
def faults(user, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(threading, "excepthook", threading.excepthook)
    log = tmp_path / "logs" / "errors.log"
    handler = start_log(log)
    yield CrashDialog(user.window, log)
    logging.getLogger().removeHandler(handler)
    handler.close()


def test_a_damaged_project_offers_its_backup_and_cancel_changes_nothing(user, folder):
    before = contents(folder)
    write(folder / "project.db", "nonsense")
    with user.answering("Cancel"):
        user.window.open_project(folder)
    assert (folder / "project.db").read_text() == "nonsense"
    with user.answering("Use the backup"):
        user.window.open_project(folder)
    user.see_photo()
    assert contents(folder) == before


@pytest.mark.qt_no_exception_capture
def test_a_fault_is_logged_and_can_be_copied_and_the_work_goes_on(
    user, folder, faults, monkeypatch
):
    user.open(folder)
    with monkeypatch.context() as patch:
        patch.setattr(boxes, "add", lambda *_: 1 / 0)
        user.drag(5, 5, 40, 20)
    user.wait(lambda: user.window.findChild(QDialog))
    user.click("Copy the details")
    assert "ZeroDivisionError" in QApplication.clipboard().text()
    assert QApplication.clipboard().text() in faults.log.read_text()
    logging.getLogger("workbench.elsewhere").warning("a diagnostic")
    assert "a diagnostic" in faults.log.read_text()
    user.click("Close")
    user.drag(5, 5, 40, 20)
    assert len(contents(folder)["IMG_0.jpg"][1]) == 2


def test_a_project_that_is_moved_while_open_says_so_and_loses_nothing(user, folder):
    before = contents(folder)
    user.open(folder)
    moved = folder.rename(folder.with_name("moved"))
    user.drag(5, 5, 40, 20)
    assert "was moved" in user.warning()
    user.press("Ctrl+W")
    assert contents(moved) == before
    assert not folder.exists()


def test_without_a_network_a_helper_says_what_is_missing_and_stays_off(user, folder, monkeypatch):
    for cache in ("HF_HUB_CACHE", "HF_ASSETS_CACHE"):
        monkeypatch.setattr(f"huggingface_hub.constants.{cache}", str(folder.parent / "no weights"))
    user.open(folder)
    user.wait(lambda: "download 156 MB" in user.window.bench.page("label").click_tool.switch.text())
    user.click("Click to box")
    assert "could not be downloaded" in user.warning()
    assert not user.window.bench.page("label").click_tool.switch.isChecked()


@pytest.mark.slow
def test_a_killed_window_leaves_no_worker(folder, start_weights, sam_weights):
    before, workers = contents(folder), []
    with psutil.Popen([sys.executable, "-c", OPENED, folder]) as window:
        for _ in range(900):
            children = window.children()  # One more may keep the computer awake.
            workers = [each for each in children if each.name() == window.name()]
            if len(workers) == 4 and (folder / "runs" / "1" / "train.log").exists():
                break
            time.sleep(0.1)
        window.kill()
    assert len(workers) == 4
    _, alive = psutil.wait_procs(children, 20)
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []
    assert contents(folder) == before


def test_a_project_that_is_open_twice_shows_and_keeps_the_work_of_both(user, folder, qtbot):
    user.open(folder)
    other = User(qtbot, Window())
    other.window.show()
    other.focus()
    other.open(folder)
    QApplication.instance().applicationStateChanged.emit(Qt.ApplicationState.ApplicationInactive)
    other.drag(5, 5, 40, 20)
    other.press("Ctrl+Q")
    QApplication.instance().applicationStateChanged.emit(Qt.ApplicationState.ApplicationActive)
    user.focus()
    assert len(user.canvas.boxes) == 2
    user.drag(160, 80, 190, 95)
    user.press("Ctrl+Z", "Ctrl+Z")
    assert len(contents(folder)["IMG_0.jpg"][1]) == 2
