"""A run's test score beside that of its model files, and memory over 10,000 photos.

python benchmarks/deployed.py SET PROJECT RUN [--many]

PROJECT was imported from SET, and gains two rivals: the detections of the two files.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from large import photos_in
from material import ORCHARD, orchard


def peak_megabytes(model: Path, source: Path, count: int, scratch: Path) -> float:
    folder, originals = scratch / str(count), photos_in(source)[:50]
    folder.mkdir()
    for n in range(count):
        (folder / f"{n}.jpg").write_bytes(originals[n % len(originals)].read_bytes() + b"%d" % n)
    command = [*ORCHARD, "detect", model, folder, "--out", scratch / "many"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return os.wait4(process.pid, 0)[2].ru_maxrss / 1000


def main() -> None:
    source, project, run = sys.argv[1:4]

    def scored(number: object) -> str:
        result = json.loads(orchard("evaluate", project, number, "--json"))
        return f"{100 * result['map50']:.2f} ({100 * result['map']:.2f})"

    print(f"The run: {scored(run)}")
    with tempfile.TemporaryDirectory() as scratch:
        model, test = Path(scratch, "m.onnx"), Path(source, "images", "test")
        for options in (["--full-precision"], ["--int8"]):
            print(orchard("export", project, run, model, *options), end="")
            orchard("detect", model, test, "--out", scratch, "--confidence", 0.001)
            rival = orchard("rival", project, "File", Path(scratch, "detections.csv"), "--json")
            print(f"The file's own detections: {scored(json.loads(rival)['run'])}", flush=True)
        for count in (500, 10_000) if "--many" in sys.argv else ():
            print(f"{count:,} photos: {peak_megabytes(model, test, count, Path(scratch)):.0f} MB")


if __name__ == "__main__":
    main()
