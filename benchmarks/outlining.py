"""How near proposed outlines come to drawn ones, and how long they take.

    python benchmarks/outlining.py SET [--split train] [--photos N] [--loose SHARE] [--enlarge N]

SET has polygons, an organ as its first class and lesions as the others, and `severity.csv`. Only
each polygon's box is given to SAM. With `--loose`, every side of a box moves out by up to that
share of its length, as in boxes drawn by hand. `--enlarge` scales the photos first, as to 12 MP.
"""

import argparse
import csv
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image

from workbench.api.pretrained import SAM
from workbench.domain.outline import Outline
from workbench.imaging.masks import mask_of
from workbench.project.train import pretrained
from workbench.worker.assist.box_outlines import propose
from workbench.worker.assist.sam import Sam

AREAS = (0, 100, 400, 2500, np.inf)


def drawn(labels: Path, size: tuple[int, int]) -> list[tuple[bool, Outline]]:
    """Whether each is a lesion, and its outline."""
    rows = [np.array(line.split(), float) for line in labels.read_text().splitlines()]
    return [(bool(row[0]), Outline((row[1:].reshape(-1, 2) * size,))) for row in rows]


def concordance(measured: np.ndarray, true: np.ndarray) -> float:
    spread = measured.var() + true.var() + (measured.mean() - true.mean()) ** 2
    return 2 * np.cov(measured, true, bias=True)[0, 1] / spread


def summary(name: str, rows: np.ndarray) -> str:
    _, true, proposed, overlap, seconds = rows.T
    return (
        f"{name}: {len(rows)}, IoU {overlap.mean():.3f}, area ratio "
        f"{proposed.sum() / true.sum():.3f}, {np.median(seconds):.2f} s each"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--split", default="train")
    parser.add_argument("--photos", type=int, default=20)
    parser.add_argument("--loose", type=float, default=0.0)
    parser.add_argument("--enlarge", type=int, default=1)
    arguments = parser.parse_args()
    with (arguments.set / "severity.csv").open(encoding="utf-8-sig") as file:
        listed = [r for r in csv.DictReader(file) if r["split"] == arguments.split and r["class"]]
    rng, sam, times = np.random.default_rng(0), Sam(pretrained.fetch(SAM)), arguments.enlarge
    boxes, severities = [], []
    with tempfile.TemporaryDirectory() as scratch:
        for row in rng.permutation(listed)[: arguments.photos]:
            path = arguments.set / "images" / arguments.split / row["photo"]
            labels = arguments.set / "labels" / arguments.split / f"{path.stem}.txt"
            with Image.open(path) as image:
                size = image.size
                if times > 1:
                    path = Path(scratch, path.name)
                    image.resize((size[0] * times, size[1] * times)).save(path, quality=95)
            covered = np.zeros((2, size[1], size[0]), bool)
            for lesion, outline in drawn(labels, size):
                box = np.array(outline.bounds)
                slack = rng.uniform(0, arguments.loose, 4) * np.tile(box[2:] - box[:2], 2)
                box = (box + slack * (-1, -1, 1, 1)).clip(0, size * 2)
                began = time.perf_counter()
                proposal = propose(sam, path, box * times, lesion=lesion)
                seconds = time.perf_counter() - began
                true = mask_of(outline, *size)
                mask = mask_of(proposal.scaled(1 / times, 1 / times), *size)
                covered[int(lesion)] |= mask
                overlap = (true & mask).sum() / (true | mask).sum()
                boxes.append((lesion, true.sum(), mask.sum(), overlap, seconds))
            severity = 100 * covered[1].sum() / covered.any(axis=0).sum()
            severities.append((severity, float(row["severity"])))
    table = np.array(boxes)
    lesions = table[table[:, 0] == 1]
    print(summary("Organs", table[table[:, 0] == 0]), summary("Lesions", lesions), sep="\n")
    for low, high in pairwise(AREAS):
        if len(rows := lesions[(lesions[:, 1] >= low) & (lesions[:, 1] < high)]):
            print(summary(f"  of {low} to {high} pixels", rows))
    measured, true = np.transpose(severities)
    print(
        f"Severity of {len(true)} photos ({sam.hardware.precision}): concordance "
        f"{concordance(measured, true):.3f}, mean error {np.abs(measured - true).mean():.2f} "
        f"points, bias {(measured - true).mean():+.2f}"
    )


if __name__ == "__main__":
    main()
