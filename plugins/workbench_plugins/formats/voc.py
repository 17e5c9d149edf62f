"""Pascal VOC: an XML file for each photo, as labelImg and CVAT write it."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from workbench.api.format import Files, Format, Labels, Outgoing, Reading, Shape, number, size
from workbench.api.label_files import BadLabels, Fault, LabelFile
from workbench.domain.i18n import tr
from workbench.domain.photo import Split, Status
from workbench_plugins.formats.cvat import POLYGONS_LOST

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
MASK_FOLDERS = (  # not translated
    *(
        f"Segmentation{kind}{ending}"  # not translated
        for kind in ("Class", "Object")
        for ending in ("", "PNG", "Visualization")
    ),
    "AnnotationsVisualization",
)
_GEOMETRY_TAGS = ("bndbox", "robndbox", "polygon")


def read(file: LabelFile) -> Reading | None:
    root = file.xml
    if root.tag != "annotation":
        return None
    stated = size(root.findtext("size/width"), root.findtext("size/height"))
    labels = Labels(root.findtext("filename") or "", beside=True, size=stated)
    for position, element in enumerate(root.iter("object"), 1):
        with labels.part(tr("object {number}", number=position)):
            if element.findtext("deleted") != "1":
                labels.shapes += _shapes(element)
    inside = {each for element in root.iter("object") for each in element.iter()}
    if any(each.tag in (*_GEOMETRY_TAGS, "xmin") and each not in inside for each in root.iter()):
        problem = tr("The file has boxes outside any <object>.")
        labels.faults.append(Fault(problem, cause="boxes-outside-objects"))
    if any(_has_box_and_parts(element) for element in root.iter("object")):
        labels.notes.append(tr("The <part> boxes inside an object were left out."))
    return Reading([labels])


def _has_box_and_parts(element: Element) -> bool:
    return element.find("bndbox") is not None and element.find("part/bndbox") is not None


def _shapes(element: Element) -> list[Shape]:
    """An object's own boxes. Its `<part>` children count only where it has none."""
    name = element.findtext("name") or ""
    rotation = number(element.findtext("attributes/attribute[name='rotation']/value") or 0)
    shapes = [_box(name, box).turned(rotation) for box in element.iterfind("bndbox")]
    shapes = shapes or [_turned_box(name, box) for box in element.iterfind("robndbox")]
    if not shapes:
        parts = [_polygon(name, polygon) for polygon in element.iterfind("polygon")]
        parts = parts or [_box(name, box) for box in element.iterfind("part/bndbox")]
        if not parts:
            problem = tr("It has no <bndbox>, <robndbox> or <polygon>.")
            raise BadLabels(problem, cause="no-geometry")
        shapes = [Shape.of_parts(parts)]
    elif len(shapes) == 1 and (polygons := element.findall("polygon")):  # As Roboflow writes both.
        with suppress(BadLabels, ValueError):
            outline = Shape.of_parts([_polygon(name, polygon) for polygon in polygons]).outline
            shapes = [replace(shapes[0], outline=outline)]
    return [replace(shape, ignore=element.findtext("unsure") == "1") for shape in shapes]


def _numbers(parent: Element, tags: Sequence[str]) -> list[float]:
    if missing := [tag for tag in tags if parent.find(tag) is None]:
        problem = tr("It has a <{parent}> without <{child}>.", parent=parent.tag, child=missing[0])
        raise BadLabels(problem, cause="missing-corner")
    return [number(parent.findtext(tag)) for tag in tags]


def _box(name: str, box: Element) -> Shape:
    x1, y1, x2, y2 = _numbers(box, _CORNERS)
    return Shape(name, (x1, y1, x2, y2))


def _turned_box(name: str, box: Element) -> Shape:
    """As roLabelImg writes it, with the angle in radians."""
    x, y, width, height, angle = _numbers(box, ("cx", "cy", "w", "h", "angle"))
    upright = Shape(name, (x - width / 2, y - height / 2, x + width / 2, y + height / 2))
    return upright.turned(math.degrees(angle))


def _polygon(name: str, polygon: Element) -> Shape:
    xs, ys = ([each.text for each in polygon.iter() if each.tag[0] == axis] for axis in "xy")
    return Shape.around(name, list(zip(xs, ys, strict=True)))


def write(photos: Sequence[Outgoing], classes: Sequence[str]) -> Files:
    for photo in photos:
        if photo.status == Status.UNLABELLED:
            yield f"{photo.part}/{photo.name}", photo
            continue
        root = Element("annotation")
        stated = {"width": photo.width, "height": photo.height, "depth": 3}
        _fill(
            root, {"folder": "JPEGImages", "filename": photo.name, "size": stated, "segmented": 0}
        )
        for shape in photo.shapes(classes):
            about = {  # not translated
                "name": shape.class_name,
                "pose": "Unspecified",
                "truncated": 0,
            }
            flags = {"difficult": 1, "unsure": 1} if shape.ignore else {"difficult": 0}
            _fill(root, {"object": about | flags | {"bndbox": _whole_pixels(shape, photo)}})
        indent(root)
        yield f"JPEGImages/{photo.name}", photo
        yield f"Annotations/{photo.name.stem}.xml", tostring(root, "unicode") + "\n"
    for split in Split:
        if stems := [photo.name.stem for photo in photos if photo.part == split]:
            yield f"ImageSets/Main/{split}.txt", "".join(f"{stem}\n" for stem in stems)


def _whole_pixels(shape: Shape, photo: Outgoing) -> dict[str, int]:
    """Many readers of VOC take integers only. Rounding must leave the box an area."""
    x1, y1, x2, y2 = map(round, shape.corners)
    x1, y1 = min(x1, photo.width - 1), min(y1, photo.height - 1)
    return dict(zip(_CORNERS, (x1, y1, max(x2, x1 + 1), max(y2, y1 + 1)), strict=True))


def _fill(parent: Element, children: Mapping[str, Any]) -> None:
    for tag, value in children.items():
        if isinstance(value, dict):
            _fill(SubElement(parent, tag), value)
        else:
            SubElement(parent, tag).text = str(value)


FORMAT = Format(
    "Pascal VOC",
    (".xml",),
    read,
    write,
    not_photos=MASK_FOLDERS,
    advice_if_empty=POLYGONS_LOST,
    api_version=2,
)
