"""Holds out whole blocks, or whole dates, since a model is used on others than it trained on.

The word here is block, and dates are treated alike. Photos without one are never held out.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from workbench.dataset.split import ALL_PHOTOS, CLASS_STRATA, Pool, Shares
from workbench.domain.photo import Split

_MIN_BLOCKS_FOR_TEST = 3
_MIN_BLOCKS_FOR_VALIDATION = 5
_MAX_EXCESS = 0.2
"""By how much of all photos the held-out blocks may exceed what was asked."""
_MAX_SHARED = 0.2
"""A folder with more of its photos copied elsewhere, such as `flipped`, is no block."""
_MIN_PHOTOS_OF_COMMON_CLASS = 10
"""A class is common from this many photos on."""
_MAX_UNTESTED = 0.1
"""The share of photos whose class is common and still is missing from the held-out blocks."""
_TRIES = 100

BlockMask = NDArray[np.bool_]


class Blocks:
    def __init__(self, pool: Pool, names: Sequence[str], shares: Shares) -> None:
        """`names` has each photo's block, or an empty text."""
        self._pool = pool
        self._share = dict(zip(Split, shares, strict=True))
        labels, self._block_of_photo = np.unique(np.array(names, str), return_inverse=True)
        self._sizes = self._count(pool.present)
        self._strata = np.column_stack([self._count(column) for column in pool.strata.T])
        self._assigned = {split: self._count(pool.in_split(split)) for split in Split}
        self._unassigned = self._count(pool.in_split(None)) == self._sizes
        self._begun = self._strata[:, ALL_PHOTOS] > 0

        groups = np.array(pool.neighbours.groups)
        pairs = np.unique(np.column_stack([groups, self._block_of_photo])[pool.present], axis=0)
        listed, blocks = np.unique(pairs[:, 0], return_counts=True)
        shared = self._count(pool.present & np.isin(groups, listed[blocks > 1]))
        self._usable = (labels != "") & (self._sizes > 0) & (shared <= _MAX_SHARED * self._sizes)

    def first_choice(self, seed: int) -> dict[Split, BlockMask]:
        """The blocks for test, and for validation if there are enough. Empty if none will do."""
        if self._usable.sum() < _MIN_BLOCKS_FOR_TEST:
            return {}
        rng = np.random.default_rng(seed)
        test = self._choose_blocks(Split.TEST, np.zeros_like(self._usable), rng)
        if test is None:
            return {}
        if (
            self._share[Split.VAL]
            and (self._usable & self._begun).sum() >= _MIN_BLOCKS_FOR_VALIDATION
        ):
            val = self._choose_blocks(Split.VAL, test, rng)
            if val is not None:
                return {Split.TEST: test, Split.VAL: val}
        return {Split.TEST: test}

    def can_wait(self) -> bool:
        """Whether blocks that nobody has begun to label could be the test split."""
        ahead = self._usable & self._unassigned & ~self._begun & self._fits(Split.TEST)
        enough = self._sizes[ahead].sum() >= self._share[Split.TEST] / 2 * self._sizes.sum()
        return bool(self._usable.sum() >= _MIN_BLOCKS_FOR_TEST and enough)

    def with_new_blocks(self, splits: Sequence[Split]) -> dict[Split, BlockMask]:
        """The blocks that are held out for these splits, and those newly begun that join them."""
        held = {split: self._assigned[split] > sum(self._assigned.values()) / 2 for split in splits}
        labelled = self._sizes[self._begun].sum()
        for block in np.flatnonzero(self._usable & self._begun & self._unassigned).tolist():
            training = self._begun & ~np.any(list(held.values()), axis=0)
            training[block] = False
            if not self._trains_enough(self._strata[training].sum(axis=0), self._strata[block]):
                continue
            for split in splits:
                held_size = self._sizes[held[split]].sum()
                nearer = held_size + self._sizes[block] / 2 < self._share[split] * labelled
                if self._fits(split)[block] and (nearer or not held_size):
                    held[split][block] = True
                    break
        return held

    def splits(self, held: dict[Split, BlockMask]) -> list[Split | None]:
        """Each photo's split, after the unassigned photos of these blocks have got theirs."""
        splits = list(self._pool.splits)
        for split, blocks in held.items():
            for photo in np.flatnonzero(
                blocks[self._block_of_photo] & self._pool.in_split(None)
            ).tolist():
                splits[photo] = split
        return splits

    def begun(self) -> NDArray[np.bool_]:
        """For each photo, whether any of its block is done."""
        return self._begun[self._block_of_photo]

    def _count(self, weights: NDArray[np.bool_] | NDArray[np.float64]) -> NDArray[np.float64]:
        return np.bincount(self._block_of_photo, weights.astype(float)).astype(float)

    def _fits(self, split: Split) -> BlockMask:
        return np.asarray(self._sizes <= (self._share[split] + _MAX_EXCESS) * self._sizes.sum())

    @staticmethod
    def _trains_enough(training: NDArray[np.float64], held: NDArray[np.float64]) -> bool:
        """Each class, and the healthy photos, keep at least a third of their number in training."""
        return bool((2 * training[:-1] >= held[:-1]).all())

    def _choose_blocks(
        self, split: Split, taken: BlockMask, rng: np.random.Generator
    ) -> BlockMask | None:
        """Random search for acceptable blocks with the most classes and about the right share."""
        share, totals = self._share[split], self._strata.sum(axis=0)
        done = self._strata[:, ALL_PHOTOS] / totals[ALL_PHOTOS]
        expected = self._sizes / self._sizes.sum()  # Once every photo is done.
        max_share = share + _MAX_EXCESS + self._share[Split.TEST] * taken.any()
        candidates = np.flatnonzero(self._usable & self._begun & self._unassigned & ~taken)
        best, lowest_cost = None, (np.inf, np.inf)
        for _ in range(_TRIES):
            chosen, held_share = np.zeros_like(taken), 0.0
            for block in rng.permutation(candidates).tolist():
                if not held_share or held_share + done[block] / 2 < share:
                    chosen[block] = True
                    held_share += done[block]
            held_out = chosen | taken
            missing = (self._strata[chosen].sum(axis=0) == 0) & (totals > 0)
            untested = totals[CLASS_STRATA][
                (missing & (totals >= _MIN_PHOTOS_OF_COMMON_CLASS))[CLASS_STRATA]
            ].sum()
            acceptable = (
                held_share >= share / 2
                and self._strata[chosen, CLASS_STRATA].any()
                and max(done[held_out].sum(), expected[held_out].sum()) <= max_share
                and self._trains_enough(
                    self._strata[~held_out].sum(axis=0), self._strata[held_out].sum(axis=0)
                )
                and untested <= _MAX_UNTESTED * totals[ALL_PHOTOS]
            )
            # Shares count in coarse steps, so that another seed can give other blocks.
            cost = (missing.sum(), abs(held_share - share) // (share / 2))
            if acceptable and cost < lowest_cost:
                best, lowest_cost = chosen, cost
        return best
