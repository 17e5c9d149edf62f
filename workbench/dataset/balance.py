"""How often each training photo is sampled, so that rare classes are seen more."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from workbench.domain.boxes import Floats
from workbench.domain.photo import Photo

IMBALANCE_RATIO = 5
"""Classes are skewed where the commonest has this many times the boxes of the rarest."""
_WEIGHT_RANGE = (0.4, 6.0)


def box_counts(photos: Sequence[Photo], classes: int = 0) -> NDArray[np.int64]:
    """Photos × classes."""
    photo_classes = [photo.boxes.classes[~photo.boxes.ignore] for photo in photos]
    classes = max([classes, *(int(each.max()) + 1 for each in photo_classes if len(each))])
    rows = [np.bincount(each, minlength=classes) for each in photo_classes]
    return np.array(rows, np.int64).reshape(len(photos), classes)


def is_imbalanced(counts: NDArray[np.int64]) -> bool:
    totals = counts.sum(axis=0)
    return bool(totals.any() and totals.max() >= IMBALANCE_RATIO * totals[totals > 0].min())


def sampling_weights(counts: NDArray[np.int64]) -> Floats:
    """How often each photo comes in an epoch, on average. An epoch stays as long as it was.

    This is square-root sampling, fitted by iterative scaling: each class is to be seen in
    proportion to the square root of its count. A photo is weighted by all of its boxes, so one
    rare lesion among many common ones does not multiply the common ones too.
    """
    weights, has_boxes = np.ones(len(counts)), counts.any(axis=1)
    if not has_boxes.any():
        return weights
    boxed_counts = counts[has_boxes][:, counts.any(axis=0)]
    wanted, boxed_weights = np.sqrt(boxed_counts.sum(axis=0)), np.ones(len(boxed_counts))
    for _ in range(30):
        sampled = boxed_weights @ boxed_counts
        shortfall = np.log(wanted / wanted.sum() * sampled.sum() / sampled)
        boxed_weights = (
            boxed_weights * np.exp(boxed_counts @ shortfall / boxed_counts.sum(axis=1))
        ).clip(*_WEIGHT_RANGE)
        boxed_weights /= boxed_weights.mean()
    weights[has_boxes] = boxed_weights  # Healthy photos keep their share.
    return weights
