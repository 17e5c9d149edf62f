"""Pretrained backbones under the papers' own necks and heads. This file loads without torch."""

from dataclasses import replace

from workbench.api import pretrained
from workbench.api.detector import DatasetStatistics, Start
from workbench.api.pretrained import DINOV2, MOBILENET, RESNET_STARTS
from workbench.domain.i18n import tr
from workbench.domain.recipe import Recipe
from workbench_plugins.detectors import tuning

OVERVIEW_SIZE, LARGE_PERCENT = 288, 14
"""With two views, the overview finds boxes from this percentage of the photo's edge."""
_STEP_COST = 2
"""A step with a paper's neck and head, in steps of `quick`."""
_MIN_BOX_AT_STRIDE_16 = 24

_STARTS = {
    name: Start(title, weights, {"backbone": name}, suffix)
    for name, title, weights, suffix in (
        ("dino", DINOV2.title, (DINOV2,), "DINOv2"),
        ("mobilenet", MOBILENET.title, (MOBILENET,), "MobileNetV3"),
        ("mobilenet-16", MOBILENET.title, (MOBILENET,), "MobileNetV3/16"),
        (
            "two-views",
            tr("DINOv2-S and MobileNetV3"),
            (DINOV2, MOBILENET),
            "DINOv2 + MobileNetV3",  # not translated
        ),
    )
}
STARTS = (*RESNET_STARTS, *_STARTS.values())
BACKBONE = replace(
    pretrained.BACKBONE,
    title=tr("Backbone: its own, or a pretrained one"),
    choices=(*pretrained.BACKBONE.choices, *_STARTS),
    choice_titles={
        **pretrained.BACKBONE.choice_titles,
        **{name: start.suffix for name, start in _STARTS.items()},
    },
)


def prefer(statistics: DatasetStatistics) -> Start | None:
    """None where the ResNet-18, which comes first anyway, has the time to end higher."""
    if tuning.has_only_large_boxes(statistics):
        return _STARTS["dino"]
    if tuning.needs_two_views(statistics):
        return _STARTS["two-views"]
    if statistics.work >= tuning.AMPLE_WORK:
        return None
    small_box = statistics.small * tuning.detail_size(_in_own_steps(statistics))
    return _STARTS["mobilenet-16" if small_box >= _MIN_BOX_AT_STRIDE_16 else "mobilenet"]


def tune(recipe: Recipe, statistics: DatasetStatistics) -> Recipe:
    backbone = recipe.switches["backbone"]
    if backbone not in _STARTS:
        return tuning.tune_paper_detector(recipe, statistics)
    recipe = replace(
        recipe, optimizer="muon", learning_rate=0.003, frozen=0.0, final_rate=0.02, muon_rank=128
    )
    statistics = _in_own_steps(statistics)
    if backbone == "dino":
        recipe = tuning.for_frozen_dino(recipe, statistics)
        # The coarsest map has cells of 64 pixels, and would pad any other crop.
        return replace(recipe, window=min(max((recipe.window or 0) // 64 * 64, 64), recipe.size))
    max_box = tuning.RANGE_OVERLAP * LARGE_PERCENT / 100 if backbone == "two-views" else None
    recipe = tuning.for_mobilenet(recipe, statistics, LARGE_PERCENT / 100, max_box)
    if backbone == "mobilenet-16":
        recipe = replace(recipe, window=min(max((recipe.window or 0) // 64 * 64, 256), recipe.size))
    batch = 4 if (recipe.window or 0) > 192 and tuning.work_tier(statistics) < 3 else 8
    recipe = replace(recipe, batch=batch, learning_rate=0.004)
    return tuning.with_step_limit(recipe, statistics, 3000 + 60 * statistics.photos)


def _in_own_steps(statistics: DatasetStatistics) -> DatasetStatistics:
    return replace(statistics, work=statistics.work / _STEP_COST)
