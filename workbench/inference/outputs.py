"""The files that a detection writes."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, count
from pathlib import Path, PurePosixPath

from PIL import Image

from workbench.agronomy.survey import Survey
from workbench.domain.boxes import Boxes
from workbench.domain.files import file_name, replacing, writing_text
from workbench.domain.palette import class_colour
from workbench.domain.spreadsheet import unedited_rows, write_csv, writing_csv

COLUMNS = ("photo", "class", "confidence", "x1", "y1", "x2", "y2")
PHOTO_COLUMNS = ("photo", "block", "date", "latitude", "longitude", "trained_on", "class", "boxes")
SURVEY_COLUMNS = (
    *("block", "date", "class", "photos", "photos_trained_on"),
    *("measure", "unit", "value", "low95", "high95"),
)
DETECTIONS, COCO = "detections.csv", "detections.json"
SURVEY, PHOTOS, GEOJSON = "survey.csv", "photos.csv", "survey.geojson"
TABLES = (DETECTIONS, COCO, SURVEY, PHOTOS, GEOJSON)
REPORT, MARKED = "report.html", "marked"
MARKED_EDGE, MARKED_QUALITY = 1600, 88
_MAX_CAPTIONS = 30


@contextmanager
def writing_detections(out: Path, classes: Sequence[str]) -> Iterator[Callable[[str, Boxes], None]]:
    """Gives a function that adds one photo to the CSV, and to the COCO results.

    Those name their photo and class, and so need no label file to explain their numbers.
    """
    with ExitStack() as files:
        results = files.enter_context(writing_text(out / COCO))
        add_row = files.enter_context(writing_csv(out / DETECTIONS, COLUMNS))
        number, comma = 0, ""

        def add(name: str, boxes: Boxes) -> None:
            nonlocal number, comma
            number += 1
            for corners, class_index, confidence in zip(
                boxes.xyxy.round(2).tolist(),
                boxes.classes.tolist(),
                boxes.scores.round(4).tolist(),
                strict=True,
            ):
                add_row((name, classes[class_index], confidence, *corners))
                x1, y1, x2, y2 = corners
                result = {"image_id": number, "file_name": name}
                result |= {"category_id": class_index + 1, "category_name": classes[class_index]}
                result |= {
                    "bbox": [x1, y1, round(x2 - x1, 2), round(y2 - y1, 2)],
                    "score": confidence,
                }
                results.write(f"{comma}\n{json.dumps(result)}")
                comma = ","

        results.write("[")
        yield add
        results.write("\n]\n")


def write_survey(out: Path, survey: Survey) -> None:
    rows = (
        [
            *(cell.block, cell.day, cell.group.name, len(cell.photos), cell.trained),
            *(measure.csv_name, measure.csv_unit),
            *(
                "" if value is None else round(value, 3)
                for value in (each.value, each.low, each.high)
            ),
        ]
        for cell in survey.cells()
        for measure, each in cell.estimates.items()
    )
    write_csv(out / SURVEY, SURVEY_COLUMNS, rows)
    write_csv(out / PHOTOS, PHOTO_COLUMNS, _photo_rows(survey))
    features = [  # not translated
        {
            "type": "Feature",
            "geometry": {"type": "Point", "coordinates": each.position[::-1]},
            "properties": {"photo": each.name, "block": each.block, "date": each.day}
            | {"trained_on": each.trained}
            | {
                f"boxes of {class_name}": n
                for class_name, n in zip(survey.classes, each.counts, strict=True)
            },
        }
        for each in survey.photos
        if each.position
    ]
    with writing_text(out / GEOJSON) as file:
        json.dump({"type": "FeatureCollection", "features": features}, file)


def holds_survey(out: Path, survey: Survey) -> bool:
    """Whether the results in `out` are still those of this survey."""
    rows = [[str(cell) for cell in row] for row in _photo_rows(survey)]
    return unedited_rows(out / PHOTOS) == [list(PHOTO_COLUMNS), *rows]


def _photo_rows(survey: Survey) -> Iterator[list[str | float]]:
    for each in survey.photos:
        place = each.block, each.day, *(each.position or ("", ""))
        for class_name, boxes in zip(survey.classes, each.counts, strict=True):
            yield [each.name, *place, int(each.trained), class_name, boxes]


def draw_detections(
    image: Image.Image,
    width: int,
    boxes: Boxes,
    classes: Sequence[str],
    *,
    captioned: bool = True,
) -> Image.Image:
    """`boxes` are in pixels of a photo of this `width`."""
    from workbench.imaging.marking import mark  # Late, as fonts would slow every start.

    scale, colours = image.width / width, [class_colour(n) for n in range(len(classes))]
    captions = []
    if captioned and len(boxes) <= _MAX_CAPTIONS:
        for index, score in zip(boxes.classes, boxes.scores, strict=True):
            captions.append(f"{classes[index]} {score:.0%}" if len(classes) > 1 else f"{score:.0%}")
    return mark(image, boxes.scaled(scale, scale), colours, captions)


def with_suffix(name: str, suffix: str) -> str:
    """Another suffix stays in the name, or `a.png` and `a.jpg` would share a file."""
    return name if name.lower().endswith(suffix) else name + suffix


def marked_names(suffixes: Mapping[str, str]) -> dict[str, str]:
    """For each photo or video, a path of its own below the results that any disk allows."""
    names, taken = {}, set[str]()
    for name, suffix in suffixes.items():
        path = PurePosixPath(MARKED, *map(file_name, with_suffix(name, suffix).split("/")))
        numbered = (path.with_stem(f"{path.stem} {number}") for number in count(2))
        free = (each for each in map(str, chain([path], numbered)) if each.casefold() not in taken)
        names[name] = next(free)
        taken.add(names[name].casefold())
    return names


def save_marked(image: Image.Image, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with replacing(target, durable=False) as scratch:
        image.save(scratch, "JPEG", quality=MARKED_QUALITY)
