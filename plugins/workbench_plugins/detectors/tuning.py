"""Fits a recipe's sizes and length to the photos and the time.

Each class counts alike in these choices, however many boxes it has, as it does in the score.
"""

import math
from bisect import bisect_right
from dataclasses import replace

import numpy as np

from workbench.api.detector import DatasetStatistics
from workbench.domain.boxes import Floats
from workbench.domain.recipe import Recipe

LARGE_BOXES = 0.15
"""From this median share of the longer edge, a network learns from whole photos, not crops."""
RESNET_RATE = 3.0
"""timm's ResNets have weights ten times the usual size, so a usual rate would barely move them."""
RANGE_OVERLAP = 1.5
"""The detail learns boxes up to this many times the smallest that the overview learns."""
MIN_DETAIL_BOX, MAX_DETAIL_BOX = 11, 180
"""The sizes that a MobileNet on crops copes with, in its pixels."""
AMPLE_WORK = 8

_LARGEST = 2048
_WORK_TIERS = (0.25, 0.8, 3.5)
"""Sizes grow at each of these. The first tier is for looking for label mistakes."""
_FEW_PHOTOS_PER_MINUTE = 15
"""With fewer photos than this for each minute of work, each is seen hundreds of times."""


def round_to_stride(pixels: float, least: int = 64, most: int = _LARGEST) -> int:
    return min(max(round(pixels / 32) * 32, least), most)


def with_mixing(recipe: Recipe, statistics: DatasetStatistics) -> Recipe:
    """Given two minutes, a network that is not frozen learns unmixed photos by heart."""
    if statistics.work < 2:
        return recipe
    augmentation = replace(recipe.augmentation, mosaic=0.3, mixup=0.3)
    return replace(recipe, augmentation=augmentation, mixing_ends=0.85)


def with_heavy_mixing_if_few(recipe: Recipe, statistics: DatasetStatistics) -> Recipe:
    if statistics.photos >= _FEW_PHOTOS_PER_MINUTE * statistics.work:
        return recipe
    augmentation = replace(recipe.augmentation, mosaic=0.5, mixup=0.3, scale=0.6)
    return replace(recipe, augmentation=augmentation, mixing_ends=0.95)


def with_whole_photos(recipe: Recipe, statistics: DatasetStatistics) -> Recipe:
    size = statistics.size or (224, 288, 352, 416)[bisect_right((0.25, 1.5, 5), statistics.work)]
    return replace(recipe, size=size, window=max(size - 64, 32))


def with_crops(
    recipe: Recipe, statistics: DatasetStatistics, *, box: float, whole_up_to: int, tile: int
) -> Recipe:
    """A size at which the median box has about `box` pixels, and crops that hold a few of them."""
    # Past 1,024 pixels every photo is slow, so the size grows only until small boxes can be seen.
    wanted = min(
        box / statistics.typical, max(1024, 20 / statistics.small), max(statistics.longest, 416)
    )
    size = statistics.size or round_to_stride(wanted)
    window = min(round_to_stride(4.2 * statistics.typical * size, 192, 320), size)
    recipe = with_mixing(recipe, statistics)
    return replace(recipe, size=size, window=window, tile=tile if size > whole_up_to else None)


def with_step_limit(recipe: Recipe, statistics: DatasetStatistics, steps: int) -> Recipe:
    """More steps than these would only learn the photos by heart, however much time there is."""
    return replace(recipe, epochs=math.ceil(steps / math.ceil(statistics.photos / recipe.batch)))


def tune_paper_detector(recipe: Recipe, statistics: DatasetStatistics) -> Recipe:
    """On its own backbone or a ResNet."""
    if recipe.switches["backbone"] != "own":
        recipe = replace(
            recipe, optimizer="muon", learning_rate=0.002, pretrained_rate=RESNET_RATE, frozen=0.0
        )
    if statistics.typical >= LARGE_BOXES:
        recipe = replace(
            with_mixing(recipe, statistics),
            size=statistics.size or (256 if statistics.work < 20 else 384),
        )
        # Whole objects are what ImageNet has taught, so less of it should be unlearned.
        recipe = replace(recipe, pretrained_rate=min(recipe.pretrained_rate, 1.0))
    else:
        recipe = with_crops(
            recipe, statistics, box=48 if statistics.work < 20 else 64, whole_up_to=1024, tile=640
        )
    return with_step_limit(recipe, statistics, 3000 + 100 * statistics.photos)


