"""Which of an import's pictures are masks, and of which photo and class.

Names only tell which pictures are worth a look. A mask is known by its flat colours.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from workbench.api.label_files import BadLabels, Fault, Folder, LabelFile
from workbench.api.layout import FILE_TYPE_FOLDERS, split_named
from workbench.domain.i18n import tr
from workbench.domain.progress import Progress
from workbench.imaging.files import is_photo
from workbench_plugins.formats.masks import pixels
from workbench_plugins.formats.masks.pixels import GREY, Mask
from workbench_plugins.formats.voc import MASK_FOLDERS

_LOSSLESS = (".png", ".tif", ".tiff", ".bmp", ".gif")
_MARK = re.compile(r"masks?|segmentationclass(png|raw|aug)?")
_FILLER = re.compile(
    rf"{_MARK.pattern}|seg(ment(ation)?s?|maps?)?|gt|ground|(ground)?truths?|labels?"
    r"|ann(otations?)?|binary|png|jpe?g|dir|maps?"
)
_SEPARATORS = re.compile(r"[-_. ]+")
_PROBES = 3
"""If so many pictures that are named alike are photos, the rest are not decoded."""
_NOT_FLAT = Fault(
    tr(
        "The picture is named like a mask, but has too many shades to be read as one; save it as "
        "a PNG with one flat colour for each class."
    ),
    cause="mask-not-flat",
)


@dataclass(frozen=True)
class Found:
    file: PurePosixPath
    content: Mask | Fault
    photo: str
    """Its folders, as far as the mask's path tells them, and its stem."""
    class_name: str
    """What the rest of the mask's path says, if anything."""


class _Photos:
    def __init__(self, names: Iterable[PurePosixPath]) -> None:
        self._by_stem: dict[str, list[PurePosixPath]] = defaultdict(list)
        for name in names:
            self._by_stem[name.stem.casefold()].append(name)

    def of(self, file: PurePosixPath) -> tuple[str, str, list[PurePosixPath]] | None:
        """The longest part of its stem that other pictures have, the rest of it, and those."""
        for stem, affix in _splits(file.stem):
            if others := [each for each in self._by_stem.get(stem.casefold(), ()) if each != file]:
                return stem, affix, others
        return None


def find(folder: Folder, known: Sequence[PurePosixPath], progress: Progress) -> list[Found]:
    """`known` are the project's photos, which a mask may belong to as well."""
    pictures = [name for name in folder.contents if is_photo(name) and not _is_by_product(name)]
    file_names = {name.name for name in pictures}
    known = [name for name in known if name.name not in file_names]
    everything = _Photos([*pictures, *known])
    groups: dict[tuple[object, ...], list[PurePosixPath]] = defaultdict(list)
    for name in pictures:
        partner = everything.of(name)
        if _is_marked(name) or (partner and name.suffix.lower() in _LOSSLESS):
            affix = partner[1] if partner else _is_marked(name)
            groups[name.parent, name.suffix, affix].append(name)
    contents = _read_groups(folder, list(groups.values()), progress)
    others = [name for name in pictures if name not in contents]
    photos, unmarked = _Photos([*others, *known]), _Photos(_unmarked([*pictures, *known]))

    found = []
    for name in pictures:
        partner = photos.of(name) if name in contents else None
        if _is_marked(name):
            partner = partner or unmarked.of(name)
        if partner and (name in contents or _is_marked(name)):
            found.append(_found(name, contents.get(name, _NOT_FLAT), *partner))
    taken = {each.file for each in found}
    patterns = {
        (name.parent, name.suffix, partner[1]) for name in taken if (partner := photos.of(name))
    }
    for name in pictures:
        if name not in taken and (stem := _orphan_stem(name, patterns, name in contents)):
            content = contents.get(name) or _read(folder, name)
            if isinstance(content, Mask):
                found.append(_found(name, content, stem, "", []))
    return found


