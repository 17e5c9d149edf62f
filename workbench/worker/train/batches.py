"""Where a training step's input comes from: augmented pictures, or parts of their features."""

from collections import deque
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from workbench.dataset.augment import Sample, crop_boxes
from workbench.dataset.loader import load_batches, steps_per_epoch
from workbench.dataset.photo_cache import PhotoCache
from workbench.domain.boxes import Boxes
from workbench.domain.errors import out_of_memory
from workbench.domain.photo import Photo
from workbench.nn.network import Targets
from workbench.worker.hardware import Hardware
from workbench.worker.train.frozen_backbone import FeatureExtractor
from workbench.worker.train.schedule import Schedule

FEATURE_BYTES = 1_000_000_000
_GRID = 32
_FRESH_UNTIL = 0.85
"""Features are made in this first share of a run, so that the last are still learned from."""
_FIRST_ROUND = 0.12
"""The most of a timed run that goes on features before its first step."""


@dataclass(frozen=True)
class Batch:
    inputs: Tensor | list[Tensor]
    """Pictures × height × width × RGB in bytes, or a frozen trunk's features."""
    truths: Targets

    def __len__(self) -> int:
        return len(self.truths.boxes)

    def __getitem__(self, part: slice) -> "Batch":
        inputs = (
            self.inputs[part] if isinstance(self.inputs, Tensor) else [x[part] for x in self.inputs]
        )
        return Batch(inputs, Targets(*(each[part] for each in self.truths)))


def collate(pictures: Sequence[Sample], hardware: Hardware) -> Batch:
    pixels = hardware.tensor(np.stack([picture.pixels for picture in pictures]))
    return Batch(pixels, _truths([picture.boxes for picture in pictures], hardware))


@dataclass(frozen=True)
class _View:
    features: list[Tensor]
    photo: Photo
    boxes: Boxes
    width: int
    height: int


