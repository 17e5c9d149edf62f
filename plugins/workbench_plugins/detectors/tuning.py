"""Fits a recipe's sizes and length to the photos and the time."""

import math
from dataclasses import replace

from workbench.api.detector import DatasetStatistics
from workbench.domain.recipe import Recipe

LARGE_BOXES = 0.15
"""From this median share of the photo's side, a network learns from whole photos, not crops."""
RESNET_RATE = 3.0
"""timm's ResNets have weights ten times the usual size, so a usual rate would barely move them."""
_LARGEST = 2048


def strides(pixels: float, least: int = 64, most: int = _LARGEST) -> int:
    return min(max(round(pixels / 32) * 32, least), most)


def mixed(recipe: Recipe, facts: DatasetStatistics) -> Recipe:
    """Given two minutes, a network that is not frozen learns unmixed photos by heart."""
    if facts.work < 2:
        return recipe
    augmentation = replace(recipe.augmentation, mosaic=0.3, mixup=0.3)
    return replace(recipe, augmentation=augmentation, mixing_ends=0.85)


def cropped(
    recipe: Recipe, facts: DatasetStatistics, *, box: float, whole_up_to: int, tile: int
) -> Recipe:
    """A size at which the median box has about `box` pixels, and crops that hold a few of them."""
    # Past 1,024 pixels every photo is slow, so the size grows only until small boxes can be seen.
    wanted = min(box / facts.typical, max(1024, 20 / facts.small), max(facts.longest, 416))
    size = facts.size or strides(wanted)
    window = min(strides(4.2 * facts.typical * size, 192, 320), size)
    recipe = mixed(recipe, facts)
    return replace(recipe, size=size, window=window, tile=tile if size > whole_up_to else None)


def limited(recipe: Recipe, facts: DatasetStatistics, steps: int) -> Recipe:
    """More steps than these would only learn the photos by heart, however much time there is."""
    return replace(recipe, epochs=math.ceil(steps / math.ceil(facts.photos / recipe.batch)))


def for_convolutions(recipe: Recipe, facts: DatasetStatistics) -> Recipe:
    """For the papers' detectors."""
    if recipe.switches["backbone"] != "own":
        recipe = replace(
            recipe, optimizer="muon", learning_rate=0.002, pretrained_rate=RESNET_RATE, frozen=0.0
        )
    if facts.typical >= LARGE_BOXES:
        recipe = replace(mixed(recipe, facts), size=facts.size or (256 if facts.work < 20 else 384))
        # Whole objects are what ImageNet has taught, so less of it should be unlearned.
        recipe = replace(recipe, pretrained_rate=min(recipe.pretrained_rate, 1.0))
    else:
        recipe = cropped(
            recipe, facts, box=48 if facts.work < 20 else 64, whole_up_to=1024, tile=640
        )
    return limited(recipe, facts, 3000 + 100 * facts.photos)
