"""A photo's block and date, where all that is known is its folders and its EXIF."""

import re
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path, PurePosixPath

from workbench.agronomy.survey import UNKNOWN

_DATE = re.compile(r"(?<!\d)(20\d\d)([-_. ]?)(\d\d)\2(\d\d)(?!\d)")
_GENERIC_FOLDER = re.compile(
    r"dcim|\d{3}(apple|media|canon|andro|msdcf|gopro|nikon|_pana|_fuji)|camera|images|photos", re.I
)


def place_of(
    name: str, path: Path, taken_at: datetime | None, otherwise: date | None = None
) -> tuple[str, str]:
    """The block is the folders below the one that was given, or else that one.

    A date among them is no part of the block, and stands in where the photo has none.
    """
    below = PurePosixPath(name).parent.parts
    given = path.parts[bool(path.anchor) : -len(below) - 1][-1:]  # A drive's root is no block.
    day = taken_at.date() if taken_at else None
    for folder in reversed((*given, *below)):
        if match := _DATE.search(folder):
            with suppress(ValueError):
                day = day or date(int(match[1]), int(match[3]), int(match[4]))
    day = day or otherwise
    return _block(below) or _block(given) or UNKNOWN, day.isoformat() if day else UNKNOWN


def _block(folders: tuple[str, ...]) -> str:
    names = (_DATE.sub("", folder).strip(" _-./\\") for folder in folders)
    return "/".join(name for name in names if name and not _GENERIC_FOLDER.fullmatch(name))
