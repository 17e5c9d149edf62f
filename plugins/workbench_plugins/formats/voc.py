"""Pascal VOC: an XML file for each photo, as labelImg and CVAT write it."""

from collections.abc import Mapping, Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from workbench.api.format import Files, Format, Labels, Outgoing, Reading, Shape, number, size
from workbench.api.label_files import LabelFile
from workbench.domain.photo import Split, Status

_CORNERS = ("xmin", "ymin", "xmax", "ymax")


def read(file: LabelFile) -> Reading | None:
    root = file.xml
    if root.tag != "annotation":
        return None
    stated = size(root.findtext("size/width"), root.findtext("size/height"))
    labels = Labels(root.findtext("filename") or "", beside=True, size=stated)
    for position, found in enumerate(root.iter("object"), 1):
        with labels.part(f"object {position}"):
            labels.shapes += _shapes(found)
    if not labels.shapes and not labels.faults and root.find(".//bndbox") is not None:
        labels.faults.append("has boxes outside any <object>")
    return Reading([labels])


def _shapes(found: Element) -> list[Shape]:
    """An object's own boxes. Those of its `<part>` children are not objects."""
    name, ignore = found.findtext("name") or "", found.findtext("unsure") == "1"
    turn = number(found.findtext("attributes/attribute[name='rotation']/value") or 0)
    shapes = []
    for box in found.findall("bndbox"):
        x1, y1, x2, y2 = (number(box.findtext(corner) or "") for corner in _CORNERS)
        shapes.append(Shape(name, (x1, y1, x2, y2), ignore).turned(turn))
    if shapes:
        return shapes
    values = [each.text for each in found.iterfind("polygon//*") if each.tag[0] in "xy"]
    return [Shape.around(name, list(zip(values[::2], values[1::2], strict=True)))]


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
            about = {"name": shape.class_name, "pose": "Unspecified", "truncated": 0}
            doubt = {"difficult": 1, "unsure": 1} if shape.ignore else {"difficult": 0}
            _fill(root, {"object": about | doubt | {"bndbox": _whole_pixels(shape, photo)}})
        indent(root)
        yield f"JPEGImages/{photo.name}", photo
        yield f"Annotations/{photo.name.stem}.xml", tostring(root, "unicode") + "\n"
    for side in Split:
        if stems := [photo.name.stem for photo in photos if photo.part == side]:
            yield f"ImageSets/Main/{side}.txt", "".join(f"{stem}\n" for stem in stems)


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
    "Pascal VOC", (".xml",), read, write, not_photos=("SegmentationClass", "SegmentationObject")
)
