"""Tables with a row to a box: our own CSV, also after a spreadsheet has saved it, and others'."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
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
from workbench.api.label_files import BadLabels, Fault, LabelFile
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
DETECTIONS = "holds a model's detections, which are not labels"


def read(file: LabelFile, *, detections: bool = False) -> Reading | None:
    is_text = file.name.suffix.lower() == ".txt"
    try:
        lines = io.StringIO(file.text, newline="").readlines()
    except BadLabels:
        if is_text:
            return None  # It may be a class list, whose own format must hear of the fault.
        raise
    found = None if is_text and are_rows(lines[:1]) else _header(lines[:_TITLE_ROWS])
    if found is None or (is_text and not _names_photos(found[2])):
        return None
    start, delimiter, names, guessed = found
    layout = columns.understood(names)
    if detections and "confidence" not in layout.roles:
        raise BadLabels("needs exactly one column each called confidence")
    unsure = file.name.name.lower() == _UNSURE
    photos: dict[tuple[str, str], Labels] = {}
    labels, problems = Labels(), []
    for line, cells in _records(lines, start, delimiter):
        if not "".join(cells).strip() or columns.plain(cells) == names:
            continue
        cells = [from_text(cell.strip()) for cell in cells]
        row = {role: cells[at] for role, at in layout.roles.items() if at < len(cells)}
        if not row.get("photo"):
            problems.append(Fault(f"line {line} names no photo", cause="row without photo"))
            fault = f"may go on in line {line}, which names no photo"
            labels.faults.append(Fault(fault, cause="before a row without photo"))
            continue
        # Other tools give one name to a photo on each side.
        key = row["photo"], "" if layout.are_ours else row.get("split", "")
        labels = photos.setdefault(key, Labels(row["photo"], adds=unsure))
        with labels.part(f"line {line}"):
            if "".join(cells[len(names) :]).strip():
                raise BadLabels("has more cells than the header; quote any cell that holds a comma")
            _take(labels, row, cells, layout, decimal="." if delimiter == "," else ",")
    shapes = [shape for each in photos.values() for shape in each.shapes]
    corners = (shape.corners for shape in shapes)
    if guessed and any(x2 < x1 or y2 < y1 for x1, y1, x2, y2 in corners):
        raise BadLabels("may give each box's size where its far corner belongs; add a header")
    # Open Images gives its labels a confidence of 1.
    scored = layout.are_ours or any(shape.confidence not in (None, 1) for shape in shapes)
    if is_text and not photos:
        return None
    if "confidence" in layout.roles and scored and not detections:
        raise BadLabels(DETECTIONS)
    # Shares that are called x and y may be the corner or the middle, so they stay a fault.
    may_be_shares = layout.kind != "corner and size" and not layout.are_ours
    if may_be_shares and all(max(shape.corners) <= LARGEST_SHARE for shape in shapes):
        for each in photos.values():
            each.relative = True
    return Reading(list(photos.values()), problems=problems)


def _records(lines: Sequence[str], start: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    rows = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in rows:
            yield start + rows.line_num, cells
    except csv.Error as error:
        fault = f"has a stray quotation mark near line {start + rows.line_num}"
        raise BadLabels(fault, cause="stray quotation mark") from error


def _header(lines: Sequence[str]) -> tuple[int, str, list[str], bool] | None:
    """Where the rows start, their delimiter, the columns' names, and whether those are guessed."""
    for position, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            names = columns.plain(line.strip("\r\n").split(delimiter))
            if columns.is_header(names):
                return position + 1, delimiter, names, False
    for delimiter in _DELIMITERS:
        start = 0
        with suppress(BadLabels):
            for end, cells in _records(lines, 0, delimiter):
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
        return bool(columns.understood(names))
    return "photo" in names


def _take(
    labels: Labels, row: dict[str, str], cells: Sequence[str], layout: Columns, *, decimal: str
) -> None:
    """A row with neither class nor corners is a healthy photo."""
    name = row["class"] if "class" in layout.roles else numbered(0)
    box = [cells[at] for at in layout.box]
    if len(box) == 1:
        box, decimal = re.findall(r"[^\s,;()\[\]]+", box[0]), "."
    if row.get("class") or any(box):
        x1, y1, x2, y2 = (_coordinate(cell, decimal) for cell in box)
        if layout.kind == "middle and size":
            x1, y1 = x1 - x2 / 2, y1 - y2 / 2
        if layout.kind != "corners":
            x2, y2 = x1 + x2, y1 + y2
        stated = size(row.get("photo width"), row.get("photo height"))
        # A `width` beside the corners may also be the box's own.
        if stated and not layout.are_ours and abs(stated[0] - abs(x2 - x1)) > 1:
            labels.size = stated
        sure = _confidence(row["confidence"]) if row.get("confidence") else None
        ignore = labels.adds or row.get("crowd") == "1"
        labels.shapes.append(Shape(name, (x1, y1, x2, y2), ignore, confidence=sure))
        if not layout.are_ours and number(row.get("turn") or 0):
            raise BadLabels("has a turned box, whose angle may be in degrees or in radians")
    if written := row.get("split"):
        side = split_named(written)
        if side is None or labels.split not in (None, side):
            fault = f"has the split “{written}”; give each photo one of train, val and test"
            raise BadLabels(fault, cause="unknown split")
        labels.split = side


def _coordinate(cell: str, decimal: str) -> float:
    """`decimal` is the mark that goes with the file's delimiter."""
    cell = re.sub(r"(?<=\d)[\s'’](?=\d{3}\b)", "", cell)
    if re.fullmatch(r"[1-9]\d?[.,]\d{3}", cell) and decimal not in cell:
        raise BadLabels(
            f"has “{cell}”, which may or may not be thousands; save it without separators",
            cause="thousands",
        )
    return number(re.sub(r"[.,](?=\d{3}[.,]\d+$)", "", cell))


def _confidence(cell: str) -> float:
    return number(cell.removesuffix("%")) / (100 if cell.endswith("%") else 1)


def _rows(
    photos: Sequence[Outgoing], classes: Sequence[str], *, unsure: bool
) -> Iterator[Sequence[str | float]]:
    for photo in photos:
        shapes = [shape for shape in photo.shapes(classes) if shape.ignore == unsure]
        for shape in shapes:
            yield str(photo.path), shape.class_name, *shape.corners, photo.split or ""
        if not shapes and not unsure and photo.status != Status.UNLABELLED:
            yield str(photo.path), *[""] * 5, photo.split or ""


def unsure_file(photos: Sequence[Outgoing], classes: Sequence[str]) -> Files:
    """For formats that would take an ignore region for an object."""
    if rows := list(_rows(photos, classes, unsure=True)):
        yield _UNSURE, csv_text(COLUMNS, rows)


def write(photos: Sequence[Outgoing], classes: Sequence[str]) -> Files:
    for photo in photos:
        yield str(photo.path), photo
    yield "boxes.csv", csv_text(COLUMNS, _rows(photos, classes, unsure=False))
    yield from unsure_file(photos, classes)


FORMAT = Format(
    "CSV", (".csv", ".tsv", ".txt"), read, write, read_detections=partial(read, detections=True)
)