def has_only_large_boxes(statistics: DatasetStatistics) -> bool:
    sizes = _class_sizes(statistics)
    return bool(np.median(sizes, axis=1).min() >= LARGE_BOXES and (sizes < 0.1).mean() < 0.15)


def needs_two_views(statistics: DatasetStatistics) -> bool:
    sizes = _class_sizes(statistics)
    too_large = sizes * detail_size(statistics) > MAX_DETAIL_BOX
    # Given some time, the overview is worth having for the classes' names alone.
    return bool(too_large.mean() > 0.05 or (len(sizes) > 1 and work_tier(statistics) > 1))


def for_frozen_dino(recipe: Recipe, statistics: DatasetStatistics) -> Recipe:
    if statistics.typical < LARGE_BOXES:
        # Features of unmixed images can be kept from one short training to the next.
        sized = with_crops(recipe, statistics, box=44, whole_up_to=768, tile=512)
        recipe = replace(sized, augmentation=recipe.augmentation, mixing_ends=recipe.mixing_ends)
        return with_step_limit(recipe, statistics, 1500 + 30 * statistics.photos)
    # A head soon learns noisy labels by heart. Further time goes on fresh features.
    recipe = replace(recipe, reuse=2.5 if statistics.work >= AMPLE_WORK else 5)
    return with_step_limit(
        with_whole_photos(recipe, statistics), statistics, 1000 + 5 * statistics.photos
    )


def for_mobilenet(
    recipe: Recipe, statistics: DatasetStatistics, min_large: float, max_box: float | None
) -> Recipe:
    """An overview finds boxes from `min_large` of the edge, and the crops those to `max_box`."""
    size, (median_box, big_box) = detail_size(statistics), detail_boxes(statistics, max_box)
    window = min(round_to_stride(max(3.4 * median_box, 1.4 * big_box), 128, 320), size)
    batch_pixels = (80_000, 100_000, 140_000, 290_000)[work_tier(statistics)]
    recipe = replace(
        recipe,
        size=size,
        window=window,
        batch=min(max(round(batch_pixels / window**2), 3), 8),
        learning_rate=0.005,
        pretrained_rate=0.1,
        reuse=8,
        overview_share=0.06 + 0.4 * float((_class_sizes(statistics) >= min_large).mean()),
    )
    recipe = with_heavy_mixing_if_few(recipe, statistics)
    return with_step_limit(recipe, statistics, 3000 + 60 * statistics.photos)


def work_tier(statistics: DatasetStatistics) -> int:
    return bisect_right(_WORK_TIERS, statistics.work)


def detail_size(statistics: DatasetStatistics) -> int:
    if statistics.size:
        return statistics.size
    sizes = _class_sizes(statistics)
    small = sizes[sizes < LARGE_BOXES]
    wanted = 768.0 if statistics.lesions else 0.0
    if small.size:
        tenth, median = np.quantile(small, (0.1, 0.5)).tolist()
        # Large images make crops emptier and photos slower, so past `usual` the size grows only
        # until the smallest boxes show.
        median_box, usual = ((40, 640), (46, 768), (54, 896), (62, 1024))[work_tier(statistics)]
        wanted = max(wanted, min(median_box / median, usual), MIN_DETAIL_BOX / tenth)
    return round_to_stride(min(wanted, statistics.longest), least=416)


def detail_boxes(statistics: DatasetStatistics, max_box: float | None) -> list[float]:
    """The edges of the median box and of a big one, in pixels of the detail."""
    sizes = _class_sizes(statistics)
    sizes = sizes[sizes <= (max_box or 1)]
    edges = detail_size(statistics) * np.quantile(sizes if sizes.size else 0.05, (0.5, 0.9))
    return [float(edge) for edge in edges]


def _class_sizes(statistics: DatasetStatistics) -> Floats:
    """Classes × quantiles."""
    return np.array(statistics.class_sizes or [[statistics.typical]])
