"""Lays a photo's labels on it: turned upright, ordered and clipped, with all that was amiss."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from workbench.api.label_files import Fault, cause_of
from workbench.domain.boxes import Floats
from workbench.imaging.orientation import to_upright
from workbench.project.exchange.importing.claims import LabelMatch
from workbench.project.exchange.importing.problems import Problem
from workbench.project.labels import classes
from workbench.project.labels.boxes import Corners

Named = tuple[str, bool, Corners]
"""A class's key, whether this is an ignore region, and its corners."""

_TURNED = (
    "Some photos are stored turned, and their label files do not say which way up they were "
    "labelled. Their boxes were laid on the upright photo; look at a few, as older tools label "
    "the photo as it is stored."
)


@dataclass
class Fitted:
    boxes: list[Named] = field(default_factory=list)
    whole: bool = True
    """Whether these are all of the photo's boxes, so that it may be done."""
    faults: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Sentences that name no photo, so that the report can count the photos that share one."""
    extents: int = 0


def fit(claims: Sequence[LabelMatch], width: int, height: int, orientation: int) -> Fitted:
    """The first claim's boxes. Further label files for the photo must agree with it."""
    fitted = _fit(claims[0], width, height, orientation)
    for claim in claims[1:]:
        if claim.labels.only_listed and not (claim.labels.shapes or claim.labels.faults):
            continue
        other = _fit(claim, width, height, orientation)
        if claim.labels.adds:
            fitted.boxes += other.boxes
            fitted.faults += other.faults
            fitted.whole &= other.whole
        elif not other.whole:
            fitted.whole = False
            fitted.faults += other.faults
        elif not alike(fitted.boxes, other.boxes, pixels=2):
            fitted.whole = False
            message = (
                f"{claim.file} and {claims[0].file} label one photo differently; the second "
                "was taken, and the photo is left in progress."
            )
            fitted.faults.append(Problem(_subject(claim), message, cause="files disagree"))
    fitted.whole &= not claims[0].labels.adds
    return fitted


def alike(first: Sequence[Named], second: Sequence[Named], *, pixels: float = 1) -> bool:
    if len(first) != len(second) or not first:
        return len(first) == len(second)
    kinds = [np.array([f"{ignore}{name}" for name, ignore, _ in side]) for side in (first, second)]
    corners = np.array([box[2] for box in second])
    return sorted(kinds[0]) == sorted(kinds[1]) and all(
        (np.abs(corners[kinds[1] == kind] - box[2]).max(axis=1) <= pixels).any()
        for kind, box in zip(kinds[0], first, strict=True)
    )


def _subject(claim: LabelMatch) -> str:
    return str(claim.file) if claim.labels.beside else claim.labels.photo


def _fit(claim: LabelMatch, width: int, height: int, orientation: int) -> Fitted:
    labels = claim.labels
    where = str(claim.file) if labels.beside else f"{claim.file}, for {labels.photo},"
    faults = list(labels.faults)
    pairs = np.array([shape.corners for shape in labels.shapes], float).reshape(-1, 2, 2)
    corners = np.sort(pairs, axis=1).reshape(-1, 4)
    stated = labels.size
    frame, turned = _frame(stated, None if labels.relative else corners, width, height, orientation)
    if frame is None:
        if labels.shapes and stated:
            sizes = f"{stated[0]:g}×{stated[1]:g}, but this one is {width}×{height}"
            faults.append(Fault(f"was made for a photo of {sizes}", cause="another size"))
        frame = (width, height)
    shares = corners if labels.relative else corners / (*frame, *frame)
    loose = (to_upright(shares, orientation) if turned else shares) * ((width, height) * 2)
    clipped = loose.clip(0, (width, height) * 2).round(4)
    if len(corners) and not labels.relative and corners.max() <= 1 and min(frame) > 16:
        faults.append("has corners from 0 to 1 where pixels belong")
        clipped[:] = 0

    fitted = Fitted(notes=list(dict.fromkeys(labels.notes)))
    size_tells = stated is not None and orientation >= 5 and width != height
    if labels.shapes and orientation > 1 and not (turned or size_tells):
        fitted.notes.append(_TURNED)
    for number, (shape, box) in enumerate(zip(labels.shapes, clipped.tolist(), strict=True), 1):
        if not classes.key(shape.class_name):
            faults.append(Fault(f"shape {number} has no class name", cause="no class name"))
        elif shape.has_area and box[2] > box[0] and box[3] > box[1]:
            fitted.boxes.append((classes.key(shape.class_name), shape.ignore, tuple(box)))
            fitted.extents += shape.is_extent
        elif not faults:
            message = f"{where} shape {number} has no area in the photo and was dropped."
            fitted.faults.append(Problem(_subject(claim), message, cause="no area"))
    if labels.shapes and not fitted.boxes and not faults:
        faults.append("has no box left, and the photo is not taken as healthy")
    fitted.faults += [
        Problem(_subject(claim), f"{where} {fault}; the photo is not marked done.", cause_of(fault))
        for fault in faults
    ]
    fitted.whole = not (faults or labels.unfinished)
    return fitted


def _frame(
    stated: tuple[float, float] | None,
    pixels: Floats | None,
    width: int,
    height: int,
    orientation: int,
) -> tuple[tuple[float, float] | None, bool]:
    """The size that the corners refer to, and whether they are in stored, unturned pixels."""
    sideways = orientation >= 5 and width != height
    if stated is None:
        if sideways and pixels is not None and len(pixels):
            reach = pixels[:, 2:].max(axis=0) / 1.02
            if (reach > (width, height)).any() and (reach <= (height, width)).all():
                return (height, width), True
        return (width, height), False
    shape = stated[0] / stated[1]
    if abs(shape * height / width - 1) < 0.01:  # Also a smaller or larger copy of the photo.
        return stated, False
    if sideways and abs(shape * width / height - 1) < 0.01:
        return stated, True
    return None, False
