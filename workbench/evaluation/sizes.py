"""How the score depends on the share of the photo that an object takes up."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from workbench.domain.boxes import Boxes
from workbench.domain.photo import Photo
from workbench.evaluation.matching import Flags, match
from workbench.evaluation.score import score_matches

SIZES = {"XS": 0.1, "S": 0.2, "M": 0.4, "L": 0.6, "XL": 1.0}
"""The groups of FTR-YOLO's paper, each with the largest share of the photo that it includes."""


@dataclass(frozen=True)
class Group:
    name: str
    examples: int
    map50: float | None


def by_object_size(
    photos: Sequence[Photo], detections: Sequence[Boxes], classes: int
) -> tuple[Group, ...]:
    """Score each size group by itself, as COCO does its area ranges."""
    truths = [photo.boxes for photo in photos]
    bounds = list(SIZES.values())[:-1]

    def in_group(group: int, photo: int, boxes: Boxes) -> Flags:
        shares = boxes.areas / (photos[photo].width * photos[photo].height)
        inside: Flags = np.searchsorted(bounds, shares) == group
        return inside

    groups = []
    for group, name in enumerate(SIZES):
        scored = score_matches(match(truths, detections, classes, partial(in_group, group)))
        groups.append(Group(name, scored.examples, scored.map50))
    return tuple(groups)
