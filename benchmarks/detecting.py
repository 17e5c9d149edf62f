"""`orchard detect` on 12 MP JPEGs, beside Ultralytics' `predict`; both get all cores.

    python benchmarks/detecting.py PHOTOS --peer PYTHON_WITH_ULTRALYTICS [FILE.onnx ...]

The papers' detectors and the peers have random weights, which cost the same and find nothing.
Any further model files are timed as they are. Start-up is left out of the rates.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import onnx
from large import large_photos
from material import orchard

from workbench.imaging.letterbox import load
from workbench.inference.batch import detect
from workbench.inference.card import ModelCard
from workbench.inference.quantising import quantise
from workbench.nn.network import build_network
from workbench.worker.export import to_onnx
from workbench_plugins.detectors import ftr_yolo, gfcd_yoloxs

PHOTOS, WARM = 48, 8
PEER = """
import os, sys, time, torch, ultralytics.utils, ultralytics.utils.torch_utils
from ultralytics import YOLO
ultralytics.utils.NUM_THREADS = ultralytics.utils.torch_utils.NUM_THREADS = os.cpu_count()
folder, name, size, kind, warm = *sys.argv[1:3], int(sys.argv[3]), sys.argv[4], int(sys.argv[5])
model = YOLO(name + ".yaml")
if kind == "onnx":  # With free sides, so that it too may leave out the padding.
    model = YOLO(model.export(format="onnx", imgsz=size, dynamic=True, simplify=False), "detect")
times = [time.perf_counter() for _ in model.predict(folder, imgsz=size, stream=True, verbose=False)]
print("RESULT", (len(times) - warm) / (times[-1] - times[warm - 1]))
"""


def untrained(detector, size: int, target: Path) -> Path:
    network = build_network(detector.module, 4, detector.published.switches).eval()
    model, card = to_onnx(network, 4), ModelCard(tuple("abcd"), detector.name, size, 0.25, 0.5)
    onnx.helper.set_model_props(model, card.to_metadata())
    onnx.save(model, target)
    return target


def ours(model: Path, folder: Path) -> float:
    times = []
    detect(
        model,
        [folder],
        folder.with_name("out"),
        on_photo=lambda _: times.append(time.perf_counter()),
    )
    return (len(times) - WARM) / (times[-1] - times[WARM - 1])


def peer(python: str, folder: Path, *what: object) -> float:
    settings = {"YOLO_OFFLINE": "1", "YOLO_CONFIG_DIR": str(folder.parent)}
    env = os.environ | settings | {"OMP_NUM_THREADS": str(os.cpu_count())}
    command = [python, "-c", PEER, *map(str, (folder, *what, WARM))]
    done = subprocess.run(
        command, env=env, cwd=folder.parent, capture_output=True, text=True, check=True
    )
    return float(done.stdout.rpartition("RESULT")[2].split()[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("files", type=Path, nargs="*")
    parser.add_argument("--peer", required=True)
    parser.add_argument("--only-files", action="store_true", help="time no published network")
    arguments = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, model, small = (Path(scratch, name) for name in ("photos", "a.onnx", "b.onnx"))
        paths = large_photos(arguments.photos, folder, PHOTOS)
        for file in arguments.files:
            print(f"{file.name}: {ours(file, folder):.1f} photos a second", flush=True)
        for detector, rival, size in (
            (ftr_yolo.DETECTOR, "yolov8m", 640),
            (gfcd_yoloxs.DETECTOR, "yolov8s", 640),
            (gfcd_yoloxs.DETECTOR, "yolov8s", 416),
        ):
            other = [peer(arguments.peer, folder, rival, size, kind) for kind in ("torch", "onnx")]
            print(f"{rival} at {size}: {other[0]:.1f}, as ONNX {other[1]:.1f}", flush=True)
            if not arguments.only_files:
                quantise(untrained(detector, size, model), small, [load(paths[0], size).pixels])
                own = ours(model, folder), ours(small, folder)
                print(f"{detector.title} at {size}: {own[0]:.1f}, in INT8 {own[1]:.1f}")
        if arguments.only_files:
            return
        times = []
        for _ in range(5):
            began = time.perf_counter()
            orchard("detect", model, paths[0], "--out", Path(scratch, "out"))
            times.append(time.perf_counter() - began)
        print(f"One photo with GFCD-YOLOXS, start to finish: {median(times):.2f} s")


if __name__ == "__main__":
    main()
