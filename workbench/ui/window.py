"""The one window. It only assembles: the welcome screen or a project, and the menus."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QLineEdit, QMainWindow, QStackedWidget

from workbench.domain.errors import UserError, error_message
from workbench.domain.i18n import tr
from workbench.project.store import backups
from workbench.project.store.folder import DamagedProject, Project
from workbench.ui import dialogs, settings, theme, welcome
from workbench.ui.actions import Action, install
from workbench.ui.widgets import label
from workbench.ui.workbench import Workbench
from workbench.ui.workspace import Workspace

_PREFERRED_SIZE = QSize(1600, 1000)


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setWindowIcon(theme.icon())
        self.resize((self.screen().availableSize() * 0.9).boundedTo(_PREFERRED_SIZE))
        self.bench: Workbench | None = None
        self._add_menus()
        self.statusBar().setSizeGripEnabled(False)
        self._views = QStackedWidget()
        self.setCentralWidget(self._views)
        self.welcome = self._show_new_welcome()

    def appear(self) -> None:
        """On a small screen, only the system knows what room the frame and its panels leave."""
        if self.size() == _PREFERRED_SIZE:
            self.show()
        else:
            self.showMaximized()

    def open_project(self, folder: Path) -> None:
        try:
            workspace = Workspace(Project(folder, author=settings.author() or None), self)
        except DamagedProject:
            self._offer_backup(folder)
            return
        except (UserError, OSError) as error:
            dialogs.warn(self, error_message(error))
            return
        if not self.close_project():
            workspace.close()
            return
        self.bench = Workbench(workspace)
        workspace.status_message.connect(self._say)
        workspace.damaged.connect(self._offer_backup)
        self._views.setCurrentIndex(self._views.addWidget(self.bench))
        self.setWindowTitle(f"{workspace.project.folder.name} – {dialogs.APP}")
        self.bench.show_page("label" if workspace.shown else "photos")
        settings.remember_project(workspace.project.folder)

    def close_project(self) -> bool:
        """False if the user would rather let her work finish."""
        if self.bench is None:
            return True
        question = tr("Work is still going on. Stop it and close? What it has done so far is kept.")
        if self.bench.is_working() and dialogs.ask(self, question, tr("Stop and close")) is None:
            return False
        self.bench.shut_down()
        for view in (self.bench, self.welcome):
            self._views.removeWidget(view)
            view.deleteLater()
        self.bench = None
        self.welcome.bar.abandon()
        self.welcome = self._show_new_welcome()
        return True

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self.close_project())
        self.welcome.bar.abandon()

    def _add_menus(self) -> None:
        undo = partial(self._in_project, Workspace.undo)
        redo = partial(self._in_project, Workspace.redo)
        project = [
            Action(tr("&New…"), ("Ctrl+N",), lambda: self.welcome.new_project(), id="new"),
            Action(tr("&Open…"), ("Ctrl+O",), lambda: self.welcome.open_project(), id="open"),
            Action(tr("&Restore a backup…"), (), self._restore_backup, id="restore"),
            Action(tr("&Your name…"), (), self._ask_author, id="author"),
            Action(tr("&Close"), ("Ctrl+W",), self.close_project, id="close"),
            Action(tr("&Quit"), ("Ctrl+Q",), self.close, id="quit"),
        ]
        edit = [
            Action(tr("&Undo"), ("Ctrl+Z",), undo, id="undo"),
            Action(tr("&Redo"), ("Ctrl+Shift+Z", "Ctrl+Y"), redo, id="redo"),
        ]
        helps = [Action(tr("&Keys and mouse"), ("F1",), self._show_keys, id="keys")]
        for title, actions in (
            (tr("&Project"), project),
            (tr("&Edit"), edit),
            (tr("&Help"), helps),
        ):
            self.menuBar().addMenu(title).addActions(install(self, actions, anywhere=True))

    def _ask_author(self) -> None:
        project = self.bench.workspace.project if self.bench else None
        name = QLineEdit(project.author if project else settings.author())
        name.setAccessibleName(tr("Your name"))
        name.selectAll()
        about = label(
            tr(
                "Your name is kept with each box that you draw or change from now on, so that "
                "others who work on the project can tell whose it is."
            ),
            wrap=True,
        )

        def check() -> str | None:
            return None if name.text().strip() else tr("Type your name.")

        if dialogs.form(self, tr("Your name"), tr("Save"), about, name, check=check):
            settings.remember_author(" ".join(name.text().split()))
            if project is not None:
                project.author = settings.author()

    def _offer_backup(self, folder: Path) -> None:
        from workbench.project.checks.restoring import restore

        if (backup := backups.newest(folder)) is None:
            dialogs.warn(
                self,
                tr("The database of {folder} is damaged, and has no sound backup.", folder=folder),
            )
            return
        question = tr(
            "The database of {folder} is damaged. Go back to the backup of {time}? Later changes "
            "will be missing, but the damaged file is kept.",
            folder=folder.name,
            time=backups.made_at(backup),
        )
        if dialogs.ask(self, question, tr("Use the backup")) is not None and self.close_project():
            try:
                restore(folder)
            except (UserError, OSError) as error:
                dialogs.warn(self, error_message(error))
            else:
                self.open_project(folder)

    def _restore_backup(self) -> None:
        from workbench.ui.restoring import choose_backup

        if self.bench is None:
            dialogs.warn(self, tr("A backup belongs to a project; open the project first."))
        elif self.bench.importer.busy:
            dialogs.warn(self, tr("An import is going on; wait for it, or cancel it."))
        elif (backup := choose_backup(self.bench.workspace)) is not None:
            self.bench.workspace.restore(backup)

    def _show_new_welcome(self) -> welcome.Welcome:
        view = welcome.Welcome()
        view.chosen.connect(self.open_project)
        self._views.setCurrentIndex(self._views.addWidget(view))
        self.setWindowTitle(dialogs.APP)
        return view

    def _in_project(self, act: Callable[[Workspace], None]) -> None:
        if self.bench is not None:
            act(self.bench.workspace)

    def _say(self, text: str) -> None:
        self.statusBar().showMessage(text, 10_000)

    def _show_keys(self) -> None:
        from workbench.ui.keys import show_keys

        show_keys(self)
