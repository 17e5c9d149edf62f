"""Which classes are organs, which lesions they can bear, and which organs are diseased."""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from workbench.domain.boxes import Boxes, iou
from workbench.domain.classes import ClassKind, ClassRole

ORGAN_KINDS = (ClassKind.ORGAN, ClassKind.HEALTHY, ClassKind.DISEASED)
SAME_ORGAN_IOU = 0.7


def organ_classes(roles: Sequence[ClassRole]) -> list[int]:
    return [index for index, role in enumerate(roles) if role.kind in ORGAN_KINDS]


def lesion_classes(roles: Sequence[ClassRole]) -> list[int]:
    return [index for index, role in enumerate(roles) if role.kind == ClassKind.LESION]


def same_organ(first: ClassRole, second: ClassRole) -> bool:
    """An organ that is unnamed counts for any."""
    return len({first.organ.casefold(), second.organ.casefold()} - {""}) < 2


def hosts(roles: Sequence[ClassRole]) -> NDArray[np.bool_]:
    """Classes × classes: whether the row is an organ on which the column's lesions lie."""
    table = np.zeros((len(roles), len(roles)), bool)
    lesions = lesion_classes(roles)
    for organ in organ_classes(roles):
        table[organ, lesions] = [same_organ(roles[organ], roles[each]) for each in lesions]
    return table


def learned_roles(
    roles: Sequence[ClassRole], organs: Collection[int], lesions: Collection[int]
) -> tuple[ClassRole, ...]:
    """The roles by which severity is measured, from today's and a recipe's `organs` and `lesions`.

    A class whose pixels were not learned as what it is today becomes a mere object.
    """
    kept = {*organs} & {*organ_classes(roles)} | {*lesions} & {*lesion_classes(roles)}
    return only_roles_of(roles, kept)


def only_roles_of(roles: Sequence[ClassRole], kept: Collection[int]) -> tuple[ClassRole, ...]:
    return tuple(role if index in kept else ClassRole() for index, role in enumerate(roles))


def measured_classes(roles: Sequence[ClassRole]) -> tuple[int, ...]:
    """The organs that some lesion can lie on, and those lesions."""
    table = hosts(roles)
    return tuple(np.flatnonzero(table.any(axis=0) | table.any(axis=1)).tolist())


def distinct_organs(detections: Boxes, roles: Sequence[ClassRole]) -> Boxes:
    """The organs' boxes in their order. Of one that was found as two classes, the surer stays."""
    organs = detections[np.isin(detections.classes, organ_classes(roles))]
    twice = (iou(organs.xyxy, organs.xyxy) > SAME_ORGAN_IOU) & (
        organs.classes[:, None] != organs.classes
    )
    kept = np.ones(len(organs), bool)
    for index in np.argsort(-organs.scores, kind="stable"):
        if kept[index]:
            kept &= ~twice[index]
    return organs[kept]
