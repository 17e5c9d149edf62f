"""Label Studio's JSON and JSON-MIN exports. Its coordinates are percentages of the photo."""

import cmath
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

from workbench.api.format import Format, Labels, Reading, Shape, number, size, text
from workbench.api.label_files import BadLabels, Fault, LabelFile
from workbench.api.shapes import Member
from workbench.domain.i18n import tr, tr_n
from workbench.imaging.files import is_photo

Record = Mapping[str, Any]
_BOOKKEEPING = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time"}
_GEOMETRY = {"x", "points", "rle", "vertices", "sequence", "imageDataURL"}


def read(file: LabelFile) -> Reading | None:
    tasks = file.json if isinstance(file.json, list) else [file.json]
    if not tasks or not all(map(_is_task, tasks)):
        return None
    listed: list[Labels] = []
    problems: list[str] = []
    for position, task in enumerate(tasks, 1):
        submitted = _regions(task)
        if submitted is None:
            continue
        data = task.get("data", task)
        if photo := next(filter(_is_photo, data.values()), data.get("image")):
            listed.append(_labels(text(photo), *submitted))
            if len(_annotations(task)) > 1:
                listed[-1].notes.append(
                    tr("Of a photo's several annotations, the accepted or the newest was taken.")
                )
        else:
            problem = tr("The file names no photo in task {number}.", number=position)
            problems.append(Fault(problem, cause="task-without-photo"))
    return Reading(listed, problems=[*problems, *_unsubmitted(tasks)])


def _unsubmitted(tasks: Sequence[Record]) -> Iterator[Fault]:
    remedy = tr("Submit the labels in Label Studio, and export again.")
    unlabelled = [task for task in tasks if _regions(task) is None]
    if count := sum(bool(task.get("predictions")) for task in unlabelled):
        problem = tr_n(
            "The file has only a model's predictions for {count} photo, which stays unlabelled.",
            "The file has only a model's predictions for {count} photos, which stay unlabelled.",
            count,
        )
        yield Fault(f"{problem} {remedy}", cause="only-predictions")
    if count := sum(bool(task.get("drafts")) for task in unlabelled):
        problem = tr_n(
            "The file has only a draft for {count} photo, which stays unlabelled.",
            "The file has only a draft for {count} photos, which stay unlabelled.",
            count,
        )
        yield Fault(f"{problem} {remedy}", cause="only-drafts")


def _labels(photo: str, regions: Sequence[Record], tagged: bool) -> Labels:
    sizes = (size(each.get("original_width"), each.get("original_height")) for each in regions)
    stated = next(filter(None, sizes), None)
    labels = Labels(photo, size=stated, relative=stated is None)
    if len({each["to_name"] for each in regions if "to_name" in each}) > 1:
        problem = tr("The task has regions on several pictures.")
        labels.faults.append(Fault(problem, cause="several-images"))
        return labels
    parents = {each.get("parentID") for each in regions}
    members = []
    for count, region in enumerate(regions, 1):
        with labels.part(tr("region {number}", number=count)):
            if len(_class_names(region)) > 1:
                labels.notes.append(tr("A region that has several classes was given the first."))
            is_keypoint = "x" in region and not {"height", "radiusX"} & region.keys()
            # Only keypoints join their parent: other children are objects within an object.
            own = region.get("id") if region.get("id") in parents else None
            group = region.get("parentID") if is_keypoint else own
            members.append(Member(_shape(region, stated), group, is_keypoint))
    labels.add_groups(members)
    if tagged:
        labels.add_tag()
    return labels


def _is_photo(value: object) -> bool:
    return isinstance(value, str) and is_photo(PurePosixPath(re.sub(r"\?(?!d=).*", "", value)))


def _is_task(task: object) -> bool:
    if not isinstance(task, dict):
        return False
    whole = isinstance(task.get("data"), dict) and bool(
        {"annotations", "completions", "predictions"} & task.keys()
    )
    return whole or "annotation_id" in task or task.keys() == {"id", "image"}


def _annotations(task: Record) -> list[Record]:
    annotations = task.get("annotations") or task.get("completions") or () if "data" in task else ()
    return [each for each in annotations if not each.get("was_cancelled")]


def _regions(task: Record) -> tuple[list[Record], bool] | None:
    """Those of the accepted or the newest annotation, and whether it tags the whole photo.

    None if nobody has labelled the photo.
    """
    if "data" not in task:
        lists = [value for value in task.values() if isinstance(value, list)]
        submitted = [each for value in lists for each in value if isinstance(each, dict)]
        submitted = [
            each for each in submitted if _GEOMETRY & each.keys() or "original_width" in each
        ]
        tagged = not submitted and any(
            task[key] for key in task.keys() - _BOOKKEEPING if not _is_photo(task[key])
        )
        return (list(submitted), tagged) if task.get("annotation_id") else None
    annotations = _annotations(task)
    if not annotations:
        return None
    chosen = next((each for each in annotations if each.get("ground_truth")), annotations[-1])
    merged: dict[object, dict[str, Any]] = {}
    for position, result in enumerate(chosen["result"]):  # A shape and its class may come apart.
        if result.get("type") != "relation":
            merged.setdefault(result.get("id", position), {}).update(result | result["value"])
    regions = [e for e in merged.values() if _GEOMETRY & e.keys() or "original_width" in e]
    return list(regions), len(regions) < len(merged)


def _class_names(region: Record) -> list[object]:
    named = [name for key, names in region.items() if key.endswith("labels") for name in names]
    return named or region.get("choices") or [path[-1] for path in region.get("taxonomy", ())]


def _shape(region: Record, photo: tuple[float, float] | None) -> Shape:
    """In pixels, or in shares of the photo where its size is not given."""
    if not {"x", "points"} & region.keys():
        problem = tr("It is a brush mask or another shape that is not read; export it as COCO.")
        raise BadLabels(problem, cause="brush-mask")
    if not (named := _class_names(region)):
        raise BadLabels(tr("It has no class."), cause="no-class")
    if photo is None and number(region.get("rotation") or 0) % 180:
        problem = tr("It is turned, and does not give the photo's size.")
        raise BadLabels(problem, cause="turned-without-size")
    width, height = photo or (1, 1)
    name, x_scale, y_scale = text(named[0]), width / 100, height / 100
    if "points" in region:
        return Shape.around(
            name, [(number(x) * x_scale, number(y) * y_scale) for x, y in region["points"]]
        )
    x = number(region["x"]) * x_scale
    y = number(region["y"]) * y_scale
    rotation = number(region.get("rotation") or 0)
    if "radiusX" in region:
        a, b = number(region["radiusX"]) * x_scale, number(region["radiusY"]) * y_scale
        return Shape(name, (x - a, y - b, x + a, y + b)).turned(rotation, ellipse=True)
    if "height" not in region:
        return Shape.around(name, [(x, y)])
    # A rectangle turns about its first corner.
    a, b = number(region["width"]) * x_scale / 2, number(region["height"]) * y_scale / 2
    centre = complex(x, y) + complex(a, b) * cmath.rect(1, math.radians(rotation))
    return Shape(name, (centre.real - a, centre.imag - b, centre.real + a, centre.imag + b)).turned(
        rotation
    )


FORMAT = Format("Label Studio", (".json",), read, api_version=2)  # not translated
