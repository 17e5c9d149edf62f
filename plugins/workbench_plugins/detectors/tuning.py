"""Fits a recipe's sizes and length to the photos and the time."""

import math
from dataclasses import replace

from workbench.api.detector import DatasetStatistics
from workbench.domain.recipe import Recipe

LARGE_BOXES = 0.15
"""From this median share of the longer edge, a network learns from whole photos, not crops."""
RESNET_RATE = 3.0
"""timm's ResNets have weights ten times the usual size, so a usual rate would barely move them."""
_LARGEST = 2048


def round_to_stride(pixels: float, least: int = 64, most: int = _LARGEST) -> int:
    return min(max(round(pixels / 32) * 32, least), most)


def with_mixing(recipe: Recipe, statistics: DatasetStatistics) -> Recipe:
    """Given two minutes, a network that is not frozen learns unmixed photos by heart."""
    if statistics.work < 2:
        return recipe
    augmentation = replace(recipe.augmentation, mosaic=0.3, mixup=0.3)
    return replace(recipe, augmentation=augmentation, mixing_ends=0.85)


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
    """For the papers' detectors."""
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
