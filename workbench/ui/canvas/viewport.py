"""Which part of the photo is on screen. Plain arithmetic, without Qt."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from workbench.domain.boxes import Floats

Point = tuple[float, float]
MAX_SCALE = 48.0
"""Screen pixels to a pixel of the photo."""


@dataclass(frozen=True)
class Viewport:
    """Zoom and centre are relative to the photo, so a view carries over to the next one."""

    screen: Point = (1, 1)
    photo: Point = (1, 1)
    zoom: float = 1.0
    """1 fits the whole photo."""
    centre: Point = (0.5, 0.5)

    @property
    def fit(self) -> float:
        return min(self.screen[0] / self.photo[0], self.screen[1] / self.photo[1])

    @property
    def scale(self) -> float:
        return self.fit * self.zoom

    @property
    def origin(self) -> Floats:
        """Where the photo's top left corner is on screen."""
        size, screen = np.multiply(self.photo, self.scale), np.array(self.screen)
        spare = screen - size
        wanted = screen / 2 - size * self.centre
        # A zoomed photo may leave a margin, so that a box at its edge is easy to reach.
        origin: Floats = np.where(
            spare >= -1e-6, spare / 2, wanted.clip(np.minimum(spare, 0) - 40, 40)
        )
        return origin

    @property
    def visible(self) -> Floats:
        """The corners of the part of the photo that is on screen."""
        return np.array([*self.to_photo((0, 0)), *self.to_photo(self.screen)]).clip(
            0, self.photo * 2
        )

    def to_screen(self, corners: Floats) -> Floats:
        return corners * self.scale + np.tile(self.origin, 2)

    def to_photo(self, point: Point) -> Point:
        x, y = ((point - self.origin) / self.scale).tolist()
        return x, y

    def zoomed(self, factor: float, at: Point) -> Self:
        """The part of the photo under `at` stays there."""
        zoom = self._clamped(self.zoom * factor)
        origin = at - np.multiply(self.to_photo(at), self.fit * zoom)
        return replace(self, zoom=zoom)._with_origin(origin)

    def panned(self, by: Point) -> Self:
        return self._with_origin(self.origin + by)

    def framing(self, corners: Floats) -> Self:
        """Shows the box with as much again around it."""
        scale = (np.array(self.screen) / (2 * (corners[2:] - corners[:2]))).min()
        x, y = ((corners[:2] + corners[2:]) / 2 / self.photo).tolist()
        return replace(self, zoom=self._clamped(float(scale) / self.fit), centre=(x, y))

    def _clamped(self, zoom: float) -> float:
        return max(1.0, min(zoom, MAX_SCALE / self.fit))

    def _with_origin(self, origin: Floats) -> Self:
        x, y = ((np.array(self.screen) / 2 - origin) / np.multiply(self.photo, self.scale)).tolist()
        return replace(self, centre=(x, y))
