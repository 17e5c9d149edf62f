"""The switch that has outlines proposed in the background, and how far that is."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QProgressBar

from workbench.api.pretrained import SAM
from workbench.domain.classes import ClassKind
from workbench.domain.i18n import tr
from workbench.project.assist.background_outlining import BackgroundOutlining, Update
from workbench.project.labels.photos import Details
from workbench.project.train.outlining import has_organs_and_lesions
from workbench.ui.pages.label.service import Service
from workbench.ui.tasks import Task
from workbench.ui.widgets import column
from workbench.ui.workspace import Workspace

_SETTING = "propose outlines"  # not translated


class OutlineService(Service):
    proposed = Signal(int)
    """With the photo that has got proposals."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, _SETTING, tr("Propose outlines"), (SAM,))
        self.switch.setToolTip(tr("Severity is learned from the outlines of lesions and organs."))
        self._outlining = BackgroundOutlining(workspace.project)
        self._first: list[int] = []
        self._progress = QProgressBar(textVisible=False, maximum=1000)
        self.options.setLayout(column(self._progress))
        self._measures_severity = self._has_organs_and_lesions()
        if not self._has_use():
            self.hide()
        workspace.changed.connect(self._labels_changed)

    def follow(self, upcoming: Sequence[Details]) -> None:
        self._first = [each.id for each in upcoming]
        self._outlining.wake(self._first)

    def prepare(self) -> None:
        self._outlining = BackgroundOutlining(self.workspace.project)
        self._outlining.wake(self._first)
        self.options.hide()

    def serve(self, task: Task) -> None:
        self._outlining.serve(task.supervisor, task.progress, task.message_sent.emit)

    def handle(self, event: Update) -> None:
        self.show_status(event.text)
        self._progress.setValue(round(1000 * event.share))
        self.options.setVisible(event.share > 0)
        if event.photo is not None:
            self.proposed.emit(event.photo)

    def clear(self) -> None:
        self.options.hide()

    def is_on_by_default(self) -> bool:
        return self._measures_severity

    def _has_organs_and_lesions(self) -> bool:
        return has_organs_and_lesions(each.kind for each in self.workspace.classes)

    def _has_use(self) -> bool:
        return any(each.kind != ClassKind.OBJECT for each in self.workspace.classes)

    def _labels_changed(self) -> None:
        self._outlining.wake()
        self.setVisible(self._has_use())
        before, self._measures_severity = self._measures_severity, self._has_organs_and_lesions()
        if self._measures_severity and not before:
            self.restore_switch()
