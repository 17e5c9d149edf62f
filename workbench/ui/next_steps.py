"""Lets one page start work on another, as the button beside a piece of advice does."""

from PySide6.QtCore import QObject, Signal

from workbench.ui.workspace import Workspace


class NextSteps(QObject):
    """Ask for the page first: it is made when it is first shown, and only then listens."""

    training_wanted = Signal(object)
    """With a `Request`."""
    mistakes_wanted = Signal()


def next_steps(workspace: Workspace) -> NextSteps:
    """The one of this workspace."""
    return workspace.findChild(NextSteps) or NextSteps(workspace)
