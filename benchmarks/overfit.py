"""Shows that detectors learn: each must fit 16 real photos to a mAP50 of 90 or more, and export.

    python benchmarks/overfit.py FOLDER

FOLDER is a YOLO set with data.yaml, images/train and labels/train.
"""

import argparse
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from yolo_set import read_photos

from workbench.api.detector import Detector
from workbench.api.discovery import detectors
from workbench.api.pretrained import RESNET18
from workbench.domain.photo import Split
from workbench.domain.recipe import Augmentation
from workbench.domain.snapshot import Snapshot
from workbench.inference.card import ModelCard
from workbench.jobs.events import Exported, WeightsSaved
from workbench.jobs.job import WEIGHTS, ExportJob, TrainJob
from workbench.jobs.process import Worker
from workbench.jobs.supervisor import Supervisor
from workbench.project.train import pretrained

PAPERS = ("gfcd-yoloxs", "ftr-yolo")
PHOTOS = 16
GOAL = 0.9


def read_snapshot(folder: Path) -> Snapshot:
    """Photos from all over the training set, each in the training and the validation split."""
    classes, photos = read_photos(folder, most=PHOTOS)
    training = Snapshot(classes, photos).split(Split.TRAIN)
    return Snapshot(classes, (*training, *(replace(each, split=Split.VAL) for each in training)))


def overfit(detector: Detector, snapshot: Snapshot, size: int, epochs: int, warm: bool) -> float:
    recipe = replace(
        detector.recipe, size=size, epochs=epochs, minutes=None, augmentation=Augmentation()
    )
    start = {}
    if warm:
        start = {RESNET18.source: pretrained.fetch(RESNET18)}
        switches = {**recipe.switches, "backbone": "resnet18"}
        recipe = replace(recipe, switches=switches, optimizer="muon", learning_rate=0.002)
    started, best = time.time(), WeightsSaved(0, 0.0, None, None)
    with tempfile.TemporaryDirectory() as folder:
        job = TrainJob(detector.module, recipe, snapshot, Path(folder), start=start)
        with Worker(job, Path(folder, "job.json")) as worker:
            for event in worker.events():
                if isinstance(event, WeightsSaved):
                    best = event
                    if (best.map50 or 0) >= GOAL:
                        worker.stop()
        seconds = time.time() - started
        card = ModelCard(snapshot.classes, detector.name, size, 0.25, recipe.nms_iou).to_metadata()
        weights, target = Path(folder, WEIGHTS), Path(folder, "model.onnx")
        export = ExportJob(detector.module, recipe, weights, card, snapshot.photos[:4], target)
        (check,) = (each for each in Supervisor().run_job(export) if isinstance(each, Exported))
    map50 = best.map50 or 0.0
    print(
        f"{detector.title}: mAP50 {100 * map50:.1f} at epoch {best.epoch}, in {seconds:.0f} s; "
        f"its model file is within {check.box_difference:.3f} pixels",
        flush=True,
    )
    return map50


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--detector", action="append", choices=list(detectors().loaded))
    parser.add_argument("--size", type=int, default=128)
    parser.add_argument("--epochs", type=int, default=200)
    parser.add_argument("--warm", action="store_true", help="from an ImageNet ResNet-18, with Muon")
    arguments = parser.parse_args()
    snapshot = read_snapshot(arguments.folder)
    scores = [
        overfit(detectors().named(name), snapshot, arguments.size, arguments.epochs, arguments.warm)
        for name in arguments.detector or PAPERS
    ]
    return int(min(scores) < GOAL)


if __name__ == "__main__":
    sys.exit(main())
