"""The first screen: make a project, open one, or try the sample."""

from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from workbench.domain.errors import UserError, error_message
from workbench.domain.files import file_name
from workbench.domain.i18n import tr
from workbench.project.store.folder import Project
from workbench.ui import dialogs, settings, theme
from workbench.ui.tasks import Task, TaskBar
from workbench.ui.widgets import button, card, column, escape_mnemonics, label, row, tooltip


class Welcome(QWidget):
    chosen = Signal(Path)

    def __init__(self) -> None:
        super().__init__()
        self.new_button = button(tr("New project…"), self.new_project, "primary")
        self.open_button = button(tr("Open…"), self.open_project)
        self.sample_button = button(tr("Try a sample…"), self._try_sample)
        self.bar = TaskBar()
        logo = label()
        logo.setPixmap(theme.icon().pixmap(64, 64))
        name = column(
            label(dialogs.APP, "title"),
            label(tr("From a folder of orchard photos to a detector you can trust."), "muted"),
            spacing=0,
        )
        links = [self._link(folder) for folder in settings.recent_projects()]
        middle = card(
            row(logo, (name, 1), spacing=16),
            row(self.new_button, self.open_button, self.sample_button),
            label(
                tr(
                    "The sample has vine leaves with lesions that were drawn by code. "
                    "Your own photos never leave this computer."
                ),
                "muted",
                wrap=True,
            ),
            self.bar,
            *([column(label(tr("Recent"), "strong"), *links, spacing=2)] if links else []),
            width=580,
        )
        if layout := middle.layout():
            layout.setContentsMargins(32, 28, 32, 28)
            layout.setSpacing(18)
        self.setLayout(column(None, row(None, middle, None), None))

    def new_project(self) -> None:
        if folder := self._ask_where(tr("New project"), tr("My orchard")):
            try:
                Project.create(folder).close()
            except (UserError, OSError) as error:
                dialogs.warn(self.window(), error_message(error))
            else:
                self.chosen.emit(folder)

    def open_project(self) -> None:
        if folder := dialogs.folder(self.window(), tr("Choose the project's folder")):
            self.chosen.emit(folder)

    def _try_sample(self) -> None:
        def make(task: Task, folder: Path) -> Path:
            from workbench.project.exchange import sample

            sample.create_project(folder, task.progress)
            return folder

        if folder := self._ask_where(tr("Sample project"), tr("Drawn vine leaves")):
            self.bar.start(
                tr("Drawing vine leaves"), lambda task: make(task, folder), self.chosen.emit
            )

    def _ask_where(self, title: str, suggested: str) -> Path | None:
        name, place = QLineEdit(suggested), QLineEdit(str(settings.documents()))
        name.selectAll()

        def browse() -> None:
            if picked := dialogs.folder(place.window(), tr("Where to keep the project")):
                place.setText(str(picked))

        def folder() -> Path:
            return Path(place.text().strip()).expanduser() / file_name(name.text())

        def check() -> str | None:
            if not name.text().strip():
                return tr("Type a name for the project.")
            return tr("That name is taken there; choose another.") if folder().exists() else None

        parts = (
            label(tr("Name")),
            name,
            label(tr("Keep it in")),
            row((place, 1), button(tr("Browse…"), browse)),
        )
        return (
            folder()
            if dialogs.form(self.window(), title, tr("Create"), *parts, check=check)
            else None
        )

    def _link(self, folder: Path) -> QWidget:
        where = self.fontMetrics().elidedText(str(folder.parent), Qt.TextElideMode.ElideMiddle, 280)
        link = button(
            escape_mnemonics(f"{folder.name}   ({where})"), lambda: self.chosen.emit(folder), "link"
        )
        link.setToolTip(tooltip(str(folder)))
        return link
