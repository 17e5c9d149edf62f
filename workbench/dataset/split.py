"""Deals groups of photos to the sides, so that each class is shared out alike."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from workbench.dataset.neighbours import Neighbours
from workbench.domain.photo import Split

Shares = tuple[float, float, float]
"""Of train, val and test."""

PRESETS: dict[str, Shares] = {
    "70 / 15 / 15": (0.7, 0.15, 0.15),
    "80 / 10 / 10 (GFCD-YOLOXS)": (0.8, 0.1, 0.1),
    "80 / 0 / 20 (FTR-YOLO)": (0.8, 0.0, 0.2),
}
DEFAULT_SHARES = PRESETS["70 / 15 / 15"]
FEWEST_PHOTOS = 10
"""With fewer done photos than this, none can be spared and all of them train."""


@dataclass(frozen=True)
class Pool:
    """All of a project's photos, by position."""

    shown: NDArray[np.bool_]
    """Photos × classes."""
    present: NDArray[np.bool_]
    """Not removed. These may be done one day."""
    done: NDArray[np.bool_]
    sides: Sequence[Split | None]
    neighbours: Neighbours

    def on(self, side: Split | None) -> NDArray[np.bool_]:
        return np.asarray(self.present & np.array([each == side for each in self.sides], bool))

    @property
    def kinds(self) -> NDArray[np.float64]:
        """As `kinds_of` gives them, and all 0 for a photo that is not done."""
        return kinds_of(self.shown) * self.done[:, None]


def kinds_of(shown: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Two more columns are balanced like classes: the healthy photos, and all photos."""
    return np.column_stack([shown, ~shown.any(axis=1), np.ones(len(shown), bool)]).astype(float)


def stratified_split(
    shown: NDArray[np.bool_],
    groups: NDArray[np.int64],
    sides: Sequence[Split | None],
    shares: Shares,
    seed: int,
) -> list[Split]:
    """A side for every photo. `shown` is photos × classes.

    A photo that has a side keeps it, and counts towards that side's share. The others are dealt
    a group at a time, rarest class first, since a rare class has the fewest ways to come out even.
    """
    kinds = kinds_of(shown)
    place = np.array([-1 if side is None else list(Split).index(side) for side in sides], np.int64)
    totals = np.maximum(kinds.sum(axis=0), 1)
    lacking = np.outer(shares, totals) - [kinds[place == side].sum(axis=0) for side in range(3)]
    closed = np.where(np.array(shares) > 0, 0, -np.inf)

    waiting = np.flatnonzero(place < 0)
    names, member_of = np.unique(groups[waiting], return_inverse=True)
    contents = np.zeros((len(names), kinds.shape[1]))
    np.add.at(contents, member_of, kinds[waiting])
    rarest = np.where(contents > 0, totals, np.inf).min(axis=1, initial=np.inf)
    shuffled = np.random.default_rng(seed).random(len(names))
    wanted = np.maximum(np.outer(shares, totals), 1e-9)
    chosen = np.zeros(len(names), np.int64)
    for group in np.lexsort((shuffled, -contents[:, -1], rarest)):
        content = contents[group]
        # How far the group would bring each side's counts towards their shares, as χ² has it.
        gain = (content * (2 * lacking - content) / wanted).sum(axis=1)
        chosen[group] = np.argmax(gain + closed)
        lacking[chosen[group]] -= content
    place[waiting] = chosen[member_of]
    order = list(Split)
    return [order[side] for side in place.tolist()]
