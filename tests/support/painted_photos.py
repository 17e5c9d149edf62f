"""Photos that a network can learn in seconds, and jobs on them. Nothing here needs Qt."""

from dataclasses import replace

import numpy as np
from PIL import Image

from workbench.domain.boxes import Boxes
from workbench.domain.photo import Photo, Split
from workbench.domain.recipe import Augmentation
from workbench.domain.snapshot import Snapshot
from workbench.jobs.job import TrainJob
from workbench.jobs.process import Worker
from workbench_plugins.detectors import ftr_yolo, gfcd_yoloxs, quick

FTR, GFCD, QUICK = ftr_yolo.DETECTOR, gfcd_yoloxs.DETECTOR, quick.DETECTOR
CLASSES = ("rust", "mildew")
COLOURS = ((200, 60, 30), (235, 235, 220))


def paint(folder, number, size=(192, 128), split=Split.TRAIN, healthy=False):
    """A green photo with a patch of each class, one in each half."""
    rng = np.random.default_rng(number)
    width, height = size
    pixels = rng.integers((20, 90, 20), (60, 150, 60), (height, width, 3), np.uint8)
    corners, classes = [], [] if healthy else rng.permutation(2)
    for half, index in enumerate(classes):
        low = (np.add(rng.uniform(0.02, (0.15, 0.4)), (half / 2, 0)) * size).astype(int)
        high = low + (rng.uniform((0.25, 0.35), (0.33, 0.55)) * size).astype(int)
        pixels[low[1] : high[1], low[0] : high[0]] = COLOURS[index]
        corners.append([*low, *high])
    path = folder / f"{number} é.png"
    Image.fromarray(pixels).save(path)
    return Photo(number, path, width, height, Boxes.of(corners, classes), split)


def to_overfit(folder):
    """Four photos, and the same again as validation photos."""
    photos = [paint(folder, number) for number in range(4)]
    return photos + [replace(photo, id=photo.id + 100, split=Split.VAL) for photo in photos]


def train_job(detector, photos, folder, **settings):
    brief = {"size": 64, "epochs": 2, "minutes": None, "batch": 4, "augmentation": Augmentation()}
    recipe = replace(detector.recipe, **brief | settings)
    return TrainJob(detector.module, recipe, Snapshot(CLASSES, tuple(photos)), folder)


def quick_job(backbone, start_weights, photos, folder, **settings):
    switches = {"trunk": backbone, "reach": 64}
    job = train_job(QUICK, photos, folder, switches=switches, **settings)
    (start,) = (each for each in QUICK.starts if each.switches["trunk"] == backbone)
    return replace(job, start={each.source: start_weights[each.source] for each in start.weights})


def run_in_worker(job, folder):
    with Worker(job, folder / "job.json") as worker:
        return list(worker.events())


def only(kind, events):
    return [event for event in events if isinstance(event, kind)]


def assert_close(actual, expected, tolerance):
    np.testing.assert_array_equal(actual.classes, expected.classes)
    np.testing.assert_allclose(actual.xyxy, expected.xyxy, atol=tolerance)
    np.testing.assert_allclose(actual.scores, expected.scores, atol=tolerance)
