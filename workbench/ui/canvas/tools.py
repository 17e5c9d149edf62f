"""The four things that a drag can be. Each holds where its boxes would be if it ended now."""

from dataclasses import dataclass, field

import numpy as np

from workbench.domain.boxes import Floats
from workbench.ui.canvas import geometry
from workbench.ui.canvas.viewport import Point


@dataclass
class Drag:
    start: Point
    """In pixels of the photo, as are all corners here."""
    photo: Point
    positions: list[int] = field(default_factory=list)
    """The boxes that it changes."""
    before: Floats = field(default_factory=lambda: np.zeros((0, 4)))
    after: Floats | None = None
    """None until the pointer has really moved; until then it is a click."""

    def follow(self, point: Point) -> None:
        self.after = geometry.spanned(self.start, point, self.photo)[None]

    def _offset(self, point: Point) -> Point:
        return point[0] - self.start[0], point[1] - self.start[1]


class Draw(Drag):
    """Spans a new box."""


class Select(Drag):
    """Spans the boxes to select."""


class Move(Drag):
    def follow(self, point: Point) -> None:
        self.after = geometry.shifted(self.before, self._offset(point), self.photo)


@dataclass
class Resize(Drag):
    handle: geometry.Handle = (1, 1)

    def follow(self, point: Point) -> None:
        moved = geometry.resized(self.before[0], self.handle, self._offset(point), self.photo)
        self.after = moved[None]
