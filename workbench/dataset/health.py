"""The tests behind the health check. They judge, and know nothing of projects or remedies."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import combinations
from typing import Literal

import cv2
import numpy as np
from PIL import Image

from workbench.domain.boxes import Boxes, iou
from workbench.evaluation.matching import Flags

FEWEST_TO_TRAIN = 10
FEWEST_TO_SCORE = 5
SMALLEST_SIDE = 6
"""Pixels, as the network sees them."""
_DOUBLE_IOU = 0.9
_BLURRED = 0.3


def doubled(boxes: Boxes) -> tuple[Flags, Flags]:
    """Which boxes lie on an earlier one: of the same class, and of another."""
    same_place = (
        np.tril(iou(boxes.xyxy, boxes.xyxy) >= _DOUBLE_IOU, -1)
        & ~boxes.ignore
        & ~boxes.ignore[:, None]
    )
    same_class = boxes.classes == boxes.classes[:, None]
    return np.asarray((same_place & same_class).any(axis=1)), np.asarray(
        (same_place & ~same_class).any(axis=1)
    )


def too_small(boxes: Boxes, scale: float) -> Flags:
    small: Flags = (boxes.sizes.min(axis=1) * scale < SMALLEST_SIDE) & ~boxes.ignore
    return small


def flaw(thumbnail: Image.Image) -> Literal["blurred", "badly-exposed"] | None:
    grey = np.asarray(thumbnail.convert("L"))
    levels = np.bincount(grey.ravel(), minlength=256).cumsum() / grey.size
    dark, middle, bright = np.searchsorted(levels, (0.02, 0.5, 0.98))
    # A leaf on white paper is mostly white too, but has dark tones of its own.
    if (
        (bright < 70 and middle < 40)
        or (middle > 215 and dark > 135)
        or (middle > 250 and dark > 110)
    ):
        return "badly-exposed"
    # Blurring a sharp photo takes away much of its finest detail, and a blurred one little.
    # Only the strongest detail counts, so a sharp leaf before a soft background passes.
    own, softened = (
        np.percentile(np.abs(cv2.Laplacian(each, cv2.CV_32F))[2:-2:2, 2:-2:2], 99.5)
        if min(grey.shape) > 8
        else 1
        for each in (grey, cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 1.5))
    )
    return "blurred" if softened >= _BLURRED * own else None


def look_alike(names: Sequence[str]) -> list[tuple[int, int]]:
    """Pairs of names that differ by a slip. `stage 1` and `stage 2` differ on purpose."""
    bare = [re.sub(r"[\W_]", "", name.casefold()) for name in names]

    def slip(a: str, b: str) -> bool:
        if (
            re.findall(r"\d+", a) != re.findall(r"\d+", b)
            or a in (f"un{b}", f"non{b}")
            or b in (f"un{a}", f"non{a}")
        ):
            return False
        common = sum(block.size for block in SequenceMatcher(None, a, b).get_matching_blocks())
        return a == b or (
            min(len(a), len(b)) >= 4 and max(len(a), len(b)) - common <= 1 + (len(a) > 10)
        )

    return [(i, j) for i, j in combinations(range(len(names)), 2) if slip(bare[i], bare[j])]
