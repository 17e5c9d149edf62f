"""COCO's JSON: one file lists the photos, the categories and all boxes."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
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
from workbench.api.label_files import BadLabels, Fault, LabelFile
from workbench.domain.i18n import tr, tr_n
from workbench.domain.outline import Outline
from workbench.domain.photo import Status
from workbench.imaging.polygons import union_area
from workbench_plugins.formats import coco_results, run_lengths
from workbench_plugins.formats.coco_results import plain_id

_INFO = {  # not translated
    "description": "Orchard Workbench: a photo without annotations has none of the classes"
}


def read(file: LabelFile) -> Reading | None:
    document = file.json
    if not isinstance(document, dict) or not {"images", "annotations"} <= document.keys():
        return None
    categories = document.get("categories", [])
    names = {plain_id(each["id"]): text(each["name"]) for each in categories}
    if len(names) < len({(plain_id(each["id"]), each["name"]) for each in categories}):
        raise BadLabels(tr("The file gives one category id to two names."), cause="shared-category")
    only_listed = not _is_our_export(file)
    listed = [
        Labels(
            text(each["file_name"]),
            size=size(each.get("width"), each.get("height")),
            only_listed=only_listed,
        )
        for each in document["images"]
    ]
    ids = [plain_id(each["id"]) for each in document["images"]]
    photos, uses = dict(zip(ids, listed, strict=True)), Counter(ids)
    strays = 0
    for position, annotation in enumerate(document["annotations"], 1):
        photo = plain_id(annotation.get("image_id"))
        if photo not in photos:
            strays += 1
        elif uses[photo] == 1:
            with photos[photo].part(tr("annotation {number}", number=position)):
                photos[photo].shapes.append(_shape(annotation, names, photos[photo].notes))
    for photo, labels in zip(ids, listed, strict=True):
        if uses[photo] > 1:
            problem = tr("The file gives id {id} to another photo too.", id=photo)
            labels.faults.append(Fault(problem, cause="shared-id"))
        elif strays and not labels.shapes:
            problem = tr("The photo has no boxes, but some annotations name no listed photo.")
            labels.faults.append(Fault(problem, cause="empty-beside-strays"))
    problems = []
    if strays:
        problem = tr_n(
            "The file has {count} annotation whose image_id it does not list.",
            "The file has {count} annotations whose image_id it does not list.",
            strays,
        )
        problems.append(Fault(problem, cause="stray-annotations"))
    used = {shape.class_name for labels in listed for shape in labels.shapes}
    headings = {each.get("supercategory") for each in categories} - used  # Roboflow lists one.
    return Reading(
        listed, [name for name in names.values() if name not in headings], problems=problems
    )


def _is_our_export(file: LabelFile) -> bool:
    """Version 0.1 left `info` empty, and is known by the class list that it put one folder up."""
    info, class_list = file.json.get("info"), file.name.parent.parent / "classes.txt"
    in_place = file.name.match("annotations/instances_*") and class_list in file.folder.contents
    return bool(info == _INFO or (info == {} and in_place))


def _shape(annotation: Mapping[str, Any], names: Mapping[str, str], notes: list[str]) -> Shape:
    category = plain_id(annotation["category_id"])
    if category not in names:
        problem = tr("It has category {id}, which the file does not list.", id=category)
        raise BadLabels(problem, cause="unlisted-category")
    crowd = any(
        annotation.get(flag) not in (None, 0, "0", "false") for flag in ("iscrowd", "ignore")
    )
    segmentation, attributes = annotation.get("segmentation"), annotation.get("attributes")
    from_cvat = attributes if isinstance(attributes, dict) else {}
    if isinstance(segmentation, dict) and "occluded" in from_cvat:
        crowd = False  # CVAT sets the flag on every mask and ellipse, each of which is one object.
    box = [number(value) for value in annotation.get("bbox") or ()]
    if segmentation and not any(box):
        return replace(_segmented(names[category], segmentation), ignore=crowd)
    if len(box) != 4:
        problem = tr("It has neither a bbox of four numbers nor a segmentation.")
        raise BadLabels(problem, cause="no-bbox")
    x, y, width, height = box
    if annotation.get("bbox_mode") == 0:  # Detectron2's mode for two corners.
        width, height = width - x, height - y
    outline = None
    try:
        outline = _outline(segmentation) if segmentation else None
    except (BadLabels, *MISSHAPEN):
        notes.append(BAD_OUTLINES)
    corners = x, y, x + width, y + height
    shape = Shape(names[category], corners, crowd, is_extent=bool(segmentation), outline=outline)
    return shape.turned(number(from_cvat.get("rotation", 0)))


def _polygons(segmentation: Sequence[Any]) -> Sequence[Any]:
    """Some tools leave out the outer list."""
    return segmentation if isinstance(segmentation[0], list) else [segmentation]


def _outline(segmentation: Any) -> Outline | None:
    """Several times quicker than `Shape.around`, which also takes decimal commas."""
    if isinstance(segmentation, dict):
        return run_lengths.coco_outline(segmentation)
    outline = Outline.of(_polygons(segmentation))
    if outline and not np.isfinite(outline.bounds).all():
        raise ValueError("a coordinate is not a number")
    return outline


def _segmented(name: str, segmentation: Any) -> Shape:
    """The shape of an annotation without a bbox."""
    if isinstance(segmentation, dict):
        if outline := run_lengths.coco_outline(segmentation):
            return Shape.of_outline(name, outline)
        raise BadLabels(tr("It has an empty mask and no bbox."), cause="empty-mask")
    return Shape.of_parts(
        [
            Shape.around(name, list(zip(polygon[::2], polygon[1::2], strict=True)))
            for polygon in _polygons(segmentation)
            if polygon
        ]
    )


def write(photos: Sequence[Outgoing], classes: Sequence[str]) -> Files:
    # Ids start at 1, as pycocotools reads an annotation id of 0 as “no match”.
    categories = {name: position for position, name in enumerate(classes, 1)}
    documents: dict[str, dict[str, Any]] = {}
    annotation_ids = count(1)
    for image_id, photo in enumerate(photos, 1):
        yield f"images/{photo.part}/{photo.name}", photo
        if photo.status == Status.UNLABELLED:
            continue
        document = documents.setdefault(photo.part, {"images": [], "annotations": []})
        document["images"].append(
            {
                "id": image_id,
                "file_name": str(photo.name),
                "width": photo.width,
                "height": photo.height,
            }
        )
        for shape in photo.shapes(classes):
            x1, y1, x2, y2 = shape.corners
            width, height = round(x2 - x1, 2), round(y2 - y1, 2)
            area = union_area(shape.outline) if shape.outline else width * height
            polygons = shape.outline.polygons if shape.outline else ()
            document["annotations"].append(
                {
                    "id": next(annotation_ids),
                    "image_id": image_id,
                    "category_id": categories[shape.class_name],
                    "bbox": [x1, y1, width, height],
                    "area": round(area, 2),
                    "iscrowd": int(shape.ignore),
                    "segmentation": [points.ravel().tolist() for points in polygons],
                }
            )
    listed = [{"id": category, "name": name} for name, category in categories.items()]
    for part, document in documents.items():
        whole = {"info": _INFO, "licenses": [], "categories": listed, **document}
        yield f"annotations/instances_{part}.json", json.dumps(whole)


FORMAT = Format("COCO", (".json",), read, write, read_detections=coco_results.read, api_version=2)
