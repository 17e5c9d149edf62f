"""The quick detector, built for accuracy per minute. This file loads without torch."""

from dataclasses import replace

from workbench.api.detector import DatasetStatistics, Detector, Role, Start, Switch
from workbench.api.pretrained import DINOV2, RESNET18
from workbench.domain.i18n import tr
from workbench.domain.recipe import DEFAULT_AUGMENTATION, Recipe
from workbench_plugins.detectors import tuning

_REACHES = (64, 96, 128, 192, 256, 384, 512, 768, 1024)
_DINO = Start(DINOV2.title, (DINOV2,), {"trunk": "dino"})
_RESNET = Start(RESNET18.title, (RESNET18,), {"trunk": "resnet"})
_FUSED = Start(tr("DINOv2-S and ResNet-18"), (DINOV2, RESNET18), {"trunk": "fused"})
_SOME_WORK, _AMPLE_WORK = 1.5, 5
_SCARCE = 15
"""With fewer photos than this for each minute of work, each is seen hundreds of times."""


def prefer(facts: DatasetStatistics) -> Start:
    if facts.typical >= tuning.LARGE_BOXES:
        return _DINO
    # DINOv2 pays only where there are classes to tell apart. Beside the ResNet it halves the steps.
    if facts.classes == 1:
        return _RESNET
    return _FUSED if facts.work >= _SOME_WORK else _DINO


def tune(recipe: Recipe, facts: DatasetStatistics) -> Recipe:
    ample, light = facts.work >= _AMPLE_WORK, recipe.switches["trunk"] == "resnet"
    if facts.typical >= tuning.LARGE_BOXES:
        size = facts.size or (416 if ample else 352 if facts.work >= _SOME_WORK else 288)
        recipe = replace(recipe, size=size, window=max(size - 64, 32))
    elif recipe.switches["trunk"] == "dino":
        # Features of unmixed pictures can be kept from one short training to the next.
        sized = tuning.cropped(recipe, facts, box=44, whole_up_to=768, tile=512)
        recipe = replace(sized, augmentation=recipe.augmentation, mixing_ends=recipe.mixing_ends)
    else:
        whole_up_to, tile = (1280, 768) if light else (768, 512)
        box = 68 if ample else 60
        recipe = tuning.cropped(recipe, facts, box=box, whole_up_to=whole_up_to, tile=tile)
        if facts.photos < _SCARCE * facts.work:
            varied = replace(recipe.augmentation, mosaic=0.5, mixup=0.3, scale=0.6)
            recipe = replace(recipe, augmentation=varied, mixing_ends=0.95)
    reach = next((r for r in _REACHES if r >= 0.8 * facts.large * recipe.size), _REACHES[-1])
    recipe = replace(recipe, switches={**recipe.switches, "reach": reach, "mirror": light})
    return tuning.limited(recipe, facts, 1500 + 30 * facts.photos)


DETECTOR = Detector(
    name="quick",
    title=tr("Quick"),
    module=f"{__name__}.network",
    roles=(Role.FAST_START, Role.SUGGESTS),
    priority=2,
    api_version=2,
    switches=(
        Switch(
            "trunk", tr("Frozen DINOv2, a ResNet that learns, or both"), ("dino", "resnet", "fused")
        ),
        Switch("reach", tr("Farthest side of a box from its cell"), _REACHES),
        Switch("mirror", tr("With a ResNet, also look at each photo mirrored")),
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
