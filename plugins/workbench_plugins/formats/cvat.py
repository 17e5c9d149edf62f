"""CVAT for images 1.1: one XML file for a whole task."""

from collections import Counter
from dataclasses import replace
from xml.etree.ElementTree import Element

from workbench.api.format import (
    BAD_OUTLINES,
    MISSHAPEN,
    Format,
    Labels,
    Reading,
    Shape,
    number,
    size,
    split_named,
)
from workbench.api.label_files import BadLabels, LabelFile
from workbench.api.shapes import Member
from workbench.domain.i18n import tr
from workbench_plugins.formats import run_lengths

POLYGONS_LOST = tr(
    "If the photos are not all healthy, export the labels again as COCO: CVAT's YOLO and Pascal "
    "VOC exports leave out polygons."
)
_KEYPOINTS = ("points", "skeleton")


def read(file: LabelFile) -> Reading | None:
    root = file.xml
    if root.tag != "annotations":
        return None
    if root.find("track") is not None:
        problem = tr("The file holds CVAT's video tracks; export it as “CVAT for images”.")
        raise BadLabels(problem, cause="video-tracks")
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
        with labels.part(tr("shape {number}", number=position)):
            if element.tag != "tag":
                group = int(element.get("group_id") or 0) or None
                members.append(
                    Member(_shape(element, labels.notes), group, element.tag in _KEYPOINTS)
                )
    labels.add_groups(members)
    if image.find("tag") is not None:
        labels.add_tag()
    return labels


def _shape(element: Element, notes: list[str]) -> Shape:
    def numbers(*names: str) -> list[float]:
        return [number(element.attrib[name]) for name in names]

    name, rotation = element.attrib["label"], number(element.get("rotation", 0))
    match element.tag:
        case "box":
            x1, y1, x2, y2 = numbers("xtl", "ytl", "xbr", "ybr")
            return Shape(name, (x1, y1, x2, y2)).turned(rotation)
        case "ellipse":
            x, y, rx, ry = numbers("cx", "cy", "rx", "ry")
            return Shape(name, (x - rx, y - ry, x + rx, y + ry)).turned(rotation, ellipse=True)
        case "mask":
            x, y, width, height = numbers("left", "top", "width", "height")
            shape = Shape(name, (x, y, x + width, y + height), is_extent=True)
            try:
                outline = run_lengths.cvat_outline(
                    element.get("rle", "0"), left=x, top=y, width=width
                )
            except (BadLabels, *MISSHAPEN):
                notes.append(BAD_OUTLINES)
                return shape
            return replace(shape, outline=outline)
        case "cuboid":
            corners = [key[1:] for key in element.attrib if key.startswith("x")]
            return Shape.extent_of(name, [numbers(f"x{key}", f"y{key}") for key in corners])
    # Polygons, lines and points have them in one attribute, and a skeleton in its children's.
    shown = (each for each in element.iter() if each.get("outside") != "1")
    written = ";".join(each.attrib["points"] for each in shown if "points" in each.attrib)
    if not written:
        problem = tr("It is a <{tag}> without points, which is not read.", tag=element.tag)
        raise BadLabels(problem, cause="no-points")
    points = [point.split(",") for point in written.split(";")]
    return Shape.around(name, points) if element.tag == "polygon" else Shape.extent_of(name, points)


FORMAT = Format("CVAT", (".xml",), read, api_version=2)
