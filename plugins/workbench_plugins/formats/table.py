"""Tables with a row to a box: our own CSV, also after a spreadsheet has saved it, and others'."""

import csv
import io
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import PurePosixPath

from workbench.api.format import (
    Files,
    Format,
    Labels,
    Outgoing,
    Reading,
    Shape,
    number,
    numbered,
    size,
    split_named,
)
from workbench.api.label_files import BadLabels, Fault, LabelFile, table_rows
from workbench.domain.i18n import tr
from workbench.domain.outline import Outline
from workbench.domain.photo import Status
from workbench.domain.spreadsheet import csv_text, from_text
from workbench.imaging.files import is_photo
from workbench_plugins.formats import columns
from workbench_plugins.formats.columns import Columns
from workbench_plugins.formats.yolo_rows import LARGEST_SHARE, are_rows

COLUMNS = ("photo", "class", "x1", "y1", "x2", "y2", "split")
_UNSURE = "unsure.csv"
_TITLE_ROWS = 30
_DELIMITERS = ",;\t| "
_OUTLINE_COLUMN = "segmentation"
"""In the file of unsure boxes: an outline's polygons, written as in COCO."""
DETECTIONS = Fault(
    tr("The file holds a model's detections, which are not labels."), cause="detections"
)

csv.field_size_limit(2**31 - 1)  # A mask's outline can be longer than the default limit.


def read(file: LabelFile, *, detections: bool = False) -> Reading | None:
    is_text = file.name.suffix.lower() == ".txt"
    try:
        lines = io.StringIO(file.text, newline="").readlines()
    except BadLabels:
        if is_text:
            return None  # It may be a class list, whose own format must hear of the fault.
        raise
    header = None if is_text and are_rows(lines[:1]) else _header(lines[:_TITLE_ROWS])
    if header is None or (is_text and not _names_photos(header[2])):
        return None
    start, delimiter, names, guessed = header
    layout = columns.interpret(names)
    if detections and "confidence" not in layout.roles:
        raise columns.missing_columns(["confidence"])
    unsure = file.name.name.lower() == _UNSURE
    photos: dict[tuple[str, str], Labels] = {}
    labels, problems = Labels(), []
    for line, cells in table_rows(lines, start, delimiter):
        if not "".join(cells).strip() or columns.normalise(cells) == names:
            continue
        cells = [from_text(cell.strip()) for cell in cells]
        row = {role: cells[at] for role, at in layout.roles.items() if at < len(cells)}
        part = tr("line {number}", number=line)
        if not row.get("photo"):
            problem = tr("The row names no photo.")
            problems.append(Fault(problem, cause="row-without-photo", part=part))
            problem = tr("Its boxes may go on in line {number}, which names no photo.", number=line)
            labels.faults.append(Fault(problem, cause="before-row-without-photo"))
            continue
        # Other tools give one name to a photo in each split.
        key = row["photo"], "" if layout.are_ours else row.get("split", "")
        labels = photos.setdefault(key, Labels(row["photo"], adds=unsure))
        with labels.part(part):
            if "".join(cells[len(names) :]).strip():
                problem = tr(
                    "The row has more cells than the header; quote any cell that holds a comma."
                )
                raise BadLabels(problem, cause="extra-cells")
            _add_row(labels, row, cells, layout, decimal="." if delimiter == "," else ",")
    shapes = [shape for each in photos.values() for shape in each.shapes]
    corners = (shape.corners for shape in shapes)
    if guessed and any(x2 < x1 or y2 < y1 for x1, y1, x2, y2 in corners):
        problem = tr(
            "The table may give each box's size where its far corner belongs; add a header."
        )
        raise BadLabels(problem, cause="size-or-corner")
    # Open Images gives its labels a confidence of 1.
    scored = layout.are_ours or any(shape.confidence not in (None, 1) for shape in shapes)
    if is_text and not photos:
        return None
    if "confidence" in layout.roles and scored and not detections:
        raise BadLabels(DETECTIONS)
    # Shares that are called x and y may be the corner or the middle, so they stay a fault.
    may_be_shares = layout.box_format != "xywh" and not layout.are_ours
    if may_be_shares and all(max(shape.corners) <= LARGEST_SHARE for shape in shapes):
        for each in photos.values():
            each.relative = True
    return Reading(list(photos.values()), problems=problems)


def _header(lines: Sequence[str]) -> tuple[int, str, list[str], bool] | None:
    """Where the rows start, their delimiter, the columns' names, and whether those are guessed."""
    for position, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            names = columns.normalise(line.strip("\r\n").split(delimiter))
            if columns.is_header(names):
                return position + 1, delimiter, names, False
    for delimiter in _DELIMITERS:
        start = 0
        with suppress(BadLabels):
            for end, cells in table_rows(lines, 0, delimiter):
                if guessed := columns.without_header(cells):
                    return start, delimiter, guessed, True
                if columns.is_all_words(cells):
                    break
                if not any(is_photo(PurePosixPath(cell)) for cell in cells) and start == end - 1:
                    start = end  # A title.
    return None


