"""Works the window as a person does: by real mouse and key events."""

from contextlib import contextmanager

import numpy as np
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QCheckBox,
    QDialog,
    QLabel,
    QLineEdit,
    QMenu,
    QMessageBox,
    QRadioButton,
)

LEFT = Qt.MouseButton.LeftButton
PLAIN = Qt.KeyboardModifier.NoModifier
SHIFT = Qt.KeyboardModifier.ShiftModifier


class User:
    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window

    @property
    def workspace(self):
        return self.window.bench.workspace

    @property
    def canvas(self):
        return self.window.bench.page("label").canvas

    def wait(self, condition, seconds=20):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=1000 * seconds)

    def focus(self):
        self.window.activateWindow()
        self.wait(lambda: self.window.isActiveWindow() or QApplication.activeModalWidget())

    def open(self, folder):
        self.window.open_project(folder)
        if self.workspace.shown:
            self.see_photo()

    def see_photo(self):
        self.wait(lambda: self.window.bench.page("label").prefetcher.sharp)

    def go(self, page_id):
        self.click(self.window.bench.tabs[page_id])
        QApplication.processEvents()
        return self.window.bench.page(page_id)

    def click(self, target, within=None):
        """Click a widget, or the visible button with this text."""
        if isinstance(target, str):
            buttons = (within or self.window).findChildren(QAbstractButton)
            target = next(
                b for b in buttons if b.isVisible() and b.text().replace("&", "").startswith(target)
            )
        assert target.isEnabled()
        at = (
            QPoint(8, target.height() // 2)
            if isinstance(target, QCheckBox | QRadioButton)
            else target.rect().center()
        )
        QTest.mouseClick(target, LEFT, PLAIN, at)

    def click_row(self, view, row, modifier=PLAIN, at=None):
        place = view.visualRect(view.model().index(row, 0))
        point = place.center() if at is None else QPoint(place.left() + at, place.center().y())
        QTest.mouseClick(view.viewport(), LEFT, modifier, point)

    def pick(self, box, text):
        """Choose from a drop-down with the arrow keys."""
        wanted = next(n for n in range(box.count()) if box.itemText(n).startswith(text))
        while box.currentIndex() != wanted:
            QTest.keyClick(box, Qt.Key.Key_Down if box.currentIndex() < wanted else Qt.Key.Key_Up)

    def press(self, *keys):
        for key in keys:
            chord = QKeySequence(key)[0]
            QTest.keyClick(
                QApplication.focusWidget() or self.window, chord.key(), chord.keyboardModifiers()
            )

    def type(self, text, into=None):
        into = into or QApplication.focusWidget()
        QTest.keyClick(into, Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier)
        QTest.keyClicks(into, str(text))

    def at(self, x, y):
        """A point of the photo, on the canvas."""
        return QPointF(*self.canvas.view.to_screen(np.array([x, y, x, y], float))[:2]).toPoint()

    def click_photo(self, x, y, modifier=PLAIN):
        QTest.mouseMove(self.canvas, self.at(x, y))
        QTest.mouseClick(self.canvas, LEFT, modifier, self.at(x, y))

    def drag(self, x1, y1, x2, y2, modifier=PLAIN, button=LEFT):
        start, end = self.at(x1, y1), self.at(x2, y2)
        QTest.mousePress(self.canvas, button, modifier, start)
        for point in ((start + end) / 2, end):
            QTest.mouseMove(self.canvas, point)
            self.canvas.repaint()
        QTest.mouseRelease(self.canvas, button, modifier, end)

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        for kind in (QDragEnterEvent, QDropEvent):
            event = kind(QPointF(300, 300), Qt.DropAction.CopyAction, data, LEFT, PLAIN)
            QApplication.sendEvent(self.window.bench, event)

    def menu(self, action_id):
        """Pick an item of the window's menus, by the keys."""
        action = self.window.findChild(QAction, action_id)
        menu = next(each for each in action.associatedObjects() if isinstance(each, QMenu))
        menu.popup(QPoint(0, 0))
        menu.setActiveAction(action)
        QTest.keyClick(menu, Qt.Key.Key_Return)

    def finish_import(self):
        self.wait(lambda: not self.window.bench.importer.busy, 60)
        QTest.qWait(20)

    @contextmanager
    def answering(self, *answers):
        """Meet the block's dialogs in turn: press a button, pick a path, or call a function."""
        waiting, failures = list(answers), []

        def look():
            dialog = QApplication.activeModalWidget()
            if (
                not waiting
                or not isinstance(dialog, QDialog)
                or not dialog.findChild(QAbstractButton)
            ):
                return
            answer = waiting.pop(0)
            try:
                if isinstance(answer, str):
                    self.click(answer, dialog)
                elif callable(answer):
                    answer(dialog)
                else:
                    name = dialog.findChild(QLineEdit, "fileNameEdit")
                    name.setText(str(answer))  # Typed, it would race with the dialog's completer.
                    QTest.keyClick(name, Qt.Key.Key_Return)
                    assert not dialog.isVisible(), name.text()
            except Exception as error:
                failures.append(error)
                dialog.reject()

        def give_up():
            if dialog := QApplication.activeModalWidget():
                failures.append(
                    AssertionError(f"A dialog stayed open: {self.visible_text(dialog)}")
                )
                dialog.close()

        timer, patience = QTimer(interval=10), QTimer(interval=20_000)
        patience.timeout.connect(give_up)
        patience.start()
        timer.timeout.connect(look)
        timer.start()
        try:
            yield
            self.wait(lambda: not waiting)
        finally:
            timer.stop()
            patience.stop()
        if failures:
            raise failures[0]
        self.focus()

    def filling(self, *texts, press):
        """An answer that types into a dialog's fields, and presses a button."""

        def answer(dialog):
            for field, text in zip(dialog.findChildren(QLineEdit), texts, strict=False):
                self.type(text, field)
            self.click(press, dialog)

        return answer

    def warning(self, seconds=20):
        """Read the message that the window shows, and close it."""
        self.wait(lambda: isinstance(QApplication.activeModalWidget(), QMessageBox), seconds)
        box = QApplication.activeModalWidget()
        text = box.text()
        self.click("OK", box)
        self.focus()
        return text

    def visible_text(self, within=None):
        labels = (within or self.window).findChildren(QLabel)
        return "\n".join(label.text() for label in labels if label.isVisible())
