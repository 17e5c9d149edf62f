"""The shapes that a label file holds: each is a box, and may have an outline."""

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from workbench.api.label_files import BadLabels
from workbench.domain.i18n import tr
from workbench.domain.outline import Corners, Outline

_ANGLES = np.linspace(0, 2 * np.pi, 64, endpoint=False)
_UNIT_CIRCLE = Outline((np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]),))


def number(value: object) -> float:
    """A coordinate as tools write it, with a decimal point or a decimal comma."""
    try:
        result = float(str(value).replace(",", "."))
    except ValueError:
        result = math.nan
    if not math.isfinite(result):
        problem = tr("It has “{value}” where a number belongs.", value=str(value)[:40])
        raise BadLabels(problem, cause="not-a-number")
    return result


@dataclass(frozen=True, slots=True)
class Shape:
    class_name: str
    corners: Corners
    """x1, y1, x2, y2, in any order along each axis."""
    ignore: bool = False
    is_extent: bool = False
    """The file held a polygon or another shape, and this is the box around it."""
    confidence: float | None = None
    outline: Outline | None = None
    """In the same units as the corners, which need not be its bounds."""

    @classmethod
    def around(
        cls,
        class_name: str,
        points: Sequence[Sequence[object]],
        *,
        ignore: bool = False,
        is_extent: bool = True,
    ) -> Self:
        """A polygon, which is kept as the outline. Without `is_extent`, the corners of a box."""
        polygon = [(number(x), number(y)) for x, y in points]
        xs, ys = zip(*polygon, strict=True)
        return cls(
            class_name,
            (min(xs), min(ys), max(xs), max(ys)),
            ignore=ignore,
            is_extent=is_extent,
            outline=Outline.of([polygon]) if is_extent else None,
        )

    @classmethod
    def extent_of(cls, class_name: str, points: Sequence[Sequence[object]]) -> Self:
        """The box around points that enclose nothing, such as those of a line."""
        return replace(cls.around(class_name, points), outline=None)

    @classmethod
    def of_outline(cls, class_name: str, outline: Outline) -> Self:
        return cls(class_name, outline.bounds, is_extent=True, outline=outline)

    @classmethod
    def of_parts(cls, parts: Sequence[Self]) -> Self:
        """One object that shows in several pieces, such as a bunch behind a shoot."""
        if len(parts) == 1:
            return parts[0]
        corners = [corner for part in parts for corner in (part.corners[:2], part.corners[2:])]
        whole = cls.extent_of(parts[0].class_name, corners)
        polygons = [points for part in parts if part.outline for points in part.outline.polygons]
        if outlined := Outline.of(polygons):
            # A rectangle is one more piece, unless it was drawn around the outlined pieces.
            middle = np.reshape(outlined.bounds, (2, 2)).mean(axis=0)
            for part in parts:
                low, high = np.sort(np.reshape(part.corners, (2, 2)), axis=0)
                is_rectangle = part.has_area and not (part.outline or part.is_extent)
                if is_rectangle and ((middle < low) | (middle > high)).any():
                    polygons.append(np.array([low, (high[0], low[1]), high, (low[0], high[1])]))
        ignore = any(part.ignore for part in parts)
        return replace(whole, ignore=ignore, outline=Outline.of(polygons))

    @property
    def has_area(self) -> bool:
        x1, y1, x2, y2 = self.corners
        return x1 != x2 and y1 != y2

    def turned(self, degrees: float, *, ellipse: bool = False) -> Self:
        """The extent of this rectangle, or of the ellipse in it, rotated about its centre.

        An ellipse is kept as the outline.
        """
        if not (degrees % 180 or ellipse):
            return self
        x1, y1, x2, y2 = self.corners
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        a, b, x, y = abs(x2 - x1) / 2, abs(y2 - y1) / 2, (x1 + x2) / 2, (y1 + y2) / 2
        combine: Callable[[float, float], float] = math.hypot if ellipse else operator.add
        half_width = combine(abs(a * cos), abs(b * sin))
        half_height = combine(abs(a * sin), abs(b * cos))
        corners = x - half_width, y - half_height, x + half_width, y + half_height
        outline = self.outline
        if ellipse:
            outline = _UNIT_CIRCLE.transformed([[a * cos, -b * sin, x], [a * sin, b * cos, y]])
        return replace(self, corners=corners, is_extent=True, outline=outline)


@dataclass(frozen=True)
class Member:
    """A shape with the group that the labelling tool has put it in."""

    shape: Shape
    group: Hashable | None
    is_keypoint: bool = False
    is_bounding_box: bool = False
    """It is the box of the object whose outline the group's other shapes make."""


def objects_of(members: Sequence[Member]) -> list[Shape]:
    """A group's shapes of one class are one object, and its keypoints are no objects."""
    with_object = {each.group for each in members if not each.is_keypoint} - {None}
    groups: dict[Hashable, list[Member]] = defaultdict(list)
    for position, each in enumerate(members):
        if each.group is None:
            groups[position].append(each)
        elif not (each.is_keypoint and each.group in with_object):
            groups[each.group, each.shape.class_name].append(each)
    return [_object_of(group) for group in groups.values()]


def _object_of(group: Sequence[Member]) -> Shape:
    boxes = [each.shape for each in group if each.is_bounding_box]
    parts = [each.shape for each in group if not each.is_bounding_box]
    if len(boxes) == 1 and parts:
        return replace(Shape.of_parts(parts), corners=boxes[0].corners)
    return Shape.of_parts([*parts, *boxes])
