"""Small builders that give every page one look. Text is always shown as text, never as markup."""

import html
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor, QFocusEvent, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QDoubleSpinBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSlider,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from workbench.domain.i18n import tr, tr_as

LayoutItem = QWidget | QLayout | tuple[QWidget | QLayout, int] | None
"""Something to lay out, with its stretch if it has one. None is a stretching gap."""

BoxLayout = TypeVar("BoxLayout", bound=QBoxLayout)


def label(text: str = "", style: str = "", *, wrap: bool = False) -> QLabel:
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setObjectName(style)
    widget.setWordWrap(wrap)
    return widget


def button(text: str, pressed: Callable[[], object] | None = None, style: str = "") -> QPushButton:
    widget = QPushButton(text)
    widget.setObjectName(style)
    widget.setAutoDefault(True)  # Enter presses it too, while it has the focus.
    if pressed is not None:
        widget.clicked.connect(lambda: pressed())
    return widget


def emphasise(target: QPushButton, primary: bool) -> None:
    """Make it the page's obvious next action, or an ordinary button again."""
    target.setObjectName("primary" if primary else "")
    target.style().polish(target)


def tooltip(text: str) -> str:
    return f"<p style='white-space:pre'>{html.escape(text)}</p>"


def escape_mnemonics(text: str) -> str:
    """For buttons and menus, where Qt takes & for the mark of a shortcut."""
    return text.replace("&", "&&")


def row(*parts: LayoutItem, margin: int = 0, spacing: int = 8) -> QHBoxLayout:
    return _fill(QHBoxLayout(), parts, margin, spacing)


def column(*parts: LayoutItem, margin: int = 0, spacing: int = 8) -> QVBoxLayout:
    return _fill(QVBoxLayout(), parts, margin, spacing)


def _fill(layout: BoxLayout, parts: Sequence[LayoutItem], margin: int, spacing: int) -> BoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for part in parts:
        item, stretch = part if isinstance(part, tuple) else (part, 0)
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item, stretch)
        else:
            layout.addWidget(item, stretch)
    return layout


def panel(layout: QLayout, style: str = "") -> QFrame:
    widget = QFrame()
    widget.setObjectName(style)
    widget.setLayout(layout)
    return widget


def card(*parts: LayoutItem, width: int | None = None) -> QFrame:
    widget = panel(column(*parts, margin=12), "card")
    if width:
        widget.setFixedWidth(width)
    return widget


def empty_state(heading: str, advice: str, *buttons: QWidget) -> QFrame:
    lines = label(heading, "heading"), label(advice, "muted", wrap=True)
    for line in lines:
        line.setAlignment(Qt.AlignmentFlag.AlignCenter)
    lines[1].setFixedWidth(480)
    middle = lines[0], row(None, lines[1], None), row(None, *buttons, None)
    return panel(column(None, *middle, None, spacing=14))


def choice(
    name: str, changed: Callable[[], object] | None = None, options: Iterable[tuple[str, Any]] = ()
) -> QComboBox:
    """`changed` hears only the user's own picks."""
    widget = QComboBox()
    widget.setAccessibleName(name)
    widget.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
    widget.setMaximumWidth(260)
    widget.setMinimumHeight(28)
    set_options(widget, options)
    if changed is not None:
        widget.activated.connect(lambda: changed())
    return widget


def set_options(box: QComboBox, options: Iterable[tuple[str, Any]]) -> None:
    """Replace the options, each a text and a value, keeping the pick if it is still there."""
    wanted = list(options)
    if wanted == [(box.itemText(n), box.itemData(n)) for n in range(box.count())]:
        return
    picked = box.currentData()
    box.clear()
    for text, value in wanted:
        box.addItem(text, value)
    box.setCurrentIndex(max(box.findData(picked), 0))


def swatch(colour: str) -> QIcon:
    pixmap = QPixmap(32, 32)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QColor(0, 0, 0, 70))
        painter.setBrush(QColor(colour))
        painter.drawRoundedRect(3, 3, 26, 26, 7, 7)
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon


class Notice(QFrame):
    """A line that needs the user's eye, with the action that answers it. Hidden when empty."""

    def __init__(self, action: QPushButton | None = None) -> None:
        super().__init__()
        self.setObjectName("notice")
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setLayout(row((self.text, 1), *([action] if action else []), margin=8))
        self.hide()

    def show_text(self, text: str, *, when: object = True) -> None:
        self.text.setText(text)
        self.setVisible(bool(text and when))


class Minutes(QDoubleSpinBox):
    def __init__(self, value: float) -> None:
        super().__init__(minimum=0.1, maximum=10_000, decimals=1)
        self.setSuffix(" " + tr_as("unit after a number", "minutes"))
        self.setValue(value)
        self.setMinimumHeight(30)
        self.setAccessibleName(tr("Minutes"))

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        QTimer.singleShot(0, self, self.selectAll)  # Typing 5 must not make 510 of 10.

    def textFromValue(self, value: float) -> str:
        return self.locale().toString(value, "g", 6).replace(self.locale().groupSeparator(), "")


@dataclass(frozen=True)
class Tab:
    id: str
    title: str
    view: QWidget


class Tabs(QStackedWidget):
    """Views within a page. The page places `button_row`, the row of buttons that picks one."""

    def __init__(self, tabs: Sequence[Tab]) -> None:
        super().__init__()
        self.views = {tab.id: tab.view for tab in tabs}
        self.buttons = {tab.id: button(tab.title, partial(self.show_tab, tab.id)) for tab in tabs}
        for tab in tabs:
            self.addWidget(tab.view)
            self.buttons[tab.id].setCheckable(True)
            self.buttons[tab.id].setAutoExclusive(True)
        self.button_row = panel(row(*self.buttons.values(), spacing=4))
        self.currentChanged.connect(self._mark)
        self._mark(0)

    @property
    def current_id(self) -> str:
        return list(self.views)[self.currentIndex()]

    def show_tab(self, tab_id: str) -> None:
        self.setCurrentWidget(self.views[tab_id])

    def _mark(self, position: int) -> None:
        list(self.buttons.values())[position].setChecked(True)


class Scroller(QScrollArea):
    def __init__(self, content: QWidget | None = None) -> None:
        super().__init__(widgetResizable=True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.viewport().setAutoFillBackground(False)
        self.set_content(content or QWidget())

    def set_content(self, content: QWidget) -> None:
        if old := self.takeWidget():
            old.deleteLater()
        self.setWidget(content)
        content.setAutoFillBackground(False)


def slider(name: str, low: int, high: int, moved: Callable[[], object]) -> QSlider:
    widget = QSlider(Qt.Orientation.Horizontal)
    widget.setAccessibleName(name)
    widget.setRange(low, high)
    widget.setPageStep(max((high - low) // 10, 1))
    widget.valueChanged.connect(lambda: moved())
    return widget
