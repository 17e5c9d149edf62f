"""Chooses `quick`'s backbone and sizes from the sizes of the boxes, and from the time.

Each class counts alike in these choices, however many boxes it has, as it does in the score.
"""

from bisect import bisect_right
from dataclasses import replace

import numpy as np

from workbench.api.detector import DatasetStatistics
from workbench.domain.boxes import Floats
from workbench.domain.recipe import Recipe
from workbench_plugins.detectors import tuning

REGRESSION_RANGES = (64, 96, 128, 192, 256, 384, 512, 768, 1024)
OVERVIEW_SIZES = (224, 288, 352, 416, 512)
LARGE_PERCENTAGES = (8, 10, 12, 14, 16, 20, 25, 30)
RANGE_OVERLAP = 1.5
"""The detail learns boxes up to this many times the smallest that the overview learns."""

_MIN_OVERVIEW_BOX = 40
"""Pixels of the overview: two and a half of DINOv2's patches."""
_MIN_DETAIL_BOX, _MAX_DETAIL_BOX = 11, 180
"""The sizes that the detail copes with, in its pixels."""
_WORK_TIERS = (0.25, 0.8, 3.5)
"""Sizes grow at each of these. The first tier is for looking for label mistakes."""
_AMPLE_WORK = 8
_FEW_PHOTOS_PER_MINUTE = 15
"""With fewer photos than this for each minute of work, each is seen hundreds of times."""


def backbone(statistics: DatasetStatistics) -> str:
    sizes = _class_sizes(statistics)
    if statistics.lesions:
        return "two-views"
    if np.median(sizes, axis=1).min() >= tuning.LARGE_BOXES and (sizes < 0.1).mean() < 0.15:
        return "dino"
    too_large = sizes * _detail_size(statistics) > _MAX_DETAIL_BOX
    # Given some time, the overview is worth having for the classes' names alone.
    if too_large.mean() > 0.05 or (len(sizes) > 1 and _tier(statistics) > 1):
        return "two-views"
    # The ResNet makes far fewer steps, and ends better only where there is time for enough.
    return "resnet" if statistics.work >= _AMPLE_WORK else "mobilenet"


def tune(recipe: Recipe, statistics: DatasetStatistics) -> Recipe:
    trunk = recipe.switches["trunk"]
    if trunk in ("two-views", "mobilenet"):
        return _for_mobilenet(recipe, statistics)
    steps = 1500 + 30 * statistics.photos
    if statistics.typical >= tuning.LARGE_BOXES:
        size = (
            statistics.size or (224, 288, 352, 416)[bisect_right((0.25, 1.5, 5), statistics.work)]
        )
        recipe = replace(recipe, size=size, window=max(size - 64, 32))
        if trunk == "dino":
            # Its head soon learns noisy labels by heart. Further time goes on fresh features.
            steps = 1000 + 5 * statistics.photos
            recipe = replace(recipe, reuse=2.5 if statistics.work >= _AMPLE_WORK else recipe.reuse)
    elif trunk == "dino":
        # Features of unmixed images can be kept from one short training to the next.
        sized = tuning.with_crops(recipe, statistics, box=44, whole_up_to=768, tile=512)
        recipe = replace(sized, augmentation=recipe.augmentation, mixing_ends=recipe.mixing_ends)
    else:
        whole_up_to, tile = (1280, 768) if trunk == "resnet" else (768, 512)
        box = 68 if statistics.work >= 5 else 60
        recipe = tuning.with_crops(recipe, statistics, box=box, whole_up_to=whole_up_to, tile=tile)
        recipe = _with_heavy_mixing_if_few(recipe, statistics)
    reach = _at_least(0.8 * statistics.large * recipe.size, REGRESSION_RANGES)
    switches = {**recipe.switches, "reach": reach, "mirror": trunk == "resnet", "severity": False}
    return tuning.with_step_limit(replace(recipe, switches=switches), statistics, steps)


def _for_mobilenet(recipe: Recipe, statistics: DatasetStatistics) -> Recipe:
    two_views, sizes = recipe.switches["trunk"] == "two-views", _class_sizes(statistics)
    size, overview = _detail_size(statistics), (224, 288, 352, 416)[_tier(statistics)]
    min_large = max(_MIN_OVERVIEW_BOX / overview, _MAX_DETAIL_BOX / RANGE_OVERLAP / size)
    large = _at_least(100 * min_large, LARGE_PERCENTAGES)
    in_detail = sizes[sizes <= RANGE_OVERLAP * large / 100] if two_views else sizes
    median_box, big_box = size * np.quantile(in_detail if in_detail.size else 0.05, (0.5, 0.9))
    window = min(tuning.round_to_stride(max(3.4 * median_box, 1.4 * big_box), 128, 320), size)
    batch_pixels = (80_000, 100_000, 140_000, 290_000)[_tier(statistics)]
    switches = {
        **recipe.switches,
        "reach": _at_least(max(1.25 * big_box, 128), REGRESSION_RANGES),
        "mirror": not two_views and size <= 1024 and _tier(statistics) > 0,
        "overview": overview,
        "large": large,
        "severity": two_views and bool(statistics.lesions and recipe.switches["severity"]),
    }
    recipe = replace(
        recipe,
        switches=switches,
        size=size,
        window=window,
        batch=min(max(round(batch_pixels / window**2), 3), 8),
        learning_rate=0.005,
        pretrained_rate=0.1,
        reuse=8,
        overview_share=0.06 + 0.4 * float((sizes >= large / 100).mean()),
    )
    recipe = _with_heavy_mixing_if_few(recipe, statistics)
    if switches["severity"]:
        recipe = replace(
            recipe,
            organs=statistics.organs,
            lesions=statistics.lesions,
            paste=0.25,
            augmentation=replace(recipe.augmentation, mixup=0.0, flip_vertical=0.5),
        )
    return tuning.with_step_limit(recipe, statistics, 3000 + 60 * statistics.photos)


def _class_sizes(statistics: DatasetStatistics) -> Floats:
    """Classes × quantiles."""
    return np.array(statistics.class_sizes or [[statistics.typical]])


def _tier(statistics: DatasetStatistics) -> int:
    return bisect_right(_WORK_TIERS, statistics.work)


def _detail_size(statistics: DatasetStatistics) -> int:
    if statistics.size:
        return statistics.size
    sizes = _class_sizes(statistics)
    small = sizes[sizes < tuning.LARGE_BOXES]
    wanted = 768.0 if statistics.lesions else 0.0
    if small.size:
        tenth, median = np.quantile(small, (0.1, 0.5)).tolist()
        # Large images make crops emptier and photos slower, so past `usual` the size grows only
        # until the smallest boxes show.
        median_box, usual = ((40, 640), (46, 768), (54, 896), (62, 1024))[_tier(statistics)]
        wanted = max(wanted, min(median_box / median, usual), _MIN_DETAIL_BOX / tenth)
    return tuning.round_to_stride(min(wanted, statistics.longest), least=416)


def _with_heavy_mixing_if_few(recipe: Recipe, statistics: DatasetStatistics) -> Recipe:
    if statistics.photos >= _FEW_PHOTOS_PER_MINUTE * statistics.work:
        return recipe
    augmentation = replace(recipe.augmentation, mosaic=0.5, mixup=0.3, scale=0.6)
    return replace(recipe, augmentation=augmentation, mixing_ends=0.95)


def _at_least(needed: float, choices: tuple[int, ...]) -> int:
    """The smallest choice that is enough, or else the largest."""
    return next((each for each in choices if each >= needed), choices[-1])
