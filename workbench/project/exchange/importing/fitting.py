"""Lays a photo's labels on it: turned upright, ordered and clipped, with all that was amiss."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from workbench.api.format import BAD_OUTLINES
from workbench.api.label_files import Fault, cause_of, fault_message
from workbench.domain.boxes import Floats
from workbench.domain.i18n import tr
from workbench.domain.outline import Corners, Outline
from workbench.imaging.orientation import to_upright
from workbench.project.exchange.importing.label_matching import LabelMatch
from workbench.project.exchange.importing.problems import Problem
from workbench.project.labels import classes

Size = tuple[float, float]

_TURNED = tr(
    "Some photos are stored turned, and their label files do not say which way up they were "
    "labelled. Their boxes were laid on the upright photo; look at a few, as older tools label "
    "the photo as it is stored."
)
_NOT_DONE = tr("The photo is not marked done.")
_DECIMALS = 4


@dataclass(frozen=True, slots=True)
class FittedBox:
    """In pixels of the upright photo."""

    class_key: str
    ignore: bool
    corners: Corners
    outline: Outline | None = None

    @property
    def label(self) -> tuple[str, bool]:
        return self.class_key, self.ignore


@dataclass
class FittedLabels:
    boxes: list[FittedBox] = field(default_factory=list)
    complete: bool = True
    """Whether these are all of the photo's boxes, so that it may be done."""
    faults: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Sentences that name no photo, so that the report can count the photos that share one."""
    extents: int = 0
    """How many shapes gave only the box around them."""


def fit(matches: Sequence[LabelMatch], width: int, height: int, orientation: int) -> FittedLabels:
    """The first label file's boxes. Further ones must agree, and may add their outlines."""
    fitted = _fit(matches[0], width, height, orientation)
    for label_match in matches[1:]:
        if label_match.labels.only_listed and not (
            label_match.labels.shapes or label_match.labels.faults
        ):
            continue
        other = _fit(label_match, width, height, orientation)
        if label_match.labels.adds:
            fitted.boxes += other.boxes
            fitted.faults += other.faults
            fitted.complete &= other.complete
        elif not other.complete:
            fitted.complete = False
            fitted.faults += other.faults
        elif (pairs := match_boxes(_placed(fitted), _placed(other), tolerance=2)) is not None:
            fitted.boxes = [
                replace(box, outline=box.outline or other.boxes[index].outline)
                for box, index in zip(fitted.boxes, pairs, strict=True)
            ]
        else:
            fitted.complete = False
            message = tr(
                "{first} and {second} label one photo differently; the second was taken, and "
                "the photo is left in progress.",
                first=label_match.file,
                second=matches[0].file,
            )
            fitted.faults.append(Problem(_subject(label_match), message, cause="files-disagree"))
    fitted.complete &= not matches[0].labels.adds
    return fitted


def match_boxes(
    first: Sequence[tuple[Hashable, Corners]],
    second: Sequence[tuple[Hashable, Corners]],
    *,
    tolerance: float,
) -> list[int] | None:
    """For each labelled box of `first`, the index of its own in `second`, matched greedily.

    None unless both hold the same boxes, to within `tolerance` pixels.
    """
    if len(first) != len(second):
        return None
    ids = {label: index for index, (label, _) in enumerate(second)}
    unmatched = np.array([ids[label] for label, _ in second])
    corners = np.array([box for _, box in second])
    pairs = []
    for label, box in first:
        if label not in ids:
            return None
        distances = np.where(unmatched == ids[label], np.abs(corners - box).max(axis=1), np.inf)
        pairs.append(int(distances.argmin()))
        if distances[pairs[-1]] > tolerance:
            return None
        unmatched[pairs[-1]] = -1
    return pairs


def _placed(fitted: FittedLabels) -> list[tuple[Hashable, Corners]]:
    return [(box.label, box.corners) for box in fitted.boxes]


def _subject(label_match: LabelMatch) -> str:
    return str(label_match.file) if label_match.labels.beside else label_match.labels.photo


def _problem(label_match: LabelMatch, fault: str, *, keeps_undone: bool) -> Problem:
    place = str(label_match.file)
    if not label_match.labels.beside:
        place = tr("{file}, for {photo}", file=label_match.file, photo=label_match.labels.photo)
    message = fault_message(place, fault)
    if keeps_undone:
        message = f"{message} {_NOT_DONE}"
    return Problem(_subject(label_match), message, cause_of(fault))


