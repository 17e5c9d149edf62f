"""The train, val and test split that an imported set comes with."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from workbench.api.format import Labels, split_named
from workbench.api.label_files import BadLabels, Folder, LabelFile
from workbench.api.layout import parts_of
from workbench.domain.photo import Split
from workbench.project.exchange.importing.pairing import Index, find
from workbench.project.exchange.importing.problems import Problem

UNFINISHED = "in-progress.txt"

Declared = tuple[PurePosixPath, str, Split]
"""A settings file, a path as it writes it, and that path's side."""


def of_path(name: PurePosixPath) -> Split | None:
    return next(filter(None, map(split_named, reversed(name.parts[:-1]))), None)


def of_photos(
    folder: Folder,
    photos: Sequence[PurePosixPath],
    index: Index,
    declared: Sequence[Declared],
    problems: list[Problem],
) -> list[Split | None]:
    """Lists of photos count most, then the folders in a settings file, then folder names."""
    places = _resolved(folder, photos, declared)
    sides = [
        next((places[at] for at in photo.parents if at in places), None) or of_path(photo)
        for photo in photos
    ]
    listed: dict[int, Split] = {}
    for file in folder.files(".txt"):
        side = places.get(file.name) or split_named(file.name.stem)
        if side and file.name.parent.name not in ("Segmentation", "Layout", "Action"):
            for position in _listed_in(file, index, problems):
                # A photo that is listed twice must never train on what it is scored on.
                listed[position] = max(side, listed.get(position, side), key=list(Split).index)
    return [listed.get(position, side) for position, side in enumerate(sides)]


def unfinished(folder: Folder, index: Index, problems: list[Problem]) -> set[int]:
    """The photos that our own export lists as not done."""
    lists = (file for file in folder.files(".txt") if file.name.name == UNFINISHED)
    return {position for file in lists for position in _listed_in(file, index, problems)}


def _listed_in(file: LabelFile, index: Index, problems: list[Problem]) -> list[int]:
    positions = []
    with suppress(BadLabels):  # The file was reported when the formats looked at it.
        for line in filter(str.strip, file.text.splitlines()):
            try:
                found = find([index], Labels(line), file.name.with_name("list"))
            except BadLabels:
                message = (
                    f"{file.name} lists {line.strip()}, which is the name of several photos, so "
                    "that line was not used; write the photo's folder before its name."
                )
                problems.append(Problem(str(file.name), message, cause="listed name is shared"))
            else:
                positions += [found[1].photo] if found else []
    return positions


def _resolved(
    folder: Folder, photos: Sequence[PurePosixPath], declared: Sequence[Declared]
) -> Mapping[PurePosixPath, Split]:
    """Paths may be another computer's, so the longest ending that exists here is taken."""
    present = {
        at for parent in {photo.parent for photo in photos} for at in (parent, *parent.parents)
    }
    claims: dict[PurePosixPath, set[Split]] = defaultdict(set)
    for file, written, side in declared:
        parts = parts_of(written)
        endings = (file.parent.joinpath(*parts[start:]) for start in range(len(parts)))
        if found := next((at for at in endings if at in present or at in folder.contents), None):
            claims[found].add(side)
    # One folder given as both `train` and `val` is how people write that they have no split.
    return {place: sides.pop() for place, sides in claims.items() if len(sides) == 1}
