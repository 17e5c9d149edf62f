"""What a press on Train will do."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from workbench.domain.errors import UserError
from workbench.project.compare import recommending
from workbench.project.train import planning, turns
from workbench.project.train.planning import Machine, Request, Winner
from workbench.ui.tasks import Task, TaskBar
from workbench.ui.widgets import column, label
from workbench.ui.workspace import Workspace


class Forecast(QWidget):
    def __init__(self, workspace: Workspace, request: Callable[[], Request]) -> None:
        super().__init__()
        self._project, self._request = workspace.project, request
        self._winner: Winner | None = None
        self._machine: Machine | None = None
        self.text, self.bar = label(style="muted", wrap=True), TaskBar()
        self.bar.setFixedHeight(0)  # She has not asked for this work, and need not wait for it.
        self.setLayout(column(self.text, self.bar, spacing=0))
        workspace.runs_changed.connect(self._look_for_winner)

    def refresh(self) -> None:
        with suppress(UserError):  # No detector is installed, which the button says.
            request = replace(self._request(), winner=self._winner)
            self.text.setText(turns.describe(request, self._machine))

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()
        self._look_for_winner()

    def _look_for_winner(self) -> None:
        def work(task: Task) -> tuple[Winner | None, Machine | None]:
            winner = recommending.find_winner(self._project)
            return winner, planning.probe_machine() if winner else None

        if self.isVisible():
            self.bar.restart("", work, self._show)

    def _show(self, found: tuple[Winner | None, Machine | None]) -> None:
        self._winner, self._machine = found
        self.refresh()
