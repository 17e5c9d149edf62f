"""An open project: the row of page names, and the page below it."""

from functools import partial
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from threading import Thread

from PySide6.QtCore import QTimer
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from workbench.ui.actions import Action, install
from workbench.ui.image_cache import ImageCache
from workbench.ui.importing import Importer
from workbench.ui.pages.page import Page
from workbench.ui.pages.registry import PAGES
from workbench.ui.tasks import TaskBar
from workbench.ui.widgets import button, column, panel, row
from workbench.ui.workspace import Workspace

_PRELOADED = (
    "workbench.project.checks.health",
    "workbench.project.train.packing",
    "workbench.project.assist.label_issues",
    "workbench.project.compare.rivals",
    "workbench.project.compare.studies",
    "workbench.project.survey.seasons",
    "scipy.special",
)


class Workbench(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.importer = Importer(workspace)
        self.importer.setFixedWidth(420)
        self.tabs = {
            page.id: button(page.title, partial(self.show_page, page.id), "tab") for page in PAGES
        }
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
            Action(page.title, (f"Ctrl+{n}",), self.tabs[page.id].click, id=f"page.{page.id}")
            for n, page in enumerate(PAGES, 1)
        ]
        install(self, keys, anywhere=True)
        workspace.page_wanted.connect(self.show_page)
        workspace.import_wanted.connect(self.importer.add)
        QTimer.singleShot(1500, self, lambda: Thread(target=preload_modules).start())

    def page(self, page_id: str) -> Page:
        """Pages are loaded when first needed, which keeps the start quick."""
        if page_id not in self._pages:
            page_class = resolve_name({page.id: page.class_path for page in PAGES}[page_id])
            self._pages[page_id] = page_class(self.workspace)
            self._stack.addWidget(self._pages[page_id])
        return self._pages[page_id]

    def show_page(self, page_id: str) -> None:
        self.tabs[page_id].setChecked(True)
        self._stack.setCurrentWidget(self.page(page_id))
        self.page(page_id).take_focus()

    def is_working(self) -> bool:
        """Whether closing would end work that the user asked for."""
        return any(bar.busy and bar.ask_before_closing for bar in self.findChildren(TaskBar))

    def shut_down(self) -> None:
        self.hide()  # A page saves any last choice as it goes out of view.
        for bar in self.findChildren(TaskBar):
            bar.abandon()
        for cache in self.findChildren(ImageCache):
            cache.close()
        self.workspace.close()
        self.workspace.deleteLater()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        urls = event.mimeData().urls()
        self.importer.add([Path(url.toLocalFile()) for url in urls if url.isLocalFile()])


def preload_modules() -> None:
    """Once the first photo is up: what the later pages would otherwise stall to import."""
    for name in _PRELOADED:
        import_module(name)
