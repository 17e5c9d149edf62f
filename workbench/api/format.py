"""What a label format plugin implements.

A format only says what its files say. Finding the photo, turning, clipping and reporting are
done for it.
"""

import math
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from workbench.api.label_files import BadLabels, LabelFile
from workbench.domain.boxes import Boxes
from workbench.domain.photo import Split, Status

TAGGED = "is tagged as a whole, and has no boxes"
"""A fault, since the tag may well name a disease."""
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
    confidence: float | None = None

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

    def turned(self, degrees: float, *, ellipse: bool = False) -> "Shape":
        """The extent of this rectangle, or of the ellipse in it, turned about its middle."""
        if not (degrees % 180 or ellipse):
            return self
        x1, y1, x2, y2 = self.corners
        cos, sin = abs(math.cos(math.radians(degrees))), abs(math.sin(math.radians(degrees)))
        a, b, x, y = abs(x2 - x1) / 2, abs(y2 - y1) / 2, (x1 + x2) / 2, (y1 + y2) / 2
        reach: Callable[[float, float], float] = math.hypot if ellipse else operator.add
        across, down = reach(a * cos, b * sin), reach(a * sin, b * cos)
        return Shape(
            self.class_name, (x - across, y - down, x + across, y + down), self.ignore, True
        )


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
    adds: bool = False
    """These shapes join those that another file gives for the photo."""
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
class Outgoing:
    """A photo to export. It is written upright, so its boxes hold in any reader."""

    name: PurePosixPath
    """A file name whose stem no other photo has."""
    path: PurePosixPath
    """The path that it was imported under, made unique likewise."""
    width: int
    height: int
    boxes: Boxes
    status: Status
    split: Split | None

    @property
    def part(self) -> str:
        """A folder name that keeps unfinished photos away from other tools' training."""
        return str(self.split if self.status == Status.DONE else self.status).replace(" ", "-")

    def shapes(self, classes: Sequence[str]) -> Iterator[Shape]:
        for x1, y1, x2, y2, kind, _, ignore in self.boxes.rows().round(2).tolist():
            yield Shape(classes[int(kind)], (x1, y1, x2, y2), bool(ignore))


Files = Iterator[tuple[str, str | Outgoing]]
"""Each file's path below the export's folder, with its text or the photo that goes there."""


@dataclass(frozen=True)
class Format:
    """The object that a `workbench.formats` entry point names."""

    title: str
    suffixes: tuple[str, ...]
    read: Callable[[LabelFile], Reading | None]
    """Gives None for a file of another format."""
    write: Callable[[Sequence[Outgoing], Sequence[str]], Files] | None = None
    """Takes the photos and the class names."""
    not_photos: tuple[str, ...] = ()
    """Names of folders whose pictures are masks."""
    read_detections: Callable[[LabelFile], Reading | None] | None = None
    """Like `read`, for a model's output. A class without a name is `numbered`."""


def numbered(position: int) -> str:
    return f"class {position}"


def number(value: object) -> float:
    """A coordinate as tools write it, with a decimal point or a decimal comma."""
    try:
        result = float(str(value).replace(",", "."))
    except ValueError:
        result = math.nan
    if not math.isfinite(result):
        raise BadLabels(f"has “{str(value)[:40]}” where a number belongs")
    return result


def size(width: object, height: object) -> tuple[float, float] | None:
    """A photo's size as a file gives it. Tools that do not know it write 0, or nothing."""
    with suppress(BadLabels):
        if min(number(width), number(height)) > 0:
            return number(width), number(height)
    return None


def text(value: object) -> str:
    """A name from a JSON document, where a tool may have written it as a number."""
    if not isinstance(value, str | int):
        raise BadLabels("has no name where one belongs")
    return str(value).encode(errors="replace").decode()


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
