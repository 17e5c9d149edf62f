"""What all pages have in common. `registry.py` lists them."""

from PySide6.QtCore import Qt, SignalInstance
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QPushButton, QStackedLayout, QWidget

from workbench.ui.workspace import Workspace


class Page(QWidget):
    """Shows its content or its empty state. While hidden, it does no work to keep up."""

    def __init__(self, workspace: Workspace, *follows: SignalInstance) -> None:
        super().__init__()
        self.workspace = workspace
        self.project = workspace.project
        self.initial_focus: QWidget | None = None
        """What gets the keys when the page opens, if not the button of its obvious next action."""
        self._stale = True
        self._views = QStackedLayout(self)
        for signal in follows:
            signal.connect(self.invalidate)

    def refresh(self) -> None:
        raise NotImplementedError

    def invalidate(self) -> None:
        self._stale = not self.isVisible()
        if not self._stale:
            self.refresh()

    def display(self, view: QWidget) -> None:
        if view is not self._views.currentWidget():
            if self._views.indexOf(view) < 0:
                self._views.addWidget(view)
            self._views.setCurrentWidget(view)
            if self.isVisible():
                self.take_focus()

    def take_focus(self) -> None:
        # A focus proxy would make Tab skip all that lies between the page and its proxy.
        choices = self.initial_focus, *self.findChildren(QPushButton, "primary")
        usable = (each for each in choices if each and each.isVisibleTo(self) and each.isEnabled())
        next(usable, self).setFocus(Qt.FocusReason.TabFocusReason)

    def showEvent(self, event: QShowEvent) -> None:
        if self._stale:
            self._stale = False
            self.refresh()
