"""The boxes of one photo, as parallel arrays with optional outlines."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from workbench.domain.outline import Outline

Floats = NDArray[np.float64]
Outlines = tuple[Outline | None, ...]


@dataclass(frozen=True, eq=False)
class Boxes:
    """People's boxes or a model's detections, in float pixels of the upright photo."""

    xyxy: Floats
    classes: NDArray[np.int64]
    """Positions in the class list of the snapshot or model file."""
    scores: Floats
    """A detection's confidence; 1 for a person's box."""
    ignore: NDArray[np.bool_]
    """Ignore regions: neither object nor background, for any class."""
    outlines: Outlines | None = None
    """One for each box, or None for a box without. None in all where no box has one."""

    @classmethod
    def of(
        cls,
        xyxy: ArrayLike = (),
        classes: ArrayLike = (),
        *,
        scores: ArrayLike | None = None,
        ignore: ArrayLike | None = None,
        outlines: Iterable[Outline | None] = (),
    ) -> "Boxes":
        corners = np.asarray(xyxy, np.float64).reshape(-1, 4)
        count = len(corners)
        return cls(
            corners,
            np.asarray(classes, np.int64),
            np.ones(count) if scores is None else np.asarray(scores, np.float64),
            np.zeros(count, bool) if ignore is None else np.asarray(ignore, bool),
            _if_any(outlines),
        )

    @classmethod
    def joined(cls, parts: Sequence["Boxes"]) -> "Boxes":
        if not parts:
            return cls.of()
        outlined = any(part.outlines for part in parts)
        return cls(
            np.concatenate([part.xyxy for part in parts]),
            np.concatenate([part.classes for part in parts]),
            np.concatenate([part.scores for part in parts]),
            np.concatenate([part.ignore for part in parts]),
            tuple(each for part in parts for each in part.each_outline) if outlined else None,
        )

    def __len__(self) -> int:
        return len(self.xyxy)

    def __getitem__(self, chosen: NDArray[Any] | slice) -> "Boxes":
        outlines = None
        if self.outlines is not None:
            outlines = _if_any(self.outlines[n] for n in np.arange(len(self))[chosen])
        return Boxes(
            self.xyxy[chosen],
            self.classes[chosen],
            self.scores[chosen],
            self.ignore[chosen],
            outlines,
        )

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Boxes)
            and np.array_equal(self.xyxy, other.xyxy)
            and np.array_equal(self.classes, other.classes)
            and np.array_equal(self.scores, other.scores)
            and np.array_equal(self.ignore, other.ignore)
            and self.outlines == other.outlines
        )

    @property
    def each_outline(self) -> Outlines:
        """As many as there are boxes, to be zipped with the arrays."""
        return self.outlines or (None,) * len(self)

    @property
    def objects(self) -> "Boxes":
        """These boxes without the ignore regions."""
        return self[~self.ignore]

    @property
    def sizes(self) -> Floats:
        return self.xyxy[:, 2:] - self.xyxy[:, :2]

    @property
    def areas(self) -> Floats:
        return areas(self.xyxy)

    def renumbered(self, numbers: Sequence[int]) -> "Boxes":
        """Each class gets the number at its position. Those that get -1 are dropped."""
        moved = replace(self, classes=np.array(numbers, np.int64)[self.classes])
        return moved[moved.classes >= 0]

    def scaled(self, x: float, y: float) -> "Boxes":
        outlines = self._mapped_outlines(lambda outline: outline.scaled(x, y))
        return replace(self, xyxy=self.xyxy * (x, y, x, y), outlines=outlines)

    def clipped(self, width: float, height: float) -> "Boxes":
        outlines = self._mapped_outlines(lambda outline: outline.clipped((0, 0, width, height)))
        return replace(self, xyxy=self.xyxy.clip(0, (width, height) * 2), outlines=outlines)

    def without_proposals(self) -> "Boxes":
        """The same boxes, with only those outlines that a person has drawn or looked at."""
        outlines = self._mapped_outlines(lambda outline: None if outline.proposed else outline)
        return replace(self, outlines=outlines)

    def _mapped_outlines(self, change: Callable[[Outline], Outline | None]) -> Outlines | None:
        return _if_any(outline and change(outline) for outline in self.outlines or ())


def _if_any(outlines: Iterable[Outline | None]) -> Outlines | None:
    listed = tuple(outlines)
    return listed if any(listed) else None


def areas(xyxy: Floats) -> Floats:
    return (xyxy[:, 2] - xyxy[:, 0]) * (xyxy[:, 3] - xyxy[:, 1])


def intersections(first: Floats, second: Floats) -> Floats:
    """The area that each of `first` shares with each of `second`."""
    a, b = first[:, None], second[None]
    widths = np.minimum(a[..., 2], b[..., 2]) - np.maximum(a[..., 0], b[..., 0])
    heights = np.minimum(a[..., 3], b[..., 3]) - np.maximum(a[..., 1], b[..., 1])
    shared: Floats = widths.clip(0) * heights.clip(0)
    return shared


def iou(first: Floats, second: Floats) -> Floats:
    """Intersection over union of each of `first` with each of `second`."""
    shared = intersections(first, second)
    return shared / np.maximum(areas(first)[:, None] + areas(second) - shared, 1e-12)
