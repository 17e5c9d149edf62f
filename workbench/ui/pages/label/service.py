"""A helper that the user switches on, and whose worker stays until she switches it off."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from workbench.api.detector import Weights
from workbench.domain.i18n import tr
from workbench.project.train.pretrained import megabytes_missing
from workbench.ui.tasks import Task, TaskBar
from workbench.ui.widgets import column, label
from workbench.ui.workspace import Workspace


class Service(QWidget):
    """The project remembers whether it is on. The switch names what is still to be downloaded."""

    changed = Signal()

    def __init__(
        self, workspace: Workspace, setting: str, title: str, weights: Sequence[Weights]
    ) -> None:
        super().__init__()
        self.workspace = workspace
        self._setting, self._title, self._weights = setting, title, weights
        self.switch = QCheckBox(title)
        self.switch.clicked.connect(self._save_switch)
        self.status, self.options = label(style="muted", wrap=True), QWidget()
        self.bar, self._size_task = TaskBar(), TaskBar()
        for bar in (self.bar, self._size_task):
            bar.setParent(QWidget(self, visible=False))  # `status` speaks for them.
        self.bar.ended.connect(self._switch_off)
        self.setLayout(column(self.switch, self.status, self.options, spacing=4))
        self.show_status("")
        self.options.hide()
        QTimer.singleShot(600, self, self.restore_switch)  # After the first photo is on screen.

    def prepare(self) -> None:
        """On the UI thread, before `serve`."""

    def serve(self, task: Task) -> None:
        raise NotImplementedError

    def handle(self, event: Any) -> None:
        raise NotImplementedError

    def clear(self) -> None:
        raise NotImplementedError

    def is_on_by_default(self) -> bool:
        """Whether it starts unasked, where the user has not chosen and nothing is to download."""
        return False

    def show_status(self, text: str) -> None:
        self.status.setText(text)
        self.status.setVisible(bool(text))

    def restart(self) -> None:
        self.bar.abandon()
        self.clear()
        on = self.switch.isChecked()
        self.options.setVisible(on and self.options.layout() is not None)
        self.show_status(tr("Starting…") if on else "")
        if on:
            self.switch.setText(self._title)
            self.prepare()
            self.bar.start("", self.serve, on_message=self.handle)
            assert self.bar.task is not None
            self.bar.task.progressed.connect(self._show_progress)
        else:
            self._size_task.start("", self._megabytes, self._show_download_size)
        self.changed.emit()

    def restore_switch(self) -> None:
        if not self.switch.isChecked():
            self.switch.setChecked(self.workspace.project.setting(self._setting, False))
            self.restart()

    def _save_switch(self) -> None:
        self.restart()
        self.workspace.save_setting(self._setting, self.switch.isChecked())

    def _switch_off(self) -> None:
        """By itself, a worker ends only on a failure, and the user has been told."""
        self.switch.setChecked(False)
        self._save_switch()

    def _show_progress(self, share: float, text: str) -> None:
        if self.switch.isChecked():
            self.show_status(
                tr("{work}: {percent}", work=text, percent=f"{share:.0%}") if share else f"{text}…"
            )

    def _megabytes(self, _: Task) -> int:
        return megabytes_missing(self._weights)

    def _show_download_size(self, megabytes: int) -> None:
        if self.switch.isChecked():
            return
        default = not megabytes and self.is_on_by_default()
        if default and self.workspace.project.setting(self._setting, default):
            self.switch.setChecked(True)
            self.restart()
        else:
            with_size = tr("{helper}: download {size} MB", helper=self._title, size=megabytes)
            self.switch.setText(with_size if megabytes else self._title)
