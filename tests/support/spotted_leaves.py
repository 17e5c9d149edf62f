"""Painted leaves with small lesions, all outlined, that two views can learn in seconds."""

import numpy as np
from PIL import Image

from workbench.domain.boxes import Boxes
from workbench.domain.photo import Photo, Split
from workbench.imaging.masks import outline_of

WIDTH, HEIGHT = 320, 192


def spotted_leaf(folder, number, split=Split.TRAIN):
    """Class 0 is the leaf, and class 1 its three lesions."""
    rng = np.random.default_rng(number)
    rows, columns = np.mgrid[:HEIGHT, :WIDTH]

    def ellipse(x, y, across, down):
        return ((columns - x) / across) ** 2 + ((rows - y) / down) ** 2 < 1

    x, y = rng.uniform((130, 80), (190, 110))
    masks = [ellipse(x, y, *rng.uniform((100, 55), (120, 75)))]
    for offset in (-55, 0, 55):
        masks.append(ellipse(x + offset, y + rng.uniform(-20, 20), *rng.uniform(8, 14, 2)))
    pixels = np.full((HEIGHT, WIDTH, 3), 215, np.uint8)
    for mask, colour in zip(masks, [(50, 130, 50), *[(150, 70, 20)] * 3], strict=True):
        pixels[mask] = colour
    path = folder / f"leaf {number}.png"
    Image.fromarray(pixels + rng.integers(0, 20, pixels.shape, np.uint8)).save(path)
    outlines = [outline_of(mask) for mask in masks]
    boxes = Boxes.of([each.bounds for each in outlines], [0, 1, 1, 1], outlines=outlines)
    return Photo(number, path, WIDTH, HEIGHT, boxes, split)
