"""Which photos the user pointed at, and what each is called in the results."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePath

from workbench.domain.errors import UserError
from workbench.imaging.files import is_photo, walk


def named_photos(sources: Sequence[Path]) -> dict[str, Path]:
    """The photos in `sources`, each once, by their paths below the folder that was given.

    Photos that would share a name get as many of the folders above them as tell them apart.
    """
    depths: dict[Path, int] = {}
    for source in sources:
        if source.is_dir():
            folder = source.resolve()
            for path in filter(is_photo, walk(folder)):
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
