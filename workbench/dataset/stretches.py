"""Deals photos that overlap. A short walk goes to one side, and a long one is cut in stretches."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from workbench.dataset.neighbours import Neighbours
from workbench.dataset.split import Pool, Shares, stratified_split
from workbench.domain.photo import Split

_SHORTEST_TO_CUT = 12
_PHOTOS_A_PART = 150
_MOST_PARTS = 4
"""Very long walks are scored on a stretch of each of their parts, as a row varies along its way."""
_TRIES = 40
_LEAST_TRAINING = 1 / 3
"""Of the done photos, now and as the others are labelled in their order."""
_COST_OF_A_LOST_PHOTO = 2


def split_related(
    pool: Pool, counted: NDArray[np.bool_], shares: Shares, seed: int
) -> list[Split | None]:
    """A side for each of the `counted` photos, which are done and are to come out in `shares`.

    A stretch for validation or test takes in its photos that are not done yet too, so that it
    stays in one piece in whatever order they are labelled.
    """
    pool = _following_groups(pool, counted, shares)
    walks = [[n for n in walk if pool.present[n]] for walk in pool.neighbours.walks()]
    short: list[list[int]] = []
    long: list[int] = []
    most = min(share for share in shares if share) * np.array([pool.present.sum(), counted.sum()])
    for walk in filter(None, walks):
        if _is_long(pool, walk, most_present=most[0], most_done=most[1]):
            long += walk
        else:
            short.append(walk)

    # Where other photos can make up the scored sides, walks train whole and none is lost.
    if (counted & pool.on(None))[long].any() and pool.done[long].sum() > pool.done.sum() / 2:
        pool = _with_stretches(pool, long, shares, np.random.default_rng(seed))
    sides = list(pool.sides)
    for n in long:
        sides[n] = sides[n] or (Split.TRAIN if counted[n] else None)
    units = np.arange(len(sides))
    for walk in short:
        if len(walk) > 1:
            units[walk] = walk[0]
            if taken := {side for n in walk if (side := pool.sides[n])}:
                side = _open(taken.pop(), shares) if len(taken) == 1 else Split.TRAIN
                for n in walk:
                    sides[n] = sides[n] or (side if counted[n] else None)

    chosen = np.flatnonzero(counted).tolist()
    dealt = stratified_split(
        pool.shown[chosen], units[chosen], [sides[n] for n in chosen], shares, seed
    )
    for n, side in zip(chosen, dealt, strict=True):
        sides[n] = side
    return sides


def _open(side: Split, shares: Shares) -> Split:
    """A side without a share takes no newcomers. They are left out of training instead."""
    return side if shares[list(Split).index(side)] else Split.TRAIN


def _following_groups(pool: Pool, counted: NDArray[np.bool_], shares: Shares) -> Pool:
    """A newcomer goes where its group is. If that is on two sides, it goes where none trains."""
    groups = pool.neighbours.groups
    of_group = {
        group: _open(side, shares)
        for side in Split
        for group, own in zip(groups, pool.sides, strict=True)
        if own == side
    }
    sides = [
        side or (of_group.get(group) if wanted else None)
        for side, group, wanted in zip(pool.sides, groups, counted, strict=True)
    ]
    return replace(pool, sides=sides)


def _is_long(pool: Pool, walk: Sequence[int], *, most_present: float, most_done: float) -> bool:
    """Whether it is more than the smallest side can take."""
    if len(walk) < _SHORTEST_TO_CUT or len({pool.neighbours.groups[n] for n in walk}) == 1:
        return False
    if len(walk) > most_present:
        return True
    undealt = not any(pool.sides[n] for n in walk)
    return undealt and bool(pool.done[walk].sum() >= max(most_done, _SHORTEST_TO_CUT))


def _with_stretches(
    pool: Pool, walked: list[int], shares: Shares, rng: np.random.Generator
) -> Pool:
    """`walked` is the long walks, end to end."""
    for side, share in ((Split.TEST, shares[2]), (Split.VAL, shares[1])):
        due = share * len(walked)
        lacking = due - pool.on(side)[walked].sum()
        # Each stretch costs the photos at its ends, so a growing walk gets few and long ones.
        if not share or lacking < due / 2:
            continue
        undealt = [n for n in walked if pool.sides[n] is None]
        count = int(np.clip(len(undealt) // _PHOTOS_A_PART, 1, _MOST_PARTS))
        for number, part in enumerate(np.array_split(np.array(undealt, int), count), 1):
            wanted = pool.kinds[walked].sum(axis=0) * share * number / count
            wanted -= pool.kinds[walked][pool.on(side)[walked]].sum(axis=0)
            length = max(round(lacking / count), 1)
            stretch = _best_stretch(pool, part.tolist(), side, length, wanted, rng)
            sides = [side if n in stretch else own for n, own in enumerate(pool.sides)]
            pool = replace(pool, sides=sides)
    return pool


def _best_stretch(
    pool: Pool,
    part: list[int],
    side: Split,
    length: int,
    wanted: NDArray[np.float64],
    rng: np.random.Generator,
) -> set[int]:
    """The one that loses few training photos and comes near the `wanted` count of each kind."""
    neighbours, kinds = pool.neighbours, pool.kinds
    other = Split.VAL if side == Split.TEST else Split.TEST
    barred = neighbours.related(np.flatnonzero(pool.on(other)).tolist())
    undealt = pool.on(None)
    training = undealt | pool.on(Split.TRAIN)
    training[list(barred | neighbours.related(np.flatnonzero(pool.on(side)).tolist()))] = False
    taught = kinds[training, :-2].any(axis=0)

    # A stretch at either end of a walk, or beside photos that do not train, loses the fewest.
    last = max(len(part) - length, 0)
    breaks = [n for n in range(1, len(part)) if not neighbours.adjoin(part[n - 1], part[n])]
    starts = [0, last, *breaks[:_TRIES], *(n - length for n in breaks[:_TRIES])]
    starts += np.linspace(0, last, _TRIES).round().astype(int).tolist()

    best: set[int] = set()
    least = np.inf
    for start in rng.permutation(np.unique(np.clip(starts, 0, last))).tolist():
        members = neighbours.with_groups(part[start : start + length])
        stretch = {n for n in members if undealt[n]}
        if not stretch or stretch & barred or any(pool.sides[n] == Split.TRAIN for n in members):
            continue
        still = training.copy()
        still[list(neighbours.related(stretch))] = False
        if (
            _least_share(pool, still) < _LEAST_TRAINING
            or (taught != kinds[still, :-2].any(0)).any()
        ):
            continue
        chi_squared = (kinds[list(stretch)].sum(axis=0) - wanted) ** 2 / np.maximum(wanted, 1)
        lost = training.sum() - still.sum() - training[list(stretch)].sum()
        cost = chi_squared[-1] + chi_squared[:-1].mean() + _COST_OF_A_LOST_PHOTO * lost
        if cost < least:
            best, least = stretch, cost
    return best


def _least_share(pool: Pool, training: NDArray[np.bool_]) -> float:
    """The lowest that the training photos' share of the done ones will be, from now on."""
    in_turn = np.concatenate([training[pool.done], training[pool.present & ~pool.done]])
    shares = in_turn.cumsum() / np.arange(1, len(in_turn) + 1)
    return float(shares[pool.done.sum() - 1 :].min())


def fold_units(neighbours: Neighbours, photos: Collection[int]) -> dict[int, int]:
    """What each of `photos` stays with in cross-validation: its walk, or a stretch of it."""
    longest = max(len(photos) // 6, 1)
    units: dict[int, int] = {}
    for walk in neighbours.walks():
        stretch_of_group: dict[int, int] = {}
        members = [n for n in walk if n in photos]
        for along, n in enumerate(members):
            first = members[along // longest * longest]
            units[n] = stretch_of_group.setdefault(neighbours.groups[n], first)
    return units
