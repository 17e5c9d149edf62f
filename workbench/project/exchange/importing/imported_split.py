"""The train, val and test split that an imported set comes with."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from workbench.api.format import Labels, split_named
from workbench.api.label_files import BadLabels, Folder, LabelFile
from workbench.api.layout import parts_of
from workbench.domain.i18n import tr
from workbench.domain.photo import Split
from workbench.project.exchange.importing.pairing import Index, find
from workbench.project.exchange.importing.problems import Problem

UNFINISHED = "in-progress.txt"
_OTHER_TASKS = ("Layout", "Action")  # not translated
"""Folders whose lists split the set for another task than detection."""
_DETECTION, _SEGMENTATION = "Main", "Segmentation"  # not translated
"""The lists for segmentation hold where there are none for detection."""

Declared = tuple[PurePosixPath, str, Split]
"""A settings file, a path as it writes it, and that path's split."""


def of_path(name: PurePosixPath) -> Split | None:
    return next(filter(None, map(split_named, reversed(name.parts[:-1]))), None)


def of_photos(
    folder: Folder,
    photos: Sequence[PurePosixPath],
    index: Index,
    *,
    declared: Sequence[Declared],
    problems: list[Problem],
) -> list[Split | None]:
    """Lists of photos count most, then the folders in a settings file, then folder names."""
    places = _resolve(folder, photos, declared)
    splits = [
        next((places[at] for at in photo.parents if at in places), None) or of_path(photo)
        for photo in photos
    ]
    listed: dict[int, Split] = {}
    list_folders = {file.name.parent for file in folder.files(".txt")}
    outranked = {at.with_name(_SEGMENTATION) for at in list_folders if at.name == _DETECTION}
    for file in folder.files(".txt"):
        split = places.get(file.name) or split_named(file.name.stem)
        if (
            split
            and file.name.parent.name not in _OTHER_TASKS
            and file.name.parent not in outranked
        ):
            for position in _listed_in(file, index, problems):
                # A photo that is listed twice must never train on what it is scored on.
                listed[position] = max(split, listed.get(position, split), key=list(Split).index)
    return [listed.get(position, split) for position, split in enumerate(splits)]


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
                message = tr(
                    "{file} lists {name}, which is the name of several photos, so that line was "
                    "not used; write the photo's folder before its name.",
                    file=file.name,
                    name=line.strip(),
                )
                problems.append(Problem(str(file.name), message, cause="listed-name-is-shared"))
            else:
                positions += [found[1].photo] if found else []
    return positions


def _resolve(
    folder: Folder, photos: Sequence[PurePosixPath], declared: Sequence[Declared]
) -> Mapping[PurePosixPath, Split]:
    """Paths may be another computer's, so the longest ending that exists here is taken."""
    present = {
        at for parent in {photo.parent for photo in photos} for at in (parent, *parent.parents)
    }
    splits_by_place: dict[PurePosixPath, set[Split]] = defaultdict(set)
    for file, written, split in declared:
        parts = parts_of(written)
        endings = (file.parent.joinpath(*parts[start:]) for start in range(len(parts)))
        if found := next((at for at in endings if at in present or at in folder.contents), None):
            splits_by_place[found].add(split)
    # One folder given as both `train` and `val` is how people write that they have no split.
    return {place: splits.pop() for place, splits in splits_by_place.items() if len(splits) == 1}
