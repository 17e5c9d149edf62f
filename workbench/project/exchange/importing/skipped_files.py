"""Files that no format opens, though they may hold photos or labels."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import PurePosixPath

from workbench.domain.words import and_more
from workbench.imaging.files import is_photo
from workbench.project.exchange.importing.sources import ImportSource

_NO_FORMAT = "labels in such files are not read; export them as COCO, YOLO or Pascal VOC"
_MASKS = "labels that are pictures of masks are not read; export them as COCO"
_REASONS = {
    suffix: reason
    for suffixes, reason in (
        (
            ".zip .7z .rar .tar .gz .tgz .bz2 .xz",
            "an archive inside an import is not opened; unpack it first",
        ),
        (".dng .cr2 .cr3 .nef .arw .orf .raf .rw2", "raw photos are not read; save them as JPEG"),
        (".mp4 .mov .avi .mkv", "videos are not imported; save frames from them as JPEG"),
        (
            ".jsonl .ndjson .manifest .geojson .tfrecord .tfrecords .record .parquet .mat .roi "
            ".vott .odgt",
            _NO_FORMAT,
        ),
    )
    for suffix in suffixes.split()
}
# What cameras, photo editors, GIS programs and YOLO's trainers put beside a photo.
_SIDECARS = {".xmp", ".aae", ".pp3", ".dop", ".thm", ".wav", ".npy", ".cache"} | {
    *(".jgw", ".tfw", ".pgw", ".wld", ".prj", ".ovr")
}


def messages(
    source: ImportSource,
    photos: Sequence[PurePosixPath],
    opened: Collection[str],
    *,
    labelled: bool,
) -> Iterator[str]:
    """A sentence for each kind. `opened` has the formats' suffixes.

    Masks matter only where nothing else has `labelled` the photos.
    """
    taken, stems = set(photos), {photo.stem.casefold() for photo in photos}
    found: dict[str, list[PurePosixPath]] = defaultdict(list)
    for name in source.contents:
        suffix = name.suffix.lower()
        if name in taken or name in source.nearby or suffix in opened:
            continue
        if is_photo(name):
            if not labelled:
                found[_MASKS].append(name)
        elif suffix in _REASONS and name.name != "survey.geojson":
            found[_REASONS[suffix]].append(name)
        elif suffix not in _SIDECARS and stems & {name.stem.casefold(), _first_stem(name)}:
            found[_NO_FORMAT].append(name)
    for reason, names in found.items():
        yield f"{names[0]}{and_more(len(names))}: {reason}."


def _first_stem(name: PurePosixPath) -> str:
    """`leaf` for leaf.jpg.label."""
    return PurePosixPath(name.stem).stem.casefold()
