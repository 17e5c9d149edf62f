"""The rows of a YOLO label file: boxes, turned boxes, polygons and poses."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from workbench.api.format import Shape, number
from workbench.api.label_files import BadLabels
from workbench.domain.i18n import tr
from workbench.domain.outline import Floats, Outline
from workbench.imaging.polygons import split_parts, without_whiskers

_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_STARTS_WITH_NUMBERS = re.compile(rf"{_NUMBER}[\s,;]+[-+.\d]")
_IS_NUMBER = re.compile(rf"{_NUMBER}|[-+]?\d*,\d+")
_PYTHON_WRAPPING = re.compile(r"(np\.(float|int)\d+|tensor)\(([^()]*)\)")
_PHOTO_NAME = re.compile(r"\.(jpe?g|png|bmp|tiff?|webp|heic)\b", re.IGNORECASE)
# Shares of the photo overshoot a little at its edges; pixels overshoot by far more.
LARGEST_SHARE = 1.5
_MARGIN = 0.02
_HEAD = 400
"""The characters that tell a header from a row, as a polygon's row may be very long."""
_MAX_REPEATS = 30
"""Enough to pass every length that is a multiple of 3, 5 or 6."""


@dataclass(frozen=True)
class Row:
    class_id: int | str
    """A class's number, or its name."""
    values: Sequence[float]

    def has_keypoints(self, keypoint_values: int | None) -> bool:
        """By the set's `kpt_shape`, or else by a visibility flag in every third place."""
        rest = self.values[4:]
        if keypoint_values:
            return len(rest) > 1
        flags = set(rest[2::3])
        if not rest or len(rest) % 3 or not flags <= {0, 1, 2}:
            return False
        x, y, width, height = self.values[:4]
        return 2 in flags or (
            _is_box(self.values[:4])
            and all(
                abs(point_x - x) <= width / 2 and abs(point_y - y) <= height / 2
                if flag
                else point_x == point_y == 0
                for point_x, point_y, flag in zip(rest[::3], rest[1::3], rest[2::3], strict=True)
            )
        )

    def shape(self, name: str, keypoint_values: int | None) -> Shape:
        if self.has_keypoints(keypoint_values):
            values = self.values[:4]
            has_confidence = len(self.values) - 5 == keypoint_values
        else:
            values = self.values[: len(self.values) // 2 * 2]
            has_confidence = len(self.values) % 2 == 1
        if max(map(abs, values)) > LARGEST_SHARE:
            problem = tr("The row is in pixels, but YOLO needs shares of the photo from 0 to 1.")
            raise BadLabels(problem, cause="in-pixels")
        if len(values) > 4:
            shape = _polygon_shape(name, values)
        else:
            x, y, width, height = values
            shape = Shape(name, (x - width / 2, y - height / 2, x + width / 2, y + height / 2))
        return replace(shape, confidence=self.values[-1]) if has_confidence else shape


def _polygon_shape(name: str, values: Sequence[float]) -> Shape:
    """The four corners of an upright rectangle are how a plain box stands among polygons."""
    xs, ys = values[::2], values[1::2]
    corners = min(xs), min(ys), max(xs), max(ys)
    if len(xs) == 4 and len(set(xs)) == len(set(ys)) == 2:
        return Shape(name, corners)
    count = len(xs)
    while count > 3 and (xs[count - 1], ys[count - 1]) == (xs[0], ys[0]):
        count -= 1  # A polygon closes by itself.
    outline = Outline.of(split_parts(without_whiskers(np.reshape(values, (-1, 2))[:count])))
    return Shape(name, corners, is_extent=True, outline=outline)


def format_row(class_index: int, values: Floats) -> str:
    return " ".join([str(class_index), *(f"{value:.6f}" for value in values.flat)])


def format_polygon_row(class_index: int, points: Floats) -> str:
    """The first point is repeated for as long as the row could be a box, a pose or several rows."""
    line = format_row(class_index, points)
    for _ in range(_MAX_REPEATS):
        with suppress(BadLabels):
            if rows_in(line, None)[0].shape("", None).outline:
                return line
        line += " {:.6f} {:.6f}".format(*points[0])
    return line


def are_rows(lines: Sequence[str]) -> bool:
    return any(
        _STARTS_WITH_NUMBERS.match(_unwrap(line)) or _name_length(_fields(line)) for line in lines
    )


def is_comment(line: str) -> bool:
    """An empty line, a comment or a header."""
    fields = _fields(line[:_HEAD])
    if not fields or fields[0].startswith("#"):
        return True
    return len(fields) >= 5 and fields[1].lower().startswith(("x", "cx", "center", "centre"))


def rows_in(line: str, keypoint_values: int | None) -> list[Row]:
    """More than one where a line break is missing."""
    values = _plain_numbers(line)
    if values is None:
        fields = _fields(line)
        if length := _name_length(fields):
            return [Row(" ".join(fields[:length]), [number(field) for field in fields[length:]])]
        values = [number(field) for field in fields]
    if len(values) < 5:
        raise BadLabels(tr("The row has too few values for a box."), cause="short-row")
    if not _is_class(values[0]):
        problem = tr("The row has {value:g} where a class number belongs.", value=values[0])
        raise BadLabels(problem, cause="no-class-number")
    for length in () if keypoint_values else (5, 6):
        runs = [values[start : start + length] for start in range(0, len(values), length)]
        if all(len(run) == length and _is_class(run[0]) and _is_box(run[1:5]) for run in runs):
            return [Row(int(run[0]), run[1:]) for run in runs]
    row = Row(int(values[0]), values[1:])
    if len(values) == 10 and _is_class(values[5]) and not row.has_keypoints(keypoint_values):
        problem = tr("This may be two rows or one polygon; put each row on a line of its own.")
        raise BadLabels(problem, cause="two-rows-or-polygon")
    return [row]


def _plain_numbers(line: str) -> list[float] | None:
    """The quick way for the usual row: numbers between spaces."""
    with suppress(ValueError):
        values = list(map(float, line.split()))
        if math.isfinite(sum(values)) and "_" not in line:
            return values
    return None


def _unwrap(line: str) -> str:
    """Without what printing a Python list, a NumPy number or a tensor puts around the values."""
    return _PYTHON_WRAPPING.sub(r"\3", line).strip(" \t,;[]()")


def _fields(line: str) -> list[str]:
    # Commas are decimal where something else separates the values, and otherwise separate them.
    line = _unwrap(line)
    fields = [field.strip(',"') for field in re.split(r"[\s;]+", line)]
    if len(fields) < 5:
        fields = [field.strip('"') for field in re.split(r"[\s,;]+", line)]
    return [field for field in fields if field]


def _name_length(fields: Sequence[str]) -> int:
    """How many fields a class's name takes before a box's numbers. 0 if there is no such name."""
    if not fields or _IS_NUMBER.fullmatch(fields[0]) or _PHOTO_NAME.search(" ".join(fields)):
        return 0
    length = max(n for n, field in enumerate(fields, 1) if not _IS_NUMBER.fullmatch(field))
    if len(fields) - length == 5 and fields[length].isdecimal():  # A name such as `stage 2`.
        length += 1
    return length if len(fields) - length >= 4 else 0


def _is_class(value: float) -> bool:
    return value >= 0 and value.is_integer()


def _is_box(values: Sequence[float]) -> bool:
    x, y, width, height = values
    return all(
        length > 0 and abs(centre - 0.5) + length / 2 <= 0.5 + _MARGIN
        for centre, length in ((x, width), (y, height))
    )
