"""Which photos and videos the user pointed at, and what each is called in the results."""

import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path, PurePath

from workbench.domain.errors import UserError
from workbench.domain.i18n import tr
from workbench.imaging.files import is_photo, walk
from workbench.imaging.problems import FileProblem

TITLE_NAMES = 3
"""How many of a survey's sources its title names."""
_VIDEO_SUFFIXES = frozenset(
    {".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mts", ".mpg", ".3gp"}
)


def is_video(path: PurePath) -> bool:
    return path.suffix.lower() in _VIDEO_SUFFIXES


def source_names(sources: Sequence[Path]) -> tuple[str, ...]:
    return tuple(own_name(source.resolve()) for source in sources)


def own_name(path: PurePath) -> str:
    """A root has no name, so it goes by its drive (`E:`), its network share, or `/`."""
    if path.drive.endswith(":") and not path.name:
        return path.drive[-2:].upper()
    return path.name or path.drive.rpartition("\\")[2] or "/"


def title_of_names(names: Sequence[str]) -> str:
    """What people see a survey called, from its `source_names`."""
    listed = ", ".join(map(_shown_name, names[:TITLE_NAMES]))
    return tr("{names} and more", names=listed) if len(names) > TITLE_NAMES else listed


def _shown_name(name: str) -> str:
    if re.fullmatch("[A-Z]:", name):
        return tr("Drive {letter}", letter=name[0])
    return tr("Root folder") if name == "/" else name


def named_files(
    sources: Sequence[Path],
    without: Path,
    on_problem: Callable[[FileProblem], None] = lambda _: None,
) -> dict[str, Path]:
    """Those in `sources`, each once, by their paths below the folder that was given.

    Photos that would share a name get as many of the folders above them as tell them apart.
    `on_problem` is told of each folder that cannot be listed.
    """
    without = Path(os.path.realpath(without))
    depths: dict[Path, int] = {}
    for source in sources:
        if source.resolve().is_relative_to(without):
            raise UserError(
                tr(
                    "{path} is where the results would go; choose another folder for them.",
                    path=source,
                )
            )
        if source.is_dir():
            folder = source.resolve()
            files = [
                path for path in walk(folder, on_problem=on_problem) if without not in path.parents
            ]
            # A video that is named like a photo beside it is the clip of a Live Photo.
            stills = {path.with_suffix("") for path in files if is_photo(path)}
            for path in files:
                if is_photo(path) or (is_video(path) and path.with_suffix("") not in stills):
                    depths.setdefault(path, len(path.parts) - len(folder.parts))
        elif source.is_file():
            depths.setdefault(source.parent.resolve() / source.name, 1)
        else:
            raise UserError(
                tr("There is no photo or folder at {path}; check the path.", path=source)
            )
    while True:
        names = {path: PurePath(*path.parts[-depth:]).as_posix() for path, depth in depths.items()}
        uses = Counter(names.values())
        if len(uses) == len(names):
            return {name: path for path, name in names.items()}
        for path, name in names.items():
            if uses[name] > 1:
                depths[path] += 1
