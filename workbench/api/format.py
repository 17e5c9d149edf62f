"""What a label format plugin implements.

A format only says what its files say. Finding the photo, turning, clipping and reporting are
done for it.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from workbench.api.label_files import BadLabels, LabelFile
from workbench.domain.photo import Split

MISSHAPEN = (LookupError, TypeError, ValueError, AttributeError, OverflowError)
"""What reading a document raises when it lacks a part or has one of the wrong kind."""


@dataclass(frozen=True)
class Shape:
    class_name: str
    corners: tuple[float, float, float, float]
    """x1, y1, x2, y2, in any order along each axis."""
    ignore: bool = False
    is_extent: bool = False
    """The file held a polygon or another shape, and this is the box around it."""

    @classmethod
    def around(
        cls,
        class_name: str,
        points: Sequence[Sequence[object]],
        *,
        ignore: bool = False,
        is_extent: bool = True,
    ) -> "Shape":
        xs, ys = zip(*((number(x), number(y)) for x, y in points), strict=True)
        return cls(class_name, (min(xs), min(ys), max(xs), max(ys)), ignore, is_extent)


@dataclass
class Labels:
    """What one file says of one photo."""

    photo: str = ""
    """The photo's name or path as the file gives it."""
    beside: bool = False
    """The label file is named after its photo, which counts for more than `photo`."""
    size: tuple[float, float] | None = None
    """The photo's width and height as the file gives them."""
    relative: bool = False
    """Corners are shares of the width and height, not pixels."""
    only_listed: bool = False
    """Having no shapes may mean that nobody labelled the photo, as well as that it is healthy."""
    finished: bool = True
    split: Split | None = None
    shapes: list[Shape] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    """Parts that could not be read. Any fault keeps the photo from being done."""

    @contextmanager
    def part(self, where: str) -> Iterator[None]:
        """Read one row or shape in this block; a failure becomes a fault, and the rest go on."""
        try:
            yield
        except BadLabels as error:
            self.faults.append(f"{where} {error}")
        except MISSHAPEN:
            self.faults.append(f"{where} is incomplete")


@dataclass(frozen=True)
class Reading:
    """What one file holds."""

    labels: Sequence[Labels] = ()
    classes: Sequence[str] = ()
    """The file's class list, in its order."""
    splits: Sequence[tuple[str, Split]] = ()
    """Folders or lists of photos, as the file writes their paths, each with its side."""
    problems: Sequence[str] = ()


@dataclass(frozen=True)
class Format:
    """The object that a `workbench.formats` entry point names."""

    title: str
    suffixes: tuple[str, ...]
    read: Callable[[LabelFile], Reading | None]
    """Gives None for a file of another format."""
    not_photos: tuple[str, ...] = ()
    """Names of folders whose pictures are masks."""


def number(value: object) -> float:
    """A coordinate as tools write it, with a decimal point or a decimal comma."""
    try:
        result = float(str(value).replace(",", "."))
    except ValueError:
        result = math.nan
    if not math.isfinite(result):
        raise BadLabels(f"has “{str(value)[:40]}” where a number belongs")
    return result


_SIDES = {
    **dict.fromkeys(("train", "training"), Split.TRAIN),
    **dict.fromkeys(("val", "valid", "validation"), Split.VAL),
    **dict.fromkeys(("test", "testing"), Split.TEST),
}
_SIDE_NAME = re.compile(
    r"(?:(?:instances|annotations|images|labels|obj)[_-])?([a-z]+)(?:_?20\d\d|[_-]?(?:set|data|images))?"
)


def side_named(name: str) -> Split | None:
    """The side that a folder or file name stands for: `valid` or `train2017`, not `test plot`."""
    match = _SIDE_NAME.fullmatch(name.strip().lower())
    return _SIDES.get(match[1]) if match else None
