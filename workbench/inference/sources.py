"""Which photos and videos the user pointed at, and what each is called in the results."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePath

from workbench.domain.errors import UserError
from workbench.imaging.files import is_photo, walk
from workbench.inference.outputs import DETECTIONS, MARKED

_VIDEO_SUFFIXES = frozenset(
    {".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mts", ".mpg", ".3gp"}
)


def is_video(path: PurePath) -> bool:
    return path.suffix.lower() in _VIDEO_SUFFIXES


def named_files(sources: Sequence[Path], without: Path) -> dict[str, Path]:
    """Those in `sources`, each once, by their paths below the folder that was given.

    Photos that would share a name get as many of the folders above them as tell them apart.
    """
    without = without.resolve()
    depths: dict[Path, int] = {}
    for source in sources:
        if source.resolve().is_relative_to(without):
            raise UserError(
                f"{source} is where the results would go; choose another folder for them."
            )
        if source.is_dir():
            folder = source.resolve()
            files = list(walk(folder))
            own = {without, *(each.with_name(MARKED) for each in files if each.name == DETECTIONS)}
            files = [path for path in files if own.isdisjoint(path.parents)]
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
