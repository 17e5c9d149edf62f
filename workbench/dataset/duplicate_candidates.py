"""Pairs of photos that may show the same image, found without comparing each with every other.

This is locality-sensitive hashing by sorted neighbourhoods: the keypoints' binary descriptors are
sorted by random choices of their bytes, which brings similar ones together. Photos that share
several become candidates. Each keypoint keeps only its closest few matches, so memory is the same
however similar the photos are.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from workbench.domain.i18n import tr
from workbench.domain.parallel import prefetch
from workbench.domain.progress import Progress
from workbench.imaging.fingerprints import MAX_HAMMING_DISTANCE, Fingerprint

_ORDERS = 32
_NEIGHBOURS = 3
_MATCHES_PER_POINT = 4
_MIN_VOTES = 2
_CANDIDATES_PER_PHOTO = 4
"""For each photo. More copies than that are still joined, through each other."""
_POINTS_AT_ONCE = 50_000
_PHOTOS_AT_ONCE = 250

# A match is packed into one number: its Hamming distance in the top 5 bits, and its position below.
_POSITION_BITS = 27
_NO_MATCH = np.uint32(2**32 - 1)

Integers = NDArray[np.int64]


def candidate_pairs(
    fingerprints: Sequence[Fingerprint], new: NDArray[np.bool_], progress: Progress
) -> Integers:
    """Rows of two photos, at least one of them `new`, and whether one is mirrored.

    The likeliest come first.
    """
    index = _KeypointIndex(fingerprints, new)
    for done, order in enumerate(
        prefetch(partial(_random_order, index.codes), range(_ORDERS), threads=1)
    ):
        progress(0.5 * done / _ORDERS, tr("Looking for copies"))
        for start in range(0, len(order), _POINTS_AT_ONCE):
            index.match_neighbours(order[start : start + _POINTS_AT_ONCE + _NEIGHBOURS])
    chunks = [
        index.best_candidates(first) for first in range(0, len(fingerprints), _PHOTOS_AT_ONCE)
    ]
    keys, evidence = (np.concatenate(each) for each in zip(*chunks, strict=True))
    keys = keys[np.argsort(-evidence, kind="stable")]
    keys = keys[np.sort(np.unique(keys, return_index=True)[1])]
    return np.column_stack([*np.divmod(keys // 2, len(fingerprints)), keys % 2])


def _random_order(codes: NDArray[np.uint64], seed: int) -> NDArray[np.uint32]:
    """The codes' positions, in the order of four of their bytes."""
    chosen = np.random.default_rng(seed).permutation(codes.shape[1] * 8)[:4]
    keys = np.empty(len(codes), "<u8")
    keys.view("<u4")[::2] = np.arange(len(codes), dtype=np.uint32)
    keys.view(np.uint8).reshape(-1, 8)[:, 4:] = codes.view(np.uint8)[:, chosen]
    keys.sort()
    return keys.astype(np.uint32)


class _KeypointIndex:
    """Photo by photo, each keypoint's descriptor, and for a new photo also its mirrored one."""

    def __init__(self, fingerprints: Sequence[Fingerprint], new: NDArray[np.bool_]) -> None:
        self._new = new
        descriptors = [
            each.codes if is_new else each.codes[:, :1]
            for each, is_new in zip(fingerprints, new, strict=True)
        ]
        self.codes = np.concatenate([each.reshape(-1, each.shape[2]) for each in descriptors])
        self._mirrored = np.concatenate(
            [np.tile([False, True][: each.shape[1]], len(each)) for each in descriptors]
        ).astype(bool)
        counts = [each.shape[0] * each.shape[1] for each in descriptors]
        self._photo = np.repeat(np.arange(len(fingerprints), dtype=np.int32), counts)
        self._starts = np.cumsum([0, *counts])
        self._matches = np.full((len(self.codes), _MATCHES_PER_POINT), _NO_MATCH)
        """Each row is sorted, the closest first."""
        self._match_counts = np.zeros(len(self.codes), np.uint8)
        """About how many different matches a point has had, kept or not."""

    def match_neighbours(self, order: NDArray[np.uint32]) -> None:
        """Match each of these keypoints with the similar ones that are next to it in `order`."""
        words = self.codes.take(order, axis=0).T.copy()
        photo, mirrored = self._photo[order], self._mirrored[order]
        new = self._new[photo]
        kept = self._matches.take(order, axis=0).T.copy()
        match_counts = self._match_counts[order]
        for step in range(1, _NEIGHBOURS + 1):
            before, after = slice(None, -step), slice(step, None)
            distance = np.bitwise_count(words[:, before] ^ words[:, after]).sum(0, dtype=np.uint32)
            similar = (distance <= MAX_HAMMING_DISTANCE) & (photo[before] != photo[after])
            similar &= (new[before] | new[after]) & ~(mirrored[before] & mirrored[after])
            for own, other in ((before, after), (after, before)):
                offered = distance << _POSITION_BITS | order[other]
                is_new_match = similar & (kept[:, own] != offered).all(axis=0)
                match_counts[own] += is_new_match & (match_counts[own] < 255)
                offered[~is_new_match] = _NO_MATCH
                for row in kept[:, own]:  # An insertion sort, of which the last drops out.
                    row[:], offered = np.minimum(row, offered), np.maximum(row, offered)
        self._matches[order], self._match_counts[order] = kept.T, match_counts

    def best_candidates(self, first: int) -> tuple[Integers, NDArray[np.float64]]:
        """For some photos from `first` on: each candidate pair as one number, and its evidence."""
        count = len(self._new)
        start, end = self._starts[[first, min(first + _PHOTOS_AT_ONCE, count)]]
        matches = self._matches[start:end]
        own = start + np.nonzero(matches != _NO_MATCH)[0]
        distance, other = np.divmod(matches[matches != _NO_MATCH], 2**_POSITION_BITS)
        # As in TF-IDF, a keypoint that matches many others, such as a leaf's tooth, counts little.
        weights = (
            np.exp(-distance.astype(float) / 10)
            / self._match_counts[own]
            / self._match_counts[other]
        )
        pairs = self._photo[own].astype(np.int64) * count + self._photo[other]
        keys, key_of, votes = np.unique(
            pairs * 2 + (self._mirrored[own] ^ self._mirrored[other]),
            return_inverse=True,
            return_counts=True,
        )
        enough = votes >= _MIN_VOTES
        keys, evidence = keys[enough], np.bincount(key_of, weights, len(keys))[enough]
        photo, candidate = np.divmod(keys // 2, count)
        order = np.lexsort((-evidence, photo))
        best = order[np.arange(len(order)) - np.searchsorted(photo, photo) < _CANDIDATES_PER_PHOTO]
        low, high = np.minimum(photo, candidate), np.maximum(photo, candidate)
        return ((low * count + high) * 2 + keys % 2)[best], evidence[best].astype(float)
