"""Chooses `quick`'s backbone and switches from the sizes of the boxes, and from the time."""

from dataclasses import replace

from workbench.api.detector import DatasetStatistics
from workbench.domain.recipe import Recipe, Switches
from workbench_plugins.detectors import tuning

REGRESSION_RANGES = (64, 96, 128, 192, 256, 384, 512, 768, 1024)
OVERVIEW_SIZES = (224, 288, 352, 416, 512)
LARGE_PERCENTAGES = (8, 10, 12, 14, 16, 20, 25, 30)

_MIN_OVERVIEW_BOX = 40
"""Pixels of the overview: two and a half of DINOv2's patches."""


def backbone(statistics: DatasetStatistics) -> str:
    if statistics.lesions:
        return "two-views"
    if tuning.has_only_large_boxes(statistics):
        return "dino"
    if tuning.needs_two_views(statistics):
        return "two-views"
    # The ResNet makes far fewer steps, and ends better only where there is time for enough.
    return "resnet" if statistics.work >= tuning.AMPLE_WORK else "mobilenet"


def tune(recipe: Recipe, statistics: DatasetStatistics) -> Recipe:
    trunk = recipe.switches["trunk"]
    if trunk in ("two-views", "mobilenet"):
        return _for_mobilenet(recipe, statistics)
    if trunk == "dino":
        recipe = tuning.for_frozen_dino(recipe, statistics)
    else:
        recipe = tuning.with_step_limit(
            _for_resnet(recipe, statistics), statistics, 1500 + 30 * statistics.photos
        )
    reach = _at_least(0.8 * statistics.large * recipe.size, REGRESSION_RANGES)
    switches = {**recipe.switches, "reach": reach, "mirror": trunk == "resnet", "severity": False}
    return replace(recipe, switches=switches)


def faster(recipe: Recipe) -> tuple[Switches, float]:
    if recipe.switches["trunk"] == "two-views":
        return {"overview": OVERVIEW_SIZES[0], "mirror": False}, 1.0
    return {"mirror": False}, 2.0 if recipe.switches.get("mirror") else 1.0


def _for_resnet(recipe: Recipe, statistics: DatasetStatistics) -> Recipe:
    if statistics.typical >= tuning.LARGE_BOXES:
        return tuning.with_whole_photos(recipe, statistics)
    whole_up_to, tile = (1280, 768) if recipe.switches["trunk"] == "resnet" else (768, 512)
    box = 68 if statistics.work >= 5 else 60
    recipe = tuning.with_crops(recipe, statistics, box=box, whole_up_to=whole_up_to, tile=tile)
    return tuning.with_heavy_mixing_if_few(recipe, statistics)


def _for_mobilenet(recipe: Recipe, statistics: DatasetStatistics) -> Recipe:
    two_views, tier = recipe.switches["trunk"] == "two-views", tuning.work_tier(statistics)
    size, overview = tuning.detail_size(statistics), OVERVIEW_SIZES[tier]
    min_large = max(
        _MIN_OVERVIEW_BOX / overview, tuning.MAX_DETAIL_BOX / tuning.RANGE_OVERLAP / size
    )
    large = _at_least(100 * min_large, LARGE_PERCENTAGES)
    max_box = tuning.RANGE_OVERLAP * large / 100 if two_views else None
    _, big_box = tuning.detail_boxes(statistics, max_box)
    switches = {
        **recipe.switches,
        "reach": _at_least(max(1.25 * big_box, 128), REGRESSION_RANGES),
        "mirror": not two_views and size <= 1024 and tier > 0,
        "overview": overview,
        "large": large,
        "severity": two_views and bool(statistics.lesions and recipe.switches["severity"]),
    }
    recipe = tuning.for_mobilenet(
        replace(recipe, switches=switches), statistics, large / 100, max_box
    )
    if not switches["severity"]:
        return recipe
    return replace(
        recipe,
        organs=statistics.organs,
        lesions=statistics.lesions,
        paste=0.25,
        augmentation=replace(recipe.augmentation, mixup=0.0, flip_vertical=0.5),
    )


def _at_least(needed: float, choices: tuple[int, ...]) -> int:
    """The smallest choice that is enough, or else the largest."""
    return next((each for each in choices if each >= needed), choices[-1])
