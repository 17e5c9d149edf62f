"""Splits photos that overlap, without leakage between the splits.

A walk is a chain of overlapping photos, as taken along a row. A short walk goes to one split. From
a long one, contiguous stretches are held out, and the photos that overlap them do not train.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from workbench.dataset.neighbours import Neighbours
from workbench.dataset.split import ALL_PHOTOS, CLASS_STRATA, Pool, Shares, stratified_split
from workbench.domain.photo import Split

_MIN_WALK_TO_CUT = 12
_PHOTOS_PER_SECTION = 150
_MAX_SECTIONS = 4
"""A very long walk gives a stretch from each of its sections, as a row varies along its way."""
_TRIES = 40
_MIN_TRAINING_SHARE = 1 / 3
"""Of the done photos, now and as the others are labelled in their order."""
_COST_OF_A_LOST_PHOTO = 2


def split_related(
    pool: Pool, counted: NDArray[np.bool_], shares: Shares, seed: int
) -> list[Split | None]:
    """A split for each of the `counted` photos, which are done and are to come out in `shares`.

    A stretch for validation or test takes in its photos that are not done yet too, so that it
    stays in one piece in whatever order they are labelled.
    """
    pool = _inherit_group_splits(pool, counted, shares)
    walks = [[photo for photo in walk if pool.present[photo]] for walk in pool.neighbours.walks()]
    short: list[list[int]] = []
    long: list[int] = []
    smallest_share = min(share for share in shares if share)
    most_present, most_done = smallest_share * pool.present.sum(), smallest_share * counted.sum()
    for walk in filter(None, walks):
        if _is_long(pool, walk, most_present=most_present, most_done=most_done):
            long += walk
        else:
            short.append(walk)

    # Where other photos can make up the scored splits, walks train whole and none is lost.
    if (counted & pool.in_split(None))[long].any() and pool.done[long].sum() > pool.done.sum() / 2:
        pool = _assign_stretches(pool, long, shares, np.random.default_rng(seed))
    splits = list(pool.splits)
    for photo in long:
        splits[photo] = splits[photo] or (Split.TRAIN if counted[photo] else None)
    units = np.arange(len(splits))
    for walk in short:
        if len(walk) > 1:
            units[walk] = walk[0]
            if taken := {split for photo in walk if (split := pool.splits[photo])}:
                split = (
                    _split_for_new_photo(taken.pop(), shares) if len(taken) == 1 else Split.TRAIN
                )
                for photo in walk:
                    splits[photo] = splits[photo] or (split if counted[photo] else None)

    chosen = np.flatnonzero(counted).tolist()
    assigned = stratified_split(
        pool.has_class[chosen],
        units[chosen],
        [splits[photo] for photo in chosen],
        shares=shares,
        seed=seed,
    )
    for photo, split in zip(chosen, assigned, strict=True):
        splits[photo] = split
    return splits


def _split_for_new_photo(split: Split, shares: Shares) -> Split:
    """A split without a share takes no new photos. They are left out of training instead."""
    return split if shares[list(Split).index(split)] else Split.TRAIN


def _inherit_group_splits(pool: Pool, counted: NDArray[np.bool_], shares: Shares) -> Pool:
    """A new photo joins its group. Of a group's two splits, it takes one that does not train."""
    groups = pool.neighbours.groups
    of_group = {
        group: _split_for_new_photo(split, shares)
        for split in Split
        for group, own in zip(groups, pool.splits, strict=True)
        if own == split
    }
    splits = [
        split or (of_group.get(group) if wanted else None)
        for split, group, wanted in zip(pool.splits, groups, counted, strict=True)
    ]
    return replace(pool, splits=splits)


def _is_long(pool: Pool, walk: Sequence[int], *, most_present: float, most_done: float) -> bool:
    """Whether it is more than the smallest split can take."""
    if len(walk) < _MIN_WALK_TO_CUT or len({pool.neighbours.groups[photo] for photo in walk}) == 1:
        return False
    if len(walk) > most_present:
        return True
    unassigned = not any(pool.splits[photo] for photo in walk)
    return unassigned and bool(pool.done[walk].sum() >= max(most_done, _MIN_WALK_TO_CUT))


