"""Actions are data, so that keys, menus and the list behind F1 cannot disagree."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget


@dataclass(frozen=True)
class Action:
    title: str
    keys: tuple[str, ...]
    run: Callable[[], object]
    repeats: bool = True
    """Whether holding the key down does it again and again."""
    id: str = field(kw_only=True)
    """The same in every language. It is the QAction's object name."""


def install(widget: QWidget, actions: Sequence[Action], *, anywhere: bool = False) -> list[QAction]:
    """The keys work while the focus is in `widget`, or `anywhere` in its window."""
    context = Qt.ShortcutContext
    made = []
    for action in actions:
        each = QAction(action.title, widget)
        each.setObjectName(action.id)
        each.setShortcuts([QKeySequence(key) for key in action.keys])
        each.setShortcutContext(
            context.WindowShortcut if anywhere else context.WidgetWithChildrenShortcut
        )
        each.setAutoRepeat(action.repeats)
        each.triggered.connect(lambda _=False, run=action.run: run())
        made.append(each)
    widget.addActions(made)
    return made
