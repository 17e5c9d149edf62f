"""The classes beside the photo: pick one by click, by number or by typing."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QMenu, QWidget

from workbench.domain.i18n import tr
from workbench.project.labels import classes
from workbench.project.labels.boxes import Box
from workbench.project.labels.classes import Class
from workbench.ui.class_roles import ANSWERS
from workbench.ui.pages.label import class_dialogs
from workbench.ui.widgets import button, column, label, row, swatch, tooltip
from workbench.ui.workspace import Workspace

_ID = Qt.ItemDataRole.UserRole


class ClassList(QWidget):
    picked = Signal(int)
    left = Signal()
    """The user is finished here, and the keys belong to the photo again."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._shown: Sequence[Class] = []
        self._current = 0
        self.search = QLineEdit(placeholderText=tr("Find or add a class  ( / )"))
        self.search.setAccessibleName(tr("Find or add a class"))
        self.search.textChanged.connect(self._filter_list)
        self.search.returnPressed.connect(self._take_search)
        self.search.installEventFilter(self)
        self.list = QListWidget()
        self.list.setObjectName("classes")
        self.list.setAccessibleName(tr("Classes"))
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.itemClicked.connect(lambda item: self.pick(item.data(_ID)))
        self.menu = QMenu(self)
        self.menu.addAction(tr("Add a class…"), self.add)
        presets = self.menu.addMenu(tr("Add a paper's classes"))
        for title, names in classes.PRESETS.items():
            presets.addAction(title, partial(class_dialogs.ask_for_preset, workspace, names))
        self.menu.addSeparator()
        self._need_a_class = [
            self.menu.addAction(title, partial(self._on_current, dialog))
            for title, dialog in (
                (tr("Rename, recolour or describe…"), class_dialogs.change),
                (tr("Merge into another…"), class_dialogs.merge),
                (tr("Delete…"), class_dialogs.delete),
            )
        ]
        self.menu.aboutToHide.connect(self.left)
        more = button(tr("Edit"))
        more.setMenu(self.menu)
        more.setProperty("menu", True)
        self.setLayout(
            column(row(label(tr("Classes"), "strong"), None, more), self.search, (self.list, 1))
        )

    @property
    def current(self) -> Class | None:
        listed = self._workspace.classes
        picked = self._workspace.successors.get(self._current)
        return next((c for c in listed if c.id == picked), listed[0] if listed else None)

    def refresh(self, boxes: Sequence[Box]) -> None:
        if self._shown != self._workspace.classes:
            self._shown = self._workspace.classes
            self.list.clear()
            for each in self._shown:
                item = QListWidgetItem(swatch(each.colour), "", self.list)
                item.setData(_ID, each.id)
                about = [each.name, each.eppo, ANSWERS[each.kind], each.organ]
                item.setToolTip(tooltip("\n".join(filter(None, about))))
            self._filter_list()
        counts = Counter(box.class_id for box in boxes)
        for n, each in enumerate(self._shown):
            key = f"{(n + 1) % 10}   " if n < 10 else "     "
            self.list.item(n).setText(
                key + each.name + (f"  ({counts[each.id]})" if counts[each.id] else "")
            )
        for action in self._need_a_class:
            action.setEnabled(bool(self._shown))

    def pick(self, class_id: int | None) -> None:
        if class_id is not None:
            self._current = class_id
            self.picked.emit(class_id)
        self.search.clear()
        self._filter_list()
        self.left.emit()

    def pick_numbered(self, position: int) -> None:
        if position < len(self._shown):
            self.pick(self._shown[position].id)

    def add(self) -> None:
        """The next box gets the new class. A selected one keeps its own."""
        self._current = class_dialogs.ask_for_new(self._workspace) or self._current
        self.pick(None)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent):
            return False
        if event.key() == Qt.Key.Key_Escape:
            event.accept()  # Also keeps it from the page's own Escape.
            if event.type() == QEvent.Type.KeyPress:
                self.pick(None)
            return True
        if event.type() == QEvent.Type.KeyPress and event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.list.keyPressEvent(event)
            return True
        return False

    def _filter_list(self) -> None:
        typed = classes.key(self.search.text())
        keys = [classes.key(each.name) for each in self._shown]
        for n, key in enumerate(keys):
            self.list.item(n).setHidden(typed not in key)
        matches = [n for n, key in enumerate(keys) if typed in key]
        if typed:
            best = min(
                matches, key=lambda n: (keys[n] != typed, not keys[n].startswith(typed)), default=-1
            )
            self.list.setCurrentRow(best)
        elif self.current in self._shown:
            self.list.setCurrentRow(self._shown.index(self.current))

    def _take_search(self) -> None:
        if self.list.currentRow() >= 0:
            self.pick(self._shown[self.list.currentRow()].id)
        elif self.search.text().strip():
            self.pick(class_dialogs.ask_for_new(self._workspace, self.search.text()))

    def _on_current(self, dialog: Callable[[Workspace, Class], None]) -> None:
        if self.current is not None:
            dialog(self._workspace, self.current)