def _assign_stretches(
    pool: Pool, long_walks: list[int], shares: Shares, rng: np.random.Generator
) -> Pool:
    """Hold out stretches for test and validation. `long_walks` has their photos, end to end."""
    for split, share in ((Split.TEST, shares[2]), (Split.VAL, shares[1])):
        wanted_size = share * len(long_walks)
        deficit = wanted_size - pool.in_split(split)[long_walks].sum()
        # Each stretch costs the photos at its ends, so a growing walk gets few and long ones.
        if not share or deficit < wanted_size / 2:
            continue
        unassigned = [photo for photo in long_walks if pool.splits[photo] is None]
        count = int(np.clip(len(unassigned) // _PHOTOS_PER_SECTION, 1, _MAX_SECTIONS))
        for number, section in enumerate(np.array_split(np.array(unassigned, int), count), 1):
            wanted = pool.strata[long_walks].sum(axis=0) * share * number / count
            wanted -= pool.strata[long_walks][pool.in_split(split)[long_walks]].sum(axis=0)
            length = max(round(deficit / count), 1)
            stretch = _best_stretch(
                pool, section.tolist(), split=split, length=length, wanted=wanted, rng=rng
            )
            splits = [split if photo in stretch else own for photo, own in enumerate(pool.splits)]
            pool = replace(pool, splits=splits)
    return pool


def _best_stretch(
    pool: Pool,
    section: list[int],
    *,
    split: Split,
    length: int,
    wanted: NDArray[np.float64],
    rng: np.random.Generator,
) -> set[int]:
    """The one that loses few training photos and comes near the `wanted` count of each stratum."""
    neighbours, strata = pool.neighbours, pool.strata
    other = Split.VAL if split == Split.TEST else Split.TEST
    forbidden = neighbours.related(np.flatnonzero(pool.in_split(other)).tolist())
    unassigned = pool.in_split(None)
    training = unassigned | pool.in_split(Split.TRAIN)
    training[
        list(forbidden | neighbours.related(np.flatnonzero(pool.in_split(split)).tolist()))
    ] = False
    trained_classes = strata[training, CLASS_STRATA].any(axis=0)

    # A stretch at either end of a walk, or beside photos that do not train, loses the fewest.
    last = max(len(section) - length, 0)
    breaks = [
        n for n in range(1, len(section)) if not neighbours.are_related(section[n - 1], section[n])
    ]
    starts = [0, last, *breaks[:_TRIES], *(n - length for n in breaks[:_TRIES])]
    starts += np.linspace(0, last, _TRIES).round().astype(int).tolist()

    best: set[int] = set()
    lowest_cost = np.inf
    for start in rng.permutation(np.unique(np.clip(starts, 0, last))).tolist():
        members = neighbours.with_groups(section[start : start + length])
        stretch = {photo for photo in members if unassigned[photo]}
        if (
            not stretch
            or stretch & forbidden
            or any(pool.splits[photo] == Split.TRAIN for photo in members)
        ):
            continue
        still_training = training.copy()
        still_training[list(neighbours.related(stretch))] = False
        if (
            _lowest_training_share(pool, still_training) < _MIN_TRAINING_SHARE
            or (trained_classes != strata[still_training, CLASS_STRATA].any(0)).any()
        ):
            continue
        chi_squared = (strata[list(stretch)].sum(axis=0) - wanted) ** 2 / np.maximum(wanted, 1)
        lost = training.sum() - still_training.sum() - training[list(stretch)].sum()
        cost = chi_squared[ALL_PHOTOS] + chi_squared[:-1].mean() + _COST_OF_A_LOST_PHOTO * lost
        if cost < lowest_cost:
            best, lowest_cost = stretch, cost
    return best


def _lowest_training_share(pool: Pool, training: NDArray[np.bool_]) -> float:
    """The lowest that the training photos' share of the done ones will be, from now on."""
    in_labelling_order = np.concatenate([training[pool.done], training[pool.present & ~pool.done]])
    shares = in_labelling_order.cumsum() / np.arange(1, len(in_labelling_order) + 1)
    return float(shares[pool.done.sum() - 1 :].min())


def fold_units(neighbours: Neighbours, photos: Collection[int]) -> dict[int, int]:
    """What each of `photos` stays with in cross-validation: its walk, or a stretch of it."""
    longest = max(len(photos) // 6, 1)
    units: dict[int, int] = {}
    for walk in neighbours.walks():
        stretch_of_group: dict[int, int] = {}
        members = [photo for photo in walk if photo in photos]
        for along, photo in enumerate(members):
            first = members[along // longest * longest]
            units[photo] = stretch_of_group.setdefault(neighbours.groups[photo], first)
    return units
