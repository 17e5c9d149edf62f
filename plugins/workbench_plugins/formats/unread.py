"""Formats that are known by sight and not read, so that the report can name them."""

import re
from contextlib import suppress

from workbench.api.format import Format, Reading
from workbench.api.label_files import BadLabels, Fault, LabelFile
from workbench.domain.i18n import tr
from workbench_plugins.formats.table import DETECTIONS

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers")
_OTHER_LABELS = (
    *(".jsonl", ".ndjson", ".manifest", ".geojson", ".tfrecord", ".tfrecords", ".record"),
    *(".parquet", ".mat", ".roi", ".vott", ".odgt"),
)
_REMEDY = tr("Export the labels as COCO, YOLO or Pascal VOC.")
_NO_HEADER = Fault(
    tr(
        "The file may hold boxes, but its columns are not known; give it a row to a box and the "
        "header {header}.",
        header="photo,class,x1,y1,x2,y2",
    ),
    cause="unknown-columns",
)
_SURVEY_HEADERS = ("photo,block,date,", "block,date,class,")
_PHOTO_WITH_BOX = re.compile(r"(?i)\.(jpe?g|png|bmp|tiff?|webp)([^\d\n]++[\d.]++){4}")


def read(file: LabelFile) -> Reading | None:
    suffix = file.name.suffix.lower()
    if suffix in _WORKBOOKS:
        problem = tr("The file is a workbook; if it holds boxes, save it as “CSV UTF-8”.")
        return Reading(problems=[Fault(problem, cause="workbook")])
    if file.name.name == "survey.geojson":
        return Reading()  # What `detect` has mapped.
    if suffix in _OTHER_LABELS:
        problem = tr("Labels in such files are not read.")
        return Reading(problems=[Fault(f"{problem} {_REMEDY}", cause="unread-file-type")])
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
        return _named("Label Studio CSV")
    return Reading(problems=[_NO_HEADER]) if _PHOTO_WITH_BOX.search(file.text[:10_000]) else None


def _named(name: str) -> Reading:
    problem = tr(
        "The file is in {name} format, which is not read, so its photos are unlabelled.", name=name
    )
    return Reading(problems=[Fault(f"{problem} {_REMEDY}", cause=f"unread-format/{name}")])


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
        return _named("Supervisely")  # not translated
    if {"asset", "regions"} <= own or {"assets", "tags"} <= own:
        return _named("VoTT JSON")
    if own == {"categories", "info"}:
        return Reading()  # Label Studio's notes.json repeats the class list.
    return Reading(problems=[DETECTIONS]) if {"bbox", "score"} <= keys else None


FORMAT = Format(
    "other",
    (".json", ".csv", ".tsv", ".txt", *_WORKBOOKS, *_OTHER_LABELS),
    read,
    is_fallback=True,
    api_version=2,
)
