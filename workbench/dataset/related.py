"""Groups related photos: copies, bursts, and files that are named after one original."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import PurePosixPath

import numpy as np

from workbench.api.format import LEFT_OUT
from workbench.api.layout import split_named
from workbench.dataset.neighbours import (
    BURST_GAP,
    BURST_SPAN,
    MAX_GROUP_SIZE,
    Link,
    distances,
    graph_of,
)

COPY_OVERLAP = 0.95
"""From here on, one photo is a copy or a crop of the other. Below, the camera has moved."""
_COPY_DRIFT = 0.1
"""The share of a view by which a copy of a copy may have moved, or a slow walk would be one set."""
_MAX_VIEWS = 3
_EXPORT_FOLDERS = (LEFT_OUT, "in-progress", "unlabelled")

_ROBOFLOW = re.compile(r"(_(jpe?g|png|bmp|webp|tiff?|heic))?\.rf\.[0-9a-z]{16,}$")
_EDIT_WORD = (
    r"aug(?:mented|ment)?|tile|patch|slice|crop(?:ped)?|[hv]?flip(?:ped)?(?:_?(?:lr|tb|h|v))?"
    r"|mirror(?:ed)?|rot(?:ated?|(?:90|180|270)(?!\d))|\d+deg|blur(?:red)?|nois[ey]|bright|dark|resized|scaled|copy|edited"
)
_DERIVED = (
    re.compile(rf"(.+?)[ _.-]+(?:(?:{_EDIT_WORD})[ _()\d-]*)+"),
    re.compile(rf"(?:copy of |(?:{_EDIT_WORD})\d*[_-]+)(.+)"),
    re.compile(r"(.+?)[_-](?:r|row|x|y)_?\d+[_-]?(?:c|col|x|y)_?\d+"),
    re.compile(
        r"(?!.*(?:19|20)\d\d_\d\d_\d\d)(.+?)(?:_\d+){2}(?:_[1-9]\d{2,}){2}"
    ),  # A tile's corners, as SAHI writes them.
    # A camera's own name with a number after it; a year in its place would be a date.
    re.compile(r"((?:img|dsc[nf]?|dji|gopr|p)_?(?!20\d\d\D)\d{4,7}(?:[_-].*)?)[_-]\d{1,3}"),
)


class _UnionFind:
    """Disjoint sets of photos. The root of each is its lowest member."""

    def __init__(self) -> None:
        self.parents: dict[int, int] = {}

    def find(self, photo: int) -> int:
        parents = self.parents
        while parents.setdefault(photo, photo) != photo:
            parents[photo] = parents[parents[photo]]
            photo = parents[photo]
        return photo

    def union(self, members: Iterable[int]) -> int:
        roots = {self.find(photo) for photo in members}
        self.parents |= dict.fromkeys(roots, min(roots))
        return min(roots)


def copy_sets(links: Iterable[Link]) -> dict[int, int]:
    """For each photo that has a copy, the lowest photo among its copies."""
    graph = graph_of(link for link in links if link.overlap >= COPY_OVERLAP)
    roots: dict[int, int] = {}
    for photo in sorted(graph):
        if photo not in roots:
            for copy in distances(graph, [photo], _COPY_DRIFT):
                roots.setdefault(copy, photo)
    return dict(sorted(roots.items()))


def groups(
    names: Sequence[PurePosixPath], taken: Sequence[datetime | None], links: Sequence[Link]
) -> list[int]:
    """For each photo, the first position in its group."""
    sets = _UnionFind()
    for members in (*copy_sets(links).items(), *_name_families(names), *_bursts(taken)):
        sets.union(members)
    return [sets.find(photo) for photo in range(len(names))]


def clusters(groups: Sequence[int], links: Sequence[Link]) -> list[int]:
    """Each photo's group, joined with its closest views: what the bootstrap resamples as one.

    Only a few join, or a walk along a row would be a single sample.
    """
    sets = _UnionFind()
    views: dict[int, int] = defaultdict(lambda: 1)
    for link in sorted(links, key=lambda link: -link.overlap):
        a, b = sets.find(groups[link.first]), sets.find(groups[link.second])
        if a != b and (together := views[a] + views[b]) <= _MAX_VIEWS:
            views[sets.union((a, b))] = together
    return [sets.find(group) for group in groups]


def _name_families(names: Sequence[PurePosixPath]) -> Iterator[list[int]]:
    """Files that are named after one original, such as `leaf7_flip.jpg`, with that original."""
    derived: dict[tuple[tuple[str, ...], str], list[int]] = defaultdict(list)
    originals: dict[tuple[tuple[str, ...], str], list[int]] = defaultdict(list)
    for position, name in enumerate(names):
        # Cameras reuse their numbers, so a name counts within its folder, whatever the split.
        folders = tuple(
            part
            for part in name.parts[:-1]
            if not (split_named(part) or part in _EXPORT_FOLDERS or re.match(_EDIT_WORD, part))
        )
        own = name.stem.casefold()
        stem = _ROBOFLOW.sub("", own)
        base = next(filter(None, (pattern.fullmatch(stem) for pattern in _DERIVED)), None)
        if base is not None:
            derived[folders, base[1]].append(position)
        else:
            originals[folders, stem].append(position)
            if stem != own:
                derived[folders, stem].append(position)
    for (folders, stem), members in derived.items():
        original = originals[folders, stem]
        # `leaf_crop_7` and `aug_12` are numbered photos; `leaf7_crop_2` is a part of one.
        is_specific = original or (re.search(r"\d", stem) and not stem.isdigit())
        if is_specific and len(members) <= MAX_GROUP_SIZE:
            yield members + original


def _bursts(taken: Sequence[datetime | None]) -> Iterator[list[int]]:
    timed = sorted((moment, position) for position, moment in enumerate(taken) if moment)
    seconds = np.array([(moment - timed[0][0]).total_seconds() for moment, _ in timed])
    runs = np.split(np.arange(len(timed)), np.flatnonzero(np.diff(seconds) > BURST_GAP) + 1)
    while runs:
        run = runs.pop()
        if len(run) < 2:
            continue
        if seconds[run[-1]] - seconds[run[0]] > BURST_SPAN:  # A walk: cut it at its longest pause.
            pauses = np.diff(seconds[run])
            longest = np.flatnonzero(pauses == pauses.max())
            runs += np.split(run, [longest[len(longest) // 2] + 1])
        elif len(run) <= MAX_GROUP_SIZE:
            yield [timed[index][1] for index in run.tolist()]
