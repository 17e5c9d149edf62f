"""Decides which classes exclude each other, so that one object gets one answer."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from workbench.domain.boxes import Boxes, intersections, iou
from workbench.domain.classes import ClassKind
from workbench.domain.detections import ClassPairs
from workbench.domain.photo import Split
from workbench.domain.recipe import Recipe
from workbench.project.dataset.snapshots import ProjectSnapshot

_ORGANS = (ClassKind.DISEASED, ClassKind.HEALTHY, ClassKind.ORGAN)
_SLIP_SHARE = 0.05
"""Of the rarer class's boxes. So many, and one more, may lie on the other's by mistake."""
_INSIDE = 0.9
"""A box lies inside another if so much of its area does."""


def with_class_rules(recipe: Recipe, labelled: ProjectSnapshot) -> Recipe:
    """The recipe of a new run: its classes compete as their labels say, each with a threshold."""
    labels = [photo.boxes.objects for photo in labelled.snapshot.split(Split.TRAIN)]
    pairs = competing_pairs(labels, [role.kind for role in labelled.roles], recipe.nms_iou)
    return replace(recipe, competing=pairs, class_thresholds=True)


def competing_pairs(
    labels: Sequence[Boxes], kinds: Sequence[ClassKind], same_object_iou: float
) -> ClassPairs:
    """All pairs but those that people put on one object, and lesions with their organs.

    Most classes have no kind yet, so one that mostly lies inside another counts as its lesion.
    """
    count = len(kinds)
    totals = np.zeros(count)
    # For two classes: how many boxes of the first are on, or inside, a box of the second.
    on, inside = np.zeros((2, count, count))
    for boxes in labels:
        totals += np.bincount(boxes.classes, minlength=count)
        if len(set(boxes.classes.tolist())) > 1:
            one_hot = np.eye(count)[boxes.classes]
            alike = iou(boxes.xyxy, boxes.xyxy) > same_object_iou
            within = intersections(boxes.xyxy, boxes.xyxy) >= _INSIDE * boxes.areas[:, None]
            on += one_hot.T @ (alike @ one_hot > 0)
            inside += one_hot.T @ ((within & ~alike) @ one_hot > 0)

    def goes_with(one: int, other: int) -> bool:
        return bool(
            (kinds[one] == ClassKind.LESION and kinds[other] in _ORGANS)
            or on[one, other] > 1 + _SLIP_SHARE * totals[one]
            or inside[one, other] > totals[one] / 2
        )

    return tuple(
        (first, second)
        for first, second in combinations(range(count), 2)
        if not goes_with(first, second) and not goes_with(second, first)
    )
