"""Pairs of photos that may show the same picture, found without comparing each with every other.

Sorting brings alike points together, and photos that share several become suspects. Each point
keeps only its closest few partners, so memory is the same however alike the photos are.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from workbench.domain.parallel import prefetch
from workbench.domain.progress import Progress
from workbench.imaging.fingerprints import Fingerprint

ALIKE_BITS = 26
_SORTS = 32
_NEIGHBOURS = 3
_PARTNERS = 4
_FEWEST_VOTES = 2
_SUSPECTS = 4
"""For each photo. More copies than that are still joined, through each other."""
_POINTS_AT_ONCE = 50_000
_PHOTOS_AT_ONCE = 250

# A partner is one number: its Hamming distance in the top 5 bits, and its position below.
_POSITION_BITS = 27
_NO_PARTNER = np.uint32(2**32 - 1)

Integers = NDArray[np.int64]


def candidate_pairs(
    prints: Sequence[Fingerprint], new: NDArray[np.bool_], progress: Progress
) -> Integers:
    """Rows of two photos, at least one of them `new`, and whether one is mirrored.

    The likeliest come first.
    """
    points = _Points(prints, new)
    for done, order in enumerate(
        prefetch(partial(_sorted, points.codes), range(_SORTS), threads=1)
    ):
        progress(0.5 * done / _SORTS, "Looking for copies")
        for start in range(0, len(order), _POINTS_AT_ONCE):
            points.meet(order[start : start + _POINTS_AT_ONCE + _NEIGHBOURS])
    parts = [points.likeliest(first) for first in range(0, len(prints), _PHOTOS_AT_ONCE)]
    keys, evidence = (np.concatenate(each) for each in zip(*parts, strict=True))
    keys = keys[np.argsort(-evidence, kind="stable")]
    keys = keys[np.sort(np.unique(keys, return_index=True)[1])]
    return np.column_stack([*np.divmod(keys // 2, len(prints)), keys % 2])


def _sorted(codes: NDArray[np.uint64], seed: int) -> NDArray[np.uint32]:
    """The codes' positions, in the order of four of their bytes."""
    chosen = np.random.default_rng(seed).permutation(codes.shape[1] * 8)[:4]
    keys = np.empty(len(codes), "<u8")
    keys.view("<u4")[::2] = np.arange(len(codes), dtype=np.uint32)
    keys.view(np.uint8).reshape(-1, 8)[:, 4:] = codes.view(np.uint8)[:, chosen]
    keys.sort()
    return keys.astype(np.uint32)


class _Points:
    """Photo by photo, each point as it is seen, and for a new photo also as it is mirrored."""

    def __init__(self, prints: Sequence[Fingerprint], new: NDArray[np.bool_]) -> None:
        self._new = new
        views = [each.codes[:, : 1 + int(own)] for each, own in zip(prints, new, strict=True)]
        self.codes = np.concatenate([each.reshape(-1, each.shape[2]) for each in views])
        self._mirrored = np.concatenate(
            [np.tile([False, True][: each.shape[1]], len(each)) for each in views]
        ).astype(bool)
        counts = [each.shape[0] * each.shape[1] for each in views]
        self._photo = np.repeat(np.arange(len(prints), dtype=np.int32), counts)
        self._starts = np.cumsum([0, *counts])
        self._partners = np.full((len(self.codes), _PARTNERS), _NO_PARTNER)
        """Each row is sorted, the closest first."""
        self._met = np.zeros(len(self.codes), np.uint8)
        """About how many different partners a point has had, kept or not."""

    def meet(self, order: NDArray[np.uint32]) -> None:
        """Offer each of these points its alike neighbours in the order as partners."""
        words = self.codes.take(order, axis=0).T.copy()
        photo, mirrored = self._photo[order], self._mirrored[order]
        new = self._new[photo]
        kept = self._partners.take(order, axis=0).T.copy()
        met = self._met[order]
        for step in range(1, _NEIGHBOURS + 1):
            before, after = slice(None, -step), slice(step, None)
            apart = np.bitwise_count(words[:, before] ^ words[:, after]).sum(0, dtype=np.uint32)
            alike = (apart <= ALIKE_BITS) & (photo[before] != photo[after])
            alike &= (new[before] | new[after]) & ~(mirrored[before] & mirrored[after])
            for own, other in ((before, after), (after, before)):
                offered = apart << _POSITION_BITS | order[other]
                fresh = alike & (kept[:, own] != offered).all(axis=0)
                met[own] += fresh & (met[own] < 255)
                offered[~fresh] = _NO_PARTNER
                for row in kept[:, own]:  # An insertion sort, of which the last drops out.
                    row[:], offered = np.minimum(row, offered), np.maximum(row, offered)
        self._partners[order], self._met[order] = kept.T, met

    def likeliest(self, first: int) -> tuple[Integers, NDArray[np.float64]]:
        """For some photos from `first` on: their suspects as one number each, and the evidence."""
        count = len(self._new)
        start, end = self._starts[[first, min(first + _PHOTOS_AT_ONCE, count)]]
        partners = self._partners[start:end]
        own = start + np.nonzero(partners != _NO_PARTNER)[0]
        apart, other = np.divmod(partners[partners != _NO_PARTNER], 2**_POSITION_BITS)
        # A point that is like many others, as a tooth of a leaf is, says little.
        weights = np.exp(-apart.astype(float) / 10) / self._met[own] / self._met[other]
        pairs = self._photo[own].astype(np.int64) * count + self._photo[other]
        keys, key_of, votes = np.unique(
            pairs * 2 + (self._mirrored[own] ^ self._mirrored[other]),
            return_inverse=True,
            return_counts=True,
        )
        enough = votes >= _FEWEST_VOTES
        keys, evidence = keys[enough], np.bincount(key_of, weights, len(keys))[enough]
        photo, suspect = np.divmod(keys // 2, count)
        order = np.lexsort((-evidence, photo))
        best = order[np.arange(len(order)) - np.searchsorted(photo, photo) < _SUSPECTS]
        low, high = np.minimum(photo, suspect), np.maximum(photo, suspect)
        return ((low * count + high) * 2 + keys % 2)[best], evidence[best].astype(float)
