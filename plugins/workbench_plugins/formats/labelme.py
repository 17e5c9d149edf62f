"""The JSON file that labelme and X-AnyLabeling put beside each photo."""

import base64
import errno
import io
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from workbench.api.format import (
    BAD_OUTLINES,
    MISSHAPEN,
    Files,
    Format,
    Labels,
    Outgoing,
    Reading,
    Shape,
    number,
    size,
    text,
)
from workbench.api.label_files import BadLabels, Folder, LabelFile
from workbench.api.shapes import Member
from workbench.domain.i18n import tr
from workbench.domain.outline import Outline
from workbench.domain.photo import Status
from workbench.imaging.decode import UnreadablePhoto, open_photo
from workbench.imaging.masks import outline_of

_POLYGONS = (None, "polygon", "quadrilateral")
_BOUNDING_BOX = "bounding_box"
"""The flag of a rectangle that is the box of its group's polygons."""


def read(file: LabelFile) -> Reading | None:
    document = file.json
    if not isinstance(document, dict) or not isinstance(document.get("shapes"), list):
        return None
    stated = size(document.get("imageWidth"), document.get("imageHeight"))
    labels = Labels(text(document.get("imagePath") or ""), beside=True, size=stated)
    if document.get("imageData"):
        labels.embedded = partial(_embedded_photo, file.folder, file.name)
    members = []
    for position, shape in enumerate(document["shapes"], 1):
        with labels.part(tr("shape {number}", number=position)):
            group = None if shape.get("group_id") in (None, "") else str(shape["group_id"])
            is_keypoint = shape.get("shape_type") in ("point", "points")
            flags = shape.get("flags") or {}
            parsed = replace(_shape(shape, labels.notes), ignore=bool(flags.get("unsure")))
            members.append(Member(parsed, group, is_keypoint, bool(flags.get(_BOUNDING_BOX))))
    labels.add_groups(members)
    if any((document.get("flags") or {}).values()):
        labels.add_tag()
    return Reading([labels])


def _embedded_photo(folder: Folder, name: PurePosixPath) -> bytes:
    """The file is read again, so that an import holds few photos in memory at a time."""
    try:
        return base64.b64decode(LabelFile(folder, name).json["imageData"].rpartition(",")[2])
    except (BadLabels, *MISSHAPEN) as error:
        raise OSError(errno.EIO, tr("it is damaged inside {file}", file=name.name)) from error


def _shape(shape: Mapping[str, Any], notes: list[str]) -> Shape:
    name, shape_type, points = text(shape["label"]), shape.get("shape_type"), shape["points"]
    if shape_type == "circle":
        (x, y), rim = ([number(value) for value in point] for point in points)
        radius = math.dist((x, y), rim)
        return Shape(name, (x - radius, y - radius, x + radius, y + radius)).turned(0, ellipse=True)
    if shape_type == "rectangle":
        return Shape.around(name, points, is_extent=False)
    if shape_type in _POLYGONS:
        return Shape.around(name, points)
    extent = Shape.extent_of(name, points)
    if shape_type == "mask":
        try:
            return replace(extent, outline=_mask_outline(shape["mask"], extent.corners[:2]))
        except (UnreadablePhoto, *MISSHAPEN):
            notes.append(BAD_OUTLINES)
    return extent


def _mask_outline(png: str, corner: tuple[float, float]) -> Outline | None:
    """The image starts in the pixel that holds the first corner of the shape."""
    with open_photo(io.BytesIO(base64.b64decode(png))) as image:
        mask = np.asarray(image.convert("L"))
    return outline_of(mask, origin=(int(corner[0]), int(corner[1])))


def _records(shape: Shape, group: int) -> Iterator[dict[str, object]]:
    """Its polygons, and a rectangle unless they tell the box."""

    def record(shape_type: str, points: object, *flags: str) -> dict[str, object]:
        return {
            "label": shape.class_name,
            "points": points,
            "group_id": group if shape.outline else None,
            "description": "",
            "shape_type": shape_type,
            "flags": dict.fromkeys(["unsure", *flags] if shape.ignore else flags, True),
        }

    corners = [shape.corners[:2], shape.corners[2:]]
    if shape.outline is None:
        yield record("rectangle", corners)
        return
    for points in shape.outline.polygons:
        yield record("polygon", points.tolist())
    if not np.allclose(shape.corners, shape.outline.bounds, rtol=0, atol=0.015):
        yield record("rectangle", corners, _BOUNDING_BOX)


def write(photos: Sequence[Outgoing], classes: Sequence[str]) -> Files:
    for photo in photos:
        yield f"{photo.part}/{photo.name}", photo
        if photo.status == Status.UNLABELLED:
            continue
        numbered = enumerate(photo.shapes(classes), 1)
        shapes = [record for group, shape in numbered for record in _records(shape, group)]
        document: dict[str, object] = {
            "version": "5.2.1",
            "flags": {},
            "shapes": shapes,
            "imagePath": str(photo.name),
            "imageData": None,
            "imageHeight": photo.height,
            "imageWidth": photo.width,
        }
        yield f"{photo.part}/{photo.name.stem}.json", json.dumps(document, indent=2)


FORMAT = Format("labelme", (".json",), read, write, api_version=2)
