"""Questions and messages. Cancel always gives None, or an empty list, and changes nothing."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QMessageBox,
    QPlainTextEdit,
    QWidget,
)

from workbench.domain.i18n import tr
from workbench.ui import settings
from workbench.ui.widgets import LayoutItem, column, escape_mnemonics, label

APP = "Orchard Workbench"  # not translated
MODEL_FILTER = tr("Model files (*.onnx)")


def _message(parent: QWidget | None, icon: QMessageBox.Icon, text: str) -> QMessageBox:
    box = QMessageBox(icon, APP, text, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return box


def warn(parent: QWidget | None, text: str) -> QDialog:
    box = _message(parent, QMessageBox.Icon.Warning, text)
    box.addButton(QMessageBox.StandardButton.Ok).setText(tr("OK"))
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()
    return box


def ask(parent: QWidget, question: str, *answers: str, default: bool = True) -> int | None:
    """The position of the answer that was picked. With `default`, Enter picks the first."""
    box = _message(parent, QMessageBox.Icon.Question, question)
    buttons = [
        box.addButton(escape_mnemonics(a), QMessageBox.ButtonRole.AcceptRole) for a in answers
    ]
    cancel = box.addButton(QMessageBox.StandardButton.Cancel)
    cancel.setText(tr("Cancel"))
    box.setDefaultButton(buttons[0] if default else cancel)
    box.exec()
    picked = box.clickedButton()
    box.deleteLater()
    return next((n for n, each in enumerate(buttons) if each is picked), None)


def form(
    parent: QWidget,
    title: str,
    accept: str,
    *parts: LayoutItem,
    width: int = 440,
    check: Callable[[], str | None] = lambda: None,
) -> bool:
    """Show `parts` until the user accepts or cancels. `check` names what is still wrong."""
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setMinimumWidth(width)
    complaint = label(style="strong", wrap=True)
    complaint.hide()
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
    buttons.button(QDialogButtonBox.StandardButton.Cancel).setText(tr("Cancel"))
    confirm = buttons.addButton(accept, QDialogButtonBox.ButtonRole.AcceptRole)
    confirm.setObjectName("primary")

    def accept_if_valid() -> None:
        if problem := check():
            complaint.setText(problem)
            complaint.show()
        else:
            dialog.accept()

    buttons.accepted.connect(accept_if_valid)
    buttons.rejected.connect(dialog.reject)
    dialog.setLayout(column(*parts, complaint, buttons, margin=16, spacing=10))
    confirm.setDefault(True)  # The dialog takes note only of a button that is already in it.
    result = dialog.exec()
    dialog.deleteLater()
    return bool(result)


def show(
    parent: QWidget, title: str, *parts: LayoutItem, size: tuple[int, int] = (760, 420)
) -> QDialog:
    """A window to read, beside which the work goes on."""
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    buttons.button(QDialogButtonBox.StandardButton.Close).setText(tr("Close"))
    buttons.rejected.connect(dialog.reject)
    dialog.setLayout(column(*parts, buttons, margin=16))
    dialog.resize(*size)
    dialog.show()
    return dialog


def show_lines(parent: QWidget, title: str, summary: str, lines: Sequence[str]) -> QDialog:
    text = QPlainTextEdit()
    text.setPlainText("\n".join(f"• {line}" for line in lines))
    text.setReadOnly(True)
    text.setTabChangesFocus(True)
    return show(parent, title, label(summary, "strong", wrap=True), (text, 1))


def folder(parent: QWidget, title: str) -> Path | None:
    return _remember_pick(
        QFileDialog.getExistingDirectory(parent, title, str(settings.last_folder()))
    )


def files(parent: QWidget, title: str, filters: str = "") -> list[Path]:
    names = QFileDialog.getOpenFileNames(parent, title, str(settings.last_folder()), filters)[0]
    _remember_pick(names[0] if names else "")
    return list(map(Path, names))


def file(parent: QWidget, title: str, filters: str) -> Path | None:
    return _remember_pick(
        QFileDialog.getOpenFileName(parent, title, str(settings.last_folder()), filters)[0]
    )


def new_file(parent: QWidget, title: str, suggested: Path, filters: str = "") -> Path | None:
    dialog = QFileDialog(parent, title, str(settings.last_folder() / suggested), filters)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suggested.suffix)  # So that it asks before that file is replaced.
    dialog.filterSelected.connect(
        lambda name_filter: dialog.setDefaultSuffix(name_filter.rpartition("*")[2][:-1])
    )
    name = dialog.selectedFiles()[0] if dialog.exec() else ""
    dialog.deleteLater()
    return _remember_pick(name)


def open_path(path: Path) -> None:
    """In the system's own program for it."""
    QDesktopServices.openUrl(QUrl.fromLocalFile(str(path)))


def _remember_pick(name: str) -> Path | None:
    if not name:
        return None
    settings.remember_folder(Path(name))
    return Path(name)
