"""A model file's severity against the truth, its cost in time, and several leaves on clutter.

python benchmarks/severity.py MODEL.onnx SET [--split val] [--scenes 12] [--keep FOLDER]

SET has one organ in each photo, YOLO polygons whose class 0 is that organ, and severity.csv.
The clutter is the training photos of `bunches` and `apples`, which lie beside SET.
"""

import argparse
import csv
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from material import orchard
from PIL import Image, ImageDraw, ImageFilter

from workbench.agronomy.agreement import agreement
from workbench.domain.boxes import iou
from workbench.imaging.letterbox import load
from workbench.inference.model_file import ModelFile

GROUND = (2048, 1536)
HEALTHY_BELOW = 0.1
MOST_HIDDEN = 0.02
Leaves = list[tuple[str, tuple[int, int, int, int]]]
"""Each pasted leaf's photo, and its box in the scene."""


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def cut_out(source: Path, split: str, name: str) -> Image.Image:
    photo = Image.open(source / "images" / split / name).convert("RGBA")
    alpha = Image.new("L", photo.size)
    for line in (source / "labels" / split / name).with_suffix(".txt").read_text().splitlines():
        points = np.array(line.split()[1:], float).reshape(-1, 2) * photo.size
        ImageDraw.Draw(alpha).polygon(points.ravel().tolist(), 255)
    photo.putalpha(alpha.filter(ImageFilter.GaussianBlur(0.7)))
    return photo


def paste_scene(
    ground: Path, leaves: dict[str, Image.Image], rng: np.random.Generator, *, touching: bool
) -> tuple[Image.Image, Leaves]:
    """At their own size and any angle. Touching leaves hide up to 2% of one another."""
    scene, taken = Image.open(ground).convert("RGB").resize(GROUND), np.zeros(GROUND[::-1], bool)
    pasted: Leaves = []
    for name, upright in leaves.items():
        leaf = upright.rotate(rng.uniform(0, 360), Image.Resampling.BICUBIC, expand=True)
        leaf = leaf.crop(leaf.getbbox())
        own = np.asarray(leaf.getchannel("A")) > 0
        for _ in range(2000):
            x, y = rng.integers(0, np.subtract(GROUND, leaf.size)).tolist()
            under = taken[y : y + leaf.height, x : x + leaf.width]
            hidden = (under[::4, ::4] & own[::4, ::4]).sum() / own[::4, ::4].sum()
            if 0 < hidden < MOST_HIDDEN if touching and pasted else not hidden:
                under |= own
                scene.paste(leaf, (x, y), leaf)
                pasted.append((name, (x, y, x + leaf.width, y + leaf.height)))
                break
    return scene, pasted


def write_scenes(
    source: Path, split: str, names: Sequence[str], folder: Path, count: int, *, touching: bool
) -> dict[str, Leaves]:
    rng, scenes = np.random.default_rng(int(touching)), {}
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        grounds = sorted((source.parent / ("bunches", "apples")[number % 2]).glob("images/train/*"))
        chosen = rng.choice(names, 2 + number % 3, replace=False).tolist()
        leaves = {name: cut_out(source, split, name) for name in chosen}
        ground = grounds[rng.integers(len(grounds))]
        scene, scenes[f"{number}.jpg"] = paste_scene(ground, leaves, rng, touching=touching)
        scene.save(folder / f"{number}.jpg", quality=92)
    return scenes


def print_agreement(title: str, measured: Sequence[float], true: Sequence[float]) -> None:
    found = agreement(measured, true)
    assert found.concordance and found.bias and found.mean_error
    print(
        f"{title}: concordance {found.concordance.value:.3f}, bias {found.bias.value:+.2f}, "
        f"mean error {found.mean_error.value:.2f} points, on {found.pairs} photos"
    )


def print_scenes(title: str, scenes: dict[str, Leaves], out: Path, alone: dict[str, float]) -> None:
    organs = defaultdict(list)
    for row in rows(out / "organs.csv"):
        if row["organ"]:
            corners = [float(row[key]) for key in ("x1", "y1", "x2", "y2")]
            organs[row["photo"]].append([*corners, float(row["severity"])])
    errors, leaves = [], sum(map(len, scenes.values()))
    for photo, pasted in scenes.items():
        found = np.reshape(organs[photo], (-1, 5))
        for name, corners in pasted:
            overlaps = iou(np.array([corners], float), found[:, :4])[0]
            if overlaps.max(initial=0) >= 0.5:
                errors.append(found[overlaps.argmax(), 4] - alone[name])
    extra, sizes = sum(map(len, organs.values())) - len(errors), np.abs(errors)
    print(
        f"{title}: {len(errors)} of {leaves} leaves found, and {extra} that are none; "
        f"{(sizes <= 1).sum()} within a point of their figure alone; bias {np.mean(errors):+.2f}, "
        f"mean difference {sizes.mean():.2f}, largest {sizes.max():.2f}"
    )


def print_times(model: Path, photos: Sequence[Path]) -> None:
    file, seconds = ModelFile(model, one_core_per_photo=True), []
    for path in photos:
        began = time.process_time()
        file.detect(path)
        middle = time.process_time()
        file.examine(load(path, file.card.size))
        seconds.append((middle - began, time.process_time() - middle))
    without, measured = 1000 * np.median(seconds, axis=0)
    print(f"  {without:.0f} ms of CPU a photo without severity, and {measured:.0f} ms with it")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("source", type=Path)
    parser.add_argument("--split", default="val")
    parser.add_argument("--scenes", type=int, default=12)
    parser.add_argument("--keep", type=Path, help="a folder for the scenes and marked photos")
    given = parser.parse_args()
    source, split = given.source, given.split
    truth = {row["photo"]: row for row in rows(source / "severity.csv") if row["split"] == split}
    with tempfile.TemporaryDirectory() as scratch:
        folder, marked = given.keep or Path(scratch), ["--marked"] if given.keep else []
        orchard(
            "detect", given.model, source / "images" / split, "--out", folder / "alone", *marked
        )
        by_class: dict[str, dict[str, float]] = defaultdict(dict)
        for row in rows(folder / "alone" / "severity.csv"):
            if row["severity"]:
                by_class[row["photo"]][row["class"]] = float(row["severity"])
        print(f"No organ was seen in {len(truth) - len(by_class)} photos, which count as 0 here.")
        alone = {name: sum(by_class[name].values()) for name in truth}
        true = [float(row["severity"]) for row in truth.values()]
        print_agreement("All lesions", list(alone.values()), true)
        own = [by_class[name].get(row["class"], 0) for name, row in truth.items()]
        print_agreement("The true class alone", own, true)
        healthy = [alone[name] for name, value in zip(truth, true, strict=True) if not value]
        low = sum(value < HEALTHY_BELOW for value in healthy)
        print(f"Healthy leaves under {HEALTHY_BELOW}%: {low} of {len(healthy)}")
        print_times(given.model, [source / "images" / split / name for name in list(truth)[:7]])
        for title in ("Apart", "Touching") if given.scenes else ():
            photos, out = folder / f"{title} photos", folder / title
            scenes = write_scenes(
                source, split, list(truth), photos, given.scenes, touching=title == "Touching"
            )
            orchard("detect", given.model, photos, "--out", out, *marked)
            print_scenes(title, scenes, out, alone)
            print_times(given.model, sorted(photos.iterdir())[:3])


if __name__ == "__main__":
    main()
