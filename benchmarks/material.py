"""Large sets and projects to time things on, made from any folder of photos."""

import statistics
import subprocess
import sys
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np
from large import photos_in
from PIL import Image
from sqlalchemy import select

from workbench.dataset.sample import CLASSES, LEAF, draw_leaf
from workbench.domain.parallel import prefetch
from workbench.domain.snapshot import Snapshot
from workbench.imaging.decode import decode
from workbench.project.dataset import snapshots
from workbench.project.labels.photos import sort_key
from workbench.project.store.folder import Project
from workbench_db import tables

ORCHARD = [str(Path(sys.executable).with_name("orchard"))]


def orchard(*words: object) -> str:
    given = [*ORCHARD, *map(str, words)]
    done = subprocess.run(given, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def snapshot_of(labelled: Path, project: Path) -> Snapshot:
    orchard("import", project, labelled)
    with Project(project) as opened:
        return snapshots.split_and_read(opened).snapshot


def different_photos(source: Path, target: Path, numbers: range) -> list[Path]:
    """640×480 JPEGs that are not copies of each other: each blends three warped photos."""
    originals = [cv2.resize(decode(path, 640), (640, 480)) for path in photos_in(source)[:200]]
    target.mkdir(parents=True)

    def make(number: int) -> Path:
        rng = np.random.default_rng(number)
        pixels = np.zeros((480, 640, 3), np.uint8)
        for index in rng.integers(len(originals), size=3):
            warp = np.hstack([rng.uniform(-1.2, 1.2, (2, 2)), rng.uniform(0, 480, (2, 1))])
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            layer = cv2.warpAffine(
                originals[index], warp, (640, 480), None, flags, cv2.BORDER_REFLECT
            )
            pixels += layer // 3
        Image.fromarray(pixels).save(target / f"photo {number}.jpg", quality=92)
        return target / f"photo {number}.jpg"

    return list(prefetch(make, numbers))


def drawn_set(target: Path, count: int, size: tuple[int, int]) -> None:
    """Drawn leaves in five blocks, with YOLO boxes of their lesions for all but a tenth."""
    for block in range(5):
        (target / f"block {block}").mkdir(parents=True)
    (target / "classes.txt").write_text("\n".join(CLASSES), encoding="utf-8")
    grain = np.random.default_rng(0).integers(0, 13, (*size[::-1], 3), np.uint8)

    def make(number: int) -> None:
        pixels, boxes = draw_leaf(np.random.default_rng([1, number]))
        boxes = boxes[boxes.classes != LEAF]
        file = target / f"block {number % 5}" / f"IMG_{number:04}.jpg"
        Image.fromarray(cv2.add(cv2.resize(pixels, size), grain)).save(file, quality=90)
        if number % 10 != 9:
            shares = boxes.scaled(1 / 640, 1 / 480)
            rows = [boxes.classes, shares.xyxy[:, :2] + shares.sizes / 2, shares.sizes]
            np.savetxt(file.with_suffix(".txt"), np.column_stack(rows), "%g")

    list(prefetch(make, range(count)))


def swell(folder: Path, photos: int, boxes: int, side: float = 0.025) -> None:
    """Add rows until the project has this many photos. They share the files that it has."""
    rng = np.random.default_rng(0)
    with Project(folder) as project, project.writing() as db:
        real = db.execute(select(tables.photos)).mappings().all()
        rows = []
        for number, row in zip(range(len(real) + 1, photos + 1), cycle(real)):
            name = f"row {rng.integers(40)}/IMG_{rng.integers(10**6)}.jpg"
            named = {"name": name, "sort_key": sort_key(name), "block": name.split("/")[0]}
            rows.append({**row, **named, "id": number, "hash": str(number), "group_id": number})
        if rows:
            db.execute(tables.photos.insert(), rows)
        classes = db.scalars(select(tables.classes.c.id)).all()
        corners = rng.uniform(0, 0.95 - 2 * side, (boxes, 2)) * (
            real[0]["width"],
            real[0]["height"],
        )
        sizes = rng.uniform(0.6 * side, 1.4 * side, (boxes, 2)) * real[0]["width"]
        drawn = [
            dict(zip(("x1", "y1", "x2", "y2"), box, strict=True))
            | {"photo_id": number % photos + 1, "class_id": classes[number // 7 % len(classes)]}
            for number, box in enumerate(np.hstack([corners, corners + sizes]).tolist())
        ]
        db.execute(tables.boxes.insert().values(origin="imported"), drawn)


def spread(seconds: list[float]) -> str:
    middle, high = statistics.median(seconds), float(np.percentile(seconds, 95))
    return f"{1000 * middle:.1f} ms (95th percentile {1000 * high:.1f})"
