"""Label Studio's JSON and JSON-MIN exports. Its coordinates are percentages of the photo."""

import cmath
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

from workbench.api.format import Format, Labels, Reading, Shape, number, size, text
from workbench.api.label_files import BadLabels, LabelFile
from workbench.imaging.files import is_photo

Record = Mapping[str, Any]
_BOOKKEEPING = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time"}


def read(file: LabelFile) -> Reading | None:
    tasks = file.json if isinstance(file.json, list) else [file.json]
    if not tasks or not all(map(_is_task, tasks)):
        return None
    listed, problems = [], []
    for position, task in enumerate(tasks, 1):
        regions = _regions(task)
        if regions is None:
            continue
        data = task.get("data", task)
        if not (photo := next(filter(_is_photo, data.values()), data.get("image"))):
            problems.append(f"names no photo in task {position}")
            continue
        labels = Labels(text(photo))
        for count, region in enumerate(regions, 1):
            with labels.part(f"region {count}"):
                labels.size = size(region["original_width"], region["original_height"])
                labels.shapes.append(_shape(region, labels.size))
        listed.append(labels)
    return Reading(listed, problems=problems)


def _is_photo(value: object) -> bool:
    return isinstance(value, str) and is_photo(PurePosixPath(re.sub(r"\?(?!d=).*", "", value)))


def _is_task(task: object) -> bool:
    if not isinstance(task, dict):
        return False
    whole = isinstance(task.get("data"), dict) and bool(
        {"annotations", "completions"} & task.keys()
    )
    return whole or "annotation_id" in task or task.keys() == {"id", "image"}


def _regions(task: Record) -> Sequence[Record] | None:
    """Those of the accepted or the newest annotation. None if nobody has labelled the photo."""
    if "data" not in task:
        lists = [value for value in task.values() if isinstance(value, list)]
        found = [each for value in lists for each in value if isinstance(each, dict)]
        tagged = not found and any(
            task[key] for key in task.keys() - _BOOKKEEPING if not _is_photo(task[key])
        )
        return found if task.get("annotation_id") and not tagged else None
    made = [
        a
        for a in task.get("annotations") or task.get("completions") or ()
        if not a.get("was_cancelled")
    ]
    if not made:
        return None
    chosen = next((each for each in made if each.get("ground_truth")), made[-1])
    regions: dict[object, dict[str, Any]] = {}
    for position, result in enumerate(chosen["result"]):  # A shape and its class may come apart.
        if "original_width" in result:
            regions.setdefault(result.get("id", position), {}).update(result | result["value"])
    # Choices about the whole photo may well name a disease, so they do not make it healthy.
    return list(regions.values()) if regions or not chosen["result"] else None


def _shape(region: Record, photo: tuple[float, float] | None) -> Shape:
    named = [value for key, value in region.items() if key.endswith("labels") and value]
    if not named or photo is None:
        raise BadLabels("has no class or no photo size")
    if "rle" in region:
        raise BadLabels("is a brush mask; export the project as COCO")
    name, across, down = text(named[0][0]), photo[0] / 100, photo[1] / 100
    if "points" in region:
        return Shape.around(
            name, [(number(x) * across, number(y) * down) for x, y in region["points"]]
        )
    x = number(region["x"]) * across
    y = number(region["y"]) * down
    turn = number(region.get("rotation") or 0)
    if "radiusX" in region:
        a, b = number(region["radiusX"]) * across, number(region["radiusY"]) * down
        return Shape(name, (x - a, y - b, x + a, y + b)).turned(turn, ellipse=True)
    if "keypointlabels" in region:
        return Shape.around(name, [(x, y)])
    # A rectangle turns about its first corner.
    a, b = number(region["width"]) * across / 2, number(region["height"]) * down / 2
    middle = complex(x, y) + complex(a, b) * cmath.rect(1, math.radians(turn))
    return Shape(name, (middle.real - a, middle.imag - b, middle.real + a, middle.imag + b)).turned(
        turn
    )


FORMAT = Format("Label Studio", (".json",), read)
