"""The quick detector, built for accuracy per minute. This file loads without torch."""

from dataclasses import replace

from workbench.api.detector import DatasetStatistics, Detector, Role, Start, Switch
from workbench.api.pretrained import DINOV2, RESNET18
from workbench.domain.i18n import tr
from workbench.domain.recipe import DEFAULT_AUGMENTATION, Recipe
from workbench_plugins.detectors import tuning

_REGRESSION_RANGES = (64, 96, 128, 192, 256, 384, 512, 768, 1024)
_DINO = Start(DINOV2.title, (DINOV2,), {"trunk": "dino"})
_RESNET = Start(RESNET18.title, (RESNET18,), {"trunk": "resnet"})
_FUSED = Start(tr("DINOv2-S and ResNet-18"), (DINOV2, RESNET18), {"trunk": "fused"})
_SOME_WORK, _AMPLE_WORK = 1.5, 5
_SCARCE = 15
"""With fewer photos than this for each minute of work, each is seen hundreds of times."""


def prefer(statistics: DatasetStatistics) -> Start:
    if statistics.typical >= tuning.LARGE_BOXES:
        return _DINO
    # DINOv2 pays only where there are classes to tell apart. Beside the ResNet it halves the steps.
    if statistics.classes == 1:
        return _RESNET
    return _FUSED if statistics.work >= _SOME_WORK else _DINO


def tune(recipe: Recipe, statistics: DatasetStatistics) -> Recipe:
    ample, resnet_only = statistics.work >= _AMPLE_WORK, recipe.switches["trunk"] == "resnet"
    if statistics.typical >= tuning.LARGE_BOXES:
        size = statistics.size or (416 if ample else 352 if statistics.work >= _SOME_WORK else 288)
        recipe = replace(recipe, size=size, window=max(size - 64, 32))
    elif recipe.switches["trunk"] == "dino":
        # Features of unmixed images can be kept from one short training to the next.
        sized = tuning.with_crops(recipe, statistics, box=44, whole_up_to=768, tile=512)
        recipe = replace(sized, augmentation=recipe.augmentation, mixing_ends=recipe.mixing_ends)
    else:
        whole_up_to, tile = (1280, 768) if resnet_only else (768, 512)
        box = 68 if ample else 60
        recipe = tuning.with_crops(recipe, statistics, box=box, whole_up_to=whole_up_to, tile=tile)
        if statistics.photos < _SCARCE * statistics.work:
            augmentation = replace(recipe.augmentation, mosaic=0.5, mixup=0.3, scale=0.6)
            recipe = replace(recipe, augmentation=augmentation, mixing_ends=0.95)
    needed = 0.8 * statistics.large * recipe.size
    regression_range = next(
        (each for each in _REGRESSION_RANGES if each >= needed), _REGRESSION_RANGES[-1]
    )
    recipe = replace(
        recipe, switches={**recipe.switches, "reach": regression_range, "mirror": resnet_only}
    )
    return tuning.with_step_limit(recipe, statistics, 1500 + 30 * statistics.photos)


DETECTOR = Detector(
    name="quick",
    title=tr("Quick"),
    module=f"{__name__}.network",
    roles=(Role.FAST_START, Role.SUGGESTS),
    priority=2,
    api_version=2,
    switches=(
        Switch(
            "trunk",
            tr("Frozen DINOv2, a ResNet that learns, or both"),
            ("dino", "resnet", "fused"),
            label=tr("Backbone"),
            choice_titles={"dino": "DINOv2", "resnet": "ResNet-18", "fused": tr("Both")},
        ),
        Switch(
            "reach",
            tr("Farthest edge of a box from its anchor point"),
            _REGRESSION_RANGES,
            label=tr("Box range"),
        ),
        Switch(
            "mirror",
            tr("With a ResNet, also look at each photo mirrored"),
            label=tr("Mirror too"),
        ),
    ),
    recipe=Recipe(
        "quick",
        {"trunk": "dino", "reach": 384, "mirror": False},
        size=352,
        epochs=5000,
        reuse=5,
        optimizer="muon",
        learning_rate=0.003,
        pretrained_rate=tuning.RESNET_RATE,
        momentum=0.9,
        weight_decay=0.05,
        final_rate=0.02,
        nms_iou=0.55,
        augmentation=DEFAULT_AUGMENTATION,
    ),
    starts=(_FUSED, _DINO, _RESNET),
    prefer=prefer,
    tune=tune,
)
