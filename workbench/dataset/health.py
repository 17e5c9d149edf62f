"""The tests behind the health check. They know nothing of projects or fixes."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import combinations
from typing import Literal

import numpy as np
from PIL import Image

from workbench.domain.boxes import Boxes, iou
from workbench.evaluation.matching import Flags
from workbench.imaging.sharpness import BLURRED, softness

MIN_TRAINING_BOXES = 10
MIN_TEST_BOXES = 5
MIN_BOX_EDGE = 6
"""Pixels, as the network sees them."""
_DUPLICATE_IOU = 0.9


def duplicate_boxes(boxes: Boxes) -> tuple[Flags, Flags]:
    """Which boxes lie on an earlier one: of the same class, and of another."""
    same_place = (
        np.tril(iou(boxes.xyxy, boxes.xyxy) >= _DUPLICATE_IOU, -1)
        & ~boxes.ignore
        & ~boxes.ignore[:, None]
    )
    same_class = boxes.classes == boxes.classes[:, None]
    duplicate, conflicting = same_place & same_class, same_place & ~same_class
    return np.asarray(duplicate.any(axis=1)), np.asarray(conflicting.any(axis=1))


def too_small(boxes: Boxes, scale: float) -> Flags:
    small: Flags = (boxes.sizes.min(axis=1) * scale < MIN_BOX_EDGE) & ~boxes.ignore
    return small


def image_flaw(thumbnail: Image.Image) -> Literal["blurred", "badly-exposed"] | None:
    """Exposure is judged by the histogram."""
    grey = np.asarray(thumbnail.convert("L"))
    cumulative = np.bincount(grey.ravel(), minlength=256).cumsum() / grey.size
    darkest, median, brightest = np.searchsorted(cumulative, (0.003, 0.5, 0.98))
    # White paper behind a leaf is not overexposure; a colour that has run out of range is.
    red, green, blue = (np.asarray(band) for band in thumbnail.split())
    clipped = (np.maximum(np.maximum(red, green), blue) >= 252) & (grey < 240)
    if (
        (brightest < 70 and median < 30)
        or (darkest > 150 and median > 215)
        or clipped.mean() > 0.25
    ):
        return "badly-exposed"
    return "blurred" if softness(grey) >= BLURRED else None


def similar_names(names: Sequence[str]) -> list[tuple[int, int]]:
    """Pairs of names that differ by a typo. `stage 1` and `stage 2` differ on purpose."""
    words = [re.findall(r"[^\W_]+", name.casefold()) for name in names]

    def is_typo(first: list[str], second: list[str]) -> bool:
        # `grape healthy` and `apple healthy` are as far apart as `grape` and `apple`.
        a, b = (
            "".join(w for w in own if w not in other)
            for own, other in ((first, second), (second, first))
        )
        short, long = sorted((a, b), key=len)
        if re.findall(r"\d+", a) != re.findall(r"\d+", b) or long in (f"un{short}", f"non{short}"):
            return False
        common = sum(block.size for block in SequenceMatcher(None, a, b).get_matching_blocks())
        return a == b or (len(short) >= 3 and len(long) - common <= 1 + (len(long) > 8))

    pairs = combinations(range(len(names)), 2)
    return [(i, j) for i, j in pairs if words[i] and is_typo(words[i], words[j])]
