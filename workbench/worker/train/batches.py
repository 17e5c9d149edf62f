"""Where a training step's input comes from: augmented images, their features, or both in turn."""

import math
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace

from workbench.api.model import TwoViewModel
from workbench.dataset.loader import load_batches
from workbench.dataset.photo_cache import PhotoCache
from workbench.dataset.training_masks import has_outlines
from workbench.domain.photo import Photo
from workbench.domain.recipe import Recipe
from workbench.worker.hardware import Hardware
from workbench.worker.train.batch import Batch, collate
from workbench.worker.train.feature_batches import FeatureCache, feature_batches
from workbench.worker.train.frozen_backbone import FeatureExtractor
from workbench.worker.train.schedule import Schedule


def batches(
    photos: Sequence[Photo],
    schedule: Schedule,
    *,
    hardware: Hardware,
    photo_cache: PhotoCache,
    extractor: FeatureExtractor | None = None,
    feature_cache: FeatureCache | None = None,
    recipe: Recipe | None = None,
) -> Generator[Batch]:
    """Endless batches of what the `extractor`'s model learns from; without one, of images.

    A `feature_cache` may come from an earlier training with this backbone and size, without mixing.
    """
    recipe = recipe or schedule.recipe
    photos = _with_outlined_repeated(photos, recipe)
    if feature_cache is None:
        feature_cache = FeatureCache()

    def images(step_share: float = 1.0, max_box: float = math.inf) -> Generator[Batch]:
        stream = load_batches(
            photos,
            recipe,
            photo_cache,
            lambda step: schedule.share_at(round(step / step_share)),
            first=round(schedule.step * step_share),
            max_box=max_box,
        )
        with closing(stream):
            yield from (collate(samples, hardware) for samples in stream)

    def features(view: Recipe, view_cache: PhotoCache) -> Generator[Batch]:
        assert extractor is not None
        return feature_batches(
            photos,
            view,
            schedule,
            photo_cache=view_cache,
            extractor=extractor,
            feature_cache=feature_cache,
        )

    if extractor is None:
        return images()
    if not isinstance(model := extractor.model, TwoViewModel):
        return features(recipe, photo_cache)
    return _alternate(
        images(1 - recipe.overview_share, model.max_detail_box),
        features(_overview_recipe(recipe, model.overview_size), PhotoCache(model.overview_size)),
        schedule,
    )


def _overview_recipe(recipe: Recipe, size: int) -> Recipe:
    """Whole, as a leaf may fill it, and unmixed, as what surrounds a box tells its class."""
    return replace(
        recipe,
        size=size,
        window=None,
        tile=None,
        paste=2 * recipe.paste,
        augmentation=replace(recipe.augmentation, mosaic=0.0, mixup=0.0, multi_scale=0.0),
    )


def _alternate(
    crops: Generator[Batch], overviews: Generator[Batch], schedule: Schedule
) -> Generator[Batch]:
    share = schedule.recipe.overview_share
    with closing(crops), closing(overviews):
        while True:
            overview_due = int((schedule.step + 1) * share) > int(schedule.step * share)
            yield next(overviews if overview_due else crops)


def _with_outlined_repeated(photos: Sequence[Photo], recipe: Recipe) -> Sequence[Photo]:
    """Where few photos have their lesions outlined, those fill up to half of an epoch."""
    outlined = [photo for photo in photos if has_outlines(photo.boxes, recipe.lesions)]
    repeats = max(len(photos) // len(outlined) - 2, 0) if outlined else 0
    return [*photos, *outlined * repeats]