@dataclass(frozen=True)
class _Transform:
    """From a label file's coordinates to the pixels of the upright photo."""

    frame: Size
    """The photo's size in those coordinates."""
    orientation: int
    """The EXIF orientation that is still to be applied to them."""
    size: Size

    def boxes(self, corners: Floats) -> Floats:
        return self._unclipped(corners).clip(0, self.size * 2).round(_DECIMALS)

    def outline(self, outline: Outline, box: Corners) -> Outline | None:
        """None where nothing of it is left in its box."""
        # A point is a box whose two corners are one.
        polygons = (self._unclipped(np.hstack([p, p]))[:, :2] for p in outline.polygons)
        inside = Outline(tuple(polygons)).clipped((0, 0, *self.size))
        if inside is None:
            return None
        x1, y1, x2, y2 = inside.bounds
        if not (min(x2, box[2]) > max(x1, box[0]) and min(y2, box[3]) > max(y1, box[1])):
            return None
        return Outline(tuple(points.round(_DECIMALS) for points in inside.polygons))

    def _unclipped(self, corners: Floats) -> Floats:
        shares = corners / (self.frame * 2)
        if self.orientation > 1:
            shares = to_upright(shares, self.orientation)
        return shares * (self.size * 2)


def _fit(label_match: LabelMatch, width: int, height: int, orientation: int) -> FittedLabels:
    labels = label_match.labels
    faults = list(labels.faults)
    pairs = np.array([shape.corners for shape in labels.shapes], float).reshape(-1, 2, 2)
    corners = np.sort(pairs, axis=1).reshape(-1, 4)
    stated = labels.size
    frame, turned = _frame(
        stated, None if labels.relative else corners, (width, height), orientation
    )
    if frame is None:
        if labels.shapes and stated:
            problem = tr(
                "The file was made for a photo of {stated}, but this one is {actual}.",
                stated=f"{stated[0]:g}×{stated[1]:g}",
                actual=f"{width}×{height}",
            )
            faults.append(Fault(problem, cause="another-size"))
        frame = (width, height)
    transform = _Transform(
        (1, 1) if labels.relative else frame, orientation if turned else 1, (width, height)
    )
    clipped = transform.boxes(corners)
    if len(corners) and not labels.relative and corners.max() <= 1 and min(frame) > 16:
        problem = tr("The file has corners from 0 to 1 where pixels belong.")
        faults.append(Fault(problem, cause="in-shares"))
        clipped[:] = 0

    fitted = FittedLabels(notes=list(labels.notes))
    size_tells = stated is not None and orientation >= 5 and width != height
    if labels.shapes and orientation > 1 and not (turned or size_tells):
        fitted.notes.append(_TURNED)
    for number, (shape, box) in enumerate(zip(labels.shapes, clipped.tolist(), strict=True), 1):
        class_key = classes.key(shape.class_name)
        if class_key and shape.has_area and box[2] > box[0] and box[3] > box[1]:
            outline = shape.outline and transform.outline(shape.outline, box)
            if shape.outline and not outline:
                fitted.notes.append(BAD_OUTLINES)
            fitted.boxes.append(FittedBox(class_key, shape.ignore, tuple(box), outline))
            fitted.extents += shape.is_extent and not outline
            continue
        part = tr("shape {number}", number=number)
        if not class_key:
            faults.append(Fault(tr("It has no class name."), cause="no-class-name", part=part))
        elif not faults:
            problem = tr("It has no area in the photo and was dropped.")
            dropped = Fault(problem, cause="no-area", part=part)
            fitted.faults.append(_problem(label_match, dropped, keeps_undone=False))
    if labels.shapes and not fitted.boxes and not faults:
        problem = tr("The photo has no box left, and is not taken as healthy.")
        faults.append(Fault(problem, cause="no-box-left"))
    fitted.faults += [_problem(label_match, fault, keeps_undone=True) for fault in faults]
    fitted.complete = not (faults or labels.unfinished)
    return fitted


def _frame(
    stated: Size | None, pixels: Floats | None, size: Size, orientation: int
) -> tuple[Size | None, bool]:
    """The size that the corners refer to, and whether they are in stored, unturned pixels."""
    width, height = size
    sideways = orientation >= 5 and width != height
    if stated is None:
        if sideways and pixels is not None and len(pixels):
            far_corner = pixels[:, 2:].max(axis=0) / 1.02
            if (far_corner > (width, height)).any() and (far_corner <= (height, width)).all():
                return (height, width), True
        return size, False
    aspect = stated[0] / stated[1]
    if abs(aspect * height / width - 1) < 0.01:  # Also a smaller or larger copy of the photo.
        return stated, False
    if sideways and abs(aspect * width / height - 1) < 0.01:
        return stated, True
    return None, False
