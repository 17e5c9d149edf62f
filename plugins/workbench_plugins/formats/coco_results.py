"""COCO's results: a list of detections that name their photo and class by number."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from workbench.api.format import Labels, Reading, Shape, number, numbered, text
from workbench.api.label_files import BadLabels, LabelFile
from workbench.domain.i18n import tr

_REMEDY = tr("Give the COCO label file that the detections were scored against as well.")


def plain_id(value: object) -> str:
    """Tools write one id as 7, 7.0 or "7"."""
    return str(value).removesuffix(".0")


def read(file: LabelFile) -> Reading | None:
    results = file.json
    if isinstance(results, dict) and "images" in results:
        return Reading()  # It explains the numbers in another file.
    if not isinstance(results, list) or not all(isinstance(each, dict) for each in results):
        return None
    listing = _find_label_file(file, {plain_id(each["image_id"]) for each in results})
    names = {plain_id(each["id"]): text(each["file_name"]) for each in listing.get("images", ())}
    classes = {plain_id(each["id"]): text(each["name"]) for each in listing.get("categories", ())}
    photos = {name: Labels(name) for name in names.values()}
    unnamed = {plain_id(each["category_id"]) for each in results if "category_name" not in each}
    if not listing and unnamed and "0" not in unnamed:  # Tools count from 0 or 1; only a 0 tells.
        problem = tr("The file knows its classes only by number.")
        raise BadLabels(f"{problem} {_REMEDY}", cause="unnamed-classes")
    for position, each in enumerate(results, 1):
        name = names.get(plain_id(each["image_id"])) or each.get("file_name") or each["image_id"]
        if not isinstance(name, str):
            problem = tr("The file knows its photos only by number.")
            raise BadLabels(f"{problem} {_REMEDY}", cause="unnamed-photos")
        labels = photos.setdefault(name, Labels(name))
        with labels.part(tr("detection {number}", number=position)):
            category = plain_id(each["category_id"])
            if listing and category not in classes:
                problem = tr(
                    "It has category {id}, which the label file does not list.", id=category
                )
                raise BadLabels(problem, cause="unlisted-category")
            class_name = (
                classes.get(category) or each.get("category_name") or numbered(int(category))
            )
            x, y, width, height = map(number, each["bbox"])
            corners = x, y, x + width, y + height
            labels.shapes.append(Shape(text(class_name), corners, confidence=number(each["score"])))
    return Reading(list(photos.values()))


def _find_label_file(file: LabelFile, used: set[str]) -> Mapping[str, Any]:
    """The label file that lists all of these photos."""
    candidates = []
    for other in file.folder.files(".json"):
        with suppress(BadLabels, LookupError, TypeError):
            if other.name != file.name and used <= {
                plain_id(e["id"]) for e in other.json["images"]
            }:
                candidates.append(other)
    if len({repr((each.json["images"], each.json.get("categories"))) for each in candidates}) > 1:
        problem = tr(
            "The file fits both {first} and {second}; give it with one of them.",
            first=candidates[0].name,
            second=candidates[1].name,
        )
        raise BadLabels(problem, cause="two-label-files")
    return candidates[0].json if candidates else {}
