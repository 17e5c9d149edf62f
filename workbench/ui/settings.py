"""What the window remembers for its user, outside any project."""

from pathlib import Path

from PySide6.QtCore import QSettings, QStandardPaths

from workbench.domain.files import DATABASE

_MAX_RECENT = 5


def _settings() -> QSettings:
    return QSettings(
        QSettings.Format.IniFormat, QSettings.Scope.UserScope, "orchard-workbench", "window"
    )


def recent_projects() -> list[Path]:
    stored = _settings().value("recent", [], list)
    assert isinstance(stored, list)
    return [Path(folder) for folder in stored if Path(folder, DATABASE).is_file()]


def remember_project(folder: Path) -> None:
    folders = dict.fromkeys([folder, *recent_projects()])
    _settings().setValue("recent", list(map(str, folders))[:_MAX_RECENT])


def author() -> str:
    """The name that the user gave for her boxes; empty if she gave none."""
    return str(_settings().value("author", ""))


def remember_author(name: str) -> None:
    _settings().setValue("author", name)


def documents() -> Path:
    return Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation))


def last_folder() -> Path:
    """Where a file dialog starts: beside the last pick, unless that was on a card that is gone."""
    last = Path(str(_settings().value("place", str(documents()))))
    return last if last.is_dir() else Path.home()


def remember_folder(picked: Path) -> None:
    """Not within a project, where nobody keeps her own photos."""
    if not (picked.parent / DATABASE).exists():
        _settings().setValue("place", str(picked.parent))
