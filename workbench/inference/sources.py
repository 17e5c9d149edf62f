"""Which photos and videos the user pointed at, and what each is called in the results."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePath

from workbench.domain.errors import UserError
from workbench.imaging.files import is_photo, walk

_VIDEO_SUFFIXES = frozenset(
    {".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mts", ".mpg", ".3gp"}
)


def is_video(path: PurePath) -> bool:
    return path.suffix.lower() in _VIDEO_SUFFIXES


def title_of(sources: Sequence[Path]) -> str:
    first = ", ".join(own_name(each.resolve()) for each in sources[:3])
    return f"{first} and more" if sources[3:] else first


def own_name(path: PurePath) -> str:
    """A root has no name, so it goes by its drive's letter or its network share."""
    if path.drive.endswith(":") and not path.name:
        return f"Drive {path.drive[-2].upper()}"
    return path.name or path.drive.rpartition("\\")[2] or "Root folder"


def named_files(
    sources: Sequence[Path], without: Path, problems: list[str] | None = None
) -> dict[str, Path]:
    """Those in `sources`, each once, by their paths below the folder that was given.

    Photos that would share a name get as many of the folders above them as tell them apart.
    `problems` gets a sentence for each folder that cannot be listed.
    """
    without = Path(os.path.realpath(without))
    depths: dict[Path, int] = {}
    for source in sources:
        if source.resolve().is_relative_to(without):
            raise UserError(
                f"{source} is where the results would go; choose another folder for them."
            )
        if source.is_dir():
            folder = source.resolve()
            files = [path for path in walk(folder, problems) if without not in path.parents]
            # A video that is named like a photo beside it is only that photo's second of motion.
            stills = {path.with_suffix("") for path in files if is_photo(path)}
            for path in files:
                if is_photo(path) or (is_video(path) and path.with_suffix("") not in stills):
                    depths.setdefault(path, len(path.parts) - len(folder.parts))
        elif source.is_file():
            depths.setdefault(source.parent.resolve() / source.name, 1)
        else:
            raise UserError(f"There is no photo or folder at {source}; check the path.")
    while True:
        names = {path: PurePath(*path.parts[-depth:]).as_posix() for path, depth in depths.items()}
        uses = Counter(names.values())
        if len(uses) == len(names):
            return {name: path for path, name in names.items()}
        for path, name in names.items():
            if uses[name] > 1:
                depths[path] += 1
