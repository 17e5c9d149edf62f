"""Light and dark colours, following the system."""

from dataclasses import asdict, dataclass
from importlib.resources import files
from pathlib import Path
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

_RESOURCES = files("workbench_resources")


@dataclass(frozen=True)
class Theme:
    window: str
    surface: str
    text: str
    muted: str
    faint: str
    border: str
    accent: str
    on_accent: str
    tint: str
    warning: str


LIGHT = Theme(
    window="#f3f5f2",
    surface="#ffffff",
    text="#1d231f",
    muted="#5c665f",
    faint="#a3aba5",
    border="#d8ddd7",
    accent="#26734a",
    on_accent="#ffffff",
    tint="#dcefe2",
    warning="#fdf0cf",
)
DARK = Theme(
    window="#181b19",
    surface="#232825",
    text="#e8ece8",
    muted="#a0aaa3",
    faint="#666f69",
    border="#3a423c",
    accent="#5dbf87",
    on_accent="#10251a",
    tint="#2b4436",
    warning="#4a3d19",
)


def current() -> Theme:
    return DARK if QApplication.palette().window().color().lightness() < 128 else LIGHT


def icon() -> QIcon:
    return QIcon(str(_RESOURCES / "icon.svg"))


def follow_system(app: QApplication) -> None:
    def follow(scheme: Qt.ColorScheme) -> None:
        apply(app, DARK if scheme == Qt.ColorScheme.Dark else LIGHT)

    app.setStyle("Fusion")  # not translated
    follow(app.styleHints().colorScheme())
    app.styleHints().colorSchemeChanged.connect(follow)


def apply(app: QApplication, theme: Theme) -> None:
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.surface), QColor(theme.window))
    for roles, colour in (
        ((role.Base, role.ToolTipBase), theme.surface),
        ((role.AlternateBase,), theme.window),
        ((role.Text, role.WindowText, role.ButtonText, role.ToolTipText), theme.text),
        ((role.PlaceholderText,), theme.muted),
        ((role.Highlight, role.Accent, role.Link), theme.accent),
        ((role.HighlightedText,), theme.on_accent),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(theme.faint))
    app.setPalette(palette)
    sheet = Template((_RESOURCES / "theme.qss").read_text(encoding="utf-8"))
    app.setStyleSheet(
        sheet.substitute(asdict(theme), tick=Path(str(_RESOURCES / "tick.svg")).as_posix())
    )
