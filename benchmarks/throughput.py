"""Training throughput from 12 MP files, beside Ultralytics. gpu.py also takes frames a second.

    python benchmarks/throughput.py PHOTOS --peer PYTHON_WITH_ULTRALYTICS

Times are of the epochs after the first; both sides get all cores.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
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

BACKBONES = ("own", "mobilenet-16", "dino")
SHARES = np.array([(0.2, 0.3, 0.4, 0.6), (0.5, 0.1, 0.7, 0.3), (0.6, 0.6, 0.9, 0.9)])
PEER = """
import os, sys, time, numpy, torch, ultralytics.utils, ultralytics.utils.torch_utils
import ultralytics.engine.trainer
from ultralytics import YOLO
ultralytics.utils.NUM_THREADS = ultralytics.utils.torch_utils.NUM_THREADS = os.cpu_count()
folder, count, card = os.getcwd(), int(sys.argv[1]), torch.cuda.is_available()
"""
PEER_TRAINS = """
ultralytics.engine.trainer.BaseTrainer.read_results_csv = lambda _: {}  # It would need polars.
model, times = YOLO("yolov8s.yaml"), []
for moment in ("on_train_epoch_start", "on_train_epoch_end"):
    model.add_callback(moment, lambda _: times.append(time.perf_counter()))
model.train(data=folder + "/data.yaml", imgsz=416, batch=8, epochs=count, pretrained=False,
            val=False, plots=False, project=folder, close_mosaic=0, amp=card)
print("RESULT", numpy.diff(times)[2::2].mean())
"""
PEER_PREDICTS = """
device, picture = "cuda" if card else "cpu", numpy.zeros((1, 640, 640, 3), "u1")
large = YOLO("yolov8l.yaml").model.to(device).eval().fuse()
with torch.inference_mode():
    for repeats in (count // 10 + 1, count):
        began = time.perf_counter()
        for _ in range(repeats):
            large(torch.from_numpy(picture).to(device).permute(0, 3, 1, 2).float() / 255)[0].cpu()
print("RESULT", (time.perf_counter() - began) / count)
"""


def ours(paths: list[Path], folder: Path, epochs: int, backbone: str) -> float:
    """Seconds an epoch. Other backbones than its own have the default optimiser."""
    boxes = Boxes.of(SHARES * (4000, 3000, 4000, 3000), [0, 1, 0])
    photos = tuple(Photo(n, path, 4000, 3000, boxes, Split.TRAIN) for n, path in enumerate(paths))
    detector = gfcd_yoloxs.DETECTOR
    recipe = replace(detector.published, epochs=epochs, mixing_ends=1.0, frozen=0.0)
    if backbone != "own":
        recipe = replace(recipe, switches={"backbone": backbone}, optimizer="muon", reuse=5)
    job = TrainJob(detector.module, recipe, Snapshot(("a", "b"), photos), folder)
    with Worker(job, folder / "job.json") as worker:
        ends = [event.seconds for event in worker.events() if isinstance(event, EpochEnded)]
    return float(np.diff(ends).mean())


def peer(python: str, script: str, folder: Path, count: int) -> float:
    (folder / "Ultralytics").mkdir()
    (folder / "Ultralytics" / "Arial.ttf").touch()  # Or it would try to download the font.
    env = os.environ | {
        "YOLO_OFFLINE": "1",
        "YOLO_CONFIG_DIR": str(folder),
        "OMP_NUM_THREADS": str(os.cpu_count()),
    }
    command = [python, "-c", PEER + script, str(count)]
    done = subprocess.run(command, env=env, cwd=folder, capture_output=True, text=True)
    if "RESULT" not in done.stdout:
        raise RuntimeError(done.stderr[-3000:])
    return float(done.stdout.rpartition("RESULT")[2].split()[0])


def write_labels(paths: list[Path], folder: Path) -> None:
    (folder / "labels").mkdir()
    middles, sizes = (SHARES[:, :2] + SHARES[:, 2:]) / 2, SHARES[:, 2:] - SHARES[:, :2]
    for path in paths:
        np.savetxt(folder / "labels" / f"{path.stem}.txt", np.c_[[0, 1, 0], middles, sizes], "%g")
    (folder / "val.txt").write_text(f"{paths[0]}\n")
    (folder / "data.yaml").write_text("train: images\nval: val.txt\nnames: [a, b]\n")


def training(photos: Path, python: str, count: int, epochs: int) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        paths = large_photos(photos, folder / "images", count, distinct=min(count, 12))
        write_labels(paths, folder)
        other = peer(python, PEER_TRAINS, folder, epochs)
        yield f"YOLOv8s: {count / other:.1f} photos a second"
        for backbone in BACKBONES:
            own = ours(paths, folder, epochs, backbone)
            yield f"GFCD-YOLOXS on {backbone}: {count / own:.1f}, {other / own:.2f} times"


def frames(python: str, count: int) -> str:
    """From bytes on the host to every cell's box and scores there, in fp32."""
    hardware = choose_hardware()
    network = hardware.place(build_network(ftr_yolo.DETECTOR.module, 4, {})).eval()
    predictor, picture = Predictor(network, hardware), np.zeros((1, 640, 640, 3), np.uint8)
    for repeats in (count // 10 + 1, count):
        began = time.perf_counter()
        for _ in range(repeats):
            predictor(picture)
    own = (time.perf_counter() - began) / count
    with tempfile.TemporaryDirectory() as scratch:
        other = peer(python, PEER_PREDICTS, Path(scratch), count)
    return f"FTR-YOLO {1 / own:.1f} FPS, YOLOv8l {1 / other:.1f}: {other / own:.2f} times"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--peer", default=sys.executable)
    arguments = parser.parse_args()
    for line in training(arguments.photos, arguments.peer, count=96, epochs=2):
        print(line, flush=True)


if __name__ == "__main__":
    main()
