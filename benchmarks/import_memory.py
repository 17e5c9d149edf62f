"""Peak memory and time of importing small photos that are all different, but look alike.

    python benchmarks/import_memory.py FOLDER COUNT [COUNT ...]

The drawn photos stay in FOLDER, for the next time.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from material import ORCHARD
from PIL import Image

from workbench.dataset.sample import draw_leaf


def drawn_leaves(folder: Path, count: int, target: Path) -> Path:
    """Drawn leaves share their teeth, veins and spots, the hard case for finding copies."""
    folder.mkdir(parents=True, exist_ok=True)
    target.mkdir()
    for number in range(count):
        file = folder / f"leaf {number}.jpg"
        if not file.exists():
            Image.fromarray(draw_leaf(np.random.default_rng(number), (160, 120))[0]).save(file)
        os.link(file, target / file.name)
    return target


def main() -> None:
    folder = Path(sys.argv[1])
    for count in map(int, sys.argv[2:]):
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            source = drawn_leaves(folder, count, Path(scratch, "photos"))
            command = [*ORCHARD, "import", str(Path(scratch, "project")), str(source)]
            _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
        if status:
            sys.exit("The import failed.")
        seconds = usage.ru_utime + usage.ru_stime
        print(
            f"{count:,} photos: {usage.ru_maxrss / 1024:.0f} MB, {seconds:.0f} s of processor time",
            flush=True,
        )


if __name__ == "__main__":
    main()
