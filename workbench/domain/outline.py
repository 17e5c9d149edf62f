"""The polygons that belong to a box."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Corners = tuple[float, float, float, float]
"""x1, y1, x2, y2."""


@dataclass(frozen=True, eq=False)
class Outline:
    """One object's area: the union of its polygons, in the same pixels as its box."""

    polygons: tuple[Floats, ...]
    """Each is points × 2, with three points or more."""
    proposed: bool = False
    """A model drew it, and no person has looked at it. It may be learned from, but is no truth."""

    @classmethod
    def of(cls, polygons: Iterable[ArrayLike], *, proposed: bool = False) -> "Outline | None":
        """From points or flat coordinates. None if no polygon has three points."""
        arrays = (np.asarray(polygon, np.float64).reshape(-1, 2) for polygon in polygons)
        kept = tuple(points for points in arrays if len(points) >= 3)
        return cls(kept, proposed) if kept else None

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Outline)
            and self.proposed == other.proposed
            and len(self.polygons) == len(other.polygons)
            and all(map(np.array_equal, self.polygons, other.polygons))
        )

    def __hash__(self) -> int:
        return hash(self.bounds)

    @property
    def bounds(self) -> Corners:
        points = np.concatenate(self.polygons)
        (x1, y1), (x2, y2) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
        return x1, y1, x2, y2

    def transformed(self, affine: ArrayLike) -> "Outline":
        """`affine` is 2 × 3, as in OpenCV."""
        matrix = np.asarray(affine, np.float64)
        moved = tuple(points @ matrix[:, :2].T + matrix[:, 2] for points in self.polygons)
        return replace(self, polygons=moved)

    def scaled(self, x: float, y: float) -> "Outline":
        return self.transformed([[x, 0, 0], [0, y, 0]])

    def following(self, before: Sequence[float], after: Sequence[float]) -> "Outline":
        """Moved and stretched as its box was, from the corners `before` to those `after`."""
        width, height = before[2] - before[0], before[3] - before[1]
        x = (after[2] - after[0]) / width if width else 1.0
        y = (after[3] - after[1]) / height if height else 1.0
        return self.transformed(
            [[x, 0, after[0] - x * before[0]], [0, y, after[1] - y * before[1]]]
        )

    def clipped(self, corners: Sequence[float]) -> "Outline | None":
        """Sutherland-Hodgman clipping to a rectangle. None if nothing lies inside it."""
        polygons = self.polygons
        for edge, limit in enumerate(corners):
            axis, inward = edge % 2, 1 if edge < 2 else -1
            polygons = tuple(_cut(points, axis, limit, inward) for points in polygons)
        return Outline.of(polygons, proposed=self.proposed)


def _cut(points: Floats, axis: int, limit: float, inward: int) -> Floats:
    """The polygon on one side of a line along an axis."""
    depths = inward * (points[:, axis] - limit)
    if (depths >= 0).all():
        return points
    kept = []
    for at, point in enumerate(points):
        if depths[at] * depths[at - 1] < 0:
            crossing = point + (points[at - 1] - point) * depths[at] / (depths[at] - depths[at - 1])
            crossing[axis] = limit
            kept.append(crossing)
        if depths[at] >= 0:
            kept.append(point)
    return np.array(kept).reshape(-1, 2)
