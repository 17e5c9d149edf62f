"""The rows of a YOLO label file: boxes, turned boxes, polygons and poses."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from workbench.api.format import Shape, number
from workbench.api.label_files import BadLabels

_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_STARTS_WITH_NUMBERS = re.compile(rf"{_NUMBER}[\s,;]+[-+.\d]")
_IS_NUMBER = re.compile(rf"{_NUMBER}|[-+]?\d*,\d+")
_PYTHON_WRAPPING = re.compile(r"(np\.(float|int)\d+|tensor)\(([^()]*)\)")
_PHOTO_NAME = re.compile(r"\.(jpe?g|png|bmp|tiff?|webp|heic)\b", re.IGNORECASE)
# Shares of the photo overshoot a little at its edges; pixels overshoot by far more.
LARGEST_SHARE = 1.5
_MARGIN = 0.02


@dataclass(frozen=True)
class Row:
    kind: int | str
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
                abs(across - x) <= width / 2 and abs(down - y) <= height / 2
                if flag
                else across == down == 0
                for across, down, flag in zip(rest[::3], rest[1::3], rest[2::3], strict=True)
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
            raise BadLabels("is in pixels, but YOLO needs shares of the photo from 0 to 1")
        if len(values) > 4:
            shape = Shape.around(name, list(zip(values[::2], values[1::2], strict=True)))
        else:
            x, y, width, height = values
            shape = Shape(name, (x - width / 2, y - height / 2, x + width / 2, y + height / 2))
        return replace(shape, confidence=self.values[-1]) if has_confidence else shape


def are_rows(lines: Sequence[str]) -> bool:
    return any(
        _STARTS_WITH_NUMBERS.match(_bare(line)) or _name_length(_fields(line)) for line in lines
    )


def is_remark(line: str) -> bool:
    """An empty line, a comment or a header."""
    fields = _fields(line)
    if not fields or fields[0].startswith("#"):
        return True
    return len(fields) >= 5 and fields[1].lower().startswith(("x", "cx", "center", "centre"))


def rows_in(line: str, keypoint_values: int | None) -> list[Row]:
    """More than one where a line break is missing."""
    fields = _fields(line)
    if length := _name_length(fields):
        return [Row(" ".join(fields[:length]), [number(field) for field in fields[length:]])]
    values = [number(field) for field in fields]
    if len(values) < 5:
        raise BadLabels("has too few values for a box")
    if not _is_class(values[0]):
        raise BadLabels(f"has {values[0]:g} where a class number belongs", cause="no class number")
    for length in () if keypoint_values else (5, 6):
        runs = [values[start : start + length] for start in range(0, len(values), length)]
        if all(len(run) == length and _is_class(run[0]) and _is_box(run[1:5]) for run in runs):
            return [Row(int(run[0]), run[1:]) for run in runs]
    row = Row(int(values[0]), values[1:])
    if len(values) == 10 and _is_class(values[5]) and not row.has_keypoints(keypoint_values):
        raise BadLabels("may be two rows or one polygon; put each row on a line of its own")
    return [row]


def _bare(line: str) -> str:
    """Without what printing a Python list, a NumPy number or a tensor puts around the values."""
    return _PYTHON_WRAPPING.sub(r"\3", line).strip(" \t,;[]()")


def _fields(line: str) -> list[str]:
    # Commas are decimal where something else parts the values, and otherwise part them.
    line = _bare(line)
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
        side > 0 and abs(middle - 0.5) + side / 2 <= 0.5 + _MARGIN
        for middle, side in ((x, width), (y, height))
    )
