"""Trains through the commands, and prints each run's test score, wall time and peak memory.

python benchmarks/accuracy.py SET [--seeds 0 1 2] [--first PHOTOS] [any option of `orchard train`]
"""

import argparse
import json
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("set", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--project", type=Path, help="keep the project here")
    parser.add_argument("--first", type=int, help="train on only so many photos of a YOLO set")
    arguments, options = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        project = arguments.project or Path(scratch, "project")
        source = arguments.set
        if arguments.first:
            source = shutil.copytree(source, Path(scratch, "set"))
            for photo in sorted((source / "images" / "train").iterdir())[arguments.first :]:
                photo.unlink()
        orchard("import", project, source)
        for seed in arguments.seeds:
            run, seconds, memory = train(project, "--seed", seed, *options)
            scored = json.loads(orchard("evaluate", project, run["run"], "--json"))
            print(
                f"{arguments.set.name}, {run['title']}, seed {seed}: test "
                f"{100 * scored['map50']:.1f} ({100 * scored['map']:.1f}), validation "
                f"{100 * run['val_map50']:.1f} ({100 * run['val_map']:.1f}), {seconds:.0f} s, "
                f"{memory:.1f} GB",
                flush=True,
            )


if __name__ == "__main__":
    main()
