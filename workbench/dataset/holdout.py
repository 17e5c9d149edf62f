"""Holds out whole blocks, or whole dates, since a model is used on others than it trained on.

The word here is block, and dates are treated alike. Photos without one are never held out.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from workbench.dataset.split import Pool, Shares
from workbench.domain.photo import Split

_FEWEST_FOR_TEST = 3
_FEWEST_FOR_VALIDATION = 5
_MOST_OVER = 0.2
"""By how much of all photos the held-out blocks may exceed what was asked."""
_MOST_SHARED = 0.2
"""A folder with more of its photos copied elsewhere, such as `flipped`, is no block."""
_COMMON = 10
_MOST_UNTESTED = 0.1
"""The share of photos whose class is common and still is missing from the held-out blocks."""
_TRIES = 100

Chosen = NDArray[np.bool_]


class Blocks:
    def __init__(self, pool: Pool, names: Sequence[str], shares: Shares) -> None:
        """`names` has each photo's block, or an empty text."""
        self._pool = pool
        self._share = dict(zip(Split, shares, strict=True))
        labels, self._of_photo = np.unique(np.array(names, str), return_inverse=True)
        self._sizes = self._count(pool.present)
        self._kinds = np.column_stack([self._count(column) for column in pool.kinds.T])
        self._dealt = {side: self._count(pool.on(side)) for side in Split}
        self._undealt = self._count(pool.on(None)) == self._sizes
        self._begun = self._kinds[:, -1] > 0

        groups = np.array(pool.neighbours.groups)
        pairs = np.unique(np.column_stack([groups, self._of_photo])[pool.present], axis=0)
        listed, blocks = np.unique(pairs[:, 0], return_counts=True)
        shared = self._count(pool.present & np.isin(groups, listed[blocks > 1]))
        self._real = (labels != "") & (self._sizes > 0) & (shared <= _MOST_SHARED * self._sizes)

    def first_choice(self, seed: int) -> dict[Split, Chosen]:
        """The blocks for test, and for validation if there are enough. Empty if that is unsound."""
        if self._real.sum() < _FEWEST_FOR_TEST:
            return {}
        rng = np.random.default_rng(seed)
        test = self._best(Split.TEST, np.zeros_like(self._real), rng)
        if test is None:
            return {}
        if self._share[Split.VAL] and (self._real & self._begun).sum() >= _FEWEST_FOR_VALIDATION:
            val = self._best(Split.VAL, test, rng)
            if val is not None:
                return {Split.TEST: test, Split.VAL: val}
        return {Split.TEST: test}

    def can_wait(self) -> bool:
        """Whether blocks that nobody has begun to label could be the test part."""
        ahead = self._real & self._undealt & ~self._begun & self._fits(Split.TEST)
        enough = self._sizes[ahead].sum() >= self._share[Split.TEST] / 2 * self._sizes.sum()
        return bool(self._real.sum() >= _FEWEST_FOR_TEST and enough)

    def with_newcomers(self, sides: Sequence[Split]) -> dict[Split, Chosen]:
        """The blocks that are held out for these sides, and those newly begun that join them."""
        held = {side: self._dealt[side] > sum(self._dealt.values()) / 2 for side in sides}
        labelled = self._sizes[self._begun].sum()
        for block in np.flatnonzero(self._real & self._begun & self._undealt).tolist():
            training = self._begun & ~np.any(list(held.values()), axis=0)
            training[block] = False
            if not self._trains_enough(self._kinds[training].sum(axis=0), self._kinds[block]):
                continue
            for side in sides:
                has = self._sizes[held[side]].sum()
                nearer = has + self._sizes[block] / 2 < self._share[side] * labelled
                if self._fits(side)[block] and (nearer or not has):
                    held[side][block] = True
                    break
        return held

    def sides(self, held: dict[Split, Chosen]) -> list[Split | None]:
        """The photos' sides, once those of these blocks that lack one have got it."""
        sides = list(self._pool.sides)
        for side, blocks in held.items():
            for photo in np.flatnonzero(blocks[self._of_photo] & self._pool.on(None)).tolist():
                sides[photo] = side
        return sides

    def begun(self) -> NDArray[np.bool_]:
        """For each photo, whether any of its block is done."""
        return self._begun[self._of_photo]

    def _count(self, weights: NDArray[np.bool_] | NDArray[np.float64]) -> NDArray[np.float64]:
        return np.bincount(self._of_photo, weights.astype(float)).astype(float)

    def _fits(self, side: Split) -> Chosen:
        return np.asarray(self._sizes <= (self._share[side] + _MOST_OVER) * self._sizes.sum())

    @staticmethod
    def _trains_enough(training: NDArray[np.float64], held: NDArray[np.float64]) -> bool:
        """Each class, and the healthy photos, keep at least a third of their number in training."""
        return bool((2 * training[:-1] >= held[:-1]).all())

    def _best(self, side: Split, taken: Chosen, rng: np.random.Generator) -> Chosen | None:
        """Of some sound choices by lot, one with the most classes and about the right share."""
        share, totals = self._share[side], self._kinds.sum(axis=0)
        done = self._kinds[:, -1] / totals[-1]
        expected = self._sizes / self._sizes.sum()  # Once every photo is done.
        most = share + _MOST_OVER + self._share[Split.TEST] * taken.any()
        candidates = np.flatnonzero(self._real & self._begun & self._undealt & ~taken)
        best, least = None, (np.inf, np.inf)
        for _ in range(_TRIES):
            chosen, has = np.zeros_like(taken), 0.0
            for block in rng.permutation(candidates).tolist():
                if not has or has + done[block] / 2 < share:
                    chosen[block] = True
                    has += done[block]
            out = chosen | taken
            missing = (self._kinds[chosen].sum(axis=0) == 0) & (totals > 0)
            untested = totals[:-2][(missing & (totals >= _COMMON))[:-2]].sum()
            sound = (
                has >= share / 2
                and self._kinds[chosen, :-2].any()
                and max(done[out].sum(), expected[out].sum()) <= most
                and self._trains_enough(self._kinds[~out].sum(axis=0), self._kinds[out].sum(axis=0))
                and untested <= _MOST_UNTESTED * totals[-1]
            )
            # Shares count in coarse steps, so that another seed can give other blocks.
            cost = (missing.sum(), abs(has - share) // (share / 2))
            if sound and cost < least:
                best, least = chosen, cost
        return best
