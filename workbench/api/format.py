"""What a label format plugin implements.

A format only says what its files say. Finding the photo, turning, clipping and reporting are
done for it.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from workbench.api.label_files import BadLabels, Fault, Folder, LabelFile
from workbench.api.layout import split_named as split_named
from workbench.api.shapes import Member, objects_of
from workbench.api.shapes import Shape as Shape
from workbench.api.shapes import number as number
from workbench.domain.boxes import Boxes
from workbench.domain.i18n import tr
from workbench.domain.outline import Outline
from workbench.domain.photo import Split, Status
from workbench.domain.progress import Progress

TAGGED = Fault(tr("The photo is tagged as a whole, and has no boxes."), cause="tagged")
"""A fault, since the tag may well name a disease."""
KEYPOINTS = tr("Keypoints were left out, as only boxes and outlines are kept.")
"""A note."""
BAD_OUTLINES = tr("Outlines that are damaged or lie off their box were left out; the boxes stay.")
"""A note."""
UNNAMED_MASKS = tr(
    "Nothing names the classes of some masks, so they are called “mask”, with their colour or "
    "value; rename them on Label."
)
"""A note."""
IGNORED = "__ignore__"
"""labelme's name for an ignore region, which its converters carry into other formats."""
BACKGROUND = ("_background_", "__background__")
"""Names that stand for no object."""
LEFT_OUT = "left-out"
MISSHAPEN = (LookupError, TypeError, ValueError, AttributeError, OverflowError)
"""What reading a document raises when it lacks a part or has one of the wrong kind."""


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
    """Whole sentences on what could not be read. Any fault keeps the photo from being done."""
    notes: list[str] = field(default_factory=list)
    """Whole sentences on what was left out and does not keep the photo from being done."""
    unfinished: bool = False
    """The photo is not done, for a reason that the reading gives once for all its photos."""
    embedded: Callable[[], bytes] | None = None
    """Reads the photo from inside the label file. It is called only if no other is found."""
    is_mask: bool = False
    """The shapes are a mask's pieces. If the photo has boxes too, they become their outlines."""

    @contextmanager
    def part(self, where: str) -> Iterator[None]:
        """Read one row or shape in this block; a failure becomes a fault, and the rest go on."""
        try:
            yield
        except BadLabels as error:
            self.faults.append(Fault(error.fault, part=where))
        except MISSHAPEN:
            self.faults.append(Fault(tr("It is incomplete."), cause="incomplete", part=where))

    def add_groups(self, members: Sequence[Member]) -> None:
        self.shapes += objects_of(members)
        keypoints = {each.group for each in members if each.is_keypoint} - {None}
        if any(each.group in keypoints and not each.is_keypoint for each in members):
            self.notes.append(KEYPOINTS)

    def add_tag(self) -> None:
        """The photo is tagged as a whole. Call this after its shapes are in."""
        if self.shapes or self.faults:
            self.notes.append(
                tr("Tags on a whole photo were left out, as only boxes and outlines are kept.")
            )
        else:
            self.faults.append(TAGGED)


@dataclass(frozen=True)
class Reading:
    """What one file holds."""

    labels: Sequence[Labels] = ()
    classes: Sequence[str] = ()
    """The file's class list, in its order."""
    splits: Sequence[tuple[str, Split]] = ()
    """Folders or lists of photos, as the file writes their paths, each with its split."""
    problems: Sequence[str] = ()
    depends_on: Sequence[tuple[PurePosixPath, str]] = ()
    """Faulty files that this one needs, each with its fault. The report has each once."""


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
    """None for a done photo that must not train, being related to a validation or test photo."""

    @property
    def part(self) -> str:
        """A folder name that keeps unfinished photos away from other tools' training."""
        if self.status == Status.DONE:
            return str(self.split or LEFT_OUT)
        return str(self.status).replace(" ", "-")

    def shapes(self, classes: Sequence[str]) -> Iterator[Shape]:
        """In pixels, to two decimals."""
        boxes = self.boxes
        for index, outline in enumerate(boxes.each_outline):
            yield Shape(
                classes[boxes.classes[index]],
                tuple(boxes.xyxy[index].round(2).tolist()),
                ignore=bool(boxes.ignore[index]),
                outline=outline and Outline.of(points.round(2) for points in outline.polygons),
            )


Files = Iterator[tuple[str, str | Outgoing]]
"""Each file's path below the export's folder, with its text or the photo that goes there."""
MaskReader = Callable[[Folder, Sequence[PurePosixPath], Progress], Mapping[PurePosixPath, Reading]]
"""Takes all that is imported, and the names of the photos that the project already has."""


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
    """Names of folders whose images are masks."""
    read_detections: Callable[[LabelFile], Reading | None] | None = None
    """Like `read`, for a model's output. A class without a name is `numbered`."""
    is_fallback: bool = False
    """It is asked only about files that no other format knows, as it merely names them."""
    advice_if_empty: str = ""
    """A sentence for the report, where not one of the files has a box."""
    api_version: int = 1
    """The `workbench.api.API_VERSION` that the plugin was written for."""
    read_masks: MaskReader | None = None
    """For labels that are pictures. The files that it gives are neither photos nor `read`."""


def numbered(position: int) -> str:
    """The same in every language, since later imports find the class by this name."""
    return f"class {position}"


def is_numbered(class_name: str) -> bool:
    return bool(re.fullmatch(r"class \d+", class_name))


def size(width: object, height: object) -> tuple[float, float] | None:
    """A photo's size as a file gives it. Tools that do not know it write 0, or nothing."""
    with suppress(BadLabels):
        if min(number(width), number(height)) > 0:
            return number(width), number(height)
    return None


def text(value: object) -> str:
    """A name from a JSON document, where a tool may have written it as a number."""
    if not isinstance(value, str | int):
        raise BadLabels(tr("It has no name where one belongs."), cause="no-name")
    return str(value).encode(errors="replace").decode()
