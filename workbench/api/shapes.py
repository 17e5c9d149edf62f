"""The shapes that a label file holds, each as the box around it."""

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace

from workbench.api.label_files import BadLabels


def number(value: object) -> float:
    """A coordinate as tools write it, with a decimal point or a decimal comma."""
    try:
        result = float(str(value).replace(",", "."))
    except ValueError:
        result = math.nan
    if not math.isfinite(result):
        raise BadLabels(f"has “{str(value)[:40]}” where a number belongs", cause="no number")
    return result


@dataclass(frozen=True, slots=True)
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

    @classmethod
    def of_parts(cls, parts: Sequence["Shape"]) -> "Shape":
        """One object that shows in several pieces, such as a bunch behind a shoot."""
        if len(parts) == 1:
            return parts[0]
        corners = [corner for part in parts for corner in (part.corners[:2], part.corners[2:])]
        return cls.around(parts[0].class_name, corners, ignore=any(part.ignore for part in parts))

    @property
    def has_area(self) -> bool:
        x1, y1, x2, y2 = self.corners
        return x1 != x2 and y1 != y2

    def turned(self, degrees: float, *, ellipse: bool = False) -> "Shape":
        """The extent of this rectangle, or of the ellipse in it, turned about its middle."""
        if not (degrees % 180 or ellipse):
            return self
        x1, y1, x2, y2 = self.corners
        cos, sin = abs(math.cos(math.radians(degrees))), abs(math.sin(math.radians(degrees)))
        a, b, x, y = abs(x2 - x1) / 2, abs(y2 - y1) / 2, (x1 + x2) / 2, (y1 + y2) / 2
        reach: Callable[[float, float], float] = math.hypot if ellipse else operator.add
        across, down = reach(a * cos, b * sin), reach(a * sin, b * cos)
        return replace(self, corners=(x - across, y - down, x + across, y + down), is_extent=True)


@dataclass(frozen=True)
class Member:
    """A shape with the group that the labelling tool has put it in."""

    shape: Shape
    group: Hashable | None
    is_keypoint: bool = False


def objects_of(members: Sequence[Member]) -> list[Shape]:
    """A group's shapes of one class are one object, and its keypoints are no objects."""
    outlined = {each.group for each in members if not each.is_keypoint} - {None}
    parts: dict[Hashable, list[Shape]] = defaultdict(list)
    for position, each in enumerate(members):
        if each.group is None:
            parts[position].append(each.shape)
        elif not (each.is_keypoint and each.group in outlined):
            parts[each.group, each.shape.class_name].append(each.shape)
    return [Shape.of_parts(shapes) for shapes in parts.values()]
