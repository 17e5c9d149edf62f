"""Photos, label files and projects for the tests to work on."""

import io
import json
from contextlib import redirect_stdout

import numpy as np
from PIL import ExifTags, Image, ImageDraw

from workbench.cli import main
from workbench.project.labels import boxes, classes, photos
from workbench.project.store.folder import Project


def picture(seed=0, size=(200, 100)):
    """Blotches that look like no other seed's."""
    coarse = np.random.default_rng(seed).integers(0, 256, (9, 12, 3), np.uint8)
    return Image.fromarray(coarse).resize(size, Image.Resampling.BICUBIC)


def photo(path, seed=0, size=(200, 100), orientation=None, taken=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    exif = Image.Exif()
    if orientation:
        exif[ExifTags.Base.Orientation] = orientation
    if taken:
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
    picture(seed, size).save(path, exif=exif)
    return path


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, str | bytes):
        content = json.dumps(content)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def yolo_set(folder, count, names=("rot", "mildew"), first=0):
    """Photos of 200×100, each with one box from (50, 25) to (150, 75), of each class in turn."""
    write(folder / "classes.txt", "\n".join(names))
    for n in range(first, first + count):
        photo(folder / f"IMG_{n}.jpg", n)
        write(folder / f"IMG_{n}.txt", f"{n % len(names)} 0.5 0.5 0.5 0.5\n")
    return folder


def orchard(*words, status=0):
    """Run a command, and give what it prints with --json."""
    with redirect_stdout(io.StringIO()) as printed:
        assert main([*map(str, words), "--json"]) == status, printed.getvalue()
    return json.loads(printed.getvalue())


def contents(folder):
    """Each photo's status and boxes, by its name, as a newly opened project gives them."""
    with Project(folder) as project:
        names = {each.id: each.name for each in classes.listed(project)}
        return {
            each.name: (
                str(each.status),
                [
                    (names[box.class_id] + "?" * box.ignore, *(round(v, 1) for v in box.corners))
                    for box in boxes.on_photo(project, each.id)
                ],
            )
            for each in photos.details(project, photos.matching(project)).values()
        }


def details(folder):
    with Project(folder) as project:
        return {d.name: d for d in photos.details(project, photos.matching(project)).values()}


def split_set(folder, names=("rot", "mildew"), train=4, val=4, test=12):
    """Like `yolo_set`, with a split. The test photos come first."""
    write(folder / "classes.txt", "\n".join(names))
    first = 0
    for split, count in (("test", test), ("val", val), ("train", train)):
        yolo_set(folder / split, count, names, first)
        first += count
    return folder


def yolo_detections(folder, numbers, row="{kind} 0.5 0.5 0.5 0.5 0.9\n{kind} 0.1 0.1 0.1 0.1 0.01"):
    """A rival's output for those photos of `yolo_set`."""
    for n in numbers:
        write(folder / f"IMG_{n}.txt", row.format(kind=n % 2))
    return folder


def write_spotted_photos(folder, count):
    """Green photos with one brown spot each, and where the spot is."""
    folder.mkdir()
    spots = []
    for n in range(count):
        rng = np.random.default_rng(n)
        x, y = rng.integers(10, 60).item(), rng.integers(8, 40).item()
        grain = rng.normal((60, 140, 60), 8, (96, 128, 3)).clip(0, 255).astype(np.uint8)
        made = Image.fromarray(grain)
        spots.append((x, y, x + 44, y + 40))
        ImageDraw.Draw(made).ellipse(spots[-1], fill="#6b3410")
        made.save(folder / f"vine {n}.png")
    return spots
