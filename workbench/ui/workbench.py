"""An open project: the row of page names, and the page below it."""

from functools import partial
from importlib import import_module
from pathlib import Path
from threading import Thread

from PySide6.QtCore import QTimer
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from workbench.ui.actions import Action, install
from workbench.ui.importing import Importer
from workbench.ui.pages.page import Page
from workbench.ui.pictures import Pictures
from workbench.ui.tasks import TaskBar
from workbench.ui.widgets import button, column, panel, row
from workbench.ui.workspace import Workspace

PAGES = ("Photos", "Label", "Dataset", "Train", "Compare", "Deploy")


class Workbench(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.importer = Importer(workspace)
        self.importer.setFixedWidth(420)
        self.tabs = {name: button(name, partial(self.show_page, name), "tab") for name in PAGES}
        self._pages: dict[str, Page] = {}
        self._stack = QStackedWidget()
        for tab in self.tabs.values():
            tab.setCheckable(True)
            tab.setAutoExclusive(True)
        bar = row(*self.tabs.values(), None, self.importer, spacing=0)
        bar.setContentsMargins(8, 0, 12, 0)
        self.setLayout(column(panel(bar, "bar"), (self._stack, 1), spacing=0))
        self.setAcceptDrops(True)
        keys = [
            Action(name, (f"Ctrl+{n}",), self.tabs[name].click) for n, name in enumerate(PAGES, 1)
        ]
        install(self, keys, anywhere=True)
        workspace.page_wanted.connect(self.show_page)
        workspace.import_wanted.connect(self.importer.add)
        QTimer.singleShot(1500, self, lambda: Thread(target=_load_ahead).start())

    def page(self, name: str) -> Page:
        """Pages are loaded when first needed, which keeps the start quick."""
        if name not in self._pages:
            module = import_module(f"workbench.ui.pages.{name.lower()}")
            self._pages[name] = getattr(module, f"{name}Page")(self.workspace)
            self._stack.addWidget(self._pages[name])
        return self._pages[name]

    def show_page(self, name: str) -> None:
        self.tabs[name].setChecked(True)
        self._stack.setCurrentWidget(self.page(name))
        self.page(name).take_keys()

    def is_working(self) -> bool:
        """Whether closing would end work that the user asked for."""
        return any(bar.busy and bar.precious for bar in self.findChildren(TaskBar))

    def shut(self) -> None:
        self.hide()  # A page saves any last choice as it goes out of view.
        for bar in self.findChildren(TaskBar):
            bar.abandon()
        for pictures in self.findChildren(Pictures):
            pictures.close()
        self.workspace.close()
        self.workspace.deleteLater()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        urls = event.mimeData().urls()
        self.importer.add([Path(url.toLocalFile()) for url in urls if url.isLocalFile()])


def _load_ahead() -> None:
    """Once the first photo is up: what the later pages would otherwise stall to import."""
    for name in ("health", "packing", "review", "rivals", "studies", "surveys"):
        import_module(f"workbench.project.{name}")
