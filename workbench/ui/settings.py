"""What the window remembers for its user, outside any project."""

from pathlib import Path

from PySide6.QtCore import QSettings, QStandardPaths

from workbench.domain.files import DATABASE

_RECENT = 5


def _stored() -> QSettings:
    return QSettings(
        QSettings.Format.IniFormat, QSettings.Scope.UserScope, "orchard-workbench", "window"
    )


def recent_projects() -> list[Path]:
    stored = _stored().value("recent", [], list)
    assert isinstance(stored, list)
    return [Path(folder) for folder in stored if Path(folder, DATABASE).is_file()]


def remember_project(folder: Path) -> None:
    folders = dict.fromkeys([folder, *recent_projects()])
    _stored().setValue("recent", list(map(str, folders))[:_RECENT])


def documents() -> Path:
    return Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation))


def place() -> Path:
    """Where a file dialog starts: beside the last pick, unless that was on a card that is gone."""
    last = Path(str(_stored().value("place", str(documents()))))
    return last if last.is_dir() else Path.home()


def remember_place(picked: Path) -> None:
    """Not within a project, where nobody keeps her own photos."""
    if not (picked.parent / DATABASE).exists():
        _stored().setValue("place", str(picked.parent))
