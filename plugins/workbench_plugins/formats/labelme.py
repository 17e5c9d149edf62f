"""The JSON file that labelme and X-AnyLabeling put beside each photo."""

import base64
import errno
import json
import math
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from workbench.api.format import (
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
from workbench.domain.photo import Status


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
        with labels.part(f"shape {position}"):
            group = None if shape.get("group_id") in (None, "") else str(shape["group_id"])
            is_keypoint = shape.get("shape_type") in ("point", "points")
            members.append(Member(_shape(shape), group, is_keypoint))
    labels.add_groups(members)
    if any((document.get("flags") or {}).values()):
        labels.add_tag()
    return Reading([labels])


def _embedded_photo(folder: Folder, name: PurePosixPath) -> bytes:
    """The file is read again, so that an import holds few photos in memory at a time."""
    try:
        return base64.b64decode(LabelFile(folder, name).json["imageData"].rpartition(",")[2])
    except (BadLabels, *MISSHAPEN) as error:
        raise OSError(errno.EIO, f"it is damaged inside {name.name}") from error


def _shape(shape: Mapping[str, Any]) -> Shape:
    kind, points = shape.get("shape_type"), shape["points"]
    if kind == "circle":
        (x, y), rim = ([number(value) for value in point] for point in points)
        radius = math.dist((x, y), rim)
        points = [(x - radius, y - radius), (x + radius, y + radius)]
    unsure = bool((shape.get("flags") or {}).get("unsure"))
    return Shape.around(text(shape["label"]), points, ignore=unsure, is_extent=kind != "rectangle")


def write(photos: Sequence[Outgoing], classes: Sequence[str]) -> Files:
    for photo in photos:
        yield f"{photo.part}/{photo.name}", photo
        if photo.status == Status.UNLABELLED:
            continue
        shapes = [
            {
                "label": shape.class_name,
                "points": [shape.corners[:2], shape.corners[2:]],
                "group_id": None,
                "description": "",
                "shape_type": "rectangle",
                "flags": {"unsure": True} if shape.ignore else {},
            }
            for shape in photo.shapes(classes)
        ]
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


FORMAT = Format("labelme", (".json",), read, write)
