"""The real window, for benchmarks that time it from inside. Run them under `xvfb-run`."""

import sys
import tempfile
import time
from collections.abc import Callable
from itertools import pairwise

from PySide6.QtCore import QEventLoop, QSettings, QTimer
from PySide6.QtWidgets import QApplication

from workbench.ui.app import start
from workbench.ui.window import Window

_SETTINGS = tempfile.TemporaryDirectory()


def window() -> Window:
    start(sys.argv[:1])
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, _SETTINGS.name)
    made = Window()
    made.resize(1600, 1000)
    made.show()
    return made


def timed(act: Callable[[], object]) -> float:
    """Seconds until `act` is done and painted."""
    began = time.perf_counter()
    act()
    QApplication.processEvents()
    QApplication.processEvents()
    return time.perf_counter() - began


def until(condition: Callable[[], object]) -> float:
    """Let the window run until `condition` holds. Gives its longest stall, in seconds."""
    loop, timer, ticks = QEventLoop(), QTimer(interval=4), [time.perf_counter()]

    def tick() -> None:
        ticks.append(time.perf_counter())
        if condition():
            loop.quit()

    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    return max(later - earlier for earlier, later in pairwise(ticks))


def pause(seconds: float) -> float:
    end = time.perf_counter() + seconds
    return until(lambda: time.perf_counter() > end)