def _read_groups(
    folder: Folder, groups: Sequence[Sequence[PurePosixPath]], progress: Progress
) -> dict[PurePosixPath, Mask | Fault]:
    """The masks. What is named like them but cannot be read as one has its fault."""
    contents: dict[PurePosixPath, Mask | Fault] = {}
    done, total = 0, sum(map(len, groups))
    for names in groups:
        read: dict[PurePosixPath, Mask | Fault] = {}
        has_masks = False
        for name in names:
            if not has_masks and list(read.values()).count(_NOT_FLAT) >= _PROBES:
                break
            progress((done + len(read)) / total, tr("Reading masks"))
            read[name] = _read(folder, name)
            has_masks |= isinstance(read[name], Mask)
        done += len(names)
        # Beside masks of its own name, a picture with shades is more likely another photo.
        contents |= {
            name: content
            for name, content in read.items()
            if content is not _NOT_FLAT and (has_masks or _is_marked(name))
        }
    return contents


def _read(folder: Folder, name: PurePosixPath) -> Mask | Fault:
    try:
        mask = pixels.read(LabelFile(folder, name))
    except BadLabels as error:
        return error.fault
    if mask is None or (len(mask.colours) == 1 and mask.colours[0] % GREY and not _is_marked(name)):
        return _NOT_FLAT
    return mask


def _found(
    file: PurePosixPath,
    content: Mask | Fault,
    stem: str,
    affix: str,
    photos: Sequence[PurePosixPath],
) -> Found:
    """A folder that the photo does not lie in may name the class, as the affix may."""
    theirs = {part.casefold() for photo in photos for part in photo.parent.parts}
    place = [part for part in file.parent.parts if part.casefold() in theirs or split_named(part)]
    own = [part for part in file.parent.parts if part not in place]
    names = [affix, *(part for part in reversed(own) if part.lower() not in FILE_TYPE_FOLDERS)]
    class_name = next(filter(None, map(_without_filler, names)), "")
    return Found(file, content, "/".join([*place, stem]), class_name)


def _orphan_stem(
    name: PurePosixPath, patterns: set[tuple[PurePosixPath, str, str]], was_read: bool
) -> str | None:
    """The stem of the missing photo, if this is named as a mask, or as the other masks are."""
    marked = was_read and _is_marked(name)
    for stem, affix in _splits(name.stem):
        if (name.parent, name.suffix, affix) in patterns or (marked and _has_mark(affix)):
            return stem
    return name.stem if marked else None


def _splits(stem: str) -> Iterator[tuple[str, str]]:
    """Each way to see it as a photo's stem with a suffix, or else with a prefix."""
    yield stem, ""
    gaps = list(_SEPARATORS.finditer(stem))
    yield from ((stem[: gap.start()], stem[gap.end() :]) for gap in reversed(gaps))
    yield from ((stem[gap.end() :], stem[: gap.start()]) for gap in gaps)


def _without_filler(name: str) -> str:
    """A number alone counts a photo's objects, and names no class."""
    kept = " ".join(word for word in _SEPARATORS.split(name) if not _FILLER.fullmatch(word.lower()))
    return "" if kept.strip().isdecimal() else kept.strip()


def _has_mark(name: str) -> bool:
    return any(map(_MARK.fullmatch, _SEPARATORS.split(name.lower())))


def _is_marked(name: PurePosixPath) -> bool:
    """Whether its name or a near folder's calls it a mask."""
    return any(map(_has_mark, (*name.parts[-3:-1], name.stem)))


def _unmarked(names: Iterable[PurePosixPath]) -> Iterator[PurePosixPath]:
    return (name for name in names if not _is_marked(name))


def _is_by_product(name: PurePosixPath) -> bool:
    """VOC's masks of instances, and the pictures that only show the labels."""
    return any(part in MASK_FOLDERS and not _has_mark(part) for part in name.parts)
