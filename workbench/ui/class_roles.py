"""Asks what a class's boxes go around: its kind and its organ. Unanswered, it is an object."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QWheelEvent
from PySide6.QtWidgets import QButtonGroup, QComboBox, QGridLayout, QRadioButton, QWidget

from workbench.domain.classes import ClassKind, ClassRole
from workbench.domain.i18n import tr
from workbench.project.labels import classes
from workbench.project.labels.classes import Class
from workbench.ui.widgets import Scroller, column, label, panel

QUESTION = tr("What do these boxes go around?")
ANSWERS = {
    ClassKind.LESION: tr("A spot on a leaf or fruit"),
    ClassKind.DISEASED: tr("A whole diseased leaf or fruit"),
    ClassKind.HEALTHY: tr("A whole healthy leaf or fruit"),
    ClassKind.ORGAN: tr("A whole one, whose spots are boxed too"),
    ClassKind.OBJECT: tr("Something to count"),
}
_KINDS = list(ANSWERS)
_ORGAN_QUESTION = tr("Which leaf or fruit?")
_WHY = tr(
    "A survey needs the answer to tell how much is diseased. Until you give it, the boxes are "
    "only counted."
)
_ROW_HEIGHT = 36
_MAX_ROWS_IN_VIEW = 7


class ListChoice(QComboBox):
    """A drop-down in a list that scrolls. The wheel scrolls the list, and changes no answer."""

    def __init__(self, name: str, *, editable: bool = False) -> None:
        super().__init__(editable=editable)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.setMinimumHeight(28)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class OrganChoice(ListChoice):
    """Takes a typed name, and offers the `organs` that are known when it gets the focus."""

    def __init__(self, organs: Callable[[], list[str]]) -> None:
        super().__init__(_ORGAN_QUESTION, editable=True)
        self.setObjectName("organ")
        self._organs = organs
        self.setMinimumWidth(150)
        self.setCompleter(None)  # type: ignore[arg-type]  # It would make "leaflet" of "leaf".

    def focusInEvent(self, event: QFocusEvent) -> None:
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            typed = self.currentText()
            self.blockSignals(True)
            self.clear()
            self.addItems(self._organs())
            self.setCurrentIndex(self.findText(typed))
            self.setEditText(typed)
            self.blockSignals(False)
        super().focusInEvent(event)

    def follow(self, kind: ClassKind | None) -> None:
        """An object has no organ. Any other kind starts with the only one that there is."""
        self.setEnabled(kind not in (None, ClassKind.OBJECT))
        if line := self.lineEdit():
            line.setPlaceholderText(tr("such as vine leaf") if self.isEnabled() else "")
        if self.isEnabled() and not self.currentText() and len(organs := self._organs()) == 1:
            self.setEditText(organs[0])

    def role(self, kind: ClassKind | None) -> ClassRole:
        if kind is None or kind == ClassKind.OBJECT:
            return ClassRole()
        return ClassRole(kind, classes.tidy(self.currentText()))


def _distinct(organs: Sequence[str]) -> list[str]:
    return list({classes.key(organ): organ for organ in organs if classes.key(organ)}.values())


def _lacks_organ(role: ClassRole) -> bool:
    return role.kind != ClassKind.OBJECT and not role.organ


class _Answer(QRadioButton):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Qt's arrows move the mark only from a marked button, and at first none is."""
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.setChecked(True)
        super().keyPressEvent(event)


class RoleQuestion(QWidget):
    """For one class, with all answers in view. `role` is the one that it has, if it exists."""

    def __init__(self, present: Sequence[Class], role: ClassRole | None = None) -> None:
        super().__init__()
        self._before = role
        self.organ = OrganChoice(partial(_distinct, [each.organ for each in present]))
        self._kinds = QButtonGroup(self)
        self.buttons = {kind: _Answer(answer) for kind, answer in ANSWERS.items()}
        for position, each in enumerate(self.buttons.values()):
            self._kinds.addButton(each, position)
        self.organ.follow(None)
        if role is not None:
            self.buttons[role.kind].setChecked(True)
            self.organ.follow(role.kind)
            self.organ.setEditText(role.organ)
        self._kinds.idToggled.connect(lambda: self.organ.follow(self._kind))
        kinds = column(label(QUESTION, "strong"), *self.buttons.values(), spacing=6)
        organ = column(label(_ORGAN_QUESTION, "strong"), self.organ, spacing=6)
        self.setLayout(column(kinds, organ, label(_WHY, "muted", wrap=True), spacing=12))

    @property
    def _kind(self) -> ClassKind | None:
        return None if self._kinds.checkedId() < 0 else _KINDS[self._kinds.checkedId()]

    @property
    def role(self) -> ClassRole:
        return self.organ.role(self._kind)

    def problem(self) -> str | None:
        if self.role == self._before or not _lacks_organ(self.role):
            return None
        self.organ.setFocus()
        return tr("Type which leaf or fruit it is, such as vine leaf or bunch.")


