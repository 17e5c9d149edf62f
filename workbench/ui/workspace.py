"""What the pages of one open project share. They change it here, and redraw when it says so."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from workbench.domain.errors import Cancelled, UserError, error_message
from workbench.domain.i18n import tr
from workbench.project.labels import classes, photos
from workbench.project.labels.photos import Filter
from workbench.project.store import backups
from workbench.project.store.folder import DamagedProject, Project
from workbench.project.store.merges import successors
from workbench.project.store.undo import Edit, History
from workbench.ui import dialogs
from workbench.ui.tasks import wait_for

_BACKUP_MINUTES = 10

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Workspace(QObject):
    changed = Signal()
    """Photos, boxes, classes or the split are not what they were."""
    current_photo_changed = Signal()
    """Another photo is the one to label."""
    runs_changed = Signal()
    page_wanted = Signal(str)
    """With the id of a page in `pages/registry.py`."""
    import_wanted = Signal(list)
    study_wanted = Signal(object)
    status_message = Signal(str)
    """A message for the status bar."""
    damaged = Signal(Path)
    _splits_assigned = Signal()

    def __init__(self, project: Project, window: QWidget) -> None:
        super().__init__(window)
        self.project = project
        self.window = window
        self.history = History(project)
        self._read_classes()
        self.filter = Filter()
        self.shown = photos.matching(project)
        """The photos that pass the filter, in order. Labelling one does not drop it from here."""
        self.position = 0
        self._closing = False
        self._edit_thread = ThreadPoolExecutor(1, thread_name_prefix="edits")
        self._background = ThreadPoolExecutor(1, thread_name_prefix="split")
        self._split_timer = QTimer(self, singleShot=True, interval=1500)
        self._split_timer.timeout.connect(lambda: self._background.submit(self._assign_splits))
        self._splits_assigned.connect(self.changed)
        self._backup_timer = QTimer(self, interval=2000)
        self._backup_timer.timeout.connect(self._back_up_soon)
        self._backup_timer.start()
        self._mtime_on_leaving = math.inf
        application = QGuiApplication.instance()
        assert isinstance(application, QGuiApplication)
        application.applicationStateChanged.connect(self._reload_outside_changes)
        self.go_to(project.setting("photo"))

    @property
    def photo(self) -> int | None:
        return self.shown[self.position] if self.shown else None

    def go_to(self, photo: int | None) -> None:
        if photo in self.shown:
            self.step(self.shown.index(photo) - self.position)

    def step(self, by: int) -> bool:
        """False at either end."""
        if not 0 <= self.position + by < len(self.shown):
            return False
        self.position += by
        self.current_photo_changed.emit()
        return True

    def bring_forward(self, ids: Sequence[int]) -> None:
        """These come next, in this order, as far as they pass the filter and lie ahead."""
        ahead = dict.fromkeys(self.shown[self.position + 1 :])
        first = dict.fromkeys(photo for photo in ids if photo in ahead)
        self.shown = self.shown[: self.position + 1] + list(first | ahead)
        self.current_photo_changed.emit()

    def set_filter(self, wanted: Filter) -> None:
        self.filter = wanted
        self.reload()

    def show_photos(self, ids: list[int], page: str = "photos") -> None:
        self.set_filter(Filter(ids=tuple(ids)))
        self.page_wanted.emit(page)

    def reload(self) -> None:
        """Apply the filter afresh, staying on the same photo where it still passes."""
        photo = self.photo
        self.shown = photos.matching(self.project, self.filter)
        self.position = self.shown.index(photo) if photo in self.shown else 0
        self._emit_changed()

    def reload_keeping_photo(self) -> None:
        """Like `reload`, but the photo in hand stays there even if it no longer passes."""
        photo, shown = self.photo, photos.matching(self.project, self.filter)
        if photo is not None and photo not in shown:
            if photos.matching(self.project, Filter(ids=(photo,))):
                shown.insert(min(self.position, len(shown)), photo)
            else:  # It was removed elsewhere, or a backup without it was restored.
                photo = None
        self.shown, self.position = shown, 0 if photo is None else shown.index(photo)
        self._emit_changed()

    def edit(
        self,
        change: Callable[Concatenate[History, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result | None:
        """Save one edit. If that fails the user is told, and the pages show what is on disk."""
        saving = self._edit_thread.submit(change, self.history, *args, **kwargs)
        try:
            return wait_for(self.window, saving, tr("Saving…"))
        except (UserError, OSError) as error:
            dialogs.warn(self.window, error_message(error))
            return None
        finally:
            self._split_timer.start()
            self._emit_changed()

    def save_setting(self, key: str, value: object) -> None:
        """Save one of the project's settings."""
        try:
            wait_for(
                self.window,
                self._edit_thread.submit(self.project.set_setting, key, value),
                tr("Saving…"),
            )
        except UserError as error:
            dialogs.warn(self.window, str(error))

    def undo(self) -> None:
        if (edit := self.edit(History.undo)) is None:
            self.status_message.emit(tr("There is nothing to undo."))
        else:
            self._show_photo_of(edit)
            self.status_message.emit(tr("Undone: {edit}.", edit=edit.title))

    def redo(self) -> None:
        if (edit := self.edit(History.redo)) is None:
            self.status_message.emit(tr("There is nothing to redo."))
        else:
            self._show_photo_of(edit)
            self.status_message.emit(tr("Redone: {edit}.", edit=edit.title))

    def add_to_history(self, position: int, edit: Edit) -> None:
        """Make an edit that a task has saved a step of undo."""
        self._edit_thread.submit(self.history.insert, position, edit)

    def restore(self, backup: str) -> None:
        from workbench.project.checks.restoring import restore

        def go_back(history: History) -> bool:
            restore(self.project.folder, backup)
            history.done.clear()
            history.undone.clear()
            return True

        if self.edit(go_back):
            self.set_filter(Filter(order=self.filter.order))
            self.runs_changed.emit()
            self.status_message.emit(
                tr("Went back to the backup. The state before it is now a backup too.")
            )

    def close(self) -> None:
        self._closing = True
        self._split_timer.stop()
        self._backup_timer.stop()
        self._edit_thread.shutdown()
        self._background.shutdown()
        with suppress(UserError):  # Losing one's place is no reason to keep the window open.
            self.project.set_setting("photo", self.photo)
            backups.back_up_if_changed(self.project)
        self.project.close()

    def _emit_changed(self) -> None:
        self._read_classes()
        self.changed.emit()

    def _read_classes(self) -> None:
        with self.project.reading() as db:
            self.classes = classes.read(db)
            self.successors = successors(db)

    def _show_photo_of(self, edit: Edit) -> None:
        if edit.photo is None:
            self.reload()
        elif edit.photo not in self.shown:
            self.set_filter(Filter(order=self.filter.order))
        self.go_to(edit.photo)

    def _reload_outside_changes(self, state: Qt.ApplicationState) -> None:
        """On the user's return, show what a command or another window has changed meanwhile."""
        with suppress(OSError):  # The next edit says that the project has moved.
            written = self.project.database.stat().st_mtime
            if state != Qt.ApplicationState.ApplicationActive:
                self._mtime_on_leaving = written
            elif written > self._mtime_on_leaving and not self._closing:
                self.reload_keeping_photo()
                self.runs_changed.emit()

    def _back_up_soon(self) -> None:
        def back_up() -> None:
            self.project.remove_stale_scratch()
            try:
                backups.back_up_if_changed(self.project)
            except DamagedProject:
                self.damaged.emit(self.project.folder)

        self._backup_timer.setInterval(_BACKUP_MINUTES * 60_000)
        self._background.submit(back_up)

    def _cancel_if_closing(self, share: float, text: str) -> None:
        if self._closing:
            raise Cancelled

    def _assign_splits(self) -> None:
        from workbench.project.dataset.splitting import assign_splits

        # Training assigns splits too, and reports what is wrong.
        with suppress(UserError, Cancelled):
            if assign_splits(self.project, self._cancel_if_closing):
                self._splits_assigned.emit()
