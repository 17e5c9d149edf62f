"""Reads a tidy YOLO set of boxes without a project, and so without a database."""

from pathlib import Path

import numpy as np
import yaml

from workbench.domain.boxes import Boxes
from workbench.domain.photo import Photo, Split
from workbench.imaging.decode import open_photo, upright_size
from workbench.imaging.files import is_photo, walk


def read_photos(folder: Path, most: int | None = None) -> tuple[tuple[str, ...], tuple[Photo, ...]]:
    """Its classes and photos. With `most`, so many of each split, evenly spaced."""
    names = yaml.safe_load((folder / "data.yaml").read_text(encoding="utf-8"))["names"]
    photos = []
    for split in Split:
        paths = [path for path in walk(folder / "images" / split) if is_photo(path)]
        for path in paths[:: max(1, len(paths) // (most or len(paths)))][:most]:
            with open_photo(path) as image:
                size = upright_size(image)
            text = (folder / "labels" / split / f"{path.stem}.txt").read_text(encoding="utf-8")
            rows = np.array(text.split(), float).reshape(-1, 5)
            middles, halves = rows[:, 1:3], rows[:, 3:] / 2
            boxes = Boxes.of(np.hstack([middles - halves, middles + halves]), rows[:, 0])
            photos.append(Photo(len(photos), path, *size, boxes.scaled(*size), split))
    return tuple(str(names[index]) for index in range(len(names))), tuple(photos)
