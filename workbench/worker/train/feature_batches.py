"""Batches for a frozen backbone: crops of its features, which are made once and used many times."""

from collections import deque
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from workbench.dataset.loader import load_batches, steps_per_epoch
from workbench.dataset.photo_cache import PhotoCache
from workbench.dataset.warp import Sample, crop_boxes
from workbench.domain.boxes import Boxes
from workbench.domain.errors import out_of_memory
from workbench.domain.photo import Photo
from workbench.domain.recipe import Recipe
from workbench.imaging.decode import Pixels
from workbench.worker.hardware import Hardware
from workbench.worker.train.batch import Batch, stack_targets
from workbench.worker.train.frozen_backbone import FeatureExtractor
from workbench.worker.train.schedule import Schedule

FEATURE_BYTES = 1_000_000_000
_CROP_ALIGNMENT = 32
_EXTRACTION_ENDS = 0.85
"""Features are made in this first share of a run, so that the last are still learned from."""
_MAX_PREFILL_SHARE = 0.12
"""The most of a timed run that goes on features before its first step."""


@dataclass(frozen=True)
class _CachedSample:
    features: list[Tensor]
    """Maps, as rows × columns × channels, and vectors."""
    photo: Photo
    boxes: Boxes
    masks: Pixels | None
    width: int
    height: int


class FeatureCache:
    """A frozen backbone's features of augmented images. The oldest leave when it is full."""

    def __init__(self, limit: int = FEATURE_BYTES) -> None:
        self._free_bytes = limit
        self._samples: deque[_CachedSample] = deque()

    def __len__(self) -> int:
        return len(self._samples)

    def add(self, sample: _CachedSample) -> None:
        self._samples.append(sample)
        self._free_bytes -= sum(each.nbytes for each in sample.features)
        while self._free_bytes < 0 and len(self) > 1:
            self._drop_oldest()

    def clear(self) -> None:
        while self._samples:
            self._drop_oldest()

    def halve(self) -> None:
        """Give back half of the memory that is in use, for good."""
        for _ in range(len(self) // 2):
            self._drop_oldest()
        self._free_bytes = 0

    def _drop_oldest(self) -> None:
        self._free_bytes += sum(each.nbytes for each in self._samples.popleft().features)

    def valid_for(self, photos: Sequence[Photo]) -> list[_CachedSample]:
        """The samples that were made with the boxes that these photos have now."""
        boxes = {photo.id: photo.boxes for photo in photos}
        return [each for each in self._samples if each.photo.boxes == boxes.get(each.photo.id)]


def feature_batches(
    photos: Sequence[Photo],
    recipe: Recipe,
    schedule: Schedule,
    *,
    photo_cache: PhotoCache,
    extractor: FeatureExtractor,
    feature_cache: FeatureCache,
) -> Generator[Batch]:
    """Endless batches of features."""
    while True:
        try:
            yield from _replay(
                photos,
                recipe,
                schedule,
                photo_cache=photo_cache,
                extractor=extractor,
                feature_cache=feature_cache,
            )
        except RuntimeError as error:  # Even one image at a time is too much beside the cache.
            if len(feature_cache) <= recipe.batch or not out_of_memory(error):
                raise
            feature_cache.halve()
        else:
            feature_cache.clear()  # Features from the precision that diverged may hold NaN.


def _replay(
    photos: Sequence[Photo],
    recipe: Recipe,
    schedule: Schedule,
    *,
    photo_cache: PhotoCache,
    extractor: FeatureExtractor,
    feature_cache: FeatureCache,
) -> Generator[Batch]:
    """A replay buffer: features of new images join the cache, and steps draw from all of it.

    It ends when the extractor changes its precision.
    """
    hardware, by_id = extractor.hardware, {photo.id: photo for photo in photos}
    extraction = replace(
        recipe,
        batch=3 if hardware.device.type == "cpu" else 8,
        window=recipe.tile,
        seed=recipe.seed + schedule.step,
    )
    pool = feature_cache.valid_for(photos)

    def add_to_pool(samples: Sequence[Sample]) -> int:
        """Gives the number of pixels that went through the backbone."""
        pixels = np.stack([sample.pixels for sample in samples])
        features = extractor(pixels)
        height, width = pixels.shape[1:3]
        for n, sample in enumerate(samples):
            own = [
                each[n].movedim(0, -1).clone(memory_format=torch.contiguous_format)
                for each in features
            ]
            photo = by_id[sample.photo]
            pool.append(
                _CachedSample(own, photo, sample.boxes, sample.masks, width=width, height=height)
            )
            feature_cache.add(pool[-1])
        del pool[: -len(feature_cache)]
        return len(samples) * int(height * width)

    seen = {sample.photo.id for sample in pool}
    if unseen := [photo for photo in by_id.values() if photo.id not in seen]:
        # New photos catch up with the others, or they would seldom be drawn.
        samples_per_photo = len(pool) // max(len(seen), 1)
        steps = min(max(samples_per_photo, 1), 4) * steps_per_epoch(len(unseen), extraction)
        catching_up, began = replace(extraction, seed=extraction.seed + 1), schedule.spent
        with closing(load_batches(unseen, catching_up, photo_cache, steps=steps)) as stream:
            for done, samples in enumerate(stream, 1):
                add_to_pool(samples)
                cache_is_full = done * len(samples) > len(feature_cache)
                if cache_is_full or schedule.spent - began >= _MAX_PREFILL_SHARE:
                    break
    pixels_due, dtype = 0.0, extractor.dtype
    with closing(load_batches(photos, extraction, photo_cache, schedule.share_at)) as stream:
        while extractor.dtype == dtype:
            rng = np.random.default_rng([recipe.seed, schedule.step])
            chosen = [pool[n] for n in rng.integers(len(pool), size=recipe.batch).tolist()]
            batch, area = _random_crops(chosen, recipe.window, rng, hardware)
            yield batch
            # Where not all photos fit in the cache, they go on passing through it to the end.
            if schedule.share < _EXTRACTION_ENDS or len(pool) < len(by_id):
                pixels_due += area / recipe.reuse
            while pixels_due > 0:
                pixels_due -= add_to_pool(next(stream))


def _random_crops(
    samples: Sequence[_CachedSample],
    window: int | None,
    rng: np.random.Generator,
    hardware: Hardware,
) -> tuple[Batch, int]:
    """A crop of each sample, all of one size, and their pixels together."""
    width = min(window or 10**6, *(sample.width for sample in samples))
    height = min(window or 10**6, *(sample.height for sample in samples))
    crops, boxes, masks = [], [], []
    for sample in samples:
        # Drawn a little beyond the edges and then pushed in, or the edges would seldom be seen.
        spare = np.array([sample.width - width, sample.height - height])
        corner = rng.uniform(-0.15 * width, spare + 0.15 * width).clip(0, spare)
        left, top = (_CROP_ALIGNMENT * (corner / _CROP_ALIGNMENT).round().astype(int)).tolist()
        crop = []
        for feature in sample.features:
            if feature.ndim == 3:
                stride = sample.width // feature.shape[1]
                rows = slice(top // stride, (top + height) // stride)
                columns = slice(left // stride, (left + width) // stride)
                crop.append(feature[rows, columns])
            else:
                crop.append(feature)
        crops.append(crop)
        boxes.append(crop_boxes(sample.boxes, left, top, width, height))
        if sample.masks is not None:
            masks.append(sample.masks[top : top + height, left : left + width])
    features = [torch.stack(level).movedim(-1, 1) for level in zip(*crops, strict=True)]
    return Batch(features, stack_targets(boxes, masks, hardware)), width * height * len(samples)
