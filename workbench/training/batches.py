"""Turns the training photos into an endless stream of augmented batches."""

import math
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.dataset.augment import Picture, augment, batch_zoom, canvas_for
from workbench.domain.boxes import Boxes
from workbench.domain.photo import Photo
from workbench.domain.recipe import Augmentation, Recipe
from workbench.imaging.decode import Pixels
from workbench.training.photos import PhotoCache, ahead


@dataclass(frozen=True)
class Batch:
    pixels: Pixels
    """Pictures × height × width × RGB."""
    truths: tuple[NDArray[Any], ...]
    """The fields of `Truths`."""


@dataclass(frozen=True)
class _Plan:
    step: int
    photos: Sequence[Photo]
    settings: Augmentation


def steps_per_epoch(photos: int, recipe: Recipe) -> int:
    return math.ceil(photos / recipe.batch)


def batches(
    photos: Sequence[Photo], recipe: Recipe, cache: PhotoCache, share_done: Callable[[], float]
) -> Generator[Batch, None, None]:
    """Each batch has a generator of its own, so the threads' timing cannot change it."""

    def plans() -> Iterator[_Plan]:
        rng = np.random.default_rng(recipe.seed)
        unmixed = replace(recipe.augmentation, mosaic=0.0, mixup=0.0)
        steps = count(1)
        while True:
            for group in _epoch(photos, recipe, rng):
                mixing = share_done() < recipe.mixing_ends
                yield _Plan(next(steps), group, recipe.augmentation if mixing else unmixed)

    def picture(photo: Photo) -> Picture:
        shrunk = cache.get(photo)
        return Picture(shrunk.pixels, shrunk.from_photo(photo.boxes))

    def prepare(plan: _Plan) -> Batch:
        rng = np.random.default_rng([recipe.seed, plan.step])

        def another() -> Picture:
            return picture(photos[int(rng.integers(len(photos)))])

        originals = [picture(photo) for photo in plan.photos]
        zoom = batch_zoom(plan.settings, recipe.size, rng)
        canvas = canvas_for(np.max([one.size for one in originals], axis=0) * zoom)
        return collate(
            [
                augment(one, another, plan.settings, rng, zoom=zoom, canvas=canvas)
                for one in originals
            ]
        )

    return ahead(prepare, plans())


def collate(pictures: Sequence[Picture]) -> Batch:
    boxes, classes, real = _padded([picture.boxes.objects for picture in pictures])
    ignored, _, _ = _padded([picture.boxes[picture.boxes.ignore] for picture in pictures])
    pixels = np.stack([picture.pixels for picture in pictures])
    return Batch(pixels, (boxes, classes, real, ignored))


def _epoch(photos: Sequence[Photo], recipe: Recipe, rng: np.random.Generator) -> list[list[Photo]]:
    """Every photo, in batches that are upright, square or wide, and so need little padding."""
    size, steps = min(recipe.batch, len(photos)), steps_per_epoch(len(photos), recipe)
    # A few photos come twice, since a last batch of one would upset batch norm's statistics.
    order = np.resize(rng.permutation(len(photos)), steps * size).tolist()
    drawn = sorted(
        (photos[index] for index in order), key=lambda photo: np.sign(photo.width - photo.height)
    )
    return [drawn[step * size : (step + 1) * size] for step in rng.permutation(steps)]


def _padded(
    parts: Sequence[Boxes],
) -> tuple[NDArray[np.float32], NDArray[np.int64], NDArray[np.bool_]]:
    counts = np.array([len(part) for part in parts])
    real = np.arange(max(counts.max(), 1)) < counts[:, None]
    corners, classes = np.zeros((*real.shape, 4), np.float32), np.zeros(real.shape, np.int64)
    every = Boxes.joined(parts)
    corners[real], classes[real] = every.xyxy, every.classes
    return corners, classes, real