class RoleRow:
    """The two drop-downs of one class in a `RoleTable`."""

    def __init__(self, name: str, organs: Callable[[], list[str]]) -> None:
        self.name = name
        self.is_asked = True
        """False for a class whose role is settled elsewhere, and is only shown."""
        self.has_own_answer = False
        """Whether it was answered by itself, so that an answer for all leaves it alone."""
        self.kind = ListChoice(QUESTION)
        self.kind.setObjectName("kind")
        self.kind.setPlaceholderText(tr("Choose…"))
        self.kind.addItems(list(ANSWERS.values()))
        self.organ = OrganChoice(organs)
        self.organ.follow(None)
        self.kind.currentIndexChanged.connect(lambda: self.organ.follow(self.chosen_kind))
        self.kind.activated.connect(self._note_own_answer)
        self.organ.activated.connect(self._note_own_answer)
        if line := self.organ.lineEdit():
            line.textEdited.connect(self._note_own_answer)

    @property
    def chosen_kind(self) -> ClassKind | None:
        return None if self.kind.currentIndex() < 0 else _KINDS[self.kind.currentIndex()]

    @property
    def role(self) -> ClassRole:
        return self.organ.role(self.chosen_kind)

    def show_role(self, role: ClassRole | None) -> None:
        """None is no answer."""
        self.has_own_answer = role is not None
        self.kind.setCurrentIndex(-1 if role is None else _KINDS.index(role.kind))
        self.organ.setEditText("" if role is None else role.organ)

    def settle(self, role: ClassRole | None) -> None:
        """Show the role that the class has anyway. None opens the question again."""
        if role is not None or not self.is_asked:
            self.is_asked = role is None
            self.show_role(role)
            self.kind.setEnabled(self.is_asked)
            self.organ.follow(self.chosen_kind if self.is_asked else None)

    def _note_own_answer(self) -> None:
        self.has_own_answer = True


class RoleTable(QWidget):
    """For many classes, a row each. Above several, one more row answers for all at once.

    `leading` holds each class's name and its widgets for the columns that `headings` name.
    """

    def __init__(
        self,
        present: Sequence[Class],
        headings: Sequence[str],
        leading: Sequence[tuple[str, Sequence[QWidget]]],
    ) -> None:
        super().__init__()
        self._present = present
        self._organ_for_all = ""
        self.rows = [RoleRow(name, self._organs) for name, _ in leading]
        self.for_all = RoleRow("", self._organs)
        self.for_all.kind.currentIndexChanged.connect(self._give_all_the_kind)
        self.for_all.organ.currentTextChanged.connect(self._give_all_the_organ)

        grid = QGridLayout()
        grid.setContentsMargins(0, 0, 8, 0)
        self._scroller = Scroller(panel(grid))
        lines = [(widgets, row) for (_, widgets), row in zip(leading, self.rows, strict=True)]
        if len(lines) > 1:
            lines.insert(0, ([label(tr("All new classes"), "strong")], self.for_all))
        for position, heading in enumerate((*headings, QUESTION, _ORGAN_QUESTION)):
            grid.addWidget(label(heading, "strong"), 0, position)
        for number, (widgets, row) in enumerate(lines, 1):
            for position, widget in enumerate(widgets):
                grid.addWidget(widget, number, position)
            grid.addWidget(row.kind, number, len(headings))
            grid.addWidget(row.organ, number, len(headings) + 1)
        grid.setRowStretch(len(lines) + 1, 1)
        self._scroller.setMinimumHeight(_ROW_HEIGHT * (1 + min(len(lines), _MAX_ROWS_IN_VIEW)))
        self.setLayout(column((self._scroller, 1), label(_WHY, "muted", wrap=True)))

    def problem(self) -> str | None:
        for row in self.rows:
            if row.is_asked and _lacks_organ(row.role):
                self._scroller.ensureWidgetVisible(row.organ)
                row.organ.setFocus()
                return tr("Type which leaf or fruit “{name}” belongs to.", name=row.name)
        return None

    def _organs(self) -> list[str]:
        """The project's, and those that were typed here."""
        typed = [row.role.organ for row in self.rows]
        return _distinct([*(each.organ for each in self._present), *typed])

    def _give_all_the_kind(self, position: int) -> None:
        for row in self.rows:
            if not row.has_own_answer:
                row.kind.setCurrentIndex(position)

    def _give_all_the_organ(self, organ: str) -> None:
        before, self._organ_for_all = self._organ_for_all, organ
        for row in self.rows:
            if not row.has_own_answer or (row.is_asked and row.organ.currentText() == before):
                row.organ.setEditText(organ)
