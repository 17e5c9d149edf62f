"""Finds the photo that a label file means, by name alone. No path in a label file is opened."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath
from urllib.parse import unquote

from workbench.api.format import Labels, side_named
from workbench.api.label_files import BadLabels
from workbench.domain.photo import Split
from workbench.imaging.files import is_photo

# Folder names that say what kind of file is inside, and nothing of which photos.
_KINDS = {"images", "image", "img", "imgs", "photos", "jpegimages"} | {
    *("labels", "label", "annotations", "annotation", "ann", "xml", "json", "txt")
}
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")  # Label Studio puts this before every name.


def parts_of(written: str) -> list[str]:
    """The steps of a path from any computer, or of a URL."""
    return [
        part for part in re.split(r"[\\/]|\?d=", written.strip()) if part not in ("", ".", "..")
    ]


def _fold(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


@lru_cache(maxsize=4096)
def _place(folders: tuple[str, ...]) -> frozenset[str]:
    return frozenset(side_named(part) or _fold(part) for part in folders) - _KINDS


@dataclass(frozen=True)
class Match:
    photo: int
    """A position among the names of the index."""
    closeness: tuple[int, ...]
    """Of two label files for one photo, the greater is the photo's own."""


class Index:
    def __init__(self, names: Sequence[PurePosixPath]) -> None:
        self._names = names
        self._by_name: dict[str, list[int]] = defaultdict(list)
        self._by_place: dict[tuple[str, frozenset[str]], list[int]] = defaultdict(list)
        self._folders = {name.parts[:-1] for name in names}
        for position, name in enumerate(names):
            for key in (_fold(name.name), f"{_fold(name.stem)}.*"):
                self._by_name[key].append(position)
                self._by_place[key, _place(name.parts[:-1])].append(position)

    def find(self, labels: Labels, file: PurePosixPath) -> Match | None:
        """Raises BadLabels where several photos fit equally well."""
        here = (
            file.parts[:-1]
            if labels.beside or not side_named(file.stem)
            else (*file.parts[:-1], file.stem)
        )
        # Label files that lie among photos are about those photos, whatever others are called.
        only_here = labels.beside and bool(here) and here in self._folders
        *folders, name = parts_of(labels.photo) or [""]
        if labels.beside:
            exact = [_fold(name)] if PurePosixPath(_fold(name)).stem == _fold(file.stem) else []
            for key in (*exact, f"{_fold(file.stem)}.*", _fold(file.stem)):
                if match := self._closest(key, (), here, file.stem, only_here):
                    return Match(match.photo, (1, *match.closeness))
        plain = unquote(name.partition("?")[0])
        for spelling in (name, unquote(name), plain, _UPLOAD_PREFIX.sub("", plain)):
            path = PurePosixPath(_fold(spelling))
            for key in (path.name, f"{path.name}.*", *[f"{path.stem}.*"] * is_photo(path)):
                if match := self._closest(key, tuple(map(unquote, folders)), here, name, only_here):
                    return Match(match.photo, (int(not labels.beside), *match.closeness))
        return None

    def _closest(
        self, key: str, written: tuple[str, ...], here: tuple[str, ...], name: str, only_here: bool
    ) -> Match | None:
        place = _place((*here, *written))
        scored = []
        for position in self._by_place.get((key, place)) or self._by_name.get(key) or []:
            folders = self._names[position].parts[:-1]
            if only_here and folders != here:
                continue
            theirs = _place(folders)
            sides = theirs & set(Split), place & set(Split)
            if all(sides) and not sides[0] & sides[1]:
                continue  # labels/val/1.txt is not about images/train/1.jpg.
            steps = zip(reversed(folders), reversed(written), strict=False)
            shared = next((n for n, (a, b) in enumerate(steps) if _fold(a) != _fold(b)), None)
            agreed = min(len(folders), len(written)) if shared is None else shared
            same_case = name in (self._names[position].name, self._names[position].stem)
            scored.append(
                ((agreed, len(theirs & place), -len(theirs ^ place), same_case), position)
            )
        if not scored:
            return None
        scored.sort(reverse=True)
        if len(scored) > 1 and scored[0][0] == scored[1][0]:
            first, second = (self._names[position] for _, position in scored[1::-1])
            raise BadLabels(f"could mean {first} or {second}; put it beside its photo")
        return Match(scored[0][1], (scored[0][0][1], scored[0][0][3]))
