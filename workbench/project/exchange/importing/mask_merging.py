"""Where a photo has both boxes and masks, the masks outline the boxes and do not double them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from workbench.domain.boxes import areas, intersections, iou
from workbench.domain.i18n import tr
from workbench.domain.outline import Outline
from workbench.project.exchange.importing.fitting import FittedBox, FittedLabels, fit
from workbench.project.exchange.importing.label_matching import LabelMatch

_SAME_OBJECT = 0.6
"""The IoU of a piece's extent with a box, from which their classes are taken to be one."""
_WITHIN = 0.8
_LEFT_OUT = tr("Parts of masks that have no box in their photo's label file were left out.")


@dataclass(frozen=True)
class Merged:
    boxes: list[FittedBox]
    """The same ones, with outlines where they had none."""
    nested: list[FittedBox]
    """Pieces of a class without boxes that lie in the boxes or round them, as spots on leaves."""
    left_over: int


def fit_with_masks(
    matches: Sequence[LabelMatch], width: int, height: int, orientation: int
) -> FittedLabels:
    masks = [each for each in matches if each.labels.is_mask]
    if not masks or matches[0].labels.is_mask:
        return fit(matches, width, height, orientation)
    fitted = fit([each for each in matches if not each.labels.is_mask], width, height, orientation)
    pieces = fit(masks, width, height, orientation)
    merged = merge(fitted.boxes, pieces.boxes)
    fitted.boxes = merged.boxes + merged.nested
    fitted.complete &= pieces.complete
    fitted.faults += pieces.faults
    fitted.notes += pieces.notes
    if merged.left_over:
        fitted.notes.append(_LEFT_OUT)
    return fitted


def merge(boxes: Sequence[FittedBox], pieces: Sequence[FittedBox]) -> Merged:
    """A piece goes whole to the box that fits it best, or is cut to the boxes that share it."""
    if not (boxes and pieces):
        return Merged(list(boxes), [], len(pieces))
    of_pieces, of_boxes = (np.array([each.corners for each in side]) for side in (pieces, boxes))
    overlap, shared = iou(of_pieces, of_boxes), intersections(of_pieces, of_boxes)
    within, around = shared / areas(of_pieces)[:, None], shared / areas(of_boxes)

    # A class that only the masks have, named or not, stands for those whose boxes it fits.
    boxed = {box.class_key for box in boxes}
    same = {(key, key) for key in boxed}
    for position, best in enumerate(overlap.argmax(axis=0).tolist()):
        if overlap[best, position] >= _SAME_OBJECT and pieces[best].class_key not in boxed:
            same.add((pieces[best].class_key, boxes[position].class_key))
    suits = np.array([[(p.class_key, box.class_key) in same for box in boxes] for p in pieces])
    fits = np.where(suits & (within >= _WITHIN), overlap, 0)
    owners = np.where(fits.any(axis=1), fits.argmax(axis=1), -1)

    used, outlined = owners >= 0, []
    for position, box in enumerate(boxes):
        own = owners == position
        chosen = own if own.any() else suits[:, position] & (around[:, position] >= 0.5)
        used |= chosen
        parts = (pieces[n].outline for n in np.flatnonzero(chosen).tolist())
        outline = Outline.of(points for part in parts if part for points in part.polygons)
        if outline and not own.any():
            outline = outline.clipped(box.corners)
        outlined.append(replace(box, outline=box.outline or outline))

    is_nested = (np.maximum(within, around) >= _WITHIN).any(axis=1)
    nested_classes = {pieces[n].class_key for n in np.flatnonzero(is_nested).tolist()}
    nested_classes -= {key for key, _ in same}
    nested = [piece for piece in pieces if piece.class_key in nested_classes]
    return Merged(outlined, nested, int((~used).sum()) - len(nested))
