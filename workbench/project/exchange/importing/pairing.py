"""Finds the photo that a label file means, by name alone. No path in a label file is opened."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath
from urllib.parse import unquote

from workbench.api.format import Labels
from workbench.api.label_files import BadLabels
from workbench.api.layout import FILE_TYPE_FOLDERS, parts_of, set_root, split_named
from workbench.domain.i18n import tr
from workbench.domain.photo import Split
from workbench.imaging.files import is_photo
from workbench.project.exchange.importing import name_variants

_SPLITS = frozenset(Split)


def _casefold(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def _stem(name: str) -> str:
    path = PurePosixPath(_casefold(name))
    return path.stem if is_photo(path) else path.name


@lru_cache(maxsize=4096)
def _place(folders: tuple[str, ...]) -> frozenset[str]:
    return frozenset(split_named(part) or _casefold(part) for part in folders) - FILE_TYPE_FOLDERS


@dataclass(frozen=True)
class Match:
    photo: int
    """A position among the names of the index."""
    closeness: tuple[int, ...]
    """Of two label files for one photo, the greater is the photo's own."""
    other_copy: bool = False
    """The labels were made on a copy that may have been flipped, turned or cropped."""


@dataclass(frozen=True)
class _Query:
    key: str
    name: str
    """The photo's name as it is written."""
    folders: tuple[str, ...]
    """The folders that are written before that name."""
    rank: int


def find(
    indexes: Sequence["Index"], labels: Labels, file: PurePosixPath
) -> tuple[int, Match] | None:
    """The first index that has the photo. A name that a tool has changed comes last."""
    for changed in (False, True):
        for position, index in enumerate(indexes):
            if match := index.find(labels, file, changed=changed):
                return position, match
    return None


class Index:
    def __init__(self, names: Sequence[PurePosixPath]) -> None:
        self._names = names
        self._by_name: dict[str, list[int]] = defaultdict(list)
        self._by_place: dict[tuple[str, frozenset[str]], list[int]] = defaultdict(list)
        self._folders = {name.parts[:-1] for name in names}
        self._above_photos = {at[:depth] for at in self._folders for depth in range(len(at) + 1)}
        for position, name in enumerate(names):
            stem = _casefold(name.stem)
            for key in (_casefold(name.name), f"{stem}.*", *name_variants.photo_keys(stem)):
                self._by_name[key].append(position)
                self._by_place[key, _place(name.parts[:-1])].append(position)

    def find(self, labels: Labels, file: PurePosixPath, *, changed: bool = False) -> Match | None:
        """By the name as it is, or as a tool has `changed` it.

        Raises BadLabels where several photos fit equally well.
        """
        for query in (_changed_names if changed else _exact_names)(labels, file):
            if query.key in self._by_name and (match := self._closest(query, labels, file)):
                return match
        return None

    def _closest(self, query: _Query, labels: Labels, file: PurePosixPath) -> Match | None:
        here, written = file.parts[:-1], query.folders
        # Label files that lie among photos are about those photos, whatever others are called.
        only_here = labels.beside and bool(here) and here in self._folders
        if split_named(file.stem) and not labels.beside:
            here = (*here, file.stem)
        place, own_set = _place((*here, *written)), self._set_of(file)
        scored = []
        for position in self._by_place.get((query.key, place)) or self._by_name[query.key]:
            photo = self._names[position]
            folders = photo.parts[:-1]
            theirs = _place(folders)
            if only_here and folders != here:
                continue
            if theirs & _SPLITS and place & _SPLITS and not theirs & place & _SPLITS:
                continue  # labels/val/1.txt is not about images/train/1.jpg.
            if folders[: len(own_set)] != own_set and not theirs & _place(written) - _SPLITS:
                continue  # apples/labels/1.txt is not about moths/images/1.jpg.
            steps = zip(reversed(folders), reversed(written), strict=False)
            shared = next(
                (n for n, (a, b) in enumerate(steps) if _casefold(a) != _casefold(b)), None
            )
            agreed = min(len(folders), len(written)) if shared is None else shared
            # CVAT's instances_north.json is about images/north.
            hinted = labels.split in theirs or _casefold(file.stem).rpartition("_")[2] in theirs
            same_case = query.name in (photo.name, photo.stem)
            score = (agreed, len(theirs & place), hinted, -len(theirs ^ place), same_case)
            scored.append((score, position))
        if not scored:
            return None
        scored.sort(reverse=True)
        if len(scored) > 1 and scored[0][0] == scored[1][0]:
            first, second = (self._names[position] for _, position in scored[1::-1])
            problem = tr(
                "The file could mean {first} or {second}; put it beside its photo.",
                first=first,
                second=second,
            )
            raise BadLabels(problem, cause="two-photos")
        (_, in_common, _, _, same_case), position = scored[0]
        stems = _casefold(query.name), _casefold(self._names[position].stem)
        other_copy = "/" in query.key and (
            name_variants.is_from_roboflow(_stem(stems[0]))
            or name_variants.is_from_roboflow(stems[1])
        )
        return Match(position, (query.rank, in_common, same_case), other_copy)

    def _set_of(self, file: PurePosixPath) -> tuple[str, ...]:
        """The nearest folder above the file that has photos of its own."""
        root = set_root(file.parent).parts
        while root and root not in self._above_photos:
            root = root[:-1]
        return root


def _written(labels: Labels) -> tuple[tuple[str, ...], str]:
    *folders, name = parts_of(labels.photo) or [""]
    return tuple(part for folder in folders for part in parts_of(unquote(folder))), name


def _exact_names(labels: Labels, file: PurePosixPath) -> Iterator[_Query]:
    folders, name = _written(labels)
    if labels.beside:
        own = _casefold(file.stem)
        exact = [_casefold(name)] if PurePosixPath(_casefold(name)).stem == own else []
        yield from (_Query(key, file.stem, (), rank=1) for key in (*exact, f"{own}.*", own))
    for spelling in (name, unquote(name), unquote(name.partition("?")[0])):
        *more, last = parts_of(spelling) or [""]  # A URL may encode its slashes too.
        for key in (_casefold(last), f"{_casefold(last)}.*", f"{_stem(last)}.*"):
            yield _Query(key, name, (*folders, *more), rank=int(not labels.beside))


def _changed_names(labels: Labels, file: PurePosixPath) -> Iterator[_Query]:
    folders, name = _written(labels)
    *more, name = parts_of(unquote(name.partition("?")[0])) or [""]
    if labels.beside:
        yield from (
            _Query(k, file.stem, (), rank=0) for k in name_variants.label_keys(_stem(file.stem))
        )
    for key in name_variants.label_keys(_stem(name)) if name else ():
        yield _Query(key, name, (*folders, *more), rank=-1 if labels.beside else 1)
