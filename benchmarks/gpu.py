"""Everything that only a GPU can show, in parts of under ten minutes.

    PYTHONPATH=.:plugins:resources:tests python benchmarks/gpu.py SET OUT [PART ...] [--small]

SET is a YOLO set of boxes with train, val and test. Each part adds its lines to OUT/results.txt.
No Qt, database, network or pretrained weights are needed. A training that is not done in nine
minutes stops, and goes on when its part is given again. --small rehearses all of it on a CPU.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import throughput
import torch
from yolo_set import read_photos

from workbench.api.detector import Detector
from workbench.domain.photo import Split
from workbench.domain.recipe import Recipe
from workbench.domain.snapshot import Snapshot
from workbench.evaluation.score import score
from workbench.jobs.events import EVENTS, Detected, EpochEnded, Finished, Measured, from_line
from workbench.jobs.job import WEIGHTS, MeasureJob, PredictJob, TrainJob
from workbench.jobs.supervisor import Supervisor
from workbench.jobs.wire import write_job
from workbench_plugins.detectors import ftr_yolo, gfcd_yoloxs

ROOT = Path(__file__).parents[1]
LIMIT = 9 * 60
FTR, GFCD = ftr_yolo.DETECTOR, gfcd_yoloxs.DETECTOR


def tests(arguments: argparse.Namespace) -> Iterator[str]:
    options = "--noconftest", "-o", "addopts=", "-q", "--tb=short", "-p", "no:cacheprovider"
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *options, "tests/worker/test_cuda.py"],
        cwd=ROOT,
        env=os.environ | ({"REHEARSE_CUDA_TESTS": "1"} if arguments.small else {}),
        capture_output=True,
        text=True,
    )
    yield done.stdout + done.stderr
    done.check_returncode()


def speed(arguments: argparse.Namespace) -> Iterator[str]:
    count, epochs, repeats = (8, 2, 2) if arguments.small else (400, 4, 200)
    yield from throughput.training(arguments.set, arguments.peer, count, epochs)
    yield throughput.frames(arguments.peer, repeats)


def published(detector: Detector, arguments: argparse.Namespace) -> Iterator[str]:
    """From random weights, so nothing is frozen."""
    recipe = replace(detector.published, frozen=0.0)
    yield train(detector, recipe, arguments, name=detector.name)


def torchrun(arguments: argparse.Namespace) -> Iterator[str]:
    """The same training by one process and by several, which should score alike."""
    recipe = replace(GFCD.recipe, epochs=100)
    yield train(GFCD, recipe, arguments, name="one process")
    count = max(torch.cuda.device_count(), 1) if torch.cuda.is_available() else 2
    launcher = "-m", "torch.distributed.run", "--standalone", f"--nproc-per-node={count}"
    yield train(GFCD, recipe, arguments, name=f"torchrun with {count}", launcher=launcher)


def train(
    detector: Detector, recipe: Recipe, arguments: argparse.Namespace, name: str, launcher=()
) -> str:
    classes, photos = read_photos(arguments.set, most=8 if arguments.small else None)
    if arguments.small:
        recipe = replace(recipe, size=64, epochs=2)
    folder, snapshot = arguments.out / name, Snapshot(classes, photos)
    job = TrainJob(detector.module, recipe, snapshot, folder, cache=arguments.out / "cache")
    write_job(job, folder / "job.json")
    command = [sys.executable, *launcher, "-m", "workbench.worker", folder / "job.json", "--alone"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as worker:
        try:
            worker.wait(max(arguments.deadline - time.monotonic(), 30))
        except subprocess.TimeoutExpired:
            worker.terminate()
            return f"{name}: not done yet; give this part again"
    events = list(map(from_line, (folder / EVENTS).read_bytes().splitlines()))
    if events[-1] != Finished(stopped=False):
        raise RuntimeError(f"{name}: {events[-1]}")
    last = [each for each in events if isinstance(each, EpochEnded)][-1]

    tested = snapshot.split(Split.TEST)
    predict = PredictJob(detector.module, recipe, classes, folder / WEIGHTS, tested)
    stream = Supervisor().run_job(predict)
    found = {each.photo: each.boxes for each in stream if isinstance(each, Detected)}
    result = score([p.boxes for p in tested], [found[p.id] for p in tested], len(classes))
    stream = Supervisor().run_job(MeasureJob((predict,)))
    (cost,) = (each for each in stream if isinstance(each, Measured))
    return (
        f"{name}: {last.epoch} epochs in {last.seconds:.0f} s; test mAP50 "
        f"{100 * result.map50:.1f} ({100 * result.map:.1f}); {cost.fps:.0f} FPS with NMS"
    )


PARTS = {
    "tests": tests,
    "speed": speed,
    "ftr": lambda arguments: published(FTR, arguments),
    "gfcd": lambda arguments: published(GFCD, arguments),
    "torchrun": torchrun,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=lambda given: Path(given).resolve())
    parser.add_argument("out", type=lambda given: Path(given).resolve())
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    parser.add_argument("--peer", default=sys.executable, help="a Python with Ultralytics")
    parser.add_argument("--small", action="store_true")
    arguments, failures = parser.parse_intermixed_args(), 0
    if not (arguments.small or torch.cuda.is_available()):
        parser.error("there is no CUDA card; give --small to rehearse")
    arguments.out.mkdir(parents=True, exist_ok=True)
    device = torch.cuda.get_device_name() if torch.cuda.is_available() else "CPU"

    def record(line: str) -> None:
        print(line, flush=True)
        with (arguments.out / "results.txt").open("a", encoding="utf-8") as results:
            print(line, file=results)

    for name in arguments.parts or PARTS:
        record(f"## {name}, on {device} with torch {torch.__version__}")
        arguments.deadline = time.monotonic() + LIMIT
        try:
            for line in PARTS[name](arguments):
                record(line)
        except Exception as error:  # The other parts still have their say.
            record(f"Failed: {error!r}")
            failures += 1
    return min(failures, 1)


if __name__ == "__main__":
    sys.exit(main())
