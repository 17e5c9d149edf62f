"""CVAT for images 1.1: one XML file for a whole task."""

from xml.etree.ElementTree import Element

from workbench.api.format import TAGGED, Format, Labels, Reading, Shape, number, side_named, size
from workbench.api.label_files import BadLabels, LabelFile


def read(file: LabelFile) -> Reading | None:
    root = file.xml
    if root.tag != "annotations":
        return None
    if root.find("track") is not None:
        raise BadLabels("holds CVAT's video tracks; export it as “CVAT for images”")
    listed = []
    for image in root.iterfind("image"):
        stated = size(image.get("width"), image.get("height"))
        labels = Labels(image.attrib["name"], size=stated, only_listed=True)
        labels.split = side_named(image.get("subset", ""))
        for position, element in enumerate(image, 1):
            with labels.part(f"shape {position}"):
                if element.tag != "tag":
                    labels.shapes.append(_shape(element))
        if len(image) and not (labels.shapes or labels.faults):
            labels.faults.append(TAGGED)
        listed.append(labels)
    return Reading(listed, [name.text or "" for name in root.iterfind("meta//labels/label/name")])


def _shape(element: Element) -> Shape:
    def numbers(*names: str) -> list[float]:
        return [number(element.attrib[name]) for name in names]

    name, turn = element.attrib["label"], number(element.get("rotation", 0))
    match element.tag:
        case "box":
            x1, y1, x2, y2 = numbers("xtl", "ytl", "xbr", "ybr")
            return Shape(name, (x1, y1, x2, y2)).turned(turn)
        case "ellipse":
            x, y, across, down = numbers("cx", "cy", "rx", "ry")
            return Shape(name, (x - across, y - down, x + across, y + down)).turned(
                turn, ellipse=True
            )
        case "mask":
            x, y, width, height = numbers("left", "top", "width", "height")
            return Shape(name, (x, y, x + width, y + height), is_extent=True)
        case "cuboid":
            corners = [key[1:] for key in element.attrib if key.startswith("x")]
            return Shape.around(name, [numbers(f"x{key}", f"y{key}") for key in corners])
    # Polygons, lines and points have them in one attribute, and a skeleton in its children's.
    written = ";".join(each.attrib["points"] for each in element.iter() if "points" in each.attrib)
    return Shape.around(name, [point.split(",") for point in written.split(";")])


FORMAT = Format("CVAT", (".xml",), read)