def _names_photos(names: Sequence[str]) -> bool:
    """A text file that only explains the columns, or holds one photo's rows, is no table."""
    with suppress(BadLabels):
        return bool(columns.interpret(names))
    return "photo" in names


def _add_row(
    labels: Labels, row: dict[str, str], cells: Sequence[str], layout: Columns, *, decimal: str
) -> None:
    """A row with neither class nor corners is a healthy photo."""
    name = row["class"] if "class" in layout.roles else numbered(0)
    box = [cells[at] for at in layout.box]
    if len(box) == 1:
        box, decimal = re.findall(r"[^\s,;()\[\]]+", box[0]), "."
    if row.get("class") or any(box):
        x1, y1, x2, y2 = (_coordinate(cell, decimal) for cell in box)
        if layout.box_format == "cxcywh":
            x1, y1 = x1 - x2 / 2, y1 - y2 / 2
        if layout.box_format != "xyxy":
            x2, y2 = x1 + x2, y1 + y2
        stated = size(row.get("photo width"), row.get("photo height"))
        # A `width` beside the corners may also be the box's own.
        if stated and not layout.are_ours and abs(stated[0] - abs(x2 - x1)) > 1:
            labels.size = stated
        confidence = _confidence(row["confidence"]) if row.get("confidence") else None
        ignore = labels.adds or row.get("crowd") == "1"
        outline = _outline(cells, layout) if labels.adds else None
        labels.shapes.append(
            Shape(name, (x1, y1, x2, y2), ignore, confidence=confidence, outline=outline)
        )
        if not layout.are_ours and number(row.get("rotation") or 0):
            problem = tr("The row has a turned box, whose angle may be in degrees or in radians.")
            raise BadLabels(problem, cause="turned-box")
    if written := row.get("split"):
        split = split_named(written)
        if split is None or labels.split not in (None, split):
            problem = tr(
                "The row has the split “{split}”; give each photo one of train, val and test.",
                split=written,
            )
            raise BadLabels(problem, cause="unknown-split")
        labels.split = split


def _outline(cells: Sequence[str], layout: Columns) -> Outline | None:
    written = dict(zip(layout.names, cells, strict=False)).get(_OUTLINE_COLUMN)
    return Outline.of([*map(number, polygon)] for polygon in json.loads(written or "[]"))


def _coordinate(cell: str, decimal: str) -> float:
    """`decimal` is the mark that goes with the file's delimiter."""
    cell = re.sub(r"(?<=\d)[\s'’](?=\d{3}\b)", "", cell)
    if re.fullmatch(r"[1-9]\d?[.,]\d{3}", cell) and decimal not in cell:
        problem = tr(
            "The row has “{cell}”, which may or may not be thousands; save it without separators.",
            cell=cell,
        )
        raise BadLabels(problem, cause="thousands")
    return number(re.sub(r"[.,](?=\d{3}[.,]\d+$)", "", cell))


def _confidence(cell: str) -> float:
    return number(cell.removesuffix("%")) / (100 if cell.endswith("%") else 1)


def _row(photo: Outgoing, shape: Shape) -> Sequence[str | float]:
    return str(photo.path), shape.class_name, *shape.corners, photo.split or ""


def _object_rows(photo: Outgoing, classes: Sequence[str]) -> list[Sequence[str | float]]:
    rows = [_row(photo, shape) for shape in photo.shapes(classes) if not shape.ignore]
    if not rows and photo.status != Status.UNLABELLED:
        return [(str(photo.path), *[""] * 5, photo.split or "")]
    return rows


def _outline_cell(outline: Outline | None) -> str:
    return json.dumps([points.ravel().tolist() for points in outline.polygons]) if outline else ""


def unsure_file(
    photos: Sequence[Outgoing], classes: Sequence[str], *, with_outlines: bool = False
) -> Files:
    """For formats that would take an ignore region for an object."""
    regions = [
        (photo, shape) for photo in photos for shape in photo.shapes(classes) if shape.ignore
    ]
    if with_outlines and any(shape.outline for _, shape in regions):
        rows = [(*_row(photo, shape), _outline_cell(shape.outline)) for photo, shape in regions]
        yield _UNSURE, csv_text((*COLUMNS, _OUTLINE_COLUMN), rows)
    elif regions:
        yield _UNSURE, csv_text(COLUMNS, [_row(photo, shape) for photo, shape in regions])


def write(photos: Sequence[Outgoing], classes: Sequence[str]) -> Files:
    for photo in photos:
        yield str(photo.path), photo
    rows = (row for photo in photos for row in _object_rows(photo, classes))
    yield "boxes.csv", csv_text(COLUMNS, rows)
    yield from unsure_file(photos, classes)


FORMAT = Format(
    "CSV",
    (".csv", ".tsv", ".txt"),
    read,
    write,
    read_detections=partial(read, detections=True),
    api_version=2,
)
