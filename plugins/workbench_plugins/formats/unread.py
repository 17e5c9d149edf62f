"""Formats that are known by sight and not read, so that the report can name them."""

from workbench.api.format import Format, Reading
from workbench.api.label_files import LabelFile

_WORKBOOKS = (".xlsx", ".xls", ".ods")


def read(file: LabelFile) -> Reading | None:
    if file.name.suffix.lower() in _WORKBOOKS:
        return Reading(problems=["is a workbook; if it holds boxes, save it as “CSV UTF-8”"])
    if name := _recognised(file):
        remedy = "so its photos are unlabelled; export the labels as COCO, YOLO or Pascal VOC"
        return Reading(problems=[f"is in {name} format, which is not read, {remedy}"])
    return None


def _recognised(file: LabelFile) -> str | None:
    if file.name.suffix.lower() == ".csv":
        return "VIA" if b"region_shape_attributes" in file.content[:400] else None
    document = file.json
    entries = list(document.values()) if isinstance(document, dict) else document
    first = entries[0] if isinstance(entries, list) and entries else None
    keys = set(first) if isinstance(first, dict) else set()
    own = set(document) if isinstance(document, dict) else set()
    if "regions" in keys or "_via_img_metadata" in own or {"project", "metadata", "file"} <= own:
        return "VIA"
    if keys & {"image", "imagefilename"} and keys & {"annotations", "annotation"}:
        return "CreateML"
    if {"objects", "size", "tags"} <= own:
        return "Supervisely"
    return "COCO results" if {"bbox", "score"} <= keys else None


FORMAT = Format("other", (".json", ".csv", *_WORKBOOKS), read)
