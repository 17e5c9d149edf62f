"""Training throughput from 12 MP files, and on a GPU also frames per second, beside Ultralytics.

    python benchmarks/throughput.py PHOTOS --peer PYTHON_WITH_ULTRALYTICS

It needs neither Qt nor a database, so it also runs from a bare checkout on a GPU server
(PYTHONPATH=.:plugins). Times are of the epochs after the first; both sides get all cores.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from large import large_photos

from workbench.domain.boxes import Boxes
from workbench.domain.photo import Photo, Split
from workbench.domain.snapshot import Snapshot
from workbench.jobs.events import EpochEnded
from workbench.jobs.job import TrainJob
from workbench.jobs.process import Worker
from workbench.nn.network import build_network
from workbench.worker.hardware import choose_hardware
from workbench.worker.predict import Predictor
from workbench_plugins.detectors import ftr_yolo, gfcd_yoloxs

SHARES = np.array([(0.2, 0.3, 0.4, 0.6), (0.5, 0.1, 0.7, 0.3), (0.6, 0.6, 0.9, 0.9)])
PEER = """
import os, sys, time, numpy, torch, ultralytics.utils, ultralytics.utils.torch_utils
import ultralytics.engine.trainer
from ultralytics import YOLO
ultralytics.utils.NUM_THREADS = ultralytics.utils.torch_utils.NUM_THREADS = os.cpu_count()
ultralytics.engine.trainer.BaseTrainer.read_results_csv = lambda _: {}  # It would need polars.
folder, epochs, card = sys.argv[1], int(sys.argv[2]), torch.cuda.is_available()
model, times = YOLO("yolov8s.yaml"), []
for moment in ("on_train_epoch_start", "on_train_epoch_end"):
    model.add_callback(moment, lambda _: times.append(time.perf_counter()))
model.train(data=folder + "/data.yaml", imgsz=416, batch=8, epochs=epochs, pretrained=False,
            val=False, plots=False, project=folder, close_mosaic=0, amp=card)
spans, latency = numpy.diff(times)[::2], 0
if card:
    large = YOLO("yolov8l.yaml").model.cuda().eval().fuse()
    picture = numpy.zeros((1, 640, 640, 3), "u1")
    with torch.inference_mode():
        for count in (20, 200):
            began = time.perf_counter()
            for _ in range(count):
                large(torch.from_numpy(picture).cuda().permute(0, 3, 1, 2).float() / 255)[0].cpu()
    latency = (time.perf_counter() - began) / count
print("RESULT", spans[0], spans[1:].mean(), latency)
"""


def ours(paths: list[Path], folder: Path, epochs: int) -> tuple[float, float]:
    boxes = Boxes.of(SHARES * (4000, 3000, 4000, 3000), [0, 1, 0])
    photos = tuple(Photo(n, path, 4000, 3000, boxes, Split.TRAIN) for n, path in enumerate(paths))
    detector = gfcd_yoloxs.DETECTOR
    recipe = replace(detector.published, epochs=epochs, mixing_ends=1.0, frozen=0.0)
    job = TrainJob(detector.module, recipe, Snapshot(("a", "b"), photos), folder)
    with Worker(job, folder / "job.json") as worker:
        ends = [event.seconds for event in worker.events() if isinstance(event, EpochEnded)]
    return ends[0], float(np.diff(ends).mean())


def peers(python: str, paths: list[Path], folder: Path, epochs: int) -> list[float]:
    (folder / "labels").mkdir()
    middles, sizes = (SHARES[:, :2] + SHARES[:, 2:]) / 2, SHARES[:, 2:] - SHARES[:, :2]
    for path in paths:
        np.savetxt(folder / "labels" / f"{path.stem}.txt", np.c_[[0, 1, 0], middles, sizes], "%g")
    (folder / "val.txt").write_text(f"{paths[0]}\n")
    (folder / "data.yaml").write_text("train: images\nval: val.txt\nnames: [a, b]\n")
    (folder / "Ultralytics").mkdir()
    (folder / "Ultralytics" / "Arial.ttf").touch()  # Or it would try to download the font.
    env = os.environ | {
        "YOLO_OFFLINE": "1",
        "YOLO_CONFIG_DIR": str(folder),
        "OMP_NUM_THREADS": str(os.cpu_count()),
    }
    command = [python, "-c", PEER, str(folder), str(epochs)]
    done = subprocess.run(command, env=env, cwd=folder, capture_output=True, text=True)
    if "RESULT" not in done.stdout:
        sys.exit(done.stderr[-3000:])
    return [float(word) for word in done.stdout.rpartition("RESULT")[2].split()]


def latency() -> float:
    """From bytes on the host to every cell's box and scores there, in fp32."""
    hardware = choose_hardware()
    predictor = Predictor(
        hardware.place(build_network(ftr_yolo.DETECTOR.module, 4, {})).eval(), hardware
    )
    picture = np.zeros((1, 640, 640, 3), np.uint8)
    for count in (20, 200):
        began = time.perf_counter()
        for _ in range(count):
            predictor(picture)
    return (time.perf_counter() - began) / count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--peer", default=sys.executable)
    arguments, card = parser.parse_args(), torch.cuda.is_available()
    count, epochs = (400, 4) if card else (96, 2)
    with tempfile.TemporaryDirectory() as scratch:
        paths = large_photos(arguments.photos, Path(scratch, "images"), count)
        _, own = ours(paths, Path(scratch), epochs)
        _, other, other_latency = peers(arguments.peer, paths, Path(scratch), epochs)
    print(
        f"GFCD-YOLOXS {count / own:.1f} photos/s, YOLOv8s {count / other:.1f}: "
        f"{other / own:.2f} times"
    )
    if card:
        own = latency()
        print(
            f"FTR-YOLO {1 / own:.0f} FPS, YOLOv8l {1 / other_latency:.0f}: "
            f"{other_latency / own:.2f} times"
        )


if __name__ == "__main__":
    main()
