"""What the names of a set's folders and files say."""

import re
from pathlib import PurePosixPath

from workbench.domain.photo import Split

FILE_TYPE_FOLDERS = frozenset(
    {"images", "image", "img", "imgs", "photos", "jpegimages"}
    | {"labels", "label", "annotations", "annotation", "ann", "xml", "json", "txt"}
)
"""Folder names that say what kind of file is inside, and nothing of which photos."""

_SPLITS = {
    **dict.fromkeys(("train", "training"), Split.TRAIN),
    **dict.fromkeys(("val", "valid", "validation"), Split.VAL),
    **dict.fromkeys(("test", "testing"), Split.TEST),
}
_SPLIT_NAME = re.compile(
    r"(?:(?:instances|annotations|images|labels|obj)[_-])?([a-z]+)"
    r"(?:_?20\d\d|[_-]?(?:set|data|images|labels|annotations))?"
)


def split_named(name: str) -> Split | None:
    """The split that a folder or file name stands for: `valid` or `train2017`, not `test plot`."""
    match = _SPLIT_NAME.fullmatch(name.strip().lower())
    return _SPLITS.get(match[1]) if match else None


def set_root(folder: PurePosixPath) -> PurePosixPath:
    """The folder of the whole set: `apples` for `apples/labels/train`."""
    while folder.name.lower() in FILE_TYPE_FOLDERS or split_named(folder.name):
        folder = folder.parent
    return folder


def parts_of(written: str) -> list[str]:
    """The steps of a path from any computer, or of a URL."""
    return [
        part for part in re.split(r"[\\/]|\?d=", written.strip()) if part not in ("", ".", "..")
    ]
