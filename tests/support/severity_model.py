"""Severity without training: a model file that goes by colour, and a run whose masks are given."""

import platform

import cv2
import numpy as np
import onnx
from PIL import Image

from support.factories import orchard, picture, write
from support.fake_runs import add_run
from workbench.domain.classes import ClassKind, ClassRole
from workbench.domain.masks import MASK_STRIDE, PackedMasks
from workbench.domain.recipe import Recipe
from workbench.imaging.masks import mask_of
from workbench.inference.card import ModelCard
from workbench.inference.model_checksum import serialise_model
from workbench.project.dataset import snapshots
from workbench.project.store.folder import Project
from workbench.project.train import predictions, runs
from workbench.project.train.run import Speed

CARD = ModelCard(
    classes=("leaf", "=rust"),
    detector="quick",
    size=256,
    threshold=0.5,
    nms_iou=0.5,
    roles=(ClassRole(ClassKind.ORGAN, "leaf"), ClassRole(ClassKind.LESION, "leaf")),
    segmented=(0, 1),
)
# It boxes each half as a leaf, and a faint third. Green is organ, and red is lesion.
_NETWORK = """
<ir_version: 9, opset_import: ["" : 18]>
colour (uint8[1,H,W,3] image) => (float[1,3,4] boxes, float[1,3,2] scores, float[1,3,R,C] masks) {
    boxes = Constant<value = float[1,3,4] {8,8,120,120, 136,8,248,120, 8,8,60,90}>()
    scores = Constant<value = float[1,3,2] {0.9,0, 0.8,0, 0.1,0}>()
    order = Constant<value = int64[3] {1, 2, 0}>()
    white = Constant<value = float {255}>()
    levels = Cast<to = 1>(image)
    shares = Div(levels, white)
    planes = Transpose<perm = [0, 3, 1, 2]>(shares)
    ordered = Gather<axis = 1>(planes, order)
    masks = AveragePool<kernel_shape = [4, 4], strides = [4, 4]>(ordered)
}
"""


def write_model(path, card=CARD):
    path.write_bytes(serialise_model(onnx.parser.parse_model(_NETWORK), card.to_metadata()))
    return path


def write_leaves(path, *, leaves=2, rust=(), stray=False):
    """Leaves of 200×200 pixels. `rust` has the edge of a square on each, so 40 gives 4%."""
    pixels = np.zeros((256, 512, 3), np.uint8)
    for n in range(leaves):
        pixels[24:224, 24 + 256 * n : 224 + 256 * n, 1] = 255
    for n, edge in enumerate(rust):
        pixels[64 : 64 + edge, 64 + 256 * n : 64 + 256 * n + edge, 0] = 255
    pixels[232:256, 232:280, 0] = 255 * stray
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)
    return path


def project_with_masks(folder):
    """Test photo n has a leaf with 2n% of rust. Its one run reads a quarter too much."""
    write(folder / "in" / "classes.txt", "leaf\nrust")
    for n in range(16):
        part = folder / "in" / ("test" if n < 12 else "val" if n < 14 else "train")
        right = 0.25 + 0.04 * n
        rust = f"1 .25 .25 {right} .25 {right} .5 .26 .5 .25 .49" if n else ""
        write(part / f"IMG_{n}.txt", f"0 0 .25 1 .25 1 .75 .02 .75 0 .73\n{rust}")
        picture(n, (400, 400)).save(part / f"IMG_{n}.jpg")
    orchard("import", folder / "p", folder / "in")
    orchard("classes", folder / "p", "--set", "leaf=organ:leaf", "--set", "rust=lesion:leaf")
    with Project(folder / "p") as project:
        run = add_run(project, own=0.9)
        recipe = Recipe("quick", size=800, organs=(0,), lesions=(1,))
        runs.update(project, run, recipe=recipe, threshold=0.5, speed=Speed(1, 1, platform.node()))
        photos = snapshots.split_and_read(project).snapshot.photos
        boxes = {photo.id: photo.boxes for photo in photos}
        masks = {photo.id: _masks(photo, recipe.size) for photo in photos}
        digest = predictions.weights_digest(project, run)
        predictions.store_if_current(project, run, boxes, digest, masks)
    return folder / "p"


def _masks(photo, size):
    planes = np.zeros((3, size, size), np.float32)
    boxes = photo.boxes.scaled(size / photo.width, size / photo.height)
    for index, outline in zip(boxes.classes, boxes.outlines, strict=True):
        if index:
            x1, y1, x2, y2 = outline.bounds
            outline = outline.following(outline.bounds, (x1, y1, x2, y2 + (y2 - y1) / 4))
        planes[2 * index] = mask_of(outline, size, size)
    cells = (size // MASK_STRIDE,) * 2
    pooled = [cv2.resize(each, cells, interpolation=cv2.INTER_AREA) for each in planes]
    return PackedMasks.of_shares(np.array(pooled))
