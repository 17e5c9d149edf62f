"""Formats that are known by sight and not read, so that the report can name them."""

import re
from contextlib import suppress

from workbench.api.format import Format, Reading
from workbench.api.label_files import BadLabels, LabelFile
from workbench_plugins.formats.table import DETECTIONS

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers")
_NO_HEADER = (
    "may hold boxes, but its columns are not known; give it a row to a box and the header "
    "photo,class,x1,y1,x2,y2"
)
_SURVEY_HEADERS = ("photo,block,date,", "block,date,class,")
_PHOTO_WITH_BOX = re.compile(r"(?i)\.(jpe?g|png|bmp|tiff?|webp)([^\d\n]++[\d.]++){4}")


def read(file: LabelFile) -> Reading | None:
    suffix = file.name.suffix.lower()
    if suffix in _WORKBOOKS:
        return Reading(problems=["is a workbook; if it holds boxes, save it as “CSV UTF-8”"])
    if suffix == ".txt":
        with suppress(BadLabels):  # It may be a class list, whose own format reports the fault.
            if _PHOTO_WITH_BOX.search(file.text[:10_000]):
                return Reading(problems=[_NO_HEADER])
        return None
    if suffix == ".json":
        return _read_json(file)
    header = file.text[:400]
    if header.startswith(_SURVEY_HEADERS):
        return Reading()  # What `detect` has counted.
    if "region_shape_attributes" in header:
        return _named("VIA")
    if "annotation_id" in header and "annotator" in header:
        return _named("Label Studio's CSV")
    return Reading(problems=[_NO_HEADER]) if _PHOTO_WITH_BOX.search(file.text[:10_000]) else None


def _named(name: str) -> Reading:
    remedy = "so its photos are unlabelled; export the labels as COCO, YOLO or Pascal VOC"
    return Reading(problems=[f"is in {name} format, which is not read, {remedy}"])


def _read_json(file: LabelFile) -> Reading | None:
    document = file.json
    entries = list(document.values()) if isinstance(document, dict) else document
    first = entries[0] if isinstance(entries, list) and entries else None
    keys = set(first) if isinstance(first, dict) else set()
    own = set(document) if isinstance(document, dict) else set()
    if "regions" in keys or "_via_img_metadata" in own or {"project", "metadata", "file"} <= own:
        return _named("VIA")
    if keys & {"image", "imagefilename"} and keys & {"annotations", "annotation"}:
        return _named("CreateML")
    if {"objects", "size", "tags"} <= own:
        return _named("Supervisely")
    if {"asset", "regions"} <= own or {"assets", "tags"} <= own:
        return _named("VoTT's JSON")
    if own == {"categories", "info"}:
        return Reading()  # Label Studio's notes.json repeats the class list.
    return Reading(problems=[DETECTIONS]) if {"bbox", "score"} <= keys else None


FORMAT = Format("other", (".json", ".csv", ".tsv", ".txt", *_WORKBOOKS), read)
