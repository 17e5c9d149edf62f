"""Which of the files that a user points at are worth a look."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePath

from workbench.domain.files import DATABASE
from workbench.imaging.decode import SUFFIXES

_CLUTTER = frozenset({"__macosx", "thumbs.db", "desktop.ini", "@eadir", "$recycle.bin"})
_MADE_BY_A_PROJECT = ("backups", "cache", "runs", "surveys")


def is_clutter(name: str) -> bool:
    """Whether a file or folder of this name was left by an operating system."""
    return name.startswith(".") or name.lower() in _CLUTTER


def is_photo(path: PurePath) -> bool:
    return path.suffix.lower() in SUFFIXES


def walk(folder: Path) -> Iterator[Path]:
    """Every file below `folder` in name order, but clutter and the copies that projects hold."""
    entered = set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        real = Path(parent).resolve()
        if real in entered:  # A link has led back to a folder that was already walked.
            folders.clear()
            continue
        entered.add(real)
        copies = set(_MADE_BY_A_PROJECT if DATABASE in files else ())
        if copies and Path(parent) != folder:  # Whoever picks a project itself means its photos.
            copies.add("photos")
        folders[:] = sorted(name for name in set(folders) - copies if not is_clutter(name))
        yield from (Path(parent, name) for name in sorted(files) if not is_clutter(name))
