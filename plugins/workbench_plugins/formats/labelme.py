"""The JSON file that labelme and X-AnyLabeling put beside each photo."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

from workbench.api.format import (
    TAGGED,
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
from workbench.api.label_files import LabelFile
from workbench.domain.photo import Status


def read(file: LabelFile) -> Reading | None:
    document = file.json
    if not isinstance(document, dict) or not isinstance(document.get("shapes"), list):
        return None
    stated = size(document.get("imageWidth"), document.get("imageHeight"))
    labels = Labels(text(document.get("imagePath") or ""), beside=True, size=stated)
    for position, shape in enumerate(document["shapes"], 1):
        with labels.part(f"shape {position}"):
            labels.shapes.append(_shape(shape))
    if not document["shapes"] and any((document.get("flags") or {}).values()):
        labels.faults.append(TAGGED)
    return Reading([labels])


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
