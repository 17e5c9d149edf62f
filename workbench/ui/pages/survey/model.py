"""What the Survey page's tabs share: the season, and the class and measure in view."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from workbench.agronomy.class_groups import ClassGroup
from workbench.agronomy.measures import Measure
from workbench.domain.errors import UserError, error_message
from workbench.domain.i18n import tr
from workbench.project.survey import seasons
from workbench.project.survey.seasons import StoredSeason
from workbench.ui import dialogs
from workbench.ui.tasks import wait_for
from workbench.ui.workspace import Workspace

Result = TypeVar("Result")

_SAVING = ThreadPoolExecutor(1, thread_name_prefix="survey")


class SeasonModel(QObject):
    changed = Signal()
    reload_wanted = Signal()
    """Photos have changed their dates or paths, or whether they count."""
    places_wanted = Signal(object)
    """The photos of these positions in the season's places are to be shown."""
    photo_wanted = Signal(object)

    stored: StoredSeason
    group: ClassGroup
    measure: Measure
    """These three are set before any tab is shown."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.workspace = workspace

    def save(self, write: Callable[[], Result]) -> Result | None:
        """None if it failed, which the user is told."""
        try:
            return wait_for(self.workspace.window, _SAVING.submit(write), tr("Saving…"))
        except (UserError, OSError) as error:
            dialogs.warn(self.workspace.window, error_message(error))
            return None

    def change(self, write: Callable[[StoredSeason], StoredSeason]) -> bool:
        if (stored := self.save(lambda: write(self.stored))) is not None:
            self.stored = stored
            self.changed.emit()
        return stored is not None

    def open_report(self, file: Path) -> None:
        self.workspace.status_message.emit(tr("The results are in {folder}.", folder=file.parent))
        dialogs.open_path(file)

    def change_notes(self, **changes: object) -> bool:
        return self.change(lambda s: replace(s, notes=seasons.change_notes(s.project, **changes)))


class SeasonTab(QWidget):
    """While hidden, it does no work to keep up."""

    def __init__(self, model: SeasonModel) -> None:
        super().__init__()
        self.model, self._stale = model, False
        model.changed.connect(self.invalidate)

    def refresh(self) -> None:
        raise NotImplementedError

    def invalidate(self) -> None:
        self._stale = not self.isVisible()
        if not self._stale:
            self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        if self._stale:
            self.invalidate()
