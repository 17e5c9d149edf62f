"""YOLO text files, as Ultralytics, Darknet, Roboflow and labelImg lay them out."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any

import yaml

from workbench.api.format import Files, Format, Labels, Outgoing, Reading, Shape, number, numbered
from workbench.api.label_files import BadLabels, Folder, LabelFile
from workbench.domain.photo import Split, Status
from workbench_plugins.formats import table

_YAML = (".yaml", ".yml")
_NAME_LISTS = ("classes.txt", "labels.txt", "names.txt", "predefined_classes.txt", "obj.names")
_NOT_CLASSES = ("__ignore__", "_background_")  # labelme's labels.txt starts with these.
_ROW = re.compile(r"\s*[-+]?\d[\d.]*[\s,;]+[-+.\d]")
# Shares of the photo overshoot a little at its edges; pixels overshoot by far more.
_LARGEST_SHARE = 1.5

Names = Mapping[int, str]


def read(file: LabelFile) -> Reading | None:
    if file.name.suffix.lower() in _YAML:
        return _read_yaml(file)
    if _is_name_list(file):
        return Reading(
            classes=[name for name in _names_in(file).values() if name not in _NOT_CLASSES]
        )
    lines = file.text.splitlines()
    if "ImageSets" in file.name.parts or (file.text.strip() and not any(map(_ROW.match, lines))):
        return None
    names = _names_for(file.folder, file.name.parent)
    labels = Labels(beside=True, relative=True)
    for row, line in enumerate(lines, 1):
        if line.strip(" \t,;") and not line.lstrip().startswith("#"):
            with labels.part(f"line {row}"):
                labels.shapes.append(_shape(line, names, keypoints=_has_keypoints(file.folder)))
    return Reading([labels])


def _shape(line: str, names: Names | None, *, keypoints: bool) -> Shape:
    # Commas are decimal where something else parts the values, and otherwise part them.
    fields = [field.strip(",") for field in re.split(r"[\s;]+", line.strip(" \t,;"))]
    if len(fields) < 5:
        fields = re.split(r"[\s,;]+", line.strip(" \t,;"))
    index, *values = (number(field) for field in fields if field)
    if len(values) < 4:
        raise BadLabels("has too few values for a box")
    if index < 0 or not index.is_integer():
        raise BadLabels(f"has {index:g} where a class number belongs")
    if names is not None and int(index) not in names:
        raise BadLabels(f"has class {index:g}, which the class list does not have")
    name = numbered(int(index)) if names is None else names[int(index)]
    confidence = values[-1] if len(values) % 2 and not keypoints else None
    values = values[: 4 if keypoints else len(values) // 2 * 2]
    if max(map(abs, values)) > _LARGEST_SHARE:
        raise BadLabels("is in pixels, but YOLO needs shares of the photo from 0 to 1")
    if len(values) > 4:
        points = list(zip(values[::2], values[1::2], strict=True))
        return replace(Shape.around(name, points), confidence=confidence)
    x, y, width, height = values
    return Shape(
        name, (x - width / 2, y - height / 2, x + width / 2, y + height / 2), confidence=confidence
    )


def _is_name_list(file: LabelFile) -> bool:
    """By its name, unless it holds the boxes of a photo that happens to be called `classes`."""
    if file.name.name.lower() in _NAME_LISTS:
        with suppress(BadLabels):
            first = file.text.strip().partition("\n")[0]
            return bool(first) and not (_ROW.match(first) and len(first.split()) >= 5)
        return True
    return file.name.suffix.lower() in (".names", ".labels")


def _settings(file: LabelFile) -> dict[str, Any]:
    try:
        # BaseLoader keeps every value a text, so classes named `no` or `010` stay as they are.
        loaded = yaml.load(file.content, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise BadLabels(f"is not valid YAML in UTF-8 ({' '.join(str(error).split())})") from error
    return loaded if isinstance(loaded, dict) else {}


def _names_in(file: LabelFile) -> Names:
    if file.name.suffix.lower() not in _YAML:
        lines = file.text.strip().splitlines()
        return {index: line.strip() for index, line in enumerate(lines) if line.strip()}
    names = _settings(file).get("names", [])
    pairs = list(names.items() if isinstance(names, dict) else enumerate(names))
    if isinstance(names, str) or not all(isinstance(name, str) for _, name in pairs):
        raise BadLabels("has `names` that are neither a list nor a numbered map of names")
    return dict(sorted((int(index), name) for index, name in pairs))


def _read_yaml(file: LabelFile) -> Reading | None:
    names = _names_in(file)
    if not names:
        return None
    settings = _settings(file)
    splits = []
    for side in Split:
        places = settings.get(side.value) or []
        places = [places] if isinstance(places, str) else places
        splits += [(place, side) for place in places if isinstance(place, str)]
    return Reading(classes=list(names.values()), splits=splits)


@lru_cache(maxsize=1)
def _class_lists(folder: Folder) -> list[tuple[PurePosixPath, Names]]:
    """Each class list with its folder, YAML first. A damaged list is there, and has no names."""
    lists: list[tuple[PurePosixPath, Names]] = []
    for file in (*folder.files(*_YAML), *filter(_is_name_list, folder.files(*FORMAT.suffixes))):
        names: Names | None = {}
        with suppress(BadLabels, ValueError):
            names = _names_in(file) or None
        if names is not None:
            lists.append((file.name.parent, names))
    return lists


@lru_cache(maxsize=1)
def _has_keypoints(folder: Folder) -> bool:
    """In a pose set, a row's further values are not a polygon."""
    with suppress(BadLabels):
        return any("kpt_shape" in _settings(file) for file in folder.files(*_YAML))
    return False


def _names_for(folder: Folder, place: PurePosixPath) -> Names | None:
    """The class list nearest above `place`, or the only one there is."""
    lists = _class_lists(folder)
    above = [(len(at.parts), names) for at, names in lists if place.is_relative_to(at)]
    if above:
        return max(above, key=lambda found: found[0])[1]
    return lists[0][1] if lists and all(names == lists[0][1] for _, names in lists) else None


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


FORMAT = Format("YOLO", (".txt", ".names", ".labels", *_YAML), read, write, read_detections=read)
