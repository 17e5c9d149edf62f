"""Shows that detectors learn: each must fit 16 real photos to a mAP50 of 90 or more.

    python benchmarks/overfit.py FOLDER

FOLDER is a YOLO set with data.yaml, images/train and labels/train.
"""

import argparse
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml

from workbench.api.detector import Detector
from workbench.api.discovery import detectors
from workbench.domain.boxes import Boxes
from workbench.domain.photo import Photo, Split
from workbench.domain.recipe import Augmentation
from workbench.domain.snapshot import Snapshot
from workbench.imaging.decode import open_photo, upright_size
from workbench.imaging.files import is_photo, walk
from workbench.jobs.events import WeightsSaved
from workbench.jobs.job import TrainJob
from workbench.jobs.process import Worker

PAPERS = ("gfcd-yoloxs", "ftr-yolo")
PHOTOS = 16
GOAL = 0.9


def read_snapshot(folder: Path) -> Snapshot:
    """Photos from all over the training set, each in the training and the validation split."""
    names = yaml.safe_load((folder / "data.yaml").read_text(encoding="utf-8"))["names"]
    paths = [path for path in walk(folder / "images" / "train") if is_photo(path)]
    photos = []
    for number, path in enumerate(paths[:: max(1, len(paths) // PHOTOS)][:PHOTOS]):
        with open_photo(path) as image:
            size = upright_size(image)
        text = (folder / "labels" / "train" / f"{path.stem}.txt").read_text(encoding="utf-8")
        rows = np.array(text.split(), float).reshape(-1, 5)
        middles, halves = rows[:, 1:3], rows[:, 3:] / 2
        boxes = Boxes.of(np.hstack([middles - halves, middles + halves]), rows[:, 0]).scaled(*size)
        photos += [Photo(number, path, *size, boxes, split) for split in (Split.TRAIN, Split.VAL)]
    return Snapshot(tuple(str(names[index]) for index in range(len(names))), tuple(photos))


def overfit(detector: Detector, snapshot: Snapshot, size: int, epochs: int) -> float:
    recipe = replace(
        detector.recipe, size=size, epochs=epochs, minutes=None, augmentation=Augmentation()
    )
    started, best = time.time(), WeightsSaved(0, 0.0, None, None)
    with tempfile.TemporaryDirectory() as folder:
        job = TrainJob(detector.module, recipe, snapshot, Path(folder))
        with Worker(job, Path(folder, "job.json")) as worker:
            for event in worker.events():
                if isinstance(event, WeightsSaved):
                    best = event
                    if (best.map50 or 0) >= GOAL:
                        worker.stop()
    map50 = best.map50 or 0.0
    seconds = time.time() - started
    print(f"{detector.title}: mAP50 {100 * map50:.1f} at epoch {best.epoch}, in {seconds:.0f} s")
    return map50


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--detector", action="append", choices=list(detectors().loaded))
    parser.add_argument("--size", type=int, default=128)
    parser.add_argument("--epochs", type=int, default=200)
    arguments = parser.parse_args()
    snapshot = read_snapshot(arguments.folder)
    scores = [
        overfit(detectors().named(name), snapshot, arguments.size, arguments.epochs)
        for name in arguments.detector or PAPERS
    ]
    return int(min(scores) < GOAL)


if __name__ == "__main__":
    sys.exit(main())
