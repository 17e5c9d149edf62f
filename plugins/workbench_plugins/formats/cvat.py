"""CVAT for images 1.1: one XML file for a whole task."""

from collections import Counter
from xml.etree.ElementTree import Element

from workbench.api.format import Format, Labels, Reading, Shape, number, size, split_named
from workbench.api.label_files import BadLabels, LabelFile
from workbench.api.shapes import Member

_KEYPOINTS = ("points", "skeleton")


def read(file: LabelFile) -> Reading | None:
    root = file.xml
    if root.tag != "annotations":
        return None
    if root.find("track") is not None:
        raise BadLabels("holds CVAT's video tracks; export it as “CVAT for images”")
    images = root.findall("image")
    if not images:
        return None
    uses = Counter(image.attrib["name"] for image in images)
    listed = [_labels(image, shared_name=uses[image.attrib["name"]] > 1) for image in images]
    # The names of tags and keypoints are no classes.
    others = {each.get("label") for image in images for each in image.iter()}
    others -= {each.class_name for labels in listed for each in labels.shapes if each.has_area}
    classes = [
        label.findtext("name") or ""
        for label in root.iterfind("meta//labels/label")
        if label.findtext("type") not in ("tag", *_KEYPOINTS) and not label.findtext("parent")
    ]
    return Reading(listed, [name for name in classes if name not in others])


def _labels(image: Element, *, shared_name: bool) -> Labels:
    name, subset = image.attrib["name"], image.get("subset", "")
    labels = Labels(
        f"{subset}/{name}" if shared_name and subset else name,  # Each subset has its folder.
        size=size(image.get("width"), image.get("height")),
        only_listed=True,
        split=split_named(subset),
    )
    members = []
    for position, element in enumerate(image, 1):
        with labels.part(f"shape {position}"):
            if element.tag != "tag":
                group = int(element.get("group_id") or 0) or None
                members.append(Member(_shape(element), group, element.tag in _KEYPOINTS))
    labels.add_groups(members)
    if image.find("tag") is not None:
        labels.add_tag()
    return labels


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
    shown = (each for each in element.iter() if each.get("outside") != "1")
    written = ";".join(each.attrib["points"] for each in shown if "points" in each.attrib)
    if not written:
        raise BadLabels(f"is a <{element.tag}> without points, which is not read")
    return Shape.around(name, [point.split(",") for point in written.split(";")])


FORMAT = Format("CVAT", (".xml",), read)
