"""YOLO text files, as Ultralytics, Darknet, Roboflow and labelImg lay them out."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import yaml

from workbench.api.format import KEYPOINTS, Files, Format, Labels, Outgoing, Reading, numbered
from workbench.api.label_files import BadLabels, LabelFile
from workbench.domain.photo import Split, Status
from workbench_plugins.formats import class_lists, table, yolo_rows
from workbench_plugins.formats.class_lists import ClassList


def read(file: LabelFile, *, detections: bool = False) -> Reading | None:
    if listed := class_lists.read(file):
        return _read_list(file, listed)
    if file.name.suffix.lower() != ".txt" or "ImageSets" in file.name.parts:
        return None
    lines = file.text.splitlines()
    if file.text.strip() and not yolo_rows.are_rows(lines):
        return None
    listed = class_lists.for_labels_in(file.folder, file.name.parent) or ClassList(file.name)
    labels = Labels(beside=True, relative=True)
    for position, line in enumerate(lines, 1):
        if not yolo_rows.is_remark(line):
            with labels.part(f"line {position}"):
                for row in yolo_rows.rows_in(line, listed.keypoint_values):
                    _take(labels, row, listed, detections=detections)
    faulty = [(listed.file, listed.fault)] if labels.unfinished and listed.fault else []
    classes = [] if listed.is_second_best else list(listed.names.values())
    return Reading([labels], classes, depends_on=faulty)


def _read_list(file: LabelFile, listed: ClassList) -> Reading:
    """A list that another one outranks brings no classes."""
    if listed.fault and not listed.names:
        return Reading(problems=[listed.fault])
    taken = class_lists.for_labels_in(file.folder, file.name.parent)
    outranked = (
        taken is not None
        and taken.file != file.name
        and (listed.is_second_best or taken.file.parent == file.name.parent)
    )
    return Reading(classes=[] if outranked else list(listed.names.values()), splits=listed.splits)


def _take(labels: Labels, row: yolo_rows.Row, listed: ClassList, *, detections: bool) -> None:
    if isinstance(row.kind, str):
        name = row.kind
    elif row.kind in listed.names:
        name = listed.names[row.kind]
        labels.unfinished |= row.kind in listed.doubtful
    elif listed.names:
        fault = f"has class {row.kind}, which the class list {listed.file} does not have"
        raise BadLabels(fault, cause=f"not in {listed.file}")
    elif listed.fault:
        labels.unfinished = True  # Its boxes wait until the list is mended.
        return
    else:
        name = numbered(row.kind)
    shape = row.shape(name, listed.keypoint_values)
    labels.shapes.append(shape)
    if row.has_keypoints(listed.keypoint_values) and KEYPOINTS not in labels.notes:
        labels.notes.append(KEYPOINTS)
    if not (detections or shape.confidence is None or 0 <= shape.confidence <= 1):
        raise BadLabels("ends in a value that is no confidence; if it is an angle, the box is off")


def write(photos: Sequence[Outgoing], classes: Sequence[str]) -> Files:
    for photo in photos:
        yield f"images/{photo.part}/{photo.name}", photo
        if photo.status != Status.UNLABELLED:
            shares = photo.boxes.objects.scaled(1 / photo.width, 1 / photo.height)
            rows = zip(
                shares.classes, shares.xyxy[:, :2] + shares.sizes / 2, shares.sizes, strict=True
            )
            lines = (f"{kind} {x:.6f} {y:.6f} {w:.6f} {h:.6f}\n" for kind, (x, y), (w, h) in rows)
            yield f"labels/{photo.part}/{photo.name.stem}.txt", "".join(lines)
    parts = {photo.part for photo in photos}
    # Ultralytics insists on a `val`. Where there is none, it must not be the test photos.
    places = {"train": "images/train", "val": "images/train"}
    places |= {side.value: f"images/{side}" for side in Split if side in parts}
    settings = {**places, "names": dict(enumerate(classes))}
    yield "data.yaml", yaml.safe_dump(settings, allow_unicode=True, sort_keys=False)
    yield from table.unsure_file([replace(photo, path=photo.name) for photo in photos], classes)


FORMAT = Format(
    "YOLO", class_lists.SUFFIXES, read, write, read_detections=partial(read, detections=True)
)
