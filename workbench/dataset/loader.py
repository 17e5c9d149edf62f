"""The endless stream of augmented images that training learns from, and that previews show."""

import math
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import count, islice

import numpy as np

from workbench.dataset import balance
from workbench.dataset.augment import augment, batch_zoom, canvas_for
from workbench.dataset.photo_cache import PhotoCache
from workbench.dataset.training_masks import training_masks
from workbench.dataset.warp import Sample, without_outlines
from workbench.domain.boxes import Floats
from workbench.domain.parallel import prefetch
from workbench.domain.photo import Photo
from workbench.domain.recipe import Augmentation, Recipe
from workbench.imaging.decode import Pixels

_MASK_BYTES = 400_000_000
_BatchPlan = tuple[int, Sequence[Photo], Augmentation]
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
    max_box: float = math.inf,
) -> Generator[list[Sample]]:
    """Batches of images of one size. Each has its own generator, so timing cannot change it.

    `share_at` gives the share of the training that is done at a step. Samples have no outlines,
    but masks if the recipe has lesions. Boxes are left out if the root of their area is more than
    `max_box` times the photo's longer edge.
    """

    by_id = {photo.id: photo for photo in photos}
    with_small_boxes = {photo.id: _without_large_boxes(photo, max_box) for photo in photos}

    def plans() -> Iterator[_BatchPlan]:
        rng = np.random.default_rng(recipe.seed)
        without_mixing = replace(recipe.augmentation, mosaic=0.0, mixup=0.0)
        weights = (
            balance.sampling_weights(balance.box_counts([with_small_boxes[p.id] for p in photos]))
            if recipe.balance
            else np.ones(len(photos))
        )
        numbers = count(1)
        while True:
            for batch in _epoch_batches(photos, weights, recipe, rng):
                step = next(numbers)
                mixing = share_at(step) < recipe.mixing_ends
                yield step, batch, recipe.augmentation if mixing else without_mixing

    @lru_cache(maxsize=_MASK_BYTES // (2 * recipe.size**2))
    def load_masks(photo_id: int, width: int, height: int) -> Pixels:
        photo = by_id[photo_id]
        boxes = photo.boxes.scaled(width / photo.width, height / photo.height)
        return training_masks(boxes, width, height, recipe)

    def load_sample(photo: Photo) -> Sample:
        resized = cache.get(photo)
        height, width = resized.pixels.shape[:2]
        masks = load_masks(photo.id, width, height) if recipe.lesions else None
        boxes = resized.from_photo(with_small_boxes[photo.id].boxes)
        return Sample(resized.pixels, boxes, photo.id, masks)

    def prepare(plan: _BatchPlan) -> list[Sample]:
        step, batch, settings = plan
        rng = np.random.default_rng([recipe.seed, step])

        def random_sample() -> Sample:
            return load_sample(photos[int(rng.integers(len(photos)))])

        originals = [load_sample(photo) for photo in batch]
        zoom = batch_zoom(settings, recipe.size, rng)
        canvas = canvas_for(np.max([sample.size for sample in originals], axis=0) * zoom)
        if recipe.window:
            canvas = min(canvas[0], recipe.window), min(canvas[1], recipe.window)
        return [
            augment(
                sample, random_sample, settings, rng, zoom=zoom, canvas=canvas, paste=recipe.paste
            )
            for sample in originals
        ]

    return prefetch(prepare, islice(plans(), first, steps))


def _without_large_boxes(photo: Photo, max_box: float) -> Photo:
    boxes = without_outlines(photo.boxes)
    small = np.sqrt(boxes.areas) <= max_box * max(photo.width, photo.height)
    return replace(photo, boxes=boxes[small | boxes.ignore])


def _epoch_batches(
    photos: Sequence[Photo], weights: Floats, recipe: Recipe, rng: np.random.Generator
) -> list[list[Photo]]:
    """Aspect-ratio grouping: a batch is portrait, square or landscape, so needs little padding."""
    batch_size, steps = min(recipe.batch, len(photos)), steps_per_epoch(len(photos), recipe)
    # Systematic sampling: each photo comes as often as its weight says, to within one.
    sampled = np.searchsorted(weights.cumsum(), np.arange(len(photos)) + rng.uniform(0.01, 0.99))
    # A few photos come twice, since a last batch of one would upset batch norm's statistics.
    order = np.resize(rng.permutation(sampled), steps * batch_size).tolist()
    by_shape = sorted(
        (photos[n] for n in order), key=lambda photo: np.sign(photo.width - photo.height)
    )
    return [
        by_shape[step * batch_size : (step + 1) * batch_size] for step in rng.permutation(steps)
    ]
