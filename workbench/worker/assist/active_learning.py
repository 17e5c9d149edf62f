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
    """DINOv2's class token of each photo, as a unit vector."""

    def __init__(self, weights: Path, hardware: Hardware) -> None:
        self._hardware, self._network = hardware, dino.Dino((12,), 16)
        self._network.load(read_tensors(weights))
        hardware.place(self._network)
        self._cache: dict[int, Floats] = {}

    def of(self, photo: Photo) -> Floats:
        if photo.id not in self._cache:
            self._cache[photo.id] = np.zeros(dino.WIDTH)
            with suppress(UnreadablePhoto), torch.inference_mode(), self._hardware.autocast():
                pixels = self._hardware.tensor(
                    letterbox(load(photo.path, _SIZE, photo.name).pixels)[None]
                )
                token = self._network(self._hardware.images(pixels))[1][0].float().cpu().numpy()
                self._cache[photo.id] = token / np.linalg.norm(token)
        return self._cache[photo.id]


def rank_by_usefulness(
    detections: Sequence[Boxes], embeddings: Floats, done: Sequence[Boxes]
) -> list[int]:
    """Indices of `detections`, the best first. `embeddings` has their rows, then `done`'s.

    Greedy facility location: each pick best stands for the uncertain photos not yet covered.
    """
    count = len(detections)
    labelled = np.bincount(Boxes.joined(done).objects.classes, minlength=1)
    uncertainty = np.zeros(count)
    for n, boxes in enumerate(detections):
        class_counts = np.pad(labelled, (0, boxes.classes.max(initial=0) + 1))[boxes.classes]
        rarity = np.sqrt((labelled.max() + 1) / (class_counts + 1)).clip(max=3)
        uncertainty[n] = np.sqrt(0.1 + (rarity * boxes.scores * (1 - boxes.scores)).sum())
    centred = embeddings - embeddings.mean(axis=0)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9
    similarity = centred @ centred[:count].T
    covered = similarity[count:].max(axis=0, initial=0)
    order: list[int] = []
    for _ in range(count):
        gain = uncertainty * ((similarity[:count] - covered).clip(0) @ uncertainty)
        gain[order] = -1
        order.append(int(gain.argmax()))
        covered = np.maximum(covered, similarity[order[-1]])
    return order
