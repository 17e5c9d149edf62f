"""The files that a detection writes. Each replaces an earlier one only once it is whole."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from PIL import Image

from workbench.domain.boxes import Boxes
from workbench.domain.files import replacing, text_file
from workbench.domain.palette import class_colour
from workbench.domain.spreadsheet import csv_rows, write_csv
from workbench.evaluation.survey import UNITS, Survey
from workbench.imaging.marking import mark

COLUMNS = ("photo", "class", "confidence", "x1", "y1", "x2", "y2")
DETECTIONS, MARKED = "detections.csv", "marked"
_MOST_CAPTIONS = 30


@contextmanager
def detection_files(out: Path, classes: Sequence[str]) -> Iterator[Callable[[str, Boxes], None]]:
    """Gives a function that adds one photo to the CSV, and to the COCO results.

    Those name their photo and class, and so need no label file to explain their numbers.
    """
    with ExitStack() as files:
        results = files.enter_context(text_file(out / "detections.json"))
        add_row = files.enter_context(csv_rows(out / DETECTIONS, COLUMNS))
        number, comma = 0, ""

        def add(name: str, boxes: Boxes) -> None:
            nonlocal number, comma
            number += 1
            for corners, kind, sure in zip(
                boxes.xyxy.round(2).tolist(),
                boxes.classes.tolist(),
                boxes.scores.round(4).tolist(),
                strict=True,
            ):
                add_row((name, classes[kind], sure, *corners))
                x1, y1, x2, y2 = corners
                result = {"image_id": number, "file_name": name}
                result |= {"category_id": kind + 1, "category_name": classes[kind]}
                result |= {"bbox": [x1, y1, round(x2 - x1, 2), round(y2 - y1, 2)], "score": sure}
                results.write(f"{comma}\n{json.dumps(result)}")
                comma = ","

        results.write("[")
        yield add
        results.write("\n]\n")


def write_survey(out: Path, survey: Survey) -> None:
    header = "block", "date", "class", "photos", "photos_trained_on", "measure", "unit"
    rows = (
        [
            *(cell.block, cell.day, cell.kind, len(cell.photos), cell.trained, name, UNITS[name]),
            *("" if v is None else round(v, 3) for v in (each.value, each.low, each.high)),
        ]
        for cell in survey.cells()
        for name, each in cell.estimates.items()
    )
    write_csv(out / "survey.csv", (*header, "value", "low95", "high95"), rows)
    write_csv(
        out / "photos.csv",
        ("photo", "block", "date", "latitude", "longitude", "trained_on", "class", "boxes"),
        (
            [
                each.name,
                each.block,
                each.day,
                *(each.position or ("", "")),
                int(each.trained),
                *pair,
            ]
            for each in survey.photos
            for pair in zip(survey.classes, each.counts, strict=True)
        ),
    )
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "Point", "coordinates": each.position[::-1]},
            "properties": {"photo": each.name, "block": each.block, "date": each.day}
            | {"trained_on": each.trained}
            | {f"boxes of {kind}": n for kind, n in zip(survey.classes, each.counts, strict=True)},
        }
        for each in survey.photos
        if each.position
    ]
    with text_file(out / "survey.geojson") as file:
        json.dump({"type": "FeatureCollection", "features": features}, file)


def marked(
    picture: Image.Image,
    width: int,
    boxes: Boxes,
    classes: Sequence[str],
    *,
    captioned: bool = True,
) -> Image.Image:
    """`boxes` are in pixels of a photo of this `width`."""
    scale, colours = picture.width / width, [class_colour(n) for n in range(len(classes))]
    named = zip(boxes.classes, boxes.scores, strict=True)
    captions = [(f"{classes[n]} " if len(classes) > 1 else "") + f"{sure:.0%}" for n, sure in named]
    return mark(
        picture,
        boxes.scaled(scale, scale),
        colours,
        captions * (captioned and len(boxes) <= _MOST_CAPTIONS),
    )


def marked_path(out: Path, name: str, suffix: str) -> Path:
    """Another suffix stays in the name, or `a.png` and `a.jpg` would share a file."""
    return out / MARKED / (name if name.lower().endswith(suffix) else name + suffix)


def save_marked(picture: Image.Image, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with replacing(target, durable=False) as scratch:
        picture.save(scratch, "JPEG", quality=88)
