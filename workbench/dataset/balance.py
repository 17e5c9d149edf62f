"""How often each training photo is drawn, so that rare classes are seen more."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from workbench.domain.boxes import Floats
from workbench.domain.photo import Photo

SKEW = 5
"""Classes are skewed where the commonest has this many times the boxes of the rarest."""
_RANGE = (0.4, 6.0)


def box_counts(photos: Sequence[Photo], classes: int = 0) -> NDArray[np.int64]:
    """Photos × classes."""
    kinds = [photo.boxes.classes[~photo.boxes.ignore] for photo in photos]
    classes = max([classes, *(int(each.max()) + 1 for each in kinds if len(each))])
    rows = [np.bincount(each, minlength=classes) for each in kinds]
    return np.array(rows, np.int64).reshape(len(photos), classes)


def is_skewed(counts: NDArray[np.int64]) -> bool:
    totals = counts.sum(axis=0)
    return bool(totals.any() and totals.max() >= SKEW * totals[totals > 0].min())


def sampling_weights(counts: NDArray[np.int64]) -> Floats:
    """How often each photo comes in an epoch, on average. An epoch stays as long as it was.

    Classes are brought halfway to equal, on a logarithmic scale. A photo is weighed by all of its
    boxes, so one rare lesion among many common ones does not multiply the common ones too.
    """
    weights, boxed = np.ones(len(counts)), counts.any(axis=1)
    if not boxed.any():
        return weights
    held = counts[boxed][:, counts.any(axis=0)]
    goal, own = np.sqrt(held.sum(axis=0)), np.ones(len(held))
    for _ in range(30):
        seen = own @ held
        shortfall = np.log(goal / goal.sum() * seen.sum() / seen)
        own = (own * np.exp(held @ shortfall / held.sum(axis=1))).clip(*_RANGE)
        own /= own.mean()
    weights[boxed] = own  # Healthy photos keep their share.
    return weights
