"""Turns a model's lesion masks into lesions: each connected one has one class, or is dropped."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from workbench.agronomy.organ_pixels import Labels, window_of
from workbench.domain.boxes import Boxes
from workbench.domain.masks import MASK_STRIDE

_MIN_UNBOXED = 0.005
"""Of an organ's area. So much of a class needs no detection, as mildew often has none."""
_SURE = 0.5
"""The confidence that it takes to call an organ diseased for less."""


def covered(shares: NDArray[np.float32], shape: Sequence[int]) -> NDArray[np.bool_]:
    """One channel as the pixels of the image that the network saw, without its padding."""
    fine = cv2.resize(shares, None, fx=MASK_STRIDE, fy=MASK_STRIDE, interpolation=cv2.INTER_LINEAR)
    return np.ascontiguousarray(fine[: shape[0], : shape[1]] > 0.5)


def find_lesions(
    masks: NDArray[np.float32], classes: Sequence[int], detections: Boxes, organs: Labels
) -> tuple[Labels, NDArray[np.int64]]:
    """The connected lesions of these `classes`, and each one's class, which is -1 for a speck.

    An organ's lesions of one class stay or go together. They stay if they are large in sum, or if
    a sure detection covers one. `detections` and `organs` are at the network's scale.
    """
    channels = masks[1:][list(classes)]
    mask = covered(channels.sum(axis=0), organs.shape)
    count, found = cv2.connectedComponents(mask.view(np.uint8))
    lesions, (rows, columns) = np.asarray(found, np.int32), np.nonzero(mask)
    numbers = lesions[rows, columns]
    sizes = np.bincount(numbers, minlength=count)

    cells = channels[:, rows // MASK_STRIDE, columns // MASK_STRIDE]
    by_mask = np.array([np.bincount(numbers, each, count) for each in cells]).argmax(axis=0)
    votes, sure = np.zeros((len(classes), count)), np.zeros(count, bool)
    for corners, index, score in zip(
        detections.xyxy, detections.classes.tolist(), detections.scores, strict=True
    ):
        if index in classes:
            inside = np.bincount(lesions[window_of(corners)].ravel(), minlength=count)
            votes[classes.index(index)] += score * inside
            sure |= (inside > 0) & (score >= _SURE)
    chosen = np.where(votes.any(axis=0), votes.argmax(axis=0), by_mask)

    owners = main_organs(numbers, organs[rows, columns], count)
    organ_sizes = np.bincount(organs.ravel())
    organ_sizes[0] = organs.size
    sure[0] = False
    pairs = owners * len(classes) + chosen
    pairs[owners == 0] = pairs.max() + 1 + np.flatnonzero(owners == 0)  # Each stands alone.
    large = np.bincount(pairs, sizes)[pairs] >= _MIN_UNBOXED * organ_sizes[owners]
    kept = large | np.isin(pairs, pairs[sure])
    return lesions, np.where(kept, np.array(classes)[chosen], -1)[1:]


def main_organs(lesions: Labels, organs: Labels, count: int) -> NDArray[np.int64]:
    """From each lesion pixel's two labels: the organ with most of each of `count` labels, or 0."""
    width = int(organs.max(initial=0)) + 1
    pairs, sizes = np.unique(lesions.astype(np.int64) * width + organs, return_counts=True)
    owners, ascending = np.zeros(count, np.int64), pairs[np.argsort(sizes, kind="stable")]
    owners[ascending // width] = ascending % width
    return owners