class FeatureCache:
    """A frozen trunk's features of augmented pictures. The oldest leave when there are too many."""

    def __init__(self, limit: int = FEATURE_BYTES) -> None:
        self._room = limit
        self._kept: deque[_View] = deque()

    def __len__(self) -> int:
        return len(self._kept)

    def add(self, view: _View) -> None:
        self._kept.append(view)
        self._room -= sum(each.nbytes for each in view.features)
        while self._room < 0 and len(self) > 1:
            self._drop_oldest()

    def clear(self) -> None:
        while self._kept:
            self._drop_oldest()

    def halve(self) -> None:
        """Give back half of the memory that is in use, for good."""
        for _ in range(len(self) // 2):
            self._drop_oldest()
        self._room = 0

    def _drop_oldest(self) -> None:
        self._room += sum(each.nbytes for each in self._kept.popleft().features)

    def of(self, photos: Sequence[Photo]) -> list[_View]:
        """Those that were made with the boxes that these photos have now."""
        now = {photo.id: photo.boxes.rows() for photo in photos}
        return [
            view
            for view in self._kept
            if np.array_equal(now.get(view.photo.id, ()), view.photo.boxes.rows())
        ]


def batches(
    trunk: FeatureExtractor | None,
    hardware: Hardware,
    photos: Sequence[Photo],
    cache: PhotoCache,
    schedule: Schedule,
    store: FeatureCache | None = None,
) -> Generator[Batch]:
    """A `store` may come from an earlier training with this trunk and size, and without mixing."""
    if trunk is None:
        with closing(
            load_batches(photos, schedule.recipe, cache, schedule.share_at, first=schedule.step)
        ) as stream:
            yield from (collate(pictures, hardware) for pictures in stream)
        return
    store = FeatureCache() if store is None else store
    while True:
        try:
            yield from _replayed(trunk, hardware, photos, cache, schedule, store)
        except RuntimeError as error:  # Even one picture at a time is too much beside the store.
            if len(store) <= schedule.recipe.batch or not out_of_memory(error):
                raise
            store.halve()
        else:
            store.clear()  # What a failed precision made may be no numbers.


def _replayed(
    trunk: FeatureExtractor,
    hardware: Hardware,
    photos: Sequence[Photo],
    cache: PhotoCache,
    schedule: Schedule,
    store: FeatureCache,
) -> Generator[Batch]:
    """Features of new pictures join the store, and steps draw from all of it.

    It ends when the trunk changes its precision.
    """
    recipe, by_id = schedule.recipe, {photo.id: photo for photo in photos}
    together = 3 if hardware.device.type == "cpu" else 8
    wide = replace(recipe, batch=together, window=recipe.tile, seed=recipe.seed + schedule.step)
    views = store.of(photos)

    def add(pictures: Sequence[Sample]) -> int:
        pixels = np.stack([picture.pixels for picture in pictures])
        features = trunk(pixels)
        for n, picture in enumerate(pictures):
            own = [
                each[n].movedim(0, -1).clone(memory_format=torch.contiguous_format)
                for each in features
            ]
            views.append(
                _View(own, by_id[picture.photo], picture.boxes, pixels.shape[2], pixels.shape[1])
            )
            store.add(views[-1])
        del views[: -len(store)]
        return pixels[..., 0].size

    seen = {view.photo.id for view in views}
    if unseen := [photo for photo in photos if photo.id not in seen]:
        # New photos catch up with the others, or they would seldom be drawn.
        rounds, began = min(len(views) // max(len(seen), 1), 4) or 1, schedule.spent
        steps = rounds * steps_per_epoch(len(unseen), wide)
        with closing(
            load_batches(unseen, replace(wide, seed=wide.seed + 1), cache, steps=steps)
        ) as first:
            for done, pictures in enumerate(first, 1):
                add(pictures)
                if done * len(pictures) > len(store) or schedule.spent - began >= _FIRST_ROUND:
                    break
    owed, dtype = 0.0, trunk.dtype
    with closing(load_batches(photos, wide, cache, schedule.share_at)) as stream:
        while trunk.dtype == dtype:
            rng = np.random.default_rng([recipe.seed, schedule.step])
            chosen = [views[n] for n in rng.integers(len(views), size=recipe.batch).tolist()]
            batch, area = _cut(chosen, recipe.window, rng, hardware)
            yield batch
            # Where not all photos fit in the store, they go on passing through it to the end.
            if schedule.share < _FRESH_UNTIL or len(views) < len(photos):
                owed += area / recipe.reuse
            while owed > 0:
                owed -= add(next(stream))


def _cut(
    views: Sequence[_View], window: int | None, rng: np.random.Generator, hardware: Hardware
) -> tuple[Batch, int]:
    """A part of each view, all of one size, and their pixels together."""
    width = min(window or 10**6, *(view.width for view in views))
    height = min(window or 10**6, *(view.height for view in views))
    parts, boxes = [], []
    for view in views:
        # Drawn a little beyond the edges and then pushed in, or the edges would seldom be seen.
        spare = np.array([view.width - width, view.height - height])
        corner = rng.uniform(-0.15 * width, spare + 0.15 * width).clip(0, spare)
        left, top = (_GRID * (corner / _GRID).round().astype(int)).tolist()
        own = []
        for each in view.features:
            stride = view.width // each.shape[1] if each.ndim == 3 else 0
            rows, columns = (
                slice(a // stride, (a + b) // stride) if stride else slice(None)
                for a, b in ((top, height), (left, width))
            )
            own.append(each[rows, columns] if stride else each)
        parts.append(own)
        boxes.append(crop_boxes(view.boxes, left, top, width, height))
    features = [torch.stack(same).movedim(-1, 1) for same in zip(*parts, strict=True)]
    return Batch(features, _truths(boxes, hardware)), width * height * len(views)


def _truths(parts: Sequence[Boxes], hardware: Hardware) -> Targets:
    boxes, classes, real = _padded([part.objects for part in parts])
    ignored, _, _ = _padded([part[part.ignore] for part in parts])
    return Targets(*(hardware.tensor(each) for each in (boxes, classes, real, ignored)))


def _padded(
    parts: Sequence[Boxes],
) -> tuple[NDArray[np.float32], NDArray[np.int64], NDArray[np.bool_]]:
    counts = np.array([len(part) for part in parts])
    real = np.arange(max(counts.max(), 1)) < counts[:, None]
    corners, classes = np.zeros((*real.shape, 4), np.float32), np.zeros(real.shape, np.int64)
    every = Boxes.joined(parts)
    corners[real], classes[real] = every.xyxy, every.classes
    return corners, classes, real
