"""Which photos would teach the most: uncertain ones, unlike the others, and of rare classes."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch

from workbench.domain.boxes import Boxes, Floats
from workbench.domain.photo import Photo
from workbench.imaging.decode import UnreadablePhoto
from workbench.imaging.letterbox import letterbox, load
from workbench.nn import dino
from workbench.worker.hardware import Hardware
from workbench.worker.train.initial_weights import read_tensors

_SIZE = 160


class PhotoEmbeddings:
    """DINOv2's summary of each photo, as a unit vector."""

    def __init__(self, weights: Path, hardware: Hardware) -> None:
        self._hardware, self._network = hardware, dino.Dino((12,), 16)
        self._network.load(read_tensors(weights))
        hardware.place(self._network)
        self._known: dict[int, Floats] = {}

    def of(self, photo: Photo) -> Floats:
        if photo.id not in self._known:
            self._known[photo.id] = np.zeros(dino.WIDTH)
            with suppress(UnreadablePhoto), torch.inference_mode(), self._hardware.autocast():
                pixels = self._hardware.tensor(
                    letterbox(load(photo.path, _SIZE, photo.name).pixels)[None]
                )
                summary = self._network(self._hardware.images(pixels))[1][0].float().cpu().numpy()
                self._known[photo.id] = summary / np.linalg.norm(summary)
        return self._known[photo.id]


def most_useful(found: Sequence[Boxes], looks: Floats, done: Sequence[Boxes]) -> list[int]:
    """Positions in `found`, the most useful first. `looks` has their rows, then the done photos'.

    Each pick is the photo that best stands for doubtful photos which nothing chosen resembles yet.
    """
    count = len(found)
    labelled = np.bincount(Boxes.joined(done).objects.classes, minlength=1)
    worth = np.zeros(count)
    for n, boxes in enumerate(found):
        known = np.pad(labelled, (0, boxes.classes.max(initial=0) + 1))[boxes.classes]
        rarity = np.sqrt((labelled.max() + 1) / (known + 1)).clip(max=3)
        worth[n] = np.sqrt(0.1 + (rarity * boxes.scores * (1 - boxes.scores)).sum())
    centred = looks - looks.mean(axis=0)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9
    alike = centred @ centred[:count].T
    covered = alike[count:].max(axis=0, initial=0)
    order: list[int] = []
    for _ in range(count):
        gain = worth * ((alike[:count] - covered).clip(0) @ worth)
        gain[order] = -1
        order.append(int(gain.argmax()))
        covered = np.maximum(covered, alike[order[-1]])
    return order
