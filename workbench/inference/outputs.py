"""The files that a detection writes."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, count, product
from pathlib import Path, PurePosixPath

from PIL import Image

from workbench.agronomy.season import Place, Season
from workbench.agronomy.survey import ALL, UNFAMILIAR, Flag, Survey
from workbench.domain.boxes import Boxes
from workbench.domain.files import file_name, replacing, writing_text
from workbench.domain.palette import class_colour
from workbench.domain.spreadsheet import Row, write_csv, writing_csv

COLUMNS = ("photo", "class", "confidence", "x1", "y1", "x2", "y2")
PHOTO_COLUMNS = (
    *("photo", "block", "date", "latitude", "longitude", "trained_on", "class", "boxes"),
    *("unfamiliar", "left_out"),
)
SURVEY_COLUMNS = (
    *("block", "date", "class", "photos", "photos_trained_on"),
    *("measure", "unit", "value", "low95", "high95"),
    *("basis", "photos_checked", "photos_left_out"),
)
DETECTIONS, COCO = "detections.csv", "detections.json"
SURVEY, PHOTOS, GEOJSON = "survey.csv", "photos.csv", "survey.geojson"
TABLES = (DETECTIONS, COCO, SURVEY, PHOTOS, GEOJSON)
REPORT, PDF, MARKED = "report.html", "report.pdf", "marked"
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
    write_figures(out / SURVEY, Season.of([survey]))
    write_csv(out / PHOTOS, PHOTO_COLUMNS, _photo_rows(survey))
    groups = survey.groups
    features = [  # not translated
        {
            "type": "Feature",
            "geometry": {"type": "Point", "coordinates": each.position[::-1]},
            "properties": {"photo": each.name, "block": each.block, "date": each.day}
            | {"trained_on": Flag.TRAINED_ON in Flag(each.flags), "left_out": Flag(left_out).id}
            | {
                f"boxes of {class_name}": n
                for class_name, n in zip(groups.classes, groups.counts(each.tallies), strict=True)
            },
        }
        for each, left_out in zip(survey.photos.listed, survey.left_out.tolist(), strict=True)
        if each.position
    ]
    with writing_text(out / GEOJSON) as file:
        json.dump({"type": "FeatureCollection", "features": features}, file)


def write_figures(target: Path, season: Season) -> None:
    """Each block on each date; then all blocks on each date; then all dates, if several."""
    poolings: list[Callable[[Place], Place]] = [_unpooled, lambda place: Place(ALL, place.day)]
    if len({place.day for place in season.places}) > 1:
        poolings.append(lambda _: Place(ALL, ALL))
    rows = (row for pooling in poolings for row in _figure_rows(season, pooling))
    write_csv(target, SURVEY_COLUMNS, rows)


def _unpooled(place: Place) -> Place:
    """A block of that very name must not pass for the sum of all."""
    return Place("all (a block)", place.day) if place.block == ALL else place  # not translated


def _figure_rows(season: Season, pooling: Callable[[Place], Place]) -> Iterator[Row]:
    trained, left_out = Counter[Place](), Counter[Place]()
    for counts, flags in ((trained, Flag.TRAINED_ON), (left_out, ~Flag(0))):
        for place, photos in season.flagged(flags).items():
            counts[pooling(place)] += photos
    figures = [
        (group.name, measure, season.figures(group.name, measure, pooling))
        for group in season.groups.values()
        for measure in group.measures
    ]
    for place, (name, measure, by_place) in product(sorted(trained), figures):
        if each := by_place.get(place):
            yield (
                *(*place, name, each.photos, trained[place], measure.csv_name, measure.csv_unit),
                *("" if n is None else round(n, 3) for n in (each.value, each.low, each.high)),
                *(each.basis.value, each.checked, left_out[place]),
            )


def _photo_rows(survey: Survey) -> Iterator[Row]:
    groups = survey.groups
    for each, left_out in zip(survey.photos.listed, survey.left_out.tolist(), strict=True):
        place = each.block, each.day, *(each.position or ("", ""))
        trained, unfamiliar = (int(bool(each.flags & n)) for n in (Flag.TRAINED_ON, UNFAMILIAR))
        for class_name, boxes in zip(groups.classes, groups.counts(each.tallies), strict=True):
            yield each.name, *place, trained, class_name, boxes, unfamiliar, Flag(left_out).id


def draw_detections(
    image: Image.Image,
    width: int,
    boxes: Boxes,
    classes: Sequence[str],
    *,
    captioned: bool = True,
    colours: Sequence[str] = (),
) -> Image.Image:
    """`boxes` are in pixels of a photo of this `width`."""
    from workbench.imaging.marking import mark  # Late, as fonts would slow every start.

    scale = image.width / width
    colours = colours or [class_colour(n) for n in range(len(classes))]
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
