"""A model file that needs no training, and photos whose colour says what it finds."""

import json

import onnx
from PIL import ExifTags, Image

from workbench.inference.card import ModelCard
from workbench.inference.model_checksum import serialise_model
from workbench.jobs.events import Exported

CARD = ModelCard(("=1+1", "green", "mildiú"), "ftr-yolo", size=64, threshold=0.5, nms_iou=0.7)
# One cell with a fixed box, whose three scores are the first pixel's red, green and blue.
NETWORK = """
<ir_version: 9, opset_import: ["" : 18]>
colour (uint8[1,H,W,3] image) => (float[1,1,4] boxes, float[1,1,K] scores) {
    boxes = Constant<value = float[1,1,4] {4, 8, 16, 60}>()
    zero = Constant<value = int64 {0}>()
    first = Constant<value = int64[1] {0}>()
    white = Constant<value = float {255}>()
    row = Gather<axis = 1>(image, zero)
    pixel = Gather<axis = 1>(row, first)
    levels = Cast<to = 1>(pixel)
    shares = Div(levels, white)
    last = Constant<value = int64[1] {K}>()
    colours = Constant<value = int64[1] {2}>()
    scores = Slice(shares, first, last, colours)
}
"""


def write_model(path, metadata, box="4, 8, 16, 60", classes=None):
    """By default, a card with fewer classes gets the first colours."""
    classes = str(classes or min(len(json.loads(metadata["classes"])), 3))
    network = onnx.parser.parse_model(NETWORK.replace("4, 8, 16, 60", box).replace("K", classes))
    path.write_bytes(serialise_model(network, metadata))
    return path


def export_colour_model(monkeypatch, box="4, 8, 16, 60"):
    """Exporting any run then gives this network, and starts no worker."""

    def write(project, run, card, target, *_):
        write_model(target, card.to_metadata(), box)
        return Exported(4, 0.0, 0.0)

    monkeypatch.setattr("workbench.project.deploy.exporting._write_model_file", write)


def write_photo(path, colour="red", **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (128, 64), colour).save(path, **options)
    return path


def exif_bytes(day=None, position=None):
    exif = Image.Exif()
    if day:
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{day} 10:00:00"
    if position:
        south, east = ((abs(each), 0, 0) for each in position)
        exif.get_ifd(ExifTags.IFD.GPSInfo).update({1: "S", 2: south, 3: "E", 4: east})
    return exif.tobytes()
