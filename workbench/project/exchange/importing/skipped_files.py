"""Files that no format opens, though they may hold photos or labels."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import PurePosixPath

from workbench.api.detector import alternatives
from workbench.api.format import Format
from workbench.api.label_files import fault_message
from workbench.domain.i18n import tr, tr_n
from workbench.imaging.files import is_photo
from workbench.project.exchange.importing.sources import ImportSource

_CAUSES = {
    **dict.fromkeys((".zip", ".7z", ".rar", ".tar", ".gz", ".tgz", ".bz2", ".xz"), "archive"),
    **dict.fromkeys((".dng", ".cr2", ".cr3", ".nef", ".arw", ".orf", ".raf", ".rw2"), "raw"),
    **dict.fromkeys((".mp4", ".mov", ".avi", ".mkv"), "video"),
}
# What cameras, photo editors, GIS programs and YOLO's trainers put beside a photo.
_SIDECARS = {".xmp", ".aae", ".pp3", ".dop", ".thm", ".wav", ".npy", ".cache"} | {
    *(".jgw", ".tfw", ".pgw", ".wld", ".prj", ".ovr")
}


def messages(
    source: ImportSource,
    photos: Sequence[PurePosixPath],
    formats: Collection[Format],
    *,
    labelled: bool,
) -> Iterator[str]:
    """A sentence for each cause.

    Masks matter only where nothing else has `labelled` the photos.
    """
    opened = {suffix for format in formats for suffix in format.suffixes}
    taken, stems = set(photos), {photo.stem.casefold() for photo in photos}
    by_cause: dict[str, list[PurePosixPath]] = defaultdict(list)
    for name in source.contents:
        suffix = name.suffix.lower()
        if name in taken or name in source.nearby or suffix in opened:
            continue
        if is_photo(name):
            if not labelled:
                by_cause["masks"].append(name)
        elif suffix in _CAUSES:
            by_cause[_CAUSES[suffix]].append(name)
        elif suffix not in _SIDECARS and stems & {name.stem.casefold(), _first_stem(name)}:
            by_cause["no-format"].append(name)
    for cause, (first, *others) in by_cause.items():
        place = str(first)
        if others:
            place = tr_n(
                "{file} and {count} more", "{file} and {count} more", len(others), file=first
            )
        yield fault_message(place, _explanation(cause, formats))


def _explanation(cause: str, formats: Collection[Format]) -> str:
    titles = alternatives(each.title for each in formats if each.write)
    return {
        "archive": tr("An archive inside an import is not opened; unpack it first."),
        "raw": tr("Raw photos are not read; save them as JPEG."),
        "video": tr("Videos are not imported; save frames from them as JPEG."),
        "masks": tr(
            "Masks of single objects and pictures of labels are not read; "
            "export the labels as masks of classes, or as {formats}.",
            formats=titles,
        ),
        "no-format": tr(
            "Labels in such files are not read; export them as {formats}.", formats=titles
        ),
    }[cause]


def _first_stem(name: PurePosixPath) -> str:
    """`leaf` for leaf.jpg.label."""
    return PurePosixPath(name.stem).stem.casefold()
