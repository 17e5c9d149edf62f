"""Turns a model's lesion masks into lesions: each connected one has one class, or is dropped."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from workbench.agronomy.organ_pixels import Labels, window_of
from workbench.domain.boxes import Boxes
from workbench.domain.masks import MASK_STRIDE

_MIN_UNBOXED = 0.005
"""Of its organ's area. A region of this size needs no detection, as mildew often has none."""


def covered(shares: NDArray[np.float32], shape: Sequence[int]) -> NDArray[np.bool_]:
    """One channel as the pixels of the image that the network saw, without its padding."""
    fine = cv2.resize(shares, None, fx=MASK_STRIDE, fy=MASK_STRIDE, interpolation=cv2.INTER_LINEAR)
    return np.ascontiguousarray(fine[: shape[0], : shape[1]] > 0.5)


def find_lesions(
    masks: NDArray[np.float32], classes: Sequence[int], detections: Boxes, organs: Labels
) -> tuple[Labels, NDArray[np.int64]]:
    """The connected lesions of these `classes`, and each one's class, which is -1 for a speck.

    A lesion stays if a detection covers it, if it is large, or if another of its class stays on
    the same organ. `detections` and `organs` are at the scale of the network's input.
    """
    channels = masks[1:][list(classes)]
    mask = covered(channels.sum(axis=0), organs.shape)
    count, found = cv2.connectedComponents(mask.view(np.uint8))
    lesions, (rows, columns) = np.asarray(found, np.int32), np.nonzero(mask)
    numbers = lesions[rows, columns]
    sizes = np.bincount(numbers, minlength=count)

    cells = channels[:, rows // MASK_STRIDE, columns // MASK_STRIDE]
    by_mask = np.array([np.bincount(numbers, each, count) for each in cells]).argmax(axis=0)
    votes = np.zeros((len(classes), count))
    for corners, index, score in zip(
        detections.xyxy, detections.classes.tolist(), detections.scores, strict=True
    ):
        if index in classes:
            inside = np.bincount(lesions[window_of(corners)].ravel(), minlength=count)
            votes[classes.index(index)] += score * inside
    boxed = votes.any(axis=0)
    chosen = np.where(boxed, votes.argmax(axis=0), by_mask)

    owners = main_organs(numbers, organs[rows, columns], count)
    organ_sizes = np.bincount(organs.ravel())
    organ_sizes[0] = organs.size
    sure = boxed | (sizes >= _MIN_UNBOXED * organ_sizes[owners])
    sure[0] = False
    pairs = owners * len(classes) + chosen
    kept = sure | (np.isin(pairs, pairs[sure]) & (owners > 0))
    return lesions, np.where(kept, np.array(classes)[chosen], -1)[1:]


def main_organs(lesions: Labels, organs: Labels, count: int) -> NDArray[np.int64]:
    """From each lesion pixel's two labels: the organ with most of each of `count` labels, or 0."""
    width = int(organs.max(initial=0)) + 1
    pairs, sizes = np.unique(lesions.astype(np.int64) * width + organs, return_counts=True)
    owners, ascending = np.zeros(count, np.int64), pairs[np.argsort(sizes, kind="stable")]
    owners[ascending // width] = ascending % width
    return owners
