"""How often a click's first box matches the labelled one at IoU 0.5, and how long a click takes.

    python benchmarks/clicking.py SET [--split val] [--photos N]

Each click lands within a tenth of the box's sides from its middle. The sizes are those of the first
ten training photos' boxes, and no detector helps.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from material import snapshot_of, spread

from workbench.api.pretrained import SAM
from workbench.domain.boxes import Boxes, iou
from workbench.domain.photo import Split
from workbench.evaluation.suggestions import rank_outlines
from workbench.jobs.job import Region
from workbench.project.train import pretrained
from workbench.worker.assist.sam import Sam


def clicks(snapshot, split: Split, count: int):
    """For each: the labelled box, the point, the taught sizes, the outlines and two times."""
    sam, rng = Sam(pretrained.fetch(SAM)), np.random.default_rng(0)
    taught = snapshot.split(Split.TRAIN)[:10]
    shares = np.vstack([p.boxes.sizes / max(p.width, p.height) for p in taught])
    for photo in rng.permutation([p for p in snapshot.split(split) if p not in taught])[:count]:
        region = Region(photo.path, (0, 0, photo.width, photo.height))
        sizes = shares * max(photo.width, photo.height)
        began = time.perf_counter()
        encoded, encoding = sam.encode(region), time.perf_counter() - began
        for box in rng.permutation(photo.boxes.xyxy)[:10]:
            point = tuple(box[:2] + (box[2:] - box[:2]) * rng.uniform(0.4, 0.6, 2))
            began = time.perf_counter()
            outlines = sam.outlines(region, encoded, [(*point, True)], np.median(sizes, axis=0))
            yield box, point, sizes, outlines, encoding, time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--split", type=Split, default=Split.TEST)
    parser.add_argument("--photos", type=int, default=30)
    arguments = parser.parse_args()
    hits, times = [], []
    with tempfile.TemporaryDirectory() as scratch:
        snapshot = snapshot_of(arguments.set, Path(scratch, "project"))
        for box, point, sizes, outlines, *seconds in clicks(
            snapshot, arguments.split, arguments.photos
        ):
            good = iou(box[None], rank_outlines(outlines, point, sizes, Boxes.of()).xyxy)[0] >= 0.5
            hits.append((good[:1].any(), good.any()))
            times.append(seconds)
    first, some = np.mean(hits, axis=0)
    encodings, answers = zip(*times, strict=True)
    print(
        f"{arguments.set.name}, {len(hits)} clicks: the first box {first:.0%}, some box "
        f"{some:.0%}; encoding {spread(encodings)}; a click {spread(answers)}"
    )


if __name__ == "__main__":
    main()
