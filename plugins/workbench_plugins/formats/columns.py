"""What the columns of a table of boxes mean, by their names or else by what they hold."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from workbench.api.label_files import BadLabels
from workbench.domain.i18n import tr
from workbench.imaging.files import is_photo

CORNERS = ("x1", "y1", "x2", "y2")
# Where a table has several names for one column, the earlier name wins.
_NAMES = {  # not translated
    "photo": "photo filename imagename imagefile imagepath imgname imgpath filepath file image "
    "img path picture frame imageid imgid imageurl",
    "class": "class classname label labelname labels category categoryname name tag classid "
    "categoryid labelid",
    "confidence": "confidence score conf",
    "split": "split",
    "crowd": "isgroupof iscrowd",
    "rotation": "rotation angle",
    "photo width": "imagewidth imgwidth imgw",
    "photo height": "imageheight imgheight imgh",
}
_BOXES = (  # not translated
    ("xyxy", "x0 y0 x1 y1"),
    ("xyxy", "x1 y1 x2 y2"),
    ("xyxy", "xmin ymin xmax ymax"),
    ("xyxy", "minx miny maxx maxy"),
    ("xyxy", "xtl ytl xbr ybr"),
    ("xyxy", "left top right bottom"),
    ("xyxy", "bboxx1 bboxy1 bboxx2 bboxy2"),
    ("xyxy", "bboxxmin bboxymin bboxxmax bboxymax"),
    ("xywh", "bboxx bboxy bboxwidth bboxheight"),
    ("xywh", "bboxx bboxy bboxw bboxh"),
    *(
        (box_format, f"{point} {lengths}")
        for lengths in ("w h", "width height")
        for box_format, points in (
            ("xywh", ("x y", "xmin ymin", "x1 y1", "left top")),
            ("cxcywh", ("xcenter ycenter", "centerx centery", "xc yc", "cx cy")),
        )
        for point in points
    ),
    ("xywh", "bbox"),
)
_COORDINATES = {name for _, names in _BOXES for name in names.split()} - {"width", "height"}
_KNOWN = _COORDINATES | {"width", "height", *" ".join(_NAMES.values()).split()}
# By what the cells of a row hold: a Photo's name, a Number or other Text.
_HEADERLESS = {  # not translated
    "PNNNNT": "filename xmin ymin xmax ymax class",  # RetinaNet
    "PNNNNTNN": "filename xmin ymin xmax ymax class width height",  # SKU-110K
    "TNNNNPNN": "class x y w h filename width height",  # makesense.ai
    "PNNTNNNN": "filename width height class xmin ymin xmax ymax",  # TensorFlow
    "PTNNNN": "filename class xmin ymin xmax ymax",
    "PTNNNNT": "filename class xmin ymin xmax ymax split",
}


@dataclass(frozen=True)
class Columns:
    names: Sequence[str]
    roles: dict[str, int]
    """The position of the photo, the class and so on."""
    box: Sequence[int]
    """The positions of a box's four values, or of one cell that lists them."""
    box_format: str
    """What those are: `xyxy`, `xywh` or `cxcywh`."""

    @property
    def are_ours(self) -> bool:
        return {"photo", "class", *CORNERS} <= set(self.names)


def normalise(cells: Sequence[str]) -> list[str]:
    return [re.sub(r"\(.*\)|\[.*\]|[\W_]", "", cell.lower()) for cell in cells]


def is_header(names: Sequence[str]) -> bool:
    """Nearly all of a sentence's words are unknown, and a header's are not."""
    known, coordinates = _KNOWN.intersection(names), _COORDINATES.intersection(names)
    enough = len(known) >= 4 or (len(known) >= 2 and "bbox" in known)
    return enough and bool(coordinates) and 4 * len(known) >= len(set(names))


def without_header(cells: Sequence[str]) -> list[str] | None:
    """The names for the columns of this row, if it has a known layout."""
    signature = "".join(_content(cell.strip()) for cell in cells).rstrip("-")
    return _HEADERLESS[signature].split() if signature in _HEADERLESS else None


def is_all_words(cells: Sequence[str]) -> bool:
    """As is a header whose names are not known."""
    contents = [_content(cell.strip()) for cell in cells]
    return contents.count("T") >= 5 and "P" not in contents


def _content(cell: str) -> str:
    if re.fullmatch(r"-?[\d.,]+([eE][-+]?\d+)?", cell):
        return "N"
    return "P" if is_photo(PurePosixPath(cell)) else "T" if cell else "-"


def missing_columns(names: Sequence[str]) -> BadLabels:
    problem = tr("The table needs exactly one column each called {names}.", names=", ".join(names))
    return BadLabels(problem, cause="missing-columns/" + ",".join(names))


def interpret(names: Sequence[str]) -> Columns:
    roles = {
        role: names.index(name)
        for role, options in _NAMES.items()
        for name in reversed(options.split())
        if name in names
    }
    if "photo" not in roles and "name" in names:
        roles["photo"] = names.index("name")
    if roles.get("class") == roles.get("photo"):
        roles.pop("class", None)
    fitting = (
        (box_format, box.split()) for box_format, box in _BOXES if set(box.split()) <= set(names)
    )
    box_format, box = next(fitting, ("xyxy", list(CORNERS)))
    for length in ("width", "height"):
        if length in names and length not in box:
            roles.setdefault(f"photo {length}", names.index(length))
    # Without a class column, a column of an unknown name may well hold the classes.
    unknown = set(names) - _KNOWN - {"", "id", "index", "source", "unnamed0"}
    needed = ("photo", "class") if unknown or "photo" in names else ("photo",)
    wrong = [role for role in needed if role not in roles or names.count(names[roles[role]]) > 1]
    if wrong := wrong + [name for name in box if names.count(name) != 1]:
        raise missing_columns(wrong)
    return Columns(names, roles, [names.index(name) for name in box], box_format)
