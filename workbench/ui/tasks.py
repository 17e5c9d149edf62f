"""Long work off the UI thread, with progress and Cancel."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QEventLoop, QThread, QTimer, Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from workbench.domain.clock import working_seconds
from workbench.domain.errors import Cancelled, UserError, error_message
from workbench.domain.i18n import tr
from workbench.domain.words import format_duration
from workbench.jobs.supervisor import Supervisor
from workbench.ui import dialogs
from workbench.ui.widgets import button, card, column, label, row

Result = TypeVar("Result")
_MIN_ESTIMATE_SECONDS = 4


class Task(QThread):
    """Runs `work`, supervising any worker that it starts."""

    progressed = Signal(float, str)
    message_sent = Signal(object)
    """Whatever the work wants its page to hear before the end."""

    def __init__(self, work: Callable[["Task"], Any]) -> None:
        super().__init__()
        self.supervisor = Supervisor()
        self.result: Any = None
        self.error: Exception | None = None
        self._work = work
        self._next_progress_at = 0.0

    def run(self) -> None:
        try:
            self.result = self._work(self)
        except Exception as error:  # Raised again, or shown, on the UI thread.
            self.error = error

    def progress(self, share: float, text: str) -> None:
        if self.supervisor.stopping:
            raise Cancelled
        if time.monotonic() >= self._next_progress_at:
            self._next_progress_at = time.monotonic() + 0.05
            self.progressed.emit(share, text)


class TaskBar(QWidget):
    """Starts one task at a time, and shows how far it is. Hidden in between."""

    ended = Signal()
    """Comes after every task, whether it succeeded or not."""

    def __init__(self, stop: str = "", *, ask_before_closing: bool = False) -> None:
        super().__init__()
        self.ask_before_closing = ask_before_closing
        """Whether the user is asked before the window closes on this work."""
        self.task: Task | None = None
        self.text = label(style="muted")
        self.stop_button = button(stop or tr("Cancel"), self.stop)
        self._bar = QProgressBar()
        self._bar.setTextVisible(False)
        self._share, self._stage_start = math.inf, (0.0, 0.0)
        self._queued: Callable[[], None] | None = None
        self._on_done: Callable[[Any], object] = lambda _: None
        self._on_message: Callable[[Any], object] = lambda _: None
        self.setLayout(row((column(self.text, self._bar, spacing=4), 1), self.stop_button))
        self.text.setMinimumWidth(1)
        self.hide()

    @property
    def busy(self) -> bool:
        return self.task is not None

    def start(
        self,
        text: str,
        work: Callable[[Task], Result],
        done: Callable[[Result], object] = lambda _: None,
        on_message: Callable[[Any], object] = lambda _: None,
    ) -> None:
        if self.busy:
            return
        self.task, self._on_done, self._on_message = Task(work), done, on_message
        self.task.progressed.connect(self.show_progress)
        self.task.message_sent.connect(self._forward_message)
        self.task.finished.connect(self._finish)
        self.text.setText(text)
        self._share = math.inf
        self._bar.setRange(0, 0)
        self.stop_button.setEnabled(True)
        # Quick work does not flash.
        QTimer.singleShot(150, self, lambda: self.setVisible(self.busy))
        self.task.start()

    def restart(
        self, text: str, work: Callable[[Task], Result], done: Callable[[Result], object]
    ) -> None:
        """Like `start`, but work that is under way is out of date, and gives way to this."""
        if self.task is None:
            self.start(text, work, done)
        else:
            self._queued = partial(self.start, text, work, done)
            self.task.supervisor.kill()

    def show_progress(self, share: float, text: str) -> None:
        if self.stop_button.isEnabled():
            self.text.setText(self._with_time_left(text, share))
        self._bar.setRange(0, 1000 if share else 0)
        self._bar.setValue(round(1000 * share))

    def stop(self) -> None:
        if self.task is not None:
            self.task.supervisor.stop()
            self.text.setText(tr("Stopping…"))
            self.stop_button.setEnabled(False)

    def abandon(self) -> None:
        """End the task now, and say nothing of it. A worker's files are whole at any moment."""
        task, self.task = self.task, None
        if task is not None:
            task.supervisor.kill()
            task.wait()
        self._queued = None
        self.hide()

    def _with_time_left(self, text: str, share: float) -> str:
        """A share that falls belongs to the next stage of the work, which has a pace of its own."""
        now = working_seconds()
        if share < self._share or not share:
            self._stage_start = now, share
        self._share = share
        spent, gained = now - self._stage_start[0], share - self._stage_start[1]
        if spent <= _MIN_ESTIMATE_SECONDS or gained <= 0:
            return text
        return tr(
            "{work}, {time} left", work=text, time=format_duration(spent * (1 - share) / gained)
        )

    def _is_current(self) -> bool:
        """An abandoned task's last signals may arrive after the next task has started."""
        return self.busy and self.sender() is self.task

    def _forward_message(self, message: object) -> None:
        if self._is_current():
            self._on_message(message)

    def _finish(self) -> None:
        if self.task is None or not self._is_current():
            return
        task, self.task = self.task, None
        task.wait()
        self.hide()
        queued, self._queued = self._queued, None
        if queued is not None:
            queued()
            return
        try:
            if task.error is None:
                self._on_done(task.result)
            elif isinstance(task.error, UserError | OSError):
                dialogs.warn(self.window(), error_message(task.error))
            elif not isinstance(task.error, Cancelled):
                raise task.error
        finally:
            self.ended.emit()


def wait_for(parent: QWidget, future: Future[Result], text: str) -> Result:
    """The result of work that is nearly always instant. If it is not, the window keeps painting.

    Keys and clicks wait meanwhile, and then arrive in order. The overlay is no window of its own,
    since that would take the focus, and the keys with it.
    """
    if not wait([future], timeout=0.3).done:
        bar = QProgressBar(textVisible=False)
        bar.setRange(0, 0)
        overlay, window = card(label(text), bar, width=240), parent.window()
        overlay.setParent(window)
        overlay.adjustSize()
        overlay.move(window.rect().center() - overlay.rect().center())
        overlay.show()
        loop, timer = QEventLoop(), QTimer()
        timer.timeout.connect(lambda: loop.quit() if future.done() else None)
        timer.start(20)
        loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
        timer.stop()
        overlay.hide()
        overlay.deleteLater()
    return future.result()
