"""Trains through the commands, and prints each run's test score, wall time and peak memory.

python benchmarks/accuracy.py SET [--seeds 0 1 2] [--first PHOTOS] [any option of `orchard train`]

For severity.py, add --organ CLASS and --export FILE.onnx. With --boxes, outlines are proposed.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from material import ORCHARD, orchard


def train(project: Path, *options: object) -> tuple[dict, float, float]:
    """What the command printed, its seconds, and its and its worker's peak memory in GB."""
    began, peak = time.perf_counter(), 0
    command = [*ORCHARD, "train", str(project), "--json", *map(str, options)]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(p.memory_info().rss for p in (process, *process.children())))
            time.sleep(0.5)
        return json.load(process.stdout), time.perf_counter() - began, peak / 1e9


def reduce_to_boxes(labels: Path) -> None:
    rows = []
    for kind, *values in map(str.split, labels.read_text().splitlines()):
        points = np.array(values, float).reshape(-1, 2)
        low, high = points.min(axis=0), points.max(axis=0)
        rows.append(" ".join([kind, *map(str, (low + high) / 2), *map(str, high - low)]))
    labels.write_text("\n".join(rows))


def set_kinds(project: Path, organ: str) -> None:
    names = [each["name"] for each in json.loads(orchard("classes", project, "--json"))["classes"]]
    kinds = [f"--set={name}={'organ' if name == organ else 'lesion'}:{organ}" for name in names]
    orchard("classes", project, *kinds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("set", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--project", type=Path, help="keep the project here")
    parser.add_argument("--first", type=int, help="train on only so many photos of a YOLO set")
    parser.add_argument("--spread", action="store_true", help="with --first: evenly spaced ones")
    parser.add_argument(
        "--unlabelled", action="store_true", help="with --first: import the others without labels"
    )
    parser.add_argument("--boxes", action="store_true", help="with --first: drop the polygons")
    parser.add_argument("--organ", help="the class on which all others are lesions")
    parser.add_argument("--export", type=Path, help="write the last run's model file")
    arguments, options = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        project = arguments.project or Path(scratch, "project")
        source, others = arguments.set, Path(scratch, "others")
        others.mkdir()
        if arguments.first:
            source = shutil.copytree(source, Path(scratch, "set"))
            photos = sorted((source / "images" / "train").iterdir())
            step = len(photos) // arguments.first if arguments.spread else 1
            for photo in set(photos) - set(photos[::step][: arguments.first]):
                photo.rename(others / photo.name)
                (source / "labels" / "train" / f"{photo.stem}.txt").unlink(missing_ok=True)
            for labels in source.glob("labels/*/*.txt") if arguments.boxes else ():
                reduce_to_boxes(labels)
        orchard("import", project, source)
        if arguments.unlabelled:
            orchard("import", project, others)
        if arguments.organ:
            set_kinds(project, arguments.organ)
        for seed in arguments.seeds:
            run, seconds, memory = train(project, "--seed", seed, *options)
            scored = json.loads(orchard("evaluate", project, run["run"], "--json"))
            print(
                f"{arguments.set.name}, {run['title']}, seed {seed}: test "
                f"{100 * scored['map50']:.1f} ({100 * scored['map']:.1f}), validation "
                f"{100 * run['val_map50']:.1f} ({100 * run['val_map']:.1f}), {seconds:.0f} s, "
                f"{memory:.1f} GB; AP50 by class",
                *(f"{100 * (each['ap50'] or 0):.0f}" for each in scored["classes"].values()),
                flush=True,
            )
        if arguments.export:
            orchard("export", project, run["run"], arguments.export)


if __name__ == "__main__":
    main()
