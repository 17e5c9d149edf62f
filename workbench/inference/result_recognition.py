"""Tells `detect`'s files by their contents, in a folder that has no manifest."""

import io
import json
import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from PIL import Image

from workbench.agronomy.survey import ALL
from workbench.domain.spreadsheet import unedited_rows
from workbench.imaging.decode import UnreadablePhoto, open_photo
from workbench.inference import outputs
from workbench.inference.outputs import COCO, DETECTIONS, GEOJSON, PHOTOS, REPORT, SURVEY

_REPORT = re.compile(
    rb"<!doctype html>\n.*<title>Survey: .*Made with Orchard Workbench on [\d-]+\.</p>\n"
    rb"</body>\n</html>",
    re.DOTALL,
)
_FIRST_WIDTHS = {PHOTOS: 8, SURVEY: 10}
_MALFORMED = (OSError, ValueError, KeyError, TypeError)


def recognise_results(out: Path, planned: Collection[str]) -> set[str]:
    """Those that are laid out to the byte as `detect` does it, and agree with each other.

    A marked image must also be named in the tables, or be among the `planned` files.
    """
    try:
        text = (out / COCO).read_bytes().decode()
        results = json.loads(text)
        detected = [(each["file_name"], each["category_name"], each["score"]) for each in results]
    except _MALFORMED:
        return set()
    lines = ",".join(f"\n{json.dumps(each)}" for each in results)
    detections = _table(out / DETECTIONS, outputs.COLUMNS)
    if text != f"[{lines}\n]\n" or (detections is None and not results):
        return set()
    ours = {COCO}
    with suppress(*_MALFORMED):
        rows = [(row[0], row[1], float(row[2])) for row in detections or ()]
        corners = [[float(cell) for cell in row[3:]] for row in detections or ()]
        boxes = [[x1, y1, round(x2 - x1, 2), round(y2 - y1, 2)] for x1, y1, x2, y2 in corners]
        if detections is not None and rows == detected and boxes == [r["bbox"] for r in results]:
            ours.add(DETECTIONS)

    counts = Counter((name, class_name) for name, class_name, _ in detected)
    photos = _table(out / PHOTOS, outputs.PHOTO_COLUMNS)
    survey_rows = _table(out / SURVEY, outputs.SURVEY_COLUMNS)
    if photos is not None and all(row[7] == str(counts[row[0], row[6]]) for row in photos):
        ours.add(PHOTOS)
    if survey_rows is not None:
        ours.add(SURVEY)
    if survey_rows and not all(cell.isdecimal() for r in survey_rows for cell in (r[3], *r[12:])):
        ours.remove(SURVEY)
    elif photos is not None and survey_rows is not None:
        examined = Counter(place for _, place in {(row[0], (row[1], row[2])) for row in photos})
        # Only a file with the last column leaves photos out.
        summed = {
            ((r[0], r[1]), int(r[3]) + sum(map(int, r[12:]))) for r in survey_rows if r[0] != ALL
        }
        if not summed <= set(examined.items()):
            ours -= {PHOTOS, SURVEY}
    with suppress(*_MALFORMED):
        text = (out / GEOJSON).read_bytes().decode()
        if _is_our_geojson(json.loads(text), text):
            ours.add(GEOJSON)
    with suppress(OSError):
        if _REPORT.fullmatch((out / REPORT).read_bytes()):
            ours.add(REPORT)

    sources = {re.sub(r"#\d+$", "", name) for name, _ in counts} | {row[0] for row in photos or ()}
    marked_files = {
        f"{outputs.MARKED}/{outputs.with_suffix(name, suffix)}"
        for name in sources
        for suffix in (".jpg", ".mp4")
    }
    return ours | {name for name in {*marked_files, *planned} if _is_marked(out / name)}


def _table(path: Path, header: tuple[str, ...]) -> list[list[str]] | None:
    """The first release wrote fewer columns."""
    rows = unedited_rows(path)
    headers = header, header[: _FIRST_WIDTHS.get(path.name)]
    return rows[1:] if rows and tuple(rows[0]) in headers else None


def _is_our_geojson(content: Any, text: str) -> bool:
    return (
        json.dumps(content) == text
        and list(content) == ["type", "features"]
        and all(
            list(each["properties"])[:4] == ["photo", "block", "date", "trained_on"]
            for each in content["features"]
        )
    )


def _is_marked(path: Path) -> bool:
    """By its encoder's settings. A camera or an image editor leaves others, and adds EXIF."""
    with suppress(OSError, UnreadablePhoto):
        if path.suffix.lower() == ".mp4":
            with path.open("rb") as file:
                brands = file.read(28)
                file.seek(max(path.stat().st_size - 64, 0))
                return brands.endswith(b"isomiso2mp41") and b"Lavf" in file.read()
        with open_photo(path) as image:
            sample = io.BytesIO()
            Image.new("RGB", (8, 8)).save(sample, "JPEG", quality=outputs.MARKED_QUALITY)
            with open_photo(sample) as ours:
                tables = getattr(image, "quantization", None) == getattr(ours, "quantization", ())
            return tables and "exif" not in image.info and max(image.size) <= outputs.MARKED_EDGE
    return False
