"""The endless stream of augmented pictures that training learns from, and that previews show."""

import math
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import replace
from itertools import count, islice

import numpy as np

from workbench.dataset import balance
from workbench.dataset.augment import Sample, augment, batch_zoom, canvas_for
from workbench.dataset.photo_cache import PhotoCache
from workbench.domain.boxes import Floats
from workbench.domain.parallel import prefetch
from workbench.domain.photo import Photo
from workbench.domain.recipe import Augmentation, Recipe

Plan = tuple[int, Sequence[Photo], Augmentation]
"""A step's number, photos and settings."""


def steps_per_epoch(photos: int, recipe: Recipe) -> int:
    return math.ceil(photos / recipe.batch)


def load_batches(
    photos: Sequence[Photo],
    recipe: Recipe,
    cache: PhotoCache,
    share_at: Callable[[int], float] = lambda _: 0.0,
    *,
    first: int = 0,
    steps: int | None = None,
) -> Generator[list[Sample]]:
    """Batches of pictures of one size. Each has its own generator, so timing cannot change it."""

    def plans() -> Iterator[Plan]:
        rng = np.random.default_rng(recipe.seed)
        unmixed = replace(recipe.augmentation, mosaic=0.0, mixup=0.0)
        weights = (
            balance.sampling_weights(balance.box_counts(photos))
            if recipe.balance
            else np.ones(len(photos))
        )
        numbers = count(1)
        while True:
            for group in _epoch(photos, weights, recipe, rng):
                step = next(numbers)
                mixing = share_at(step) < recipe.mixing_ends
                yield step, group, recipe.augmentation if mixing else unmixed

    def picture(photo: Photo) -> Sample:
        shrunk = cache.get(photo)
        return Sample(shrunk.pixels, shrunk.from_photo(photo.boxes), photo.id)

    def prepare(plan: Plan) -> list[Sample]:
        step, group, settings = plan
        rng = np.random.default_rng([recipe.seed, step])

        def another() -> Sample:
            return picture(photos[int(rng.integers(len(photos)))])

        originals = [picture(photo) for photo in group]
        zoom = batch_zoom(settings, recipe.size, rng)
        canvas = canvas_for(np.max([one.size for one in originals], axis=0) * zoom)
        if recipe.window:
            canvas = min(canvas[0], recipe.window), min(canvas[1], recipe.window)
        return [augment(one, another, settings, rng, zoom=zoom, canvas=canvas) for one in originals]

    return prefetch(prepare, islice(plans(), first, steps))


def _epoch(
    photos: Sequence[Photo], weights: Floats, recipe: Recipe, rng: np.random.Generator
) -> list[list[Photo]]:
    """Batches that are upright, square or wide, and so need little padding."""
    size, steps = min(recipe.batch, len(photos)), steps_per_epoch(len(photos), recipe)
    # Evenly spaced draws give each photo its due to within one: with equal weights, exactly one.
    chosen = np.searchsorted(weights.cumsum(), np.arange(len(photos)) + rng.uniform(0.01, 0.99))
    # A few photos come twice, since a last batch of one would upset batch norm's statistics.
    order = np.resize(rng.permutation(chosen), steps * size).tolist()
    picked = sorted(
        (photos[n] for n in order), key=lambda photo: np.sign(photo.width - photo.height)
    )
    return [picked[step * size : (step + 1) * size] for step in rng.permutation(steps)]
