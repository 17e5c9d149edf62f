"""A stratified group split: each class is shared out alike, and a group stays together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from workbench.dataset.neighbours import Neighbours
from workbench.domain.photo import Split

Shares = tuple[float, float, float]
"""Of train, val and test."""

PRESETS: dict[str, Shares] = {  # not translated
    "70 / 15 / 15": (0.7, 0.15, 0.15),
    "80 / 10 / 10 (GFCD-YOLOXS)": (0.8, 0.1, 0.1),
    "80 / 0 / 20 (FTR-YOLO)": (0.8, 0.0, 0.2),
}
DEFAULT_SHARES = PRESETS["70 / 15 / 15"]
CLASS_STRATA, ALL_PHOTOS = slice(None, -2), -1
"""Columns of `strata_of`. The one between them is the healthy photos."""
MIN_PHOTOS = 10
"""With fewer done photos than this, none can be spared and all of them train."""


@dataclass(frozen=True)
class Pool:
    """All of a project's photos, by position."""

    has_class: NDArray[np.bool_]
    """Photos × classes."""
    present: NDArray[np.bool_]
    """Not removed. These may be done one day."""
    done: NDArray[np.bool_]
    splits: Sequence[Split | None]
    """None for a photo that is not assigned yet."""
    neighbours: Neighbours

    def in_split(self, split: Split | None) -> NDArray[np.bool_]:
        return np.asarray(self.present & np.array([each == split for each in self.splits], bool))

    @property
    def strata(self) -> NDArray[np.float64]:
        """As `strata_of` gives them, and all 0 for a photo that is not done."""
        return strata_of(self.has_class) * self.done[:, None]


def strata_of(has_class: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Photos × strata, which are balanced: each class, then the healthy photos, then all photos."""
    return np.column_stack(
        [has_class, ~has_class.any(axis=1), np.ones(len(has_class), bool)]
    ).astype(float)


def stratified_split(
    has_class: NDArray[np.bool_],
    groups: NDArray[np.int64],
    splits: Sequence[Split | None],
    shares: Shares,
    seed: int,
) -> list[Split]:
    """A split for every photo. `has_class` is photos × classes.

    A photo that has a split keeps it, and counts towards that split's share. The others are
    assigned greedily (iterative stratification), a group at a time. The rarest class goes
    first, since it has the fewest ways to come out even.
    """
    strata = strata_of(has_class)
    split_index = np.array(
        [-1 if split is None else list(Split).index(split) for split in splits], np.int64
    )
    totals = np.maximum(strata.sum(axis=0), 1)
    deficit = np.outer(shares, totals) - [
        strata[split_index == split].sum(axis=0) for split in range(3)
    ]
    excluded = np.where(np.array(shares) > 0, 0, -np.inf)

    unassigned = np.flatnonzero(split_index < 0)
    names, group_of = np.unique(groups[unassigned], return_inverse=True)
    group_strata = np.zeros((len(names), strata.shape[1]))
    np.add.at(group_strata, group_of, strata[unassigned])
    rarest = np.where(group_strata > 0, totals, np.inf).min(axis=1, initial=np.inf)
    tie_breaks = np.random.default_rng(seed).random(len(names))
    wanted = np.maximum(np.outer(shares, totals), 1e-9)
    group_splits = np.zeros(len(names), np.int64)
    for group in np.lexsort((tie_breaks, -group_strata[:, ALL_PHOTOS], rarest)):
        counts = group_strata[group]
        # How much the group would lower each split's χ² distance from its wanted counts.
        gain = (counts * (2 * deficit - counts) / wanted).sum(axis=1)
        group_splits[group] = np.argmax(gain + excluded)
        deficit[group_splits[group]] -= counts
    split_index[unassigned] = group_splits[group_of]
    all_splits = list(Split)
    return [all_splits[split] for split in split_index.tolist()]
