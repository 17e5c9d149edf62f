"""Our own CSV, a row to a box, also after a spreadsheet has saved it."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from functools import partial

from workbench.api.format import Files, Format, Labels, Outgoing, Reading, Shape, number, side_named
from workbench.api.label_files import BadLabels, LabelFile
from workbench.domain.photo import Status
from workbench.domain.spreadsheet import csv_text, from_text

COLUMNS = ("photo", "class", "x1", "y1", "x2", "y2", "split")
_UNSURE = "unsure.csv"
_TITLE_ROWS = 30


def read(file: LabelFile, *, detections: bool = False) -> Reading | None:
    lines = io.StringIO(file.text, newline="").readlines()
    found = _header(lines[:_TITLE_ROWS])
    if found is None:
        return None
    start, delimiter, header = found
    if "confidence" in header and not detections:
        raise BadLabels("holds a model's detections, which are not labels")
    if wrong := [
        name for name in (*COLUMNS[:6], *["confidence"] * detections) if header.count(name) != 1
    ]:
        raise BadLabels(f"needs exactly one column each called {', '.join(wrong)}")
    unsure = file.name.name.lower() == _UNSURE
    photos: dict[str, Labels] = {}
    labels, problems = Labels(), []
    rows = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in rows:
            if not "".join(cells).strip() or _names(cells) == header:
                continue
            where = f"line {start + 1 + rows.line_num}"
            row = {name: from_text(cell.strip()) for name, cell in zip(header, cells, strict=False)}
            if not row.get("photo"):
                problems.append(f"{where} names no photo")
                labels.faults.append(f"may go on in {where}, which names no photo")
                continue
            labels = photos.setdefault(row["photo"], Labels(row["photo"], adds=unsure))
            with labels.part(where):
                if "".join(cells[len(header) :]).strip():
                    raise BadLabels(
                        "has more cells than the header; quote any cell that holds a comma"
                    )
                _take(labels, row, "." if delimiter == "," else ",")
    except csv.Error as error:
        raise BadLabels(
            f"has a stray quotation mark near line {start + 1 + rows.line_num}"
        ) from error
    return Reading(list(photos.values()), problems=problems)


def _names(cells: Sequence[str]) -> list[str]:
    return [re.sub(r"\s|\(.*\)", "", cell.lower()) for cell in cells]


def _header(lines: Sequence[str]) -> tuple[int, str, list[str]] | None:
    """The header's line, its delimiter and its names."""
    for position, line in enumerate(lines):
        for delimiter in ",;\t|":
            names = _names(line.replace('"', "").split(delimiter))
            if len(set(names) & set(COLUMNS)) >= 4:
                return position, delimiter, names
    return None


def _take(labels: Labels, row: dict[str, str], decimal: str) -> None:
    """A row with neither class nor corners is a healthy photo."""
    if row["class"] or any(row[corner] for corner in COLUMNS[2:6]):
        x1, y1, x2, y2 = (_coordinate(row[corner], decimal) for corner in COLUMNS[2:6])
        sure = _confidence(row["confidence"]) if "confidence" in row else None
        labels.shapes.append(Shape(row["class"], (x1, y1, x2, y2), labels.adds, confidence=sure))
    if written := row.get("split"):
        side = side_named(written)
        if side is None or labels.split not in (None, side):
            raise BadLabels(
                f"has the split “{written}”; give each photo one of train, val and test"
            )
        labels.split = side


def _coordinate(cell: str, decimal: str) -> float:
    """`decimal` is the mark that goes with the file's delimiter."""
    cell = re.sub(r"(?<=\d)[\s'’](?=\d{3}\b)", "", cell)
    if re.fullmatch(r"[1-9]\d?[.,]\d{3}", cell) and decimal not in cell:
        raise BadLabels(
            f"has “{cell}”, which may or may not be thousands; save it without separators"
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
    "CSV", (".csv", ".tsv"), read, write, read_detections=partial(read, detections=True)
)
