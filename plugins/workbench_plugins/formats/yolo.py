"""YOLO text files, as Ultralytics, Darknet, Roboflow and labelImg lay them out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import yaml

from workbench.api.format import KEYPOINTS, Files, Format, Labels, Outgoing, Reading, numbered
from workbench.api.label_files import BadLabels, LabelFile
from workbench.domain.i18n import tr
from workbench.domain.photo import Split, Status
from workbench.imaging.polygons import join_parts, with_whiskers
from workbench_plugins.formats import class_lists, table, yolo_rows
from workbench_plugins.formats.class_lists import ClassList
from workbench_plugins.formats.cvat import POLYGONS_LOST

_PRECISION = 2e-6
"""Of the shares in a row, which has six decimals."""


def read(file: LabelFile, *, detections: bool = False) -> Reading | None:
    if class_list := class_lists.read(file):
        return _read_list(file, class_list)
    if file.name.suffix.lower() != ".txt" or "ImageSets" in file.name.parts:
        return None
    lines = file.text.splitlines()
    if file.text.strip() and not yolo_rows.are_rows(lines):
        return None
    class_list = class_lists.for_labels_in(file.folder, file.name.parent) or ClassList(file.name)
    labels = Labels(beside=True, relative=True)
    for position, line in enumerate(lines, 1):
        if not yolo_rows.is_comment(line):
            with labels.part(tr("line {number}", number=position)):
                for row in yolo_rows.rows_in(line, class_list.keypoint_values):
                    _add_row(labels, row, class_list, detections=detections)
    faulty = [(class_list.file, class_list.fault)] if labels.unfinished and class_list.fault else []
    classes = [] if class_list.is_last_resort else list(class_list.names.values())
    return Reading([labels], classes, depends_on=faulty)


def _read_list(file: LabelFile, class_list: ClassList) -> Reading:
    """A list that another one outranks brings no classes."""
    if class_list.fault and not class_list.names:
        return Reading(problems=[class_list.fault])
    taken = class_lists.for_labels_in(file.folder, file.name.parent)
    outranked = (
        taken is not None
        and taken.file != file.name
        and (class_list.is_last_resort or taken.file.parent == file.name.parent)
    )
    return Reading(
        classes=[] if outranked else list(class_list.names.values()), splits=class_list.splits
    )


def _add_row(
    labels: Labels, row: yolo_rows.Row, class_list: ClassList, *, detections: bool
) -> None:
    if isinstance(row.class_id, str):
        name = row.class_id
    elif row.class_id in class_list.names:
        name = class_list.names[row.class_id]
        labels.unfinished |= row.class_id in class_list.ambiguous
    elif class_list.names:
        problem = tr(
            "The row has class {number}, which the class list {file} does not have.",
            number=row.class_id,
            file=class_list.file,
        )
        raise BadLabels(problem, cause=f"unlisted-class/{class_list.file}")
    elif class_list.fault:
        labels.unfinished = True  # Its boxes wait until the list is repaired.
        return
    else:
        name = numbered(row.class_id)
    shape = row.shape(name, class_list.keypoint_values)
    labels.shapes.append(shape)
    if row.has_keypoints(class_list.keypoint_values) and KEYPOINTS not in labels.notes:
        labels.notes.append(KEYPOINTS)
    if not (detections or shape.confidence is None or 0 <= shape.confidence <= 1):
        problem = tr(
            "The row ends in a value that is no confidence; if it is an angle, the box is off."
        )
        raise BadLabels(problem, cause="angle")


def _rows(photo: Outgoing, *, as_polygons: bool) -> Iterator[str]:
    boxes = photo.boxes.objects.scaled(1 / photo.width, 1 / photo.height)
    for class_index, (x1, y1, x2, y2), outline in zip(
        boxes.classes, boxes.xyxy, boxes.each_outline, strict=True
    ):
        # Ultralytics refuses a photo with a point beyond its edge.
        if inside := outline and outline.clipped((0, 0, 1, 1)):
            box = np.clip((x1, y1, x2, y2), 0, 1).tolist()
            polygon = with_whiskers(join_parts(inside), box, tolerance=_PRECISION)
            yield yolo_rows.format_polygon_row(class_index, polygon)
        elif as_polygons:
            yield yolo_rows.format_row(class_index, np.array([x1, y1, x2, y1, x2, y2, x1, y2]))
        else:
            centre_and_size = x1 + (x2 - x1) / 2, y1 + (y2 - y1) / 2, x2 - x1, y2 - y1
            yield yolo_rows.format_row(class_index, np.array(centre_and_size))


def write(photos: Sequence[Outgoing], classes: Sequence[str]) -> Files:
    # Ultralytics reads all rows of a file as polygons if one is, and drops a set's polygons
    # unless every object has one.
    as_polygons = any(photo.boxes.objects.outlines for photo in photos)
    for photo in photos:
        yield f"images/{photo.part}/{photo.name}", photo
        if photo.status != Status.UNLABELLED:
            lines = (f"{row}\n" for row in _rows(photo, as_polygons=as_polygons))
            yield f"labels/{photo.part}/{photo.name.stem}.txt", "".join(lines)
    parts = {photo.part for photo in photos}
    # Ultralytics insists on a `val`. Where there is none, it must not be the test photos.
    places = {"train": "images/train", "val": "images/train"}
    places |= {split.value: f"images/{split}" for split in Split if split in parts}
    settings = {**places, "names": dict(enumerate(classes))}
    yield "data.yaml", yaml.safe_dump(settings, allow_unicode=True, sort_keys=False)
    flat = [replace(photo, path=photo.name) for photo in photos]
    yield from table.unsure_file(flat, classes, with_outlines=True)


FORMAT = Format(
    "YOLO",
    class_lists.SUFFIXES,
    read,
    write,
    read_detections=partial(read, detections=True),
    advice_if_empty=POLYGONS_LOST,
    api_version=2,
)
